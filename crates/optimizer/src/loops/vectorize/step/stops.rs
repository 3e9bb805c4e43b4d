//! How a step hands a trip that leaves the loop, or fails a check, to the original loop.

use layout::Primitive;

use super::super::Refusal;
use super::{Mask, Step};
use crate::edit::copier::Values;
use crate::emit::Test;
use crate::ir::*;
use crate::loops::body::fork;

const RARE_STOP: f32 = 0.02;

/// A block in which a step gives up.
pub struct Stop {
    pub block: Block,
    /// How many trips it has made by then, and the phis' values after those.
    pub trips: Node,
    pub values: Values,
}

impl Step<'_, '_> {
    /// Gives up in `block`, having changed nothing.
    pub(super) fn give_up_in(&mut self, block: Block) {
        self.stops.push(Stop { block, trips: Node::ZERO, values: self.values.into() });
    }

    pub(super) fn stop_unless(&mut self, test: Test, within: Option<Mask>) -> Result<(), Refusal> {
        let failed = self.compare(test.negated(), within)?;
        if self.plan.is_search() {
            self.finds = Some(self.finds.map_or(failed, |earlier| self.combine(BitwiseOp::Or, earlier, failed)));
        } else {
            let (_, stop) = self.branch_on(failed, RARE_STOP);
            self.give_up_in(stop);
        }
        Ok(())
    }

    /// Skips the trips before the first find. The original loop then ends in its first trip, which the CPU foresees.
    pub(super) fn stop_at_first(&mut self, finds: Mask) -> Result<(), Refusal> {
        let probability = (self.lanes as f32 / self.body.trips()).clamp(RARE_STOP, 0.8);
        let (bits, block) = self.branch_on(finds, probability);
        let go_on = std::mem::replace(&mut self.e.block, block);
        let trips = if self.plan.is_descending {
            let zeros = self.e.unary(UnaryOp::LeadingZeros, Kind::Int, bits);
            self.e.binary_with(BinaryOp::Sub, zeros, (u64::BITS - self.lanes).into())
        } else {
            self.e.unary(UnaryOp::TrailingZeros, Kind::Int, bits)
        };
        let values = self.next_values(None, trips)?;
        self.stops.push(Stop { block, trips, values });
        self.e.block = go_on;
        Ok(())
    }

    /// Goes on if no lane is set. Gives a bit for each lane, and the block for the other case.
    fn branch_on(&mut self, Mask(mask, size): Mask, probability: f32) -> (Node, Block) {
        let bits = self.e.value(Op::Vector(VectorOp::MaskBits(Primitive::integer(size))), Kind::Long, &[mask]);
        let [go_on, stop] = fork(self.e, Test(Cond::Eq, bits, Node::NO_INDEX), 1.0 - probability);
        self.e.block = go_on;
        (bits, stop)
    }
}
