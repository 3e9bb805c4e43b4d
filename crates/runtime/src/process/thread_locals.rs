//! The thread-local variables of C code, which glibc takes out of each thread's stack.

use std::ffi::{c_int, c_void};

/// Their size, in all the libraries that are loaded.
pub fn thread_local_bytes() -> usize {
    unsafe extern "C" fn add(library: *mut libc::dl_phdr_info, _: usize, total: *mut c_void) -> c_int {
        // SAFETY: the system describes a loaded library, and `total` is the `usize` below.
        unsafe {
            let headers = std::slice::from_raw_parts((*library).dlpi_phdr, (*library).dlpi_phnum.into());
            let segments = headers.iter().filter(|header| header.p_type == libc::PT_TLS);
            *total.cast::<usize>() += segments.map(|header| (header.p_memsz + header.p_align) as usize).sum::<usize>();
        }
        0
    }
    let mut total = 0usize;
    // SAFETY: `add` takes this pointer as what it is.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut total).cast()) };
    total
}
