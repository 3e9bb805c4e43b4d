//! `cargo xtask aarch64`: builds the VM for AArch64, to run under qemu.

use std::process::Command;

use anyhow::{Context, Result};
use sleipnir::jdk;

use crate::project::{self, Vm};

const TARGET: &str = "aarch64-unknown-linux-gnu";

/// Fetches an arm64 JDK of this version, with qemu and a C library to link against, and builds the VM for it.
pub fn build(version: u32, debug: bool) -> Result<Vm> {
    let root = jdk::fetched_root(version).context("there is no cache folder")?.with_extension("aarch64");
    let script = project::root().join("crates/xtask/support/fetch-aarch64.sh");
    project::run(Command::new("bash").arg(script).arg(version.to_string()).arg(&root))
        .with_context(|| format!("cannot fetch Debian's arm64 JDK {version} and qemu; --jdk picks another version"))?;
    project::run(Command::new("rustup").args(["target", "add", TARGET]))?;

    let mut cargo = project::cargo();
    cargo.args(["build", "--package", "libjvm", "--target", TARGET]).args((!debug).then_some("--release"));
    project::run(cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", root.join("ld")))?;
    let library = project::target().join(TARGET).join(if debug { "debug" } else { "release" });
    Ok(Vm::Emulated { java: root.join("java"), library })
}
