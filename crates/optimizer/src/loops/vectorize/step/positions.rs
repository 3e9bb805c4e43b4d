//! What a step does with the positions of a word's set bits.

use layout::Primitive::{self, Byte};

use super::Step;
use crate::ir::*;
use crate::loops::vectorize::carried::Carried;

impl Step<'_, '_> {
    /// Those that are left, if `word` is the phi that has one bit for each trip.
    pub(super) fn positions_of(&self, word: Node) -> Option<Node> {
        let graph = &*self.e.graph;
        let index = graph[self.body.header].phis.iter().position(|&phi| phi == graph.uncast(word))?;
        matches!(self.plan.carried[index], Carried::Bits).then_some(self.values[index])
    }

    /// Those of this step's trips.
    pub(super) fn first_positions(&mut self, all: Node, lane: Primitive) -> Node {
        let bytes = self.op(VectorOp::Lower, Byte, &[all]);
        if lane == Byte { bytes } else { self.op(VectorOp::ZeroExtend(Byte, lane), lane, &[bytes]) }
    }

    /// Those that are left for later steps.
    pub(super) fn later_positions(&mut self, all: Node) -> Node {
        self.e.vector(VectorOp::Slide(self.lanes as u8), self.e.graph.kind(all), &[all, all])
    }
}
