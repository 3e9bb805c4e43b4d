//! The process as a whole.

use std::os::fd::AsRawFd;

pub fn page_size() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Whoever its owner is.
pub fn exists(id: u32) -> bool {
    // SAFETY: signal zero only asks, and a positive id names one process.
    let ask =
        |id| unsafe { libc::kill(id, 0) } == 0 || std::io::Error::last_os_error().raw_os_error() == Some(libc::EPERM);
    libc::pid_t::try_from(id).is_ok_and(|id| id > 0 && ask(id))
}

pub fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the call is told how much room there is.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// Unlike `exit`, this runs no handlers of C libraries, which other threads could race with.
pub fn exit_at_once(code: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(code) }
}

/// The C library's heap keeps free pages unless it is told.
pub fn trim_native_heap() {
    // SAFETY: `malloc_trim` has no preconditions.
    unsafe { libc::malloc_trim(0) };
}

/// The bytes that `malloc` has handed out and not got back. `None` before glibc 2.33.
pub fn malloc_bytes() -> Option<usize> {
    // SAFETY: that is the function's type, and it has no preconditions.
    let totals = unsafe {
        let function = libc::dlsym(libc::RTLD_DEFAULT, c"mallinfo2".as_ptr());
        std::mem::transmute::<*mut libc::c_void, Option<extern "C" fn() -> libc::mallinfo2>>(function)?()
    };
    Some(totals.uordblks + totals.hblkhd)
}

/// Fills in the system's load over 1, 5 and 15 minutes, and says how many it knows, or -1.
pub fn load_averages(samples: &mut [f64]) -> i32 {
    // SAFETY: no more samples are asked for than the slice holds.
    unsafe { libc::getloadavg(samples.as_mut_ptr(), samples.len() as i32) }
}

/// The mapping stays for good, so the file must be one that does not change.
pub fn map_file(path: &std::path::Path) -> std::io::Result<&'static [u8]> {
    let file = std::fs::File::open(path)?;
    let length = file.metadata()?.len() as usize;
    // SAFETY: a new private read-only mapping, never unmapped.
    unsafe {
        match libc::mmap(std::ptr::null_mut(), length, libc::PROT_READ, libc::MAP_PRIVATE, file.as_raw_fd(), 0) {
            libc::MAP_FAILED => Err(std::io::Error::last_os_error()),
            start => Ok(std::slice::from_raw_parts(start.cast(), length)),
        }
    }
}

/// Maps a page of the file as executable, for good. Nothing reads it: profilers take note of such mappings.
pub fn map_as_code(file: &std::fs::File) -> std::io::Result<()> {
    let protection = libc::PROT_READ | libc::PROT_EXEC;
    // SAFETY: a new private mapping, which is never used.
    match unsafe { libc::mmap(std::ptr::null_mut(), page_size(), protection, libc::MAP_PRIVATE, file.as_raw_fd(), 0) } {
        libc::MAP_FAILED => Err(std::io::Error::last_os_error()),
        _ => Ok(()),
    }
}
