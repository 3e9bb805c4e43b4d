//! Installing programs that Maven Central lacks, from conda-forge with the user's micromamba.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::project;

/// Puts `packages` into `folder`, unless they are there. What they depend on is left out: it is a JDK.
pub fn install(packages: &[&str], folder: &Path) -> Result<()> {
    let (wanted, list) = (packages.join(" "), folder.join("packages.txt"));
    if packages.is_empty() || fs::read_to_string(&list).is_ok_and(|installed| installed == wanted) {
        return Ok(());
    }
    eprintln!("Fetching {wanted}");
    _ = fs::remove_dir_all(folder);
    let mut micromamba = Command::new("micromamba");
    micromamba.args(["create", "--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]);
    project::run(micromamba.arg("--prefix").arg(folder).args(packages))
        .with_context(|| format!("micromamba, which must be on the PATH, could not install {wanted}"))?;
    Ok(fs::write(list, wanted)?)
}
