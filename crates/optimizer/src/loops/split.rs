//! Makes two loops of one that tests whether its counter has passed a fixed place, as `if (room >= weight)` does.
//!
//! Neither has the branch, so the accesses behind it are made in every trip or in none. Their checks can then be made
//! before the loop, and they can be vectorized. The loop must be closed and innermost, and have one latch.

use super::body::{Body, ExitTest, branch_test, fork, repeat_probability, set_probability};
use super::entry::Entry;
use super::inductions::Inductions;
use super::trips::{attach, detach};
use crate::edit::copier::{Copier, block_like, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::linear::Linear;

/// The share of the trips that must make the test.
const LEAST_SHARE: f32 = 0.3;
/// How likely each of the two loops is to run at all.
const ENTERED: f32 = 0.9;

/// An `int` phi that moves by a fixed step until the test at the end of a trip stops it.
struct Course {
    phi: Node,
    step: i64,
    exit: ExitTest,
    /// Of the phi's next value against the limit.
    test: Test,
}

impl Course {
    fn of(graph: &Graph, body: &Body) -> Option<Self> {
        let exit = body.closing_test(graph).filter(|exit| body.ends_trip(graph, exit))?;
        let test @ Test(cond, next, limit) = body.moving_side_first(graph, exit.test);
        (graph.kind(next) == Kind::Int && body.is_invariant(graph, limit)).then_some(())?;
        let is_tested = |phi: Node| Linear::of(graph, graph.input(phi, 1)) == Linear::of(graph, next);
        let (phi, motion) = Inductions::of(graph, body).0.into_iter().find(|&(phi, _)| is_tested(phi))?;
        let course = Self { phi, step: motion.constant_step()?, exit, test };
        course.holds_at_first(cond).then_some(course)
    }

    /// Whether a comparison of the counter holds up to some trip, and never after it.
    fn holds_at_first(&self, cond: Cond) -> bool {
        matches!((cond, self.step), (Cond::Lt | Cond::Le, 1..) | (Cond::Gt | Cond::Ge, ..0))
    }

    /// The last value from which a step does not overflow.
    fn farthest(&self) -> i32 {
        (i64::from(if self.step > 0 { i32::MAX } else { i32::MIN }) - self.step) as i32
    }

    /// Of two bounds, the one that the counter meets first.
    fn nearer(&self, e: &mut Emitter, one: Node, other: Node) -> Node {
        e.binary(if self.step > 0 { BinaryOp::Min } else { BinaryOp::Max }, one, other)
    }

    /// The first value for which the test fails. No counter that stays within [`Self::farthest`] can tell it from that.
    fn end_of(&self, e: &mut Emitter, Test(cond, _, bound): Test) -> Node {
        if matches!(cond, Cond::Lt | Cond::Gt) {
            return bound;
        }
        let farthest = e.graph.int(self.farthest());
        let last = self.nearer(e, bound, farthest);
        e.binary_with(BinaryOp::Add, last, self.step.signum())
    }
}

/// A branch inside the loop that goes one way in the first trips, and the other way in the rest.
struct Turn {
    block: Block,
    /// Holds in the first trips.
    test: Test,
    first_way: usize,
}

impl Turn {
    fn at(graph: &Graph, body: &Body, course: &Course, block: Block) -> Option<Self> {
        let test @ Test(_, x, bound) = body.moving_side_first(graph, branch_test(graph, block)?);
        let is_inside = body.exit_test(graph, block).is_none() && body.share(block) >= LEAST_SHARE;
        (is_inside && graph.uncast(x) == course.phi && body.is_invariant(graph, bound)).then_some(())?;
        let (first_way, test) =
            [test, test.negated()].into_iter().enumerate().find(|(_, it)| course.holds_at_first(it.0))?;
        Some(Self { block, test, first_way })
    }
}

/// Gives the header of the loop for the first trips, if there is such a branch.
pub fn run(e: &mut Emitter, body: &Body) -> Option<Block> {
    let course = Course::of(e.graph, body)?;
    let turn = body.blocks().iter().find_map(|&block| Turn::at(e.graph, body, &course, block))?;
    rule_out_overflow(e, body, &course).then(|| split(e, body, &course, &turn))
}

/// A counter that wrapped around would pass the place again.
fn rule_out_overflow(e: &mut Emitter, body: &Body, course: &Course) -> bool {
    let mut entry = Entry::of(e.graph, body);
    e.block = entry.block;
    let (cond, farthest) = (if course.step > 0 { Cond::Le } else { Cond::Ge }, e.graph.int(course.farthest()));
    let tests = [e.graph.input(course.phi, 0), course.test.2].map(|value| Test(cond, value, farthest));
    let speculation = entry.speculation(e, Reason::LoopLimit);
    entry.require(e, &tests, speculation)
}

fn split(e: &mut Emitter, body: &Body, course: &Course, turn: &Turn) -> Block {
    let early_share = e.graph[e.graph[turn.block].succs[turn.first_way]].probability;
    let (start, branch) = (e.graph.input(course.phi, 0), e.graph[turn.block].end);
    let (preheader, first) = detach(e.graph, body.header);
    e.block = preheader;
    let ends = [course.test, turn.test].map(|test| course.end_of(e, test));
    let own_end = course.nearer(e, ends[0], ends[1]);
    let [early, late] = fork(e, Test(turn.test.0, start, turn.test.2), ENTERED);
    let (header, rest) = (block_like(e.graph, body.header), block_like(e.graph, body.header));
    jump_with(e.graph, early, header, &first);
    jump_with(e.graph, late, rest, &first);

    let mut copier = Copier::entering(e.graph, body.header, &e.graph[header].phis);
    let closing = e.graph[e.graph[course.exit.stay].preds[0]].end;
    e.block = copier.trip(e.graph, body, header, closing, true);
    let (values, Test(cond, next, limit)) = (copier.phi_inputs(e.graph, body.header, 1), course.test);
    let goes_on = Test(if course.step > 0 { Cond::Lt } else { Cond::Gt }, copier.get(next), own_end);
    let [again, done] = fork(e, goes_on, repeat_probability(body.trips() * early_share));
    jump_with(e.graph, again, header, &values);
    e.block = done;
    let [more, finished] = fork(e, Test(cond, copier.get(next), limit), ENTERED);
    copier.leave(e.graph, finished, course.exit.leave);
    jump_with(e.graph, more, rest, &values);

    let merged = e.graph[rest].phis.clone();
    attach(e.graph, rest, body.header, &merged);
    set_probability(e.graph, course.exit.stay, repeat_probability(body.trips() * (1.0 - early_share)));
    settle(e.graph, copier.get(branch), turn.first_way);
    settle(e.graph, branch, 1 - turn.first_way);
    header
}

/// Gives a branch a test of constants, which simplification will remove.
fn settle(graph: &mut Graph, branch: Node, way: usize) {
    graph.set_op(branch, Op::Branch([Cond::Eq, Cond::Ne][way]));
    graph.set_inputs(branch, &[Node::ZERO, Node::ZERO]);
}
