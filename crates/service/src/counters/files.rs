//! The files of counters: `hsperfdata_<user>/<process id>` in the temporary folder.
//!
//! Containers may share that folder and use the same ids, so a VM locks its file for as long as it lives.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;

use natives::jdk::internal::vm::vm_support::temporary_folder;
use os::{shared_memory, users};

const PREFIX: &str = "hsperfdata_";

fn own_folder() -> io::Result<PathBuf> {
    let folder = Path::new(temporary_folder()).join(format!("{PREFIX}{}", users::own_name()));
    let facts = fs::symlink_metadata(&folder).or_else(|_| {
        _ = DirBuilder::new().mode(0o755).create(&folder);
        fs::symlink_metadata(&folder)
    })?;
    // Another user may have made the folder, in order to choose what the VM writes to.
    let is_safe = facts.is_dir() && users::is_own(facts.uid()) && facts.mode() & 0o022 == 0;
    if is_safe { Ok(folder) } else { Err(io::ErrorKind::PermissionDenied.into()) }
}

pub(super) fn create(words: usize) -> io::Result<(PathBuf, &'static [AtomicU64])> {
    let path = own_folder()?.join(std::process::id().to_string());
    remove_unless_locked(&path);
    let mut file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
    let mut fill = || {
        file.try_lock()?;
        // On a full disk, this fails where a store into a page with no room would be a signal.
        file.write_all(&vec![0; words * size_of::<u64>()])?;
        // The mapping keeps the lock.
        shared_memory::share(&file, words)
    };
    let memory = fill().inspect_err(|_| _ = fs::remove_file(&path))?;
    Ok((path, memory))
}

fn remove_unless_locked(path: &Path) {
    if shared_memory::open_plain_file(path).is_ok_and(|file| file.try_lock().is_ok()) {
        _ = fs::remove_file(path);
    }
}

/// A VM that is killed leaves its file, and `jps` would list it.
pub(super) fn remove_stale_ones(own: &Path) {
    for file in own.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten().flatten() {
        let process = file.file_name().to_str().and_then(|name| name.parse().ok());
        if process.is_some_and(|process| !os::process::exists(process)) {
            remove_unless_locked(&file.path());
        }
    }
}

/// Of another VM, which may have its own temporary folder and know itself by another id. The newest file counts.
pub(super) fn of_process(process: u32) -> Option<File> {
    if !os::process::exists(process) {
        return None;
    }
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    let inner_id = status.lines().find_map(|line| line.strip_prefix("NSpid:")?.split_whitespace().last());
    let name = inner_id.map_or(process.to_string(), str::to_owned);
    let places = [(format!("/proc/{process}/root/tmp"), name), (temporary_folder().to_owned(), process.to_string())];
    places.into_iter().find_map(|(place, name)| {
        let is_of_a_user = |entry: &fs::DirEntry| {
            entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
                && entry.file_type().is_ok_and(|it| it.is_dir())
        };
        let folders = fs::read_dir(place).ok()?.flatten().filter(is_of_a_user);
        let files = folders.filter_map(|folder| shared_memory::open_plain_file(&folder.path().join(&name)).ok());
        files.max_by_key(|file| file.metadata().map(|facts| facts.ctime()).ok())
    })
}
