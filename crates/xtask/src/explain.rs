//! The tests of `--explain`: each example's mistake is found, and following the advice removes the finding.
//! `cargo xtask test-page` also drives the web page in Chromium.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use jzon::JsonValue;
use lexopt::{Arg, Parser};
use sleipnir::jdk::Jdk;

use crate::javac::{self, Unit};
use crate::jdks;
use crate::project::{self, Vm};

pub struct Example {
    pub class: &'static str,
    flag: &'static str,
    /// Parts of the first finding: of its kind, its source line, its cause and its advice.
    expected: [&'static str; 4],
    /// The replacements that follow the advice.
    remedy: &'static [(&'static str, &'static str)],
}

pub const EXAMPLES: &[Example] = &[
    Example {
        class: "Invoices",
        flag: "--enable-preview",
        expected: ["boxed", "lines.add(amount)", "ArrayList.add", "Money[]"],
        remedy: &[
            ("List<Money>", "Money[]"),
            ("lines.add(amount)", "lines[i] = amount"),
            ("new ArrayList<>(quantities.length)", "new Money[quantities.length]"),
        ],
    },
    Example {
        class: "Particles",
        flag: "--enable-preview",
        expected: ["boxed", "position = new Point(x -", "Particle.position, which is not flat", "concrete value class"],
        remedy: &[("Position position", "Point position")],
    },
    Example {
        class: "PeakMeter",
        flag: "--add-modules=jdk.incubator.vector",
        expected: ["boxed", "peaks = peaks.max(", "stored in the heap", "local variable"],
        remedy: &[
            ("private FloatVector peaks;", ""),
            ("peaks = FloatVector.zero", "FloatVector peaks = FloatVector.zero"),
        ],
    },
];

/// What the program prints, and its report.
pub fn report_of(mut command: Command, flags: &[String], classes: &Path, class: &str) -> Result<(Vec<u8>, JsonValue)> {
    let scratch = tempfile::tempdir()?;
    let output = command
        .current_dir(&scratch)
        .arg("--explain=report.json")
        .args(flags)
        .arg("-cp")
        .arg(classes)
        .arg(class)
        .output()?;
    ensure!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok((output.stdout, jzon::parse(&fs::read_to_string(scratch.path().join("report.json"))?)?))
}

impl Example {
    pub fn check(&self, vm: &Vm, jdk: &Jdk) -> Result<()> {
        let name = format!("{}.java", self.class);
        let (flawed, scratch) = (project::root().join("examples").join(&name), tempfile::tempdir()?);
        let (source, mended) = (fs::read_to_string(&flawed)?, scratch.path().join(name));
        fs::write(&mended, self.remedy.iter().fold(source.clone(), |text, (old, new)| text.replace(old, new)))?;
        let units =
            [flawed, mended].map(|path| Unit { sources: vec![path], vm_flags: vec![self.flag.into()], lint: true });
        let classes = javac::compile(jdk, &units)?;
        let run = |classes| {
            // Baseline code counts nothing, so on a busy machine the program could otherwise end before any finding.
            let mut command = vm.command(jdk, 120);
            command.arg("-Xbatch");
            report_of(command, &units[0].vm_flags, classes, self.class)
        };
        let ((output, before), (mended_output, after)) = (run(&classes[0])?, run(&classes[1])?);

        let finding = &before["findings"][0];
        let line = finding["line"].as_usize().and_then(|line| source.lines().nth(line - 1));
        let found = [finding["kind"].as_str(), line, finding["cause"].as_str(), finding["advice"].as_str()];
        for (found, expected) in found.into_iter().zip(self.expected) {
            ensure!(found.is_some_and(|it| it.contains(expected)), "expected `{expected}` in {:#}", before["findings"]);
        }
        ensure!(after["findings"].is_empty(), "the advice leaves {:#}", after["findings"]);
        ensure!(output == mended_output, "the advice changes the program's output");
        Ok(())
    }
}

pub fn test_page(parser: &mut Parser) -> Result<()> {
    let vm = match parser.next()? {
        Some(Arg::Long("debug")) => Vm::build_debug()?,
        Some(other) => return Err(other.unexpected().into()),
        None => Vm::build_release()?,
    };
    let (jdk, support) = (jdks::obtain(28)?, project::root().join("crates/xtask/support/page"));
    let folder = project::target().join("page");
    fs::create_dir_all(&folder)?;
    for (source, page) in
        [(support.join("Markup.java"), "markup"), (project::root().join("examples/Particles.java"), "particles")]
    {
        let mut command = vm.command(&jdk, 300);
        command.current_dir(&folder).args([
            "--enable-preview",
            &format!("--explain={page}.html"),
            &format!("--profile={page}-profile.html"),
        ]);
        project::run(command.arg(source).arg("</code><img src=x onerror=alert(1)>"))?;
    }
    project::run(Command::new("bash").arg(support.join("run.sh")).arg(&folder))
        .context("the page fails in Chromium")?;
    println!("The page works. Screenshots are in {}", folder.display());
    Ok(())
}
