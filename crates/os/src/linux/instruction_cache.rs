//! Makes new code visible to every thread, on a CPU that does not see to that itself.

use std::io;
use std::ops::Range;

const NEEDS_BARRIER: bool = !cfg!(target_arch = "x86_64");

/// Must precede [`publish_code`].
pub fn prepare_to_publish_code() -> Result<(), String> {
    barrier_on_all_threads(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE)
        .map_err(|error| format!("the kernel does not offer membarrier, which new code needs on this CPU: {error}"))
}

/// Makes every thread see these new instructions, and all that this thread has written for them, before it can be
/// led there. So entering code takes no barrier.
///
/// # Safety
/// The range must be mapped.
pub unsafe fn publish_code(code: Range<usize>) {
    unsafe extern "C" {
        /// The compiler's library cleans the caches. On x86-64 that takes nothing.
        fn __clear_cache(start: *mut libc::c_char, end: *mut libc::c_char);
    }
    // SAFETY: the caller's promise.
    unsafe { __clear_cache(code.start as *mut _, code.end as *mut _) };
    barrier_on_all_threads(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE).expect("the process has registered");
}

fn barrier_on_all_threads(command: libc::c_int) -> io::Result<()> {
    if NEEDS_BARRIER && !super::remote_fence::membarrier(command) {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
