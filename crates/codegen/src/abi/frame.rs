//! The words that all frames have, and the slots of a baseline frame.
//!
//! ```text
//! fp + 16 ...   stack arguments, the first lowest
//! fp + 8        return address
//! fp            the caller's frame pointer
//! fp - 8 ...    locals, local 0 highest
//!               if the method locks: the number of monitors held, then their objects, oldest first
//!               operands, the bottom of the stack highest
//! ```

pub const SLOT_SIZE: i32 = 8;
pub const RETURN_ADDRESS_OFFSET: i32 = 8;
pub const STACK_ARGUMENTS_OFFSET: i32 = 16;
pub const STACK_ALIGNMENT: u32 = 16;
/// In an optimized frame: its own pc, once its callee's return address leads to `Stubs::deoptimize_on_return`.
pub const ORIGINAL_PC_OFFSET: i32 = -8;
/// In the frame of `Stubs::call_java`: the thread's anchor before the call.
pub const PREVIOUS_ANCHOR_OFFSET: i32 = -8;
/// A frame up to this size may be pushed before the entry poll. A larger one must test its end against the limit first.
pub const UNCHECKED_FRAME_SIZE: u32 = 4096;

/// Offsets from the frame pointer of a baseline frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BaselineFrame {
    pub locals: u16,
    /// One for each `monitorenter`, and one for the lock of a synchronized method.
    pub monitors: u16,
    pub operands: u16,
}

impl BaselineFrame {
    pub const fn local(index: u16) -> i32 {
        -SLOT_SIZE * (index as i32 + 1)
    }

    /// The slot exists only if `monitors` is not zero.
    pub const fn monitor_count(self) -> i32 {
        Self::local(self.locals)
    }

    pub const fn monitor(self, index: u16) -> i32 {
        self.monitor_count() - SLOT_SIZE * (index as i32 + 1)
    }

    pub const fn operand(self, depth: u16) -> i32 {
        let first = if self.monitors == 0 { self.monitor_count() } else { self.monitor(self.monitors) };
        first - SLOT_SIZE * depth as i32
    }

    /// The distance from the frame pointer down to the stack pointer.
    #[inline]
    pub const fn size(self) -> u32 {
        ((-self.operand(self.operands) - SLOT_SIZE) as u32).next_multiple_of(STACK_ALIGNMENT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_adjacent_and_inside_the_frame() {
        let locking = BaselineFrame { locals: 2, monitors: 1, operands: 3 };
        let slots = [BaselineFrame::local(1), locking.monitor_count(), locking.monitor(0), locking.operand(0)];
        assert_eq!((slots, locking.operand(2), locking.size()), ([-16, -24, -32, -40], -56, 64));
        let plain = BaselineFrame { monitors: 0, operands: 2, ..locking };
        assert_eq!((plain.operand(0), plain.size()), (-24, 32));
    }
}
