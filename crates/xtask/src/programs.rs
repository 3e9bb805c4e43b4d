//! The Java test programs: each is `GROUP/NAME.java`, exits with 0, and prints what `NAME.out` beside it holds.
//!
//! A line `// flags: ...` gives options for the VM, and `// jdk: 28` says that it needs JDK 28, as preview features do.
//! A heavy program names the only modes that it runs in with `// modes: ...`.
//! `// record with: ...` gives options for recording alone, where HotSpot's compilers would give a wrong answer.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use sleipnir::jdk::Jdk;

use crate::agents;
use crate::javac::Unit;
use crate::project::{self, Source, TIMED_OUT, Vm};

const SECONDS_EACH: u32 = 120;

pub struct Program {
    pub source: Source,
    flags: Vec<String>,
    recording_flags: Vec<String>,
    oldest_jdk: u32,
    /// Empty for all.
    modes: Vec<String>,
}

pub fn find(filters: &[String]) -> Result<Vec<Program>> {
    project::sources("tests/programs", filters)?.into_iter().map(Program::read).collect()
}

impl Program {
    fn read(source: Source) -> Result<Self> {
        let text = fs::read_to_string(&source.path)?;
        let header = |key| text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
        let flags: Vec<String> = header("// flags: ").split_whitespace().map(str::to_owned).collect();
        let needs_28 = source.group == "graphs"
            || header("// jdk: ") == "28"
            || flags.iter().any(|flag| flag == "--enable-preview");
        let modes = header("// modes: ").split_whitespace().map(str::to_owned).collect();
        let recording_flags = header("// record with: ").split_whitespace().map(str::to_owned).collect();
        Ok(Self { source, flags, recording_flags, modes, oldest_jdk: if needs_28 { 28 } else { 25 } })
    }

    pub fn runs_on(&self, version: u32) -> bool {
        version >= self.oldest_jdk
    }

    pub fn runs_in(&self, mode: &str) -> bool {
        self.modes.is_empty() || self.modes.iter().any(|name| name == mode)
    }

    pub fn unit(&self) -> Unit {
        let mut unit = Unit { sources: vec![self.source.path.clone()], vm_flags: self.flags.clone(), lint: false };
        if self.source.group == agents::GROUP {
            unit.sources.extend(agents::java_support());
        }
        unit
    }

    pub fn check(&self, vm: &Vm, jdk: &Jdk, classes: &Path, flags: &[&str]) -> Result<()> {
        let expected = fs::read_to_string(self.source.path.with_extension("out"))
            .context("cannot read the expected output; `cargo xtask test --record NAME` writes it")?;
        match first_difference(&expected, &self.output(vm, jdk, classes, flags)?) {
            Some(difference) => bail!(difference),
            None => Ok(()),
        }
    }

    /// Whether the program tests what only Sleipnir does, so that HotSpot cannot say what it should print.
    pub fn is_own(&self) -> bool {
        self.source.group == "own" || self.is_about_graphs()
    }

    pub fn is_about_graphs(&self) -> bool {
        self.source.group == "graphs"
    }

    pub fn record(&self, vm: &Vm, jdk: &Jdk, classes: &Path) -> Result<()> {
        let flags: Vec<&str> = self.recording_flags.iter().map(String::as_str).collect();
        Ok(fs::write(self.source.path.with_extension("out"), self.output(vm, jdk, classes, &flags)?)?)
    }

    fn output(&self, vm: &Vm, jdk: &Jdk, classes: &Path, flags: &[&str]) -> Result<String> {
        let scratch = tempfile::tempdir()?;
        agents::build(vm, jdk, &self.source, scratch.path())?;
        let mut command = vm.command(jdk, SECONDS_EACH);
        command.args(flags).args(&self.flags).arg("-cp").arg(classes).arg(&self.source.class);
        let output = command.current_dir(&scratch).stdin(Stdio::null()).output()?;
        if output.status.code() == Some(TIMED_OUT) {
            bail!("no answer in time");
        }
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            bail!("{}\n{}", output.status, errors.lines().take(12).collect::<Vec<_>>().join("\n"));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

pub fn first_difference(expected: &str, actual: &str) -> Option<String> {
    let (mut expected, mut actual) = (expected.lines(), actual.lines());
    let pairs = (1..).map(|number| (number, expected.next(), actual.next()));
    let (number, wanted, got) = pairs.take_while(|(_, a, b)| a.or(*b).is_some()).find(|(_, a, b)| a != b)?;
    let end = "(end of output)";
    Some(format!("line {number} differs\nexpected: {}\n     got: {}", wanted.unwrap_or(end), got.unwrap_or(end)))
}

#[cfg(test)]
mod tests {
    use super::first_difference;

    #[test]
    fn short_long_and_changed_output_all_differ() {
        assert_eq!(first_difference("a\r\nb\r\n", "a\nb\n"), None);
        for actual in ["a\n", "a\nc\n"] {
            assert!(first_difference("a\nb\n", actual).unwrap().starts_with("line 2"));
        }
        assert!(first_difference("a\n", "a\nb\n").unwrap().ends_with("got: b"));
    }
}
