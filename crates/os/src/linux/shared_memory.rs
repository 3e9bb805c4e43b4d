//! Files whose memory other processes see.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::atomic::AtomicU64;

fn map(file: &File, bytes: usize, sharing: libc::c_int) -> io::Result<usize> {
    // SAFETY: a new mapping, at an address that the system chooses.
    match unsafe {
        libc::mmap(std::ptr::null_mut(), bytes, libc::PROT_READ | libc::PROT_WRITE, sharing, file.as_raw_fd(), 0)
    } {
        libc::MAP_FAILED => Err(io::Error::last_os_error()),
        start => Ok(start.expose_provenance()),
    }
}

/// The first words of a file, which must have them. The mapping stays for good.
pub fn share(file: &File, words: usize) -> io::Result<&'static [AtomicU64]> {
    let start = map(file, words * size_of::<u64>(), libc::MAP_SHARED)?;
    // SAFETY: the memory is mapped, aligned to a page and never unmapped. Others may change it, hence the atomics.
    Ok(unsafe { std::slice::from_raw_parts(std::ptr::with_exposed_provenance(start), words) })
}

/// For a path that another user may have chosen: it follows no link, and does not wait for a pipe.
pub fn open_plain_file(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

/// Shows what another process writes to a file. What is stored into it stays private.
pub struct View(Range<usize>);

impl View {
    pub fn of(file: &File) -> io::Result<Self> {
        let bytes = file.metadata()?.len() as usize;
        map(file, bytes, libc::MAP_PRIVATE).map(|start| Self(start..start + bytes))
    }

    pub fn addresses(&self) -> Range<usize> {
        self.0.clone()
    }
}

impl Drop for View {
    fn drop(&mut self) {
        // SAFETY: the mapping is this view's own, and it has lent out no reference.
        unsafe { libc::munmap(std::ptr::with_exposed_provenance_mut(self.0.start), self.0.len()) };
    }
}
