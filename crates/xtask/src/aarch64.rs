//! `cargo xtask aarch64`: builds the VM for AArch64, to run under qemu.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use sleipnir::jdk::{self, Jdk};

use crate::project::{self, Vm};

const TARGET: &str = "aarch64-unknown-linux-gnu";

/// Fetches an arm64 JDK of this version, with qemu and a C library to link against, and builds the VM for it.
pub fn build(version: u32, debug: bool) -> Result<Vm> {
    let root = jdk::fetched_root(version).context("there is no cache folder")?.with_extension("arm64");
    let script = project::root().join("crates/xtask/support/fetch-aarch64.sh");
    project::run(Command::new("bash").arg(script).arg(version.to_string()).arg(&root))
        .with_context(|| format!("cannot fetch Debian's arm64 JDK {version} and qemu; --jdk picks another version"))?;
    project::run(Command::new("rustup").args(["target", "add", TARGET]))?;

    let mut cargo = project::cargo();
    cargo.args(["build", "--package", "libjvm", "--target", TARGET]).args((!debug).then_some("--release"));
    project::run(cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", root.join("ld")))?;
    // A development build of the command uses the library beside it, whatever CPU that is for.
    project::run(project::cargo().args(["build", "--package", "sleipnir"]))?;
    let profile = if debug { "debug" } else { "release" };
    let command = project::target().join(TARGET).join(profile).join("sleipnir");
    fs::copy(project::target().join("debug/sleipnir"), &command)?;
    Ok(Vm::Emulated { command, root })
}

/// javac must write the same class files as on x86-64.
pub fn check_javac(emulated: &Vm, jdk: &Jdk) -> Result<()> {
    let compile = |vm: &Vm| -> Result<Vec<Vec<u8>>> {
        let classes = tempfile::tempdir()?;
        let mut command = vm.command(jdk, 300);
        command.args(["-m", "jdk.compiler/com.sun.tools.javac.Main", "-g", "-d"]).arg(classes.path());
        project::run(command.args(project::entries(&project::root().join("benchmarks/classic"))?))?;
        project::entries(classes.path())?.iter().map(|class| Ok(fs::read(class)?)).collect()
    };
    let expected = compile(&Vm::build_release()?)?;
    ensure!(!expected.is_empty() && compile(emulated)? == expected, "the class files differ");
    Ok(())
}
