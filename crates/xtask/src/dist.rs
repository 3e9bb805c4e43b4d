//! `cargo xtask dist`: packs the command, which holds the VM, with its documents.

use std::env::consts::{ARCH, OS};
use std::fs;
use std::process::Command;

use anyhow::Result;

use crate::project;

pub fn run() -> Result<()> {
    let command = project::build_release_command()?;
    let name = format!("sleipnir-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let archive = project::target().join(format!("dist/{name}.tar.gz"));
    fs::create_dir_all(project::target().join("dist"))?;
    project::run(
        Command::new("tar")
            .args(["--create", "--gzip", "--owner=0", "--group=0", &format!("--transform=s,^,{name}/,"), "--file"])
            .arg(&archive)
            .arg("--directory")
            .arg(command.with_file_name(""))
            .args(["sleipnir", "--directory"])
            .arg(project::root())
            .args(["README.md", "ARCHITECTURE.md", "LICENSE-MIT", "LICENSE-APACHE", "docs", "examples"]),
    )?;
    println!("{}", archive.display());
    Ok(())
}
