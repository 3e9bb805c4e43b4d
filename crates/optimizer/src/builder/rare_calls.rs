//! Calls that are not inlined only because the profile has found them rare. A program may change its ways, so those at
//! which inlining would remove allocations are watched.

use layout::thread::RARE_CALLS_OFFSET;

use super::checks::RARELY;
use super::{Builder, Step};
use crate::emit::Test;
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
        let (thread, mem) =
            (self.value(Op::Thread, Kind::Long, &[]), Mem::new(Access::I32, RARE_CALLS_OFFSET, Alias::THREAD));
        let before = self.load(mem.ordered(Order::Opaque), Stamp::Any, thread, Node::NO_INDEX);
        let left = self.binary_with(BinaryOp::Add, before, -1);
        // Doing this twice does no harm, so it counts as no side effect.
        self.effect(Op::Store(mem.ordered(Order::Initializing)), &[thread, Node::NO_INDEX, left]);
        let sample = |builder: &mut Self| {
            let (method, _) = builder.place();
            let call = builder.graph.long(i64::from(method.0) << 16 | i64::from(number));
            let leaf = builder.env.leaf(Leaf::SampleRareCall);
            let is_busy = builder.call_leaf(leaf, Alias::NATIVE, Kind::Int, &[thread, call]);
            builder.note_effects(is_busy);
            builder.guard(Test::is_true(is_busy).negated(), reason).map(|_| Node::NONE)
        };
        self.choose(Test(Cond::Lt, left, Node::ZERO), RARELY, sample, |_| Ok(Node::NONE)).map(drop)
    }
}
