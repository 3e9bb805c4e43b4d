//! Files that are read whole and unchanged, or not at all.
//!
//! One appears by a rename, and is never flushed: what a loss of power leaves of it fails its checksum.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::SystemTime;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use crate::trust;

const MAGIC: &[u8; 16] = b"Sleipnir cache\n\0";
const HEADER_BYTES: usize = MAGIC.len() + size_of::<u128>();
/// No larger file is written or read.
pub const MAX_BYTES: usize = 48 << 20;
/// Ends the name of a file that is being written.
pub(crate) const DRAFT: &str = ".draft";

/// The contents, if a writer of the same `edition` has left them and no other user can have changed them.
/// Reading counts as a use.
pub fn read(path: &Path, edition: u64) -> io::Result<Vec<u8>> {
    let refuse = |reason| Err(io::Error::new(io::ErrorKind::InvalidData, reason));
    let mut file = open(path)?;
    let metadata = file.metadata()?;
    if !trust::is_safe_file(&metadata) {
        return refuse("another user could have written it");
    }
    let mut header = [0; HEADER_BYTES];
    if metadata.len() > MAX_BYTES as u64 || file.read_exact(&mut header).is_err() || !header.starts_with(MAGIC) {
        return refuse("it is no file of Sleipnir's");
    }
    let mut contents = Vec::with_capacity(metadata.len() as usize);
    file.read_to_end(&mut contents)?;
    if header[MAGIC.len()..] != checksum(&contents, edition) {
        return refuse("it is damaged, or from another build or JDK");
    }
    // The disk may be read-only.
    _ = file.set_modified(SystemTime::now());
    Ok(contents)
}

/// Opening a pipe would wait for a writer.
fn open(path: &Path) -> io::Result<File> {
    if fs::metadata(path)?.is_file() { File::open(path) } else { Err(io::Error::other("it is no file")) }
}

/// Whether there is something at `path` that [`write`] did not put there.
pub fn is_foreign(path: &Path) -> bool {
    let mut magic = [0; MAGIC.len()];
    let is_own = open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *MAGIC;
    !is_own && fs::symlink_metadata(path).is_ok()
}

pub fn write(path: &Path, edition: u64, contents: &[u8]) -> io::Result<()> {
    if HEADER_BYTES + contents.len() > MAX_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    // Processes in different containers may have the same id.
    let moment = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
    let mut draft = path.as_os_str().to_owned();
    draft.push(format!(".{}-{moment}{DRAFT}", std::process::id()));
    let mut file = File::options().write(true).create_new(true).mode(0o644).open(&draft)?;
    let written =
        file.write_all(&[*MAGIC, checksum(contents, edition)].concat()).and_then(|()| file.write_all(contents));
    // Before ext4 renames a file over another, it writes it to the disk.
    written
        .inspect(|()| _ = fs::remove_file(path))
        .and_then(|()| fs::rename(&draft, path))
        .inspect_err(|_| _ = fs::remove_file(&draft))
}

fn checksum(contents: &[u8], edition: u64) -> [u8; 16] {
    xxh3_128_with_seed(contents, edition).to_le_bytes()
}
