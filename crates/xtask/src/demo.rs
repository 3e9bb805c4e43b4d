//! `cargo xtask demo`: runs the example on Sleipnir and on HotSpot, and prints their times side by side.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use sleipnir::jdk::Jdk;

use crate::javac::{self, Unit};
use crate::jdks;
use crate::project::{self, Vm};

/// One line of the example's output.
struct Timing {
    kernel: String,
    answer: String,
    milliseconds: f64,
}

pub fn run() -> Result<()> {
    let jdk = jdks::obtain(28).or_else(|error| {
        eprintln!("warning: {error:#}\nwarning: skipping value classes: on JDK 25 the demo uses ordinary records");
        jdks::obtain(25)
    })?;
    let vm = Vm::build_release()?;

    let mut flags = vec!["--add-modules=jdk.incubator.vector".to_owned()];
    let mut source = project::root().join("examples/Demo.java");
    if jdk.version >= 28 {
        flags.push("--enable-preview".to_owned());
    } else {
        source = without_value_classes(&source)?;
    }
    let classes =
        javac::compile(&jdk, &[Unit { sources: vec![source], vm_flags: flags.clone(), lint: true }])?.remove(0);

    println!("\nexamples/Demo.java on JDK {}\n{:44}{:>12}{:>12}{:>9}", jdk.version, "", "Sleipnir", "HotSpot", "speed");
    let ours = timings(&vm, &jdk, &flags, &classes)?;
    for (ours, theirs) in ours.iter().zip(timings(&Vm::HotSpot, &jdk, &flags, &classes)?) {
        let Timing { kernel, answer, milliseconds } = ours;
        ensure!(*answer == theirs.answer, "{kernel}: got {answer}, but HotSpot got {}", theirs.answer);
        let speed = theirs.milliseconds / milliseconds;
        println!("{kernel:44}{milliseconds:9.2} ms{:9.2} ms{speed:8.2}x", theirs.milliseconds);
    }
    println!("Both VMs gave the same answers.");
    Ok(())
}

fn without_value_classes(source: &Path) -> Result<PathBuf> {
    let copy = project::target().join("Demo.java");
    fs::write(&copy, fs::read_to_string(source)?.replace("value record", "record"))?;
    Ok(copy)
}

fn timings(vm: &Vm, jdk: &Jdk, flags: &[String], classes: &Path) -> Result<Vec<Timing>> {
    let output = vm.command(jdk, 300).args(flags).arg("-cp").arg(classes).arg("Demo").stdin(Stdio::null()).output()?;
    ensure!(
        output.status.success(),
        "the demo failed ({})\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    let text = String::from_utf8(output.stdout)?;
    text.lines().map(|line| parse(line).with_context(|| format!("unexpected output: {line}"))).collect()
}

fn parse(line: &str) -> Option<Timing> {
    let (kernel, rest) = line.split_once(": ")?;
    let (answer, time) = rest.rsplit_once(" in ")?;
    let milliseconds = time.strip_suffix(" ms")?.parse().ok()?;
    Some(Timing { kernel: kernel.to_owned(), answer: answer.to_owned(), milliseconds })
}
