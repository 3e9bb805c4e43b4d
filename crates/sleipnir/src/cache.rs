//! Keeps the JDK-shaped folders: where they lie, when one is made again, and when it is removed.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{io, process};

use store::trust;

use crate::home::{self, Library};
use crate::jdk::Jdk;
use crate::system;

/// A file in each folder. Its time is that of the last start, and a running VM holds a shared lock on it.
pub const IN_USE: &str = "sleipnir-in-use";

/// A script may have kept the output of `--home`, so a folder is not old just because a newer one exists.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The folder for this JDK and VM in the first of `places` that will do. The error says what is wrong with each.
pub fn ensure_in_any(places: &[PathBuf], jdk: &Jdk, library: Library) -> io::Result<PathBuf> {
    let mut problems = Vec::new();
    for place in places {
        match ensure(place, jdk, library) {
            Ok(home) => return Ok(home),
            Err(error) => problems.push(format!("{} ({error})", place.display())),
        }
    }
    let advice = "set XDG_CACHE_HOME to a folder that only you can write to";
    Err(io::Error::other(format!("cannot use {}; {advice}", problems.join(" or "))))
}

/// The folder under `cache` for this JDK and VM, which is made if it is missing or damaged.
pub fn ensure(cache: &Path, jdk: &Jdk, library: Library) -> io::Result<PathBuf> {
    let cache = trust::trusted_or_new(cache)?;
    let home = cache.join(home::name(jdk, library)?);
    if claim(&home) {
        return Ok(home);
    }

    // One process at a time changes the cache. Without locks, folders are still made, but none is removed.
    let lock = File::open(&cache)?;
    if system::forbids_programs(&lock) {
        return Err(io::Error::other("its file system is mounted noexec"));
    }
    let is_alone = lock.lock().is_ok();
    if !claim(&home) {
        if is_alone {
            remove_old_folders(&cache, &home);
        }
        make(&home, jdk, library).or_else(|error| if claim(&home) { Ok(()) } else { Err(error) })?;
    }
    Ok(home)
}

/// Says whether the folder is whole, after making sure that nobody takes it for old before the VM has started.
fn claim(home: &Path) -> bool {
    if !fs::symlink_metadata(home).is_ok_and(|metadata| trust::is_private(&metadata)) {
        return false;
    }
    // Neither works on every file system, such as one that is read-only, but then nothing is removed either.
    if let Ok(marker) = File::open(home.join(IN_USE)) {
        _ = (marker.lock_shared(), marker.set_modified(SystemTime::now()));
    }
    home::is_whole(home)
}

/// A name for work in progress, which the next run that changes the cache removes if this one is killed.
fn scratch_name(home: &Path) -> PathBuf {
    let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    home.with_file_name(format!(".{}-{}-{moment}", home.file_name().unwrap_or_default().display(), process::id()))
}

/// The folder appears by one rename, so nobody sees half of it.
fn make(home: &Path, jdk: &Jdk, library: Library) -> io::Result<()> {
    let draft = scratch_name(home);
    DirBuilder::new().mode(0o700).create(&draft)?;
    let made = (|| {
        // The locks of the programs that run from a damaged folder carry over to its replacement.
        let was_private = fs::symlink_metadata(home).is_ok_and(|metadata| trust::is_private(&metadata));
        if !was_private || fs::hard_link(home.join(IN_USE), draft.join(IN_USE)).is_err() {
            File::create(draft.join(IN_USE))?;
        }
        home::populate(&draft, jdk, library)?;
        let damaged = scratch_name(home);
        _ = fs::rename(home, &damaged);
        let placed = fs::rename(&draft, home);
        remove(&damaged);
        placed
    })();
    made.inspect_err(|_| remove(&draft))
}

/// What cannot be removed only takes up room.
fn remove(path: &Path) {
    _ = fs::remove_dir_all(path).or_else(|_| fs::remove_file(path));
}

fn remove_old_folders(cache: &Path, except: &Path) {
    for path in fs::read_dir(cache).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.strip_prefix('.').is_some_and(home::begins_with_name) {
            remove(&path);
        } else if home::begins_with_name(&name) && path != except {
            remove_if_unused(&path);
        }
    }
}

fn remove_if_unused(home: &Path) {
    // Builds that kept no marker leave only the folder's own time, and their processes, to go by.
    let Ok(marker) = File::open(home.join(IN_USE)).or_else(|_| File::open(home)) else { return };
    let age = || marker.metadata().ok()?.modified().ok()?.elapsed().ok();
    if marker.try_lock().is_ok() && age().is_some_and(|age| age > KEPT_FOR) && !has_running_program(home) {
        let leaving = scratch_name(home);
        _ = fs::rename(home, &leaving).map(|()| remove(&leaving));
    }
}

fn has_running_program(home: &Path) -> bool {
    let mut processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.any(|process| fs::read_link(process.path().join("exe")).is_ok_and(|program| program.starts_with(home)))
}
