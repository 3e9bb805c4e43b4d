//! The facts about the system that the standard library does not give.

#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;

/// Whether the file system that has `file` is mounted `noexec`.
pub fn forbids_programs(file: &File) -> bool {
    // SAFETY: zeros are a valid record, and the call writes only that.
    unsafe {
        let mut facts: libc::statvfs = std::mem::zeroed();
        libc::fstatvfs(file.as_raw_fd(), &mut facts) == 0 && facts.f_flag & libc::ST_NOEXEC != 0
    }
}
