//! Calls that are not inlined only because the profile has found them rare. A program may change its ways, so those at
//! which inlining would remove allocations are watched.

use layout::thread::RARE_CALLS_OFFSET;

use super::{Builder, Step};
use crate::interface::Leaf;
use crate::ir::*;

impl Builder<'_> {
    /// Deoptimizes once the call at hand has proved busy.
    pub(super) fn watch_rare_call(&mut self) -> Step {
        self.watch(self.place().1, Reason::BusyCall)
    }

    /// Likewise for the calls that access arrays of unknown layouts. All those of one method count together.
    pub(super) fn watch_other_layouts(&mut self) -> Step {
        if self.may_speculate(Reason::OtherLayouts) {
            self.watch(u16::MAX.into(), Reason::OtherLayouts)
        } else {
            Ok(())
        }
    }

    /// `number` tells what is counted from all else in the method.
    fn watch(&mut self, number: u32, reason: Reason) -> Step {
        let call = i64::from(self.place().0.0) << 16 | i64::from(number);
        self.sample_now_and_then(RARE_CALLS_OFFSET, Leaf::SampleRareCall, reason, |builder| [builder.graph.long(call)])
    }
}
