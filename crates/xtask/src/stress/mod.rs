//! `cargo xtask stress`: random Java methods must give the same results in every mode as in HotSpot's interpreter.

mod generate;
mod grammar;
mod shrink;
mod tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use lexopt::{Arg, Parser, ValueExt};
use sleipnir::jdk::{self, Jdk};

use self::grammar::Grammar;
use self::tree::Tree;
use crate::javac::{self, Unit};
use crate::jdks;
use crate::project::{self, Vm};

const METHODS_PER_PROGRAM: u64 = 250;
const SECONDS_EACH: u32 = 600;
/// Shrinking is slow, and the failures of one program tend to have one cause.
const FAILURES_PER_PROGRAM: usize = 2;

struct Mode {
    flags: &'static str,
    /// How often each method goes through its inputs.
    passes: u32,
    /// Runs only one in this many methods.
    stride: usize,
}

const MODES: &[Mode] = &[
    Mode { flags: "-Xint", passes: 1, stride: 1 },
    Mode {
        flags: "-Xbatch -XX:CompileThreshold=18 -XX:+VerifyIR -Xmn1m -XX:+StressAdaptiveArrays",
        passes: 3,
        stride: 1,
    },
    Mode { flags: "-Xbatch -XX:CompileThreshold=18 -XX:+StressStoreFences -XX:MaxVectorSize=16", passes: 3, stride: 3 },
    Mode {
        flags: "-Xbatch -XX:CompileThreshold=40 -XX:+DeoptimizeALot -XX:UseAVX=2 -XX:-UseCompressedOops",
        passes: 3,
        stride: 2,
    },
    Mode {
        flags: "-Xbatch -XX:CompileThreshold=18 -XX:+DeoptimizeEach -XX:+StressAdaptiveArrays",
        passes: 8,
        stride: 2,
    },
    Mode { flags: "-Xcomp", passes: 2, stride: 5 },
    Mode { flags: "-Xmixed", passes: 100, stride: 25 },
];

const COMMON_FLAGS: &str = "-XX:+AbortVMOnCompilationFailure -XX:CompileCommand=quiet \
    -XX:CompileCommand=dontinline,Inputs::* -XX:CompileCommand=dontinline,Values::* -XX:CompileCommand=dontinline,*::opaque*";

/// What a program is about.
struct Theme {
    grammar: &'static str,
    imports: &'static str,
    sources: &'static [&'static str],
    flags: &'static str,
}

const JAVA: &str = include_str!("../../support/stress/java.grammar");
const PLAIN: Theme = Theme { grammar: "", imports: "", sources: &[], flags: "" };
const VALUES: Theme = Theme {
    grammar: include_str!("../../support/stress/values.grammar"),
    sources: &["Values.java"],
    flags: "--enable-preview --add-exports=java.base/jdk.internal.vm.annotation=ALL-UNNAMED \
        --add-exports=java.base/jdk.internal.value=ALL-UNNAMED",
    ..PLAIN
};
const VECTORS: Theme = Theme {
    grammar: include_str!("../../support/stress/vectors.grammar"),
    imports: "import jdk.incubator.vector.*;\n",
    flags: "--add-modules=jdk.incubator.vector",
    ..PLAIN
};
/// Programs take turns.
const THEMES: &[Theme] = &[PLAIN, VALUES, VECTORS, PLAIN, VALUES, PLAIN, PLAIN];

pub fn run(parser: &mut Parser) -> Result<()> {
    let (mut first, mut methods, mut is_debug, mut command) = (0, 10_000, false, None);
    while let Some(argument) = parser.next()? {
        match argument {
            Arg::Long("seed") => first = parser.value()?.parse::<u32>()?.into(),
            Arg::Long("methods") => methods = parser.value()?.parse::<u32>()?.into(),
            Arg::Long("debug") => is_debug = true,
            Arg::Long("command") => command = Some(std::path::absolute(parser.value()?)?),
            other => return Err(other.unexpected().into()),
        }
    }
    let jdks = jdks::obtain_some(&jdk::SUPPORTED, |version| format!("the programs for JDK {version}"))?;
    let vm = match command {
        Some(path) => Vm::Sleipnir(path),
        None if is_debug => Vm::build_debug()?,
        None => Vm::build_release()?,
    };
    let end: u64 = first + methods;
    let programs = first / METHODS_PER_PROGRAM..end.div_ceil(METHODS_PER_PROGRAM);
    let seeds =
        |program: u64| (program * METHODS_PER_PROGRAM).max(first)..((program + 1) * METHODS_PER_PROGRAM).min(end);
    check(&vm, &jdks, programs.map(|program| seeds(program).collect()))
}

/// The first methods of the first programs. Three programs cover all themes.
pub fn sample(vm: &Vm, jdks: &[Jdk], programs: u64, methods: usize) -> Result<()> {
    check(vm, jdks, (0..programs).map(|program| (program * METHODS_PER_PROGRAM..).take(methods).collect()))
}

/// Each program is given by the seeds of its methods.
fn check(vm: &Vm, jdks: &[Jdk], programs: impl Iterator<Item = Vec<u64>>) -> Result<()> {
    let (mut methods, mut failures) = (0, 0);
    for seeds in programs.filter(|seeds| !seeds.is_empty()) {
        let (start, number) = (Instant::now(), (seeds[0] / METHODS_PER_PROGRAM) as usize);
        let theme = &THEMES[number % THEMES.len()];
        let needs_preview = theme.flags.contains("--enable-preview");
        let usable: Vec<&Jdk> = jdks.iter().filter(|jdk| !needs_preview || jdk.version >= 28).collect();
        let Some(&jdk) = usable.get(number % usable.len().max(1)) else { continue };
        let grammar = Grammar::parse(&[JAVA, theme.grammar].concat());
        let failed = Trial { vm, jdk, theme, grammar: &grammar }.check(&seeds)?;
        let (verdict, seconds) = (if failed == 0 { "ok  " } else { "FAIL" }, start.elapsed().as_secs_f64());
        println!(
            "{verdict} {} random methods from seed {} (JDK {}, {seconds:.1} s)",
            seeds.len(),
            seeds[0],
            jdk.version
        );
        (methods, failures) = (methods + seeds.len(), failures + failed);
    }
    ensure!(failures == 0, "some random methods failed");
    println!("{methods} random methods agree");
    Ok(())
}

struct Trial<'a> {
    vm: &'a Vm,
    jdk: &'a Jdk,
    theme: &'a Theme,
    grammar: &'a Grammar,
}

/// Compiled methods, and what HotSpot says that they give.
struct Program {
    classes: PathBuf,
    expected: Vec<String>,
}

struct Failure {
    index: usize,
    symptom: String,
}

impl<'a> Trial<'a> {
    /// Returns the number of failures.
    fn check(&self, seeds: &[u64]) -> Result<usize> {
        let methods: Vec<_> = seeds.iter().map(|&seed| (seed, generate::method(self.grammar, seed))).collect();
        let scratch = tempfile::tempdir()?;
        let program = self.build(scratch.path(), &methods)?;
        let mut failed = Vec::new();
        for mode in MODES {
            let mut indices: Vec<usize> =
                (0..methods.len()).step_by(mode.stride).filter(|it| !failed.contains(it)).collect();
            while failed.len() < FAILURES_PER_PROGRAM
                && let Some(failure) = self.first_failure(&program, mode, &indices)?
            {
                self.report(&methods[failure.index], mode, &failure.symptom)?;
                failed.push(failure.index);
                indices.retain(|&index| index > failure.index);
            }
        }
        Ok(failed.len())
    }

    fn report(&self, (seed, tree): &(u64, Tree<'a>), mode: &Mode, symptom: &str) -> Result<()> {
        println!("seed {seed} fails on JDK {} with {}: {symptom}", self.jdk.version, mode.flags);
        let smallest = shrink::shrink(self.grammar, *seed, tree.clone(), |candidates| {
            let scratch = tempfile::tempdir()?;
            let program =
                self.build(scratch.path(), &candidates.iter().map(|it| (*seed, it.clone())).collect::<Vec<_>>())?;
            let indices: Vec<usize> = (0..candidates.len()).collect();
            Ok(self.first_failure(&program, mode, &indices)?.map(|failure| failure.index))
        })?;
        let folder = project::target().join(format!("stress/{seed}"));
        let classes = self.build(&folder, &[(*seed, smallest)])?.classes;
        println!("shrunk to {}, which runs with:", folder.join("Cases.java").display());
        println!("  {} -cp {} Case {} 0", self.flags(mode).join(" "), classes.display(), mode.passes);
        Ok(())
    }

    fn flags(&self, mode: &Mode) -> Vec<&str> {
        [mode.flags, self.theme.flags, COMMON_FLAGS].into_iter().flat_map(str::split_whitespace).collect()
    }

    fn build(&self, folder: &Path, methods: &[(u64, Tree)]) -> Result<Program> {
        let mut text = format!("import java.util.Arrays;\nimport java.util.Objects;\n{}\n", self.theme.imports);
        text.extend(methods.iter().enumerate().map(|(index, (seed, tree))| tree.to_class(self.grammar, index, *seed)));
        fs::create_dir_all(folder)?;
        fs::write(folder.join("Cases.java"), text)?;

        let support = ["Case.java", "Inputs.java", "Classes.java"].iter().chain(self.theme.sources);
        let support = support.map(|name| project::root().join("crates/xtask/support/stress").join(name));
        let vm_flags = self.theme.flags.split_whitespace().map(str::to_owned).collect();
        let unit = Unit { sources: support.chain([folder.join("Cases.java")]).collect(), vm_flags, lint: false };
        let classes = folder.join("classes");
        javac::compile_into(self.jdk, [(&unit, classes.clone())])?;

        let mut command = Vm::HotSpot.command(self.jdk, SECONDS_EACH);
        command.args(["-Xint", "-XX:+UseSerialGC"]).args(&unit.vm_flags).arg("-cp").arg(&classes).args(["Case", "1"]);
        let output = command.args((0..methods.len()).map(|index| index.to_string())).output()?;
        ensure!(output.status.success(), "HotSpot failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(Program { classes, expected: String::from_utf8(output.stdout)?.lines().map(str::to_owned).collect() })
    }

    fn first_failure(&self, program: &Program, mode: &Mode, indices: &[usize]) -> Result<Option<Failure>> {
        let mut command = self.vm.command(self.jdk, SECONDS_EACH);
        command.args(self.flags(mode)).arg("-cp").arg(&program.classes).args(["Case", &mode.passes.to_string()]);
        let output = command.args(indices.iter().map(usize::to_string)).output()?;
        let (results, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let mut results = results.lines();
        Ok(indices.iter().find_map(|&index| {
            let symptom = match results.next() {
                Some(result) if result == program.expected[index] => return None,
                Some(result) => format!("{result}, but HotSpot gives {}", program.expected[index]),
                None => format!("{}\n{}", output.status, errors.lines().take(12).collect::<Vec<_>>().join("\n")),
            };
            Some(Failure { index, symptom })
        }))
    }
}
