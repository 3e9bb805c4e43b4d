//! Whether code in a folder may be run: only if no other user can change it.

use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use os::users::own_id;

const WRITABLE_BY_OTHERS: u32 = 0o022;
/// As on `/tmp`: only its owner can rename or remove an entry.
const STICKY: u32 = 0o1000;

/// Whether it is a folder of this user's, which no other can even enter.
pub fn is_private(metadata: &Metadata) -> bool {
    metadata.is_dir() && metadata.uid() == own_id() && metadata.mode() & 0o077 == 0
}

fn trusted_owners() -> io::Result<[u32; 3]> {
    // In a user namespace, root's folders appear under another id.
    Ok([own_id(), 0, fs::metadata("/")?.uid()])
}

/// Whether it is a file that no other user can write.
pub(crate) fn is_safe_file(metadata: &Metadata) -> bool {
    let is_owner_trusted = || trusted_owners().is_ok_and(|owners| owners.contains(&metadata.uid()));
    metadata.is_file() && metadata.mode() & WRITABLE_BY_OTHERS == 0 && is_owner_trusted()
}

/// As [`trusted`], for a folder that is made if it is missing.
pub fn trusted_or_new(folder: &Path) -> io::Result<PathBuf> {
    trusted(folder).or_else(|_| {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        trusted(folder)
    })
}

/// The folder's path without links, since another user may be able to redirect one. The error names who could write.
pub fn trusted(folder: &Path) -> io::Result<PathBuf> {
    let folder = folder.canonicalize()?;
    let owners = trusted_owners()?;
    for path in folder.ancestors() {
        let metadata = fs::symlink_metadata(path)?;
        let guards_entries = path != folder && metadata.mode() & STICKY != 0;
        let problem = if !owners.contains(&metadata.uid()) {
            "belongs to another user"
        } else if metadata.mode() & WRITABLE_BY_OTHERS != 0 && !guards_entries {
            "is writable by other users"
        } else {
            continue;
        };
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, format!("{} {problem}", path.display())));
    }
    Ok(folder)
}
