//! A full memory fence on every running thread of the process, for threads that save themselves their own.

use std::sync::Once;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

static IS_READY: AtomicBool = AtomicBool::new(false);

/// Whether [`fence_all_threads`] may be used from now on. The kernel takes milliseconds to prepare for that, so the
/// first call only has it begin.
pub fn is_ready() -> bool {
    static BEGUN: Once = Once::new();
    let register = |()| IS_READY.store(membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED), Release);
    BEGUN.call_once(|| _ = super::thread::spawn(super::thread::thread_local_bytes() + (128 << 10), register, ()));
    IS_READY.load(Acquire)
}

pub fn fence_all_threads() {
    assert!(membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED), "membarrier has stopped working");
}

pub(super) fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}
