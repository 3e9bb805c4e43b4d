//! What a step does with the values that each trip leaves for the next: its own results, and running totals.

use layout::Primitive;

use super::{Made, Step, as_reduction, lane_of};
use crate::ir::*;
use crate::loops::vectorize::carried::Carried;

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

    /// The number of the phi whose next value is `node`, if that is a running total.
    pub(super) fn total_updated_by(&self, node: Node) -> Option<usize> {
        let mut phis = self.e.graph[self.body.header].phis.iter().zip(&self.plan.carried);
        phis.position(|(&phi, carried)| matches!(carried, Carried::Running(..)) && self.e.graph.input(phi, 1) == node)
    }

    /// What that phi has after each trip.
    pub(super) fn running_total(&mut self, index: usize, lane: Primitive) -> Made {
        let Carried::Running(op, term) = self.plan.carried[index] else { unreachable!("a running total") };
        let own = lane_of(self.e.graph.kind(term))?;
        let inputs = [self.broadcast(self.values[index], own), self.totals_within_step(op, term)?];
        let totals = self.gather_by(op, own, inputs);
        Ok(self.convert(totals, own, lane))
    }

    /// Only one scalar operation lies between the totals of two steps.
    pub(super) fn total_after_step(&mut self, op: BinaryOp, before: Node, term: Node) -> Made {
        let (kind, totals) = (self.e.graph.kind(term), self.totals_within_step(op, term)?);
        let own = self.e.vector(VectorOp::Extract(lane_of(kind)?, self.lanes as u8 - 1), kind, &[totals]);
        Ok(self.e.binary(op, before, own))
    }

    /// Each round doubles the number of terms that a lane has gathered.
    fn totals_within_step(&mut self, op: BinaryOp, term: Node) -> Made {
        let lane = lane_of(self.e.graph.kind(term))?;
        let (mut totals, all) = (self.vector(term, lane)?, u64::MAX >> (u64::BITS - self.lanes));
        for distance in (0..self.lanes.ilog2()).map(|round| 1 << round) {
            let earlier = self.permute(lane, totals, |at| at.saturating_sub(distance));
            let both = self.gather_by(op, lane, [totals, earlier]);
            totals = self.blend_fixed(lane, totals, both, all << distance & all);
        }
        Ok(totals)
    }

    fn gather_by(&mut self, op: BinaryOp, lane: Primitive, inputs: [Node; 2]) -> Node {
        match as_reduction(op) {
            Reduction::Lanewise(op) => self.lanewise(op, lane, &inputs),
            Reduction::Bitwise(op) => self.op(VectorOp::Bitwise(op), lane, &inputs),
        }
    }
}
