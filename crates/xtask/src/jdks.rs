//! Finding or fetching the JDKs to run under.

use std::process::Command;

use anyhow::{Context, Result};
use sleipnir::jdk::{self, Jdk};

use crate::project;

/// A JDK of this version that is installed, or else one fetched into the user's cache.
pub fn obtain(version: u32) -> Result<Jdk> {
    if let Some(jdk) = jdk::find_version(version) {
        return Ok(jdk);
    }
    fetch(version).with_context(|| {
        format!(
            "no JDK {version} is installed, and none could be fetched. Unpack one from https://jdk.java.net/{version}/ \
             into ~/.jdks, or set SLEIPNIR_JDK to its folder. The cause"
        )
    })
}

/// Those of `versions` that can be had. For each that cannot, it says why, and what `skipped` names is left out.
pub fn obtain_some(versions: &[u32], skipped: impl Fn(u32) -> String) -> Result<Vec<Jdk>> {
    let mut jdks = Vec::new();
    for &version in versions {
        match obtain(version) {
            Ok(jdk) => jdks.push(jdk),
            Err(error) => eprintln!("warning: {error:#}\nwarning: skipping {}", skipped(version)),
        }
    }
    anyhow::ensure!(!jdks.is_empty(), "there is no JDK to run under");
    Ok(jdks)
}

fn fetch(version: u32) -> Result<Jdk> {
    let root = jdk::fetched_root(version).context("there is no cache folder")?;
    eprintln!("Fetching Debian's OpenJDK {version} into {}", root.display());
    let script = project::root().join("crates/xtask/support/fetch-debian-jdk.sh");
    project::run(Command::new("bash").arg(script).arg(version.to_string()).arg(root))?;
    jdk::find_version(version).context("the fetched packages hold no JDK")
}
