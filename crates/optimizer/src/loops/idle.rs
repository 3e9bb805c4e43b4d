//! Removes a counted loop that only counts.

use super::body::Body;
use super::counter::Counter;
use super::trips::detach;
use crate::emit::Emitter;
use crate::ir::*;
use crate::passes::copier::Copier;

/// The loop must be closed, and its counter steady. Gives `None` if the loop stays.
pub fn remove(e: &mut Emitter, body: &Body, counter: &Counter) -> Option<()> {
    let graph = &*e.graph;
    let exit = counter.closing_test(graph, body)?.leave;
    let is_idle = |node: Node| graph.is_pure(node) || matches!(graph.op(node), Op::Anchor | Op::Checkpoint | Op::Poll);
    let (merge, none) = (graph[exit].succs[0], Copier::default());
    let used = none.phi_inputs(graph, merge, graph.pred_index(merge, exit));
    let is_known = |&value: &Node| {
        body.is_invariant(graph, value) || counter.inductions.0.iter().any(|&(phi, _)| graph.input(phi, 1) == value)
    };
    (body.nodes(graph).all(is_idle) && body.exits(graph).len() == 1 && used.iter().all(is_known)).then_some(())?;

    e.block = detach(e.graph, body.header).0;
    let mut copier = Copier::default();
    for (phi, motion) in &counter.inductions.0 {
        let trips = counter.last_trip_as(e, motion.step.kind).offset(1).emit(e);
        let (first, step) = (motion.first.emit(e), motion.step.emit(e));
        let travel = e.binary(BinaryOp::Mul, trips, step);
        copier.insert(e.graph.input(*phi, 1), e.binary(BinaryOp::Add, first, travel));
    }
    copier.leave(e.graph, e.block, exit);
    Some(())
}
