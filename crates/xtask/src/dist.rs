//! `cargo xtask dist`: packs the command, which holds the VM, with its documents.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::project;

/// The minor version of the oldest glibc on which the JDK's own builds load.
const OLDEST_GLIBC: u32 = 17;

pub fn run() -> Result<()> {
    let command = build_against(&sysroot()?)?;
    // The command holds the VM's library as it is, so this covers both.
    let needed = newest_glibc_named(&fs::read(&command)?).context("the command names no version of glibc")?;
    ensure!(needed <= OLDEST_GLIBC, "the command needs glibc 2.{needed}, but must load on 2.{OLDEST_GLIBC}");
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

/// A program needs the versions of the symbols that it was linked against, so it is linked against the oldest.
fn sysroot() -> Result<PathBuf> {
    if let Some(folder) = env::var_os("SLEIPNIR_SYSROOT") {
        return fs::canonicalize(&folder).with_context(|| format!("SLEIPNIR_SYSROOT names {}", folder.display()));
    }
    let prefix = project::target().join(format!("glibc-2.{OLDEST_GLIBC}"));
    let sysroot = prefix.join(format!("{ARCH}-conda-linux-gnu/sysroot"));
    if !sysroot.exists() {
        let package = format!("sysroot_linux-{}=2.{OLDEST_GLIBC}", ARCH.trim_start_matches("x86_"));
        project::run(
            Command::new("micromamba")
                .args(["create", "--yes", "--quiet", "--channel", "conda-forge", &package, "--prefix"])
                .arg(&prefix),
        )
        .with_context(|| {
            format!("install micromamba, or set SLEIPNIR_SYSROOT to a folder with glibc 2.{OLDEST_GLIBC}")
        })?;
    }
    Ok(sysroot)
}

fn build_against(sysroot: &Path) -> Result<PathBuf> {
    let root = sysroot.to_str().context("the sysroot's path is not UTF-8")?;
    let linking = [
        format!("--sysroot={root}"),
        // The C compiler looks beside itself before it looks in a sysroot.
        format!("-B{root}/usr/lib64"),
        format!("-L{root}/lib64"),
        // What our code needs must be there. What this machine's libgcc_s needs does not matter, as each system has its
        // own.
        "-Wl,-z,defs,--allow-shlib-undefined".to_owned(),
        project::root().join("crates/xtask/support/gettid.c").display().to_string(),
    ];
    let flags = linking.map(|argument| format!("-Clink-arg={argument}")).join("\x1f");
    // With a target named, build scripts do not get the flags, and the usual release build is left alone.
    let target = format!("{ARCH}-unknown-linux-gnu");
    let mut cargo = project::cargo();
    cargo.args(["build", "--release", "--package", "sleipnir", "--target", &target]);
    project::run(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags))?;
    Ok(project::target().join(target).join("release/sleipnir"))
}

/// The minor version, from the names of symbol versions such as `GLIBC_2.2.5`.
fn newest_glibc_named(binary: &[u8]) -> Option<u32> {
    let versions = binary.split(|&byte| byte == 0).filter_map(|name| name.strip_prefix(b"GLIBC_2."));
    versions.filter_map(|version| str::from_utf8(version).ok()?.split('.').next()?.parse().ok()).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_symbol_version_is_found() {
        assert_eq!(newest_glibc_named(b"\0GLIBC_2.3.4\0GLIBC_2.34\0GLIBC_2.9\0GLIBC_PRIVATE\0"), Some(34));
        assert!(newest_glibc_named(&fs::read(env::current_exe().unwrap()).unwrap()).is_some());
    }
}
