//! Where a thread's stack ends for Java code.

use std::mem::MaybeUninit;

use crate::{JResult, Thread};

/// Kept below the last Java frame for the runtime, the baseline compiler and native libraries.
pub(super) const RESERVE: usize = 160 << 10;

#[derive(Default)]
pub(super) struct Stack {
    /// What `stack_limit` holds when no safepoint is wanted.
    pub limit: usize,
}

impl Stack {
    pub fn of_this_thread() -> Self {
        let mut attributes = MaybeUninit::uninit();
        let (mut low, mut bytes) = (std::ptr::null_mut(), 0);
        // SAFETY: the attributes are used only if they were filled in.
        unsafe {
            if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
                libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut bytes);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
        }
        // A thread that others made may have a stack too small for the whole reserve.
        Self { limit: low.addr() + RESERVE.min(bytes / 2) }
    }
}

/// Whether a failed poll means that the stack has overflowed.
#[inline]
pub fn stack_exhausted(t: &Thread, stack_pointer: usize) -> bool {
    stack_pointer <= t.control.stack.limit
}

/// Whether a continuation's frames may reach down to `stack_pointer`. They may have come from a carrier whose own frames
/// were a little smaller.
pub fn has_room_to_resume(t: &Thread, stack_pointer: usize) -> bool {
    !stack_exhausted(t, stack_pointer + RESERVE / 8)
}

/// For runtime code that recurses as deeply as its input says.
pub fn check_stack(t: &mut Thread) -> JResult<()> {
    let marker = 0u8;
    if stack_exhausted(t, (&raw const marker).addr() + RESERVE / 4) { Err(t.throw_stack_overflow()) } else { Ok(()) }
}
