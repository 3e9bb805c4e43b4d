//! What a step does at the cursor of a loop that filters.

use layout::Primitive;

use super::{Made, Mask, Step, constant_lanes};
use crate::emit::Test;
use crate::ir::*;
use crate::loops::body::fork;
use crate::loops::vectorize::Refusal;
use crate::loops::vectorize::cursor::Cursor;

impl Step<'_, '_> {
    /// Gives up unless each trip of the step could store.
    pub(super) fn require_room(&mut self, cursor: &Cursor) -> Result<(), Refusal> {
        let first = self.scalar(cursor.phi)?;
        let last = self.e.binary_with(BinaryOp::Add, first, (self.lanes - 1).into());
        for (&guard, index) in cursor.guards.iter().flat_map(|guard| [(guard, first), (guard, last)]) {
            let [go_on, stop] = fork(self.e, Test(Cond::Below, index, self.e.graph.input(guard, 1)), 0.999);
            self.give_up_in(stop);
            self.e.block = go_on;
        }
        Ok(())
    }

    /// The trips that move the cursor, and how many they are.
    fn passing(&mut self, cursor: &Cursor) -> Result<(Mask, Node), Refusal> {
        let mask @ Mask(lanes, size) = self.masks[&cursor.block].ok_or(super::UNSUPPORTED)?;
        let bits = self.e.value(Op::Vector(VectorOp::MaskBits(Primitive::integer(size))), Kind::Long, &[lanes]);
        let own = self.e.binary_with(BinaryOp::And, bits, (u64::MAX >> (64 - self.lanes)) as i64);
        Ok((mask, self.e.unary(UnaryOp::BitCount, Kind::Int, own)))
    }

    pub(super) fn moved_cursor(&mut self, cursor: &Cursor) -> Made {
        let (place, (_, count)) = (self.scalar(cursor.phi)?, self.passing(cursor)?);
        Ok(self.e.binary(BinaryOp::Add, place, count))
    }

    /// Stores the values of the passing trips side by side, and touches no element after them.
    pub(super) fn store_packed(&mut self, cursor: &Cursor, store: Node, own: Mem) -> Result<(), Refusal> {
        let (lane, (mask, count)) = (Self::lane_of_access(own.access)?, self.passing(cursor)?);
        let inputs = [self.vector(self.e.graph.input(store, 2), lane)?, self.mask_for(mask, lane.size())];
        let packed = self.op(VectorOp::Compress(lane), lane, &inputs);

        let (integer, kind) = (Primitive::integer(lane.size()), self.kind(lane));
        let places = [constant_lanes(self.e, integer, self.lanes, i64::from), self.broadcast(count, integer)];
        let filled = self.e.vector(VectorOp::Compare(Cond::Lt, integer), self.e.cx.target.mask_kind(kind), &places);
        let place = self.scalar(cursor.phi)?;
        let index = self.e.cast_here(place, self.e.graph.stamp(self.e.graph.input(store, 1)));
        let mem = Mem { access: Access::Vector(kind.vector_bytes() as u8), ..own };
        let array = self.e.graph.input(store, 0);
        self.e.effect(Op::StoreLanes(Selection::Masked(lane), mem), &[array, index, packed, filled]);
        Ok(())
    }
}
