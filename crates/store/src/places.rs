//! Where the cache may lie.

use std::env;
use std::path::PathBuf;

/// The user's cache folder, by the XDG rules.
pub fn user_cache() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let usual = || env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join(".cache"));
    chosen.or_else(usual)
}

/// The places for Sleipnir's cache, best first.
pub fn all() -> Vec<PathBuf> {
    let temporary =
        [env::temp_dir(), "/tmp".into(), "/var/tmp".into()].into_iter().filter(|folder| folder.is_absolute());
    let own = temporary.map(|folder| folder.join(format!("sleipnir-{}", os::users::own_id())));
    let mut places: Vec<PathBuf> = user_cache().map(|folder| folder.join("sleipnir")).into_iter().chain(own).collect();
    places.dedup();
    places
}
