//! What a step does with a value that each trip leaves for the next, and that is not computed from itself.

use layout::Primitive;

use super::{Made, Step, lane_of};
use crate::ir::*;

impl Step<'_, '_> {
    /// `node` in the trip before each, which is `first` for the first. It fails if that needs a load that is yet to come.
    pub(super) fn one_trip_late(&mut self, node: Node, first: Node, lane: Primitive) -> Made {
        let present = self.vector(node, lane)?;
        let (moved, first) = (self.permute(lane, present, |at| at.saturating_sub(1)), self.broadcast(first, lane));
        Ok(self.blend_fixed(lane, moved, first, 1))
    }

    pub(super) fn in_last_trip(&mut self, node: Node) -> Made {
        let kind = self.e.graph.kind(node);
        let lane = if kind == Kind::Int { self.exact_lane(&[node], Primitive::Byte, false).0 } else { lane_of(kind)? };
        let vector = self.vector(node, lane)?;
        Ok(self.e.vector(VectorOp::Extract(lane, self.lanes as u8 - 1), kind, &[vector]))
    }
}
