//! Each kind of advice that `--explain` gives is followed, and its finding must go.
//!
//! A program of `tests/advice` is a series of cases. A line `// advice: WORDS` starts the flawed part of one, which
//! must have a finding with those words in its advice. `// followed` starts the mended part, which must have no
//! finding. `// end` leaves the rest unchecked.

use std::fs;
use std::ops::Range;

use anyhow::{Result, ensure};
use jzon::JsonValue;
use sleipnir::jdk::Jdk;

use crate::explain::report_of;
use crate::javac::{self, Unit};
use crate::project::{self, Vm};

const PREVIEW: &str = "--enable-preview";
const VECTORS: &str = "--add-modules=jdk.incubator.vector";
const VALUE_CLASS: &str = "--add-exports=java.base/jdk.internal.value=ALL-UNNAMED";

pub struct Program {
    pub class: &'static str,
    flawed: Options,
    /// For advice that is followed by changing options, and not the source.
    mended: Option<Options>,
}

#[derive(Clone, Copy)]
struct Options {
    javac: &'static [&'static str],
    vm: &'static [&'static str],
}

const fn both(flags: &'static [&'static str]) -> Options {
    Options { javac: flags, vm: flags }
}

pub const PROGRAMS: &[Program] = &[
    Program { class: "Storage", flawed: both(&[PREVIEW, VALUE_CLASS]), mended: None },
    Program { class: "Calls", flawed: both(&[PREVIEW]), mended: None },
    Program { class: "Loops", flawed: both(&[VECTORS]), mended: None },
    Program { class: "Vectors", flawed: both(&[VECTORS]), mended: None },
    Program { class: "Surprises", flawed: both(&[PREVIEW]), mended: None },
    Program {
        class: "NoVectorCode",
        flawed: Options { javac: &[VECTORS], vm: &[VECTORS, "-XX:UseAVX=0"] },
        mended: None,
    },
    Program { class: "OldClassFile", flawed: Options { javac: &[], vm: &[PREVIEW] }, mended: Some(both(&[PREVIEW])) },
    Program {
        class: "SwitchedOff",
        flawed: Options { javac: &[VECTORS], vm: &[VECTORS, "-XX:-EnableVectorSupport"] },
        mended: Some(both(&[VECTORS])),
    },
];

impl Program {
    pub fn check(&self, vm: &Vm, jdk: &Jdk) -> Result<()> {
        let path = project::root().join(format!("tests/advice/{}.java", self.class));
        let run = |options: Options| -> Result<JsonValue> {
            let owned = |flags: &[&str]| flags.iter().map(|&flag| flag.to_owned()).collect::<Vec<_>>();
            let unit = Unit { sources: vec![path.clone()], vm_flags: owned(options.javac), lint: false };
            let mut command = vm.command(jdk, 120);
            command.args(["-Xbatch", "-ea"]);
            Ok(report_of(command, &owned(options.vm), &javac::compile(jdk, &[unit])?[0], self.class)?.1["findings"]
                .take())
        };
        let (findings, source) = (run(self.flawed)?, fs::read_to_string(&path)?);
        let mut faults: Vec<String> = parts(&source).filter_map(|part| part.fault(&findings)).collect();
        ensure!(parts(&source).any(|part| part.advice.is_some()), "it has no case");
        if let Some(left) = self.mended.map(run).transpose()?.filter(|left| !left.is_empty()) {
            faults.push(format!("the other options leave {left:#}"));
        }
        ensure!(faults.is_empty(), "{}", faults.join("\n"));
        Ok(())
    }
}

struct Part<'a> {
    lines: Range<usize>,
    /// `None` for a mended part.
    advice: Option<&'a str>,
}

fn parts(source: &str) -> impl Iterator<Item = Part<'_>> {
    let is_mark =
        |(_, line): &(usize, &str)| ["// advice: ", "// followed", "// end"].iter().any(|it| line.starts_with(it));
    let marks = || (1..).zip(source.lines().map(str::trim)).filter(is_mark);
    let ends = marks().skip(1).map(|(number, _)| number).chain([usize::MAX]);
    let parts = marks().zip(ends).filter(|((_, mark), _)| *mark != "// end");
    parts
        .map(|((start, mark), end)| Part { lines: start..end, advice: mark.strip_prefix("// advice: ") })
        .collect::<Vec<_>>()
        .into_iter()
}

impl Part<'_> {
    fn fault(&self, findings: &JsonValue) -> Option<String> {
        let is_here = |finding: &&JsonValue| finding["line"].as_usize().is_some_and(|line| self.lines.contains(&line));
        let here: Vec<&JsonValue> = findings.members().filter(is_here).collect();
        let is_right = match self.advice {
            Some(words) => here.iter().any(|finding| finding["advice"].as_str().is_some_and(|it| it.contains(words))),
            None => here.is_empty(),
        };
        let describe =
            |it: &&JsonValue| format!("\n  line {}: {}: {}. {}", it["line"], it["title"], it["cause"], it["advice"]);
        let (wanted, found): (_, String) = (self.advice.unwrap_or("no finding"), here.iter().map(describe).collect());
        (!is_right).then(|| format!("from line {}, expected `{wanted}`, but found:{found}", self.lines.start))
    }
}
