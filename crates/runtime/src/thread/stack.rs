//! Where a thread's stack ends for Java code.

use std::ops::Range;

use crate::{JResult, Thread};

/// Kept below the limit: a sixth for critical sections, and the rest for the runtime, the baseline compiler and native
/// libraries.
pub(crate) const RESERVE: usize = 192 << 10;

#[derive(Default)]
pub(super) struct Stack {
    /// What `stack_limit` holds when no safepoint is wanted.
    pub limit: usize,
    critical_section_limit: usize,
    whole: Range<usize>,
}

impl Stack {
    pub fn of_this_thread() -> Self {
        let (low, bytes) = os::thread::Stack::current().map_or((0, 0), |stack| (stack.low, stack.bytes));
        // A thread that others made may have a stack too small for the whole reserve.
        let reserve = RESERVE.min(bytes / 2);
        Self { limit: low + reserve, critical_section_limit: low + reserve - reserve / 6, whole: low..low + bytes }
    }
}

/// For runtime code that recurses as deeply as its input says.
pub fn check_stack(t: &mut Thread) -> JResult<()> {
    let marker = 0u8;
    if t.is_stack_exhausted((&raw const marker).addr() + RESERVE / 3) { Err(t.throw_stack_overflow()) } else { Ok(()) }
}

impl Thread<'_> {
    pub fn stack_range(&self) -> Range<usize> {
        self.control.stack.whole.clone()
    }

    #[inline]
    pub(crate) fn is_stack_exhausted(&self, stack_pointer: usize) -> bool {
        stack_pointer <= self.control.stack.limit
    }

    pub(crate) fn has_room_for_critical_section(&self, stack_pointer: usize) -> bool {
        stack_pointer > self.control.stack.critical_section_limit
    }

    /// Whether a continuation's frames may reach down to `stack_pointer`. They may have come from a carrier whose own
    /// frames were a little smaller, and be in a critical section.
    pub(crate) fn has_room_to_resume(&self, stack_pointer: usize) -> bool {
        !self.is_stack_exhausted(stack_pointer + RESERVE / 4)
    }
}
