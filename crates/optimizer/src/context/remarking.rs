//! How a pass makes a remark, and finds the instruction that a node came from.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::Context;
use crate::ir::*;
use crate::remarks::{Place, Remark};

impl Context<'_> {
    pub fn is_explaining(&self) -> bool {
        self.observer.is_some()
    }

    /// Remarks on one node, at the place that it came from.
    pub fn remark(&self, graph: &Graph, node: Node, remark: Remark) {
        if let Some(place) = self.is_explaining().then(|| self.place_of(graph, node)).flatten() {
            self.remark_at(place, node.index()..node.index() + 1, remark);
        }
    }

    /// Remarks on the nodes with these numbers. The first call, allocation or access among them is counted.
    pub fn remark_at(&self, place: Place, nodes: Range<usize>, remark: Remark) {
        self.remarks.made.borrow_mut().push((nodes, place, remark));
    }

    /// The nodes that are made from now on come from `place`.
    pub fn note_origin(&self, graph: &Graph, place: Option<Place>) {
        if self.is_explaining() {
            let mut origins = self.remarks.origins.borrow_mut();
            origins.pop_if(|(first, _)| *first == graph.node_count());
            origins.push((graph.node_count(), place));
        }
    }

    /// The instruction that the builder made the node for.
    pub fn origin_of(&self, graph: &Graph, node: Node) -> Option<Place> {
        let (origins, original) = (self.remarks.origins.borrow(), graph.lineage(node).last()?);
        origins[..origins.partition_point(|(first, _)| *first <= original.index())].last()?.1.clone()
    }

    pub fn place_of(&self, graph: &Graph, node: Node) -> Option<Place> {
        let of_state = |state| graph.frames(state).map(|it| (graph.states[it].method, graph.states[it].bci)).collect();
        let is_call = matches!(graph.op(node), Op::Call(_));
        let origin = || self.origin_of(graph, node);
        graph.state(node).filter(|_| is_call).map(of_state).or_else(origin).or_else(|| graph.state(node).map(of_state))
    }
}
