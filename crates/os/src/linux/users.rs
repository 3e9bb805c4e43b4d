//! Whose a file or a connection is.

use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

const ROOT: u32 = 0;

/// The user and the group that the process acts as.
fn own() -> (u32, u32) {
    // SAFETY: neither call has preconditions.
    unsafe { (libc::geteuid(), libc::getegid()) }
}

pub fn own_id() -> u32 {
    own().0
}

pub fn is_own(user: u32) -> bool {
    user == own().0
}

/// The user's number if it has no name, as in many containers.
pub fn own_name() -> String {
    let (mut texts, mut found) = ([0; 4096], std::ptr::null_mut());
    // SAFETY: a `passwd` may be all zeros. If the user is found, its name is a C string in `texts`.
    unsafe {
        let mut entry: libc::passwd = std::mem::zeroed();
        libc::getpwuid_r(own().0, &mut entry, texts.as_mut_ptr(), texts.len(), &mut found);
        if found.is_null() {
            own().0.to_string()
        } else {
            std::ffi::CStr::from_ptr(entry.pw_name).to_string_lossy().into()
        }
    }
}

pub fn is_own_or_root(user: u32) -> bool {
    user == ROOT || user == own().0
}

/// A folder may have given the file its own group.
pub fn give_own_group(path: &Path) -> std::io::Result<()> {
    std::os::unix::fs::lchown(path, None, Some(own().1))
}

pub fn peer_is_own_or_root(connection: &UnixStream) -> bool {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the descriptor is open, and `peer` has `size` bytes.
    let failed = unsafe {
        libc::getsockopt(connection.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut size)
    };
    failed == 0 && (peer.uid == ROOT || (peer.uid, peer.gid) == own())
}
