//! Lets the runtime look at one in many executions of some code, and have it compiled again.

use smallvec::SmallVec;

use super::checks::RARELY;
use super::{Builder, Step};
use crate::emit::Test;
use crate::interface::Leaf;
use crate::ir::*;

impl Builder<'_> {
    /// Counts down the thread's word at `offset`. Below zero it calls `leaf` with the thread and `arguments`, which sets
    /// the word anew. Unless that gives zero, the code is left for `reason`.
    pub(super) fn sample_now_and_then<const N: usize>(
        &mut self,
        offset: u32,
        leaf: Leaf,
        reason: Reason,
        arguments: impl FnOnce(&mut Self) -> [Node; N],
    ) -> Step {
        let (thread, mem) = (self.value(Op::Thread, Kind::Long, &[]), Mem::new(Access::I32, offset, Alias::THREAD));
        let before = self.load(mem.ordered(Order::Opaque), Stamp::Any, thread, Node::NO_INDEX);
        let left = self.binary_with(BinaryOp::Add, before, -1);
        // Doing this twice does no harm, so it counts as no side effect.
        self.effect(Op::Store(mem.ordered(Order::Initializing)), &[thread, Node::NO_INDEX, left]);
        let sample = |builder: &mut Self| {
            let arguments: SmallVec<[Node; 4]> = [thread].into_iter().chain(arguments(builder)).collect();
            let leaf = builder.env.leaf(leaf);
            let is_due = builder.call_leaf(leaf, Alias::NATIVE, Kind::Int, &arguments);
            builder.note_effects(is_due);
            builder.guard(Test::is_true(is_due).negated(), reason).map(|_| Node::NONE)
        };
        self.choose(Test(Cond::Lt, left, Node::ZERO), RARELY, sample, |_| Ok(Node::NONE)).map(drop)
    }
}
