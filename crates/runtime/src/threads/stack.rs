//! Where a thread's stack ends for Java code.

use std::mem::MaybeUninit;

use classfile::VmAnnotations;

use crate::{JResult, Thread, exec};

/// Kept below the limit: a sixth for critical sections, and the rest for the runtime, the baseline compiler and native
/// libraries.
pub(super) const RESERVE: usize = 192 << 10;
/// How far from the top of the stack a critical section is looked for.
const CRITICAL_SECTION_FRAMES: usize = 512;

#[derive(Default)]
pub(super) struct Stack {
    /// What `stack_limit` holds when no safepoint is wanted.
    pub limit: usize,
    critical_section_limit: usize,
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
        let reserve = RESERVE.min(bytes / 2);
        Self { limit: low.addr() + reserve, critical_section_limit: low.addr() + reserve - reserve / 6 }
    }
}

/// Whether a failed poll means that the stack has overflowed.
///
/// A `@ReservedStackAccess` method would leave a lock half taken, so it and its callees may pass the limit (JEP 270).
/// The limit itself stays, so each of their polls asks again, and nothing needs undoing when the method returns.
#[inline]
pub fn has_overflowed(t: &Thread, stack_pointer: usize) -> bool {
    stack_exhausted(t, stack_pointer)
        && (stack_pointer <= t.control.stack.critical_section_limit || !is_in_critical_section(t))
}

#[cold]
fn is_in_critical_section(t: &Thread) -> bool {
    let mut newest = exec::java_frames(t).take(CRITICAL_SECTION_FRAMES);
    newest.any(|frame| frame.method.annotations.contains(VmAnnotations::RESERVED_STACK_ACCESS))
}

#[inline]
fn stack_exhausted(t: &Thread, stack_pointer: usize) -> bool {
    stack_pointer <= t.control.stack.limit
}

/// Whether a continuation's frames may reach down to `stack_pointer`. They may have come from a carrier whose own frames
/// were a little smaller, and be in a critical section.
pub fn has_room_to_resume(t: &Thread, stack_pointer: usize) -> bool {
    !stack_exhausted(t, stack_pointer + RESERVE / 4)
}

/// For runtime code that recurses as deeply as its input says.
pub fn check_stack(t: &mut Thread) -> JResult<()> {
    let marker = 0u8;
    if stack_exhausted(t, (&raw const marker).addr() + RESERVE / 3) { Err(t.throw_stack_overflow()) } else { Ok(()) }
}
