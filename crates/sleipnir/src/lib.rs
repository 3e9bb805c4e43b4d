//! Finds a JDK and puts a VM under it. The `sleipnir` command and `xtask` share this.

#![deny(unsafe_code)]

pub mod cache;
pub mod home;
pub mod jdk;
mod system;
mod trust;

use std::env;
use std::path::PathBuf;

/// The user's cache folder, by the XDG rules.
pub fn user_cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let usual = || env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join(".cache"));
    chosen.or_else(usual)
}
