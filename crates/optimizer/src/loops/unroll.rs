//! Puts a loop that makes several trips at a time before a counted loop, which stays for the trips that are left.

use super::body::{Body, fork, repeat_probability, set_probability};
use super::counter::Counter;
use super::inductions::{is_exact, narrow};
use super::trips::{attach, detach};
use crate::edit::copier::{Copier, Values, block_like, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;

/// The loop must be closed and innermost, and have one latch and a steady counter.
pub fn run(e: &mut Emitter, body: &Body, counter: &Counter, factor: i64) {
    let Test(cond, tested, limit) = counter.test;
    // If the test comes earlier, the trip in which it fails is always left to the original loop.
    let exit = counter.closing_test(e.graph, body);
    let passes = factor - i64::from(exit.is_some());

    let (preheader, first) = detach(e.graph, body.header);
    e.block = preheader;
    let last_trip = counter.last_trip.emit(e);
    let needed = e.graph.constant(counter.last_trip.kind, passes);
    let [entry, too_short] = fork(e, Test(Cond::AboveEq, last_trip, needed), 0.95);
    let (header, rest) = (block_like(e.graph, body.header), block_like(e.graph, body.header));
    jump_with(e.graph, too_short, rest, &first);
    e.block = entry;
    let own_limit = e.binary_with(BinaryOp::Sub, limit, passes * counter.step);
    jump_with(e.graph, entry, header, &first);
    narrow_for_steps(e, body, counter, header, factor - 1);

    let mut values = Values::from_slice(&e.graph[header].phis);
    let mut copier = Copier::default();
    e.block = header;
    for trip in 0..factor {
        copier = Copier::entering(e.graph, body.header, &values);
        e.block = copier.trip(e.graph, body, e.block, counter.node, trip == 0);
        values = copier.phi_inputs(e.graph, body.header, 1);
    }
    let tested = copier.get(tested);
    let [again, mut done] = fork(e, Test(cond, tested, own_limit), repeat_probability(body.trips() / factor as f32));
    jump_with(e.graph, again, header, &values);
    if let Some(exit) = exit {
        e.block = done;
        let [more, finished] = fork(e, Test(cond, tested, limit), 0.5);
        copier.leave(e.graph, finished, exit.leave);
        set_probability(e.graph, exit.stay, repeat_probability(factor as f32 / 2.0));
        done = more;
    }
    jump_with(e.graph, done, rest, &values);
    let merged = e.graph[rest].phis.clone();
    attach(e.graph, rest, body.header, &merged);
    if let Some(poll) = body.poll(e.graph) {
        e.graph.set_op(poll, Op::Checkpoint);
    }
}

/// In the new loop, whose header is `header`, the inductions stay within their ranges for `steps` more steps.
fn narrow_for_steps(e: &mut Emitter, body: &Body, counter: &Counter, header: Block, steps: i64) {
    for (original, phi) in e.graph[body.header].phis.clone().into_iter().zip(e.graph[header].phis.clone()) {
        if let Some(step) = counter.inductions.get(original).and_then(|motion| motion.constant_step())
            && is_exact(e.graph, phi)
        {
            let ((min, max), travel) = (e.graph.range(phi), i128::from(step * steps));
            narrow(e, phi, i128::from(min) - travel.min(0), i128::from(max) - travel.max(0));
        }
    }
}
