//! Removes a counted loop that only counts.

use super::body::Body;
use super::counter::Counter;
use super::trips::detach;
use crate::edit::copier::Copier;
use crate::emit::Emitter;
use crate::ir::*;

/// The loop must be closed, and its counter steady. Says whether it was removed.
pub fn remove(e: &mut Emitter, body: &Body, counter: &Counter) -> bool {
    let graph = &*e.graph;
    let Some(exit) = counter.closing_test(graph, body).map(|test| test.leave) else { return false };
    let is_idle = |node: Node| graph.is_pure(node) || matches!(graph.op(node), Op::Anchor | Op::Checkpoint | Op::Poll);
    let results = graph.jump_values(exit);
    let is_next_of_induction = |value: Node| counter.inductions.0.iter().any(|&(phi, _)| graph.input(phi, 1) == value);
    let is_known = |&value: &Node| body.is_invariant(graph, value) || is_next_of_induction(value);
    if !body.nodes(graph).all(is_idle) || body.exits(graph).len() != 1 || !results.iter().all(is_known) {
        return false;
    }

    e.block = detach(e.graph, body.header).0;
    let mut copier = Copier::default();
    for (phi, motion) in &counter.inductions.0 {
        let trips = counter.last_trip_as(e, motion.step.kind).offset(1).emit(e);
        let (first, step) = (motion.first.emit(e), motion.step.emit(e));
        let travel = e.binary(BinaryOp::Mul, trips, step);
        copier.insert(e.graph.input(*phi, 1), e.binary(BinaryOp::Add, first, travel));
    }
    copier.leave(e.graph, e.block, exit);
    true
}
