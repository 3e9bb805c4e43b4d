//! Compiling the world: the optimizer must give up on no method of the JDK.

use std::process::Command;

use anyhow::{Result, ensure};
use sleipnir::jdk::{self, Jdk};

use crate::jdks;
use crate::project::{self, Vm};

const SECONDS: u32 = 3600;

/// `cargo xtask compile-all`: every module of both JDKs, with and without preview features.
pub fn run() -> Result<()> {
    let vm = Vm::build_release()?;
    for jdk in jdks::obtain_some(&jdk::SUPPORTED, |version| format!("JDK {version}"))? {
        let listed = String::from_utf8(Command::new(jdk.home.join("bin/java")).arg("--list-modules").output()?.stdout)?;
        let modules: Vec<&str> = listed.lines().filter_map(|line| line.split('@').next()).collect();
        for flags in [&[][..], &["--enable-preview"]] {
            println!("JDK {} {}", jdk.version, flags.join(" "));
            project::run(vm.command(&jdk, SECONDS).args(flags).arg("--compile-all").args(&modules))?;
        }
    }
    Ok(())
}

pub fn check_base(vm: &Vm, jdk: &Jdk) -> Result<()> {
    let output = vm.command(jdk, SECONDS).args(["--enable-preview", "--compile-all", "java.base"]).output()?;
    ensure!(output.status.success(), "{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    Ok(())
}
