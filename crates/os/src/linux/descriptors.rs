//! The process's file descriptors.

/// A standard stream that is closed would go to the next file opened, and the program's output with it. It gets a
/// descriptor on which its reads or writes fail, as they do on a closed one.
pub fn occupy_closed_streams() {
    for (descriptor, useless) in [(0, libc::O_WRONLY), (1, libc::O_RDONLY), (2, libc::O_RDONLY)] {
        // SAFETY: the path is a C string. A new descriptor is the lowest that is free.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) < 0 {
                libc::open(c"/dev/null".as_ptr(), useless | libc::O_CLOEXEC);
            }
        }
    }
}

/// Raises the soft limit on open files to the hard one. If the system refuses, the program runs with what it has.
pub fn raise_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls use only `limit`.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < limit.rlim_max {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
