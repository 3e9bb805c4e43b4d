//! Builds `libjvm.so` in a nested cargo, for a release build of the command to embed.
//!
//! Cargo cannot make one package depend on another's shared library, and `cargo install` copies only executables.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(embedded_vm)");
    println!("cargo::rerun-if-changed=build.rs");
    if variable("PROFILE") != "release" {
        return Ok(());
    }

    let workspace = Path::new(&variable("CARGO_MANIFEST_DIR")).join("../..");
    for input in ["crates", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    let library = build_vm(&workspace)?;
    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(&library)?);
    println!("cargo::rustc-cfg=embedded_vm");
    println!("cargo::rustc-env=SLEIPNIR_VM_LIBRARY={}", library.display());
    println!("cargo::rustc-env=SLEIPNIR_VM_BUILD={:016x}", hasher.finish());
    Ok(())
}

fn build_vm(workspace: &Path) -> io::Result<PathBuf> {
    let target = variable("TARGET");
    let folder = Path::new(&variable("OUT_DIR")).join("vm");
    let status = Command::new(variable("CARGO"))
        .current_dir(workspace)
        .args(["build", "--release", "--locked", "--package", "libjvm", "--target", &target, "--target-dir"])
        .arg(&folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .stdout(Stdio::null())
        .status()?;
    if !status.success() {
        return Err(io::Error::other("building libjvm failed"));
    }
    Ok(folder.join(target).join("release/libjvm.so"))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|error| panic!("{name}: {error}"))
}
