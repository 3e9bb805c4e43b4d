//! Takes the poll out of an innermost loop that calls nothing and is sure to end soon. The loop around it, or one in a
//! caller, still has one.

use super::body::Body;
use super::counter::Counter;
use super::entry::Entry;
use crate::emit::{Emitter, Test};
use crate::ir::*;

/// How many instructions a loop may run without a poll: a few milliseconds.
const MAX_UNPOLLED_WORK: usize = 1 << 24;

pub fn run(e: &mut Emitter, body: &Body, entry: &mut Entry, counter: Option<&mut Counter>) {
    let Some(poll) = body.poll(e.graph).filter(|_| body.is_innermost()) else { return };
    let is_unbounded = |node: Node| matches!(e.graph.op(node), Op::Call(_) | Op::NewArray { .. });
    if body.nodes(e.graph).any(is_unbounded) {
        return;
    }
    if runs_out_of_bits(e, body) || counter.is_some_and(|counter| ends_soon(e, body, entry, counter)) {
        e.graph.set_op(poll, Op::Checkpoint);
    }
}

fn ends_soon(e: &mut Emitter, body: &Body, entry: &mut Entry, counter: &mut Counter) -> bool {
    let most = MAX_UNPOLLED_WORK / body.size(e.graph).max(16);
    // The profile must show that this very test ends the loop, and far sooner.
    let block = e.graph.block_of(counter.node);
    let exit = body.exit_test(e.graph, block).filter(|_| e.graph[block].end == counter.node);
    let is_short = exit.is_some_and(|exit| e.graph[exit.leave].probability * most as f32 > 32.0);
    counter.bound_trips(e, entry, most as i64, is_short)
}

/// Whether the loop ends when a number is zero that loses a bit or a digit in every trip.
fn runs_out_of_bits(e: &Emitter, body: &Body) -> bool {
    let graph = &*e.graph;
    let shrinks = |phi: Node, next: Node| {
        let is_phi = |value: Node| graph.uncast(value) == phi;
        match (graph.op(next), graph.inputs(next)) {
            (Op::Binary(BinaryOp::And), _) => e.as_less_lowest_bit(next) == Some(phi),
            (Op::Binary(BinaryOp::UShr), &[x, count]) => {
                is_phi(x) && graph.as_constant(count).is_some_and(|count| count > 0)
            }
            (Op::Binary(BinaryOp::Div), &[x, by]) => is_phi(x) && graph.as_constant(by).is_some_and(|by| by > 1),
            _ => false,
        }
    };
    let is_shrinking = |value: Node| {
        let mut nexts = graph[body.header].phis.iter().map(|&phi| (phi, graph.uncast(graph.input(phi, 1))));
        nexts.any(|(phi, next)| (value == phi || value == next) && shrinks(phi, next))
    };
    let stops_at_zero = |Test(cond, x, y)| {
        matches!(cond, Cond::Ne | Cond::Gt) && graph.as_constant(y) == Some(0) && is_shrinking(graph.uncast(x))
    };
    body.latch(graph).is_some() && body.regular_tests(graph).any(stops_at_zero)
}
