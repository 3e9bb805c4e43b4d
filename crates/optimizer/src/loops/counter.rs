//! Counted loops: how many trips one makes.
//!
//! Trips are numbered from zero. All values are computed modulo the width of their kind, so only the tested value has
//! to be kept from overflowing; whoever needs more proves it from the bound on the trips.

use smallvec::SmallVec;

use super::body::{Body, ExitTest, make_anchor};
use super::entry::Entry;
use super::inductions::{Inductions, Motion, narrow};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::linear::Linear;

/// A test that every trip makes, of a moving value against a fixed one or one that comes to meet it.
#[derive(Clone)]
pub struct Counter {
    /// The branch or guard.
    pub node: Node,
    /// `Lt`, `Le`, `Gt` or `Ge`; the moving value; the limit. The loop goes on while it holds.
    pub test: Test,
    /// What the moving value gains on the limit. If `is_steady` is false it is 1, and the real step is some multiple.
    pub step: i64,
    pub is_steady: bool,
    pub inductions: Inductions,
    /// The number of the trip in which the test fails, of the tested kind.
    pub last_trip: Linear,
    /// It is never more than this, which fits an int.
    pub max_last_trip: i64,
    /// The tested value of the trip before the first, and how far from it the limit is at most.
    before: Node,
    distance: Node,
}

/// An exit test in the form that [`Counter`] needs, before anything is known of overflow.
struct Approach {
    test: Test,
    /// Of the tested value.
    motion: Motion,
    /// As in [`Counter`].
    step: i64,
    is_steady: bool,
    /// The limit moves too, towards the tested value.
    is_meeting: bool,
    /// The tested value and the limit of the trip before the first.
    start: Linear,
    end: Linear,
}

impl Approach {
    fn of(e: &mut Emitter, body: &Body, inductions: &Inductions, test: Test) -> Option<Self> {
        let Test(cond, x, limit) = body.moving_side_first(e.graph, test);
        if !e.graph.kind(x).is_integer() {
            return None;
        }
        let mut naturals = Vec::new();
        let motion = inductions.motion(e, body, x, &mut naturals)?;
        let limit_motion = inductions.motion(e, body, limit, &mut naturals)?;
        if !naturals.is_empty() {
            return None;
        }
        let is_steady = motion.constant_step().is_some();
        let mut step = motion.constant_step().unwrap_or(1);
        // Two counters that walk towards each other one by one cannot pass the ends of their kind before they meet.
        let is_meeting = !body.is_invariant(e.graph, limit);
        if is_meeting {
            let is_opposed = is_steady && step.abs() == 1 && limit_motion.constant_step() == Some(-step);
            if !is_opposed || !matches!(cond, Cond::Lt | Cond::Gt) {
                return None;
            }
            step *= 2;
        }
        let cond = match (cond, step) {
            (Cond::Lt | Cond::Le, 1..) | (Cond::Gt | Cond::Ge, ..0) => cond,
            (Cond::Ne, 1) if is_steady => Cond::Lt,
            (Cond::Ne, -1) => Cond::Gt,
            _ => return None,
        };
        let (start, end) = (motion.before_first(), limit_motion.before_first());
        Some(Self { test: Test(cond, x, limit), motion, step, is_steady, is_meeting, start, end })
    }

    /// 1 if the test fails at the limit itself, else 0.
    fn strictness(&self) -> i64 {
        matches!(self.test.0, Cond::Lt | Cond::Gt).into()
    }

    /// Whether this is the loop's test for the trip before the first, as rotation leaves it before the loop.
    fn is_entry_test(&self, graph: &Graph, Test(cond, a, b): Test) -> bool {
        let has_operands =
            |x: Node, limit: Node| Linear::of(graph, x) == self.start && Linear::of(graph, limit) == self.end;
        let is_same = || cond == self.test.0 && has_operands(a, b);
        let is_mirrored = || cond.swapped() == self.test.0 && has_operands(b, a);
        graph.kind(a) == self.start.kind && (is_same() || is_mirrored())
    }

    /// Adds the tests that keep the last step, which passes the limit, from overflowing.
    fn add_overflow_tests(&self, e: &mut Emitter, limit: Node, tests: &mut SmallVec<[Test; 4]>) {
        let (kind, is_rising) = (self.start.kind, self.step > 0);
        let extreme = if is_rising { kind.limits().1 } else { kind.limits().0 };
        if !self.is_steady {
            let (stride, zero) = (self.motion.step.emit(e), e.graph.constant(kind, 0));
            let farthest = Linear::constant(kind, extreme).plus(&self.motion.step, -1).emit(e);
            tests.extend([Test(Cond::Gt, stride, zero), Test(Cond::Le, limit, farthest)]);
        } else if !self.is_meeting {
            let overshoot = self.step - self.step.signum() * self.strictness();
            let farthest = e.graph.constant(kind, extreme - overshoot);
            tests.push(Test(if is_rising { Cond::Le } else { Cond::Ge }, limit, farthest));
        }
    }

    /// The inductions that the count says something of. With a variable step, that is only the counter itself.
    fn bounded(&self, inductions: &Inductions) -> Option<Inductions> {
        if self.is_steady {
            return Some(inductions.clone());
        }
        let is_counter = |(_, own): &&(Node, Motion)| own.step == self.motion.step && own.first == self.start;
        let &(phi, _) = inductions.0.iter().find(is_counter)?;
        let by_ones = Motion { first: self.start.clone(), step: Linear::constant(self.start.kind, 1) };
        Some(Inductions([(phi, by_ones)].into_iter().collect()))
    }
}

/// The tests that every trip makes and that may end the loop, the likeliest to do so first.
fn exit_tests(graph: &Graph, body: &Body) -> SmallVec<[(Node, Test); 4]> {
    let regular: SmallVec<[Block; 4]> = body.own_blocks().filter(|&block| body.always_passes(graph, block)).collect();
    let mut branches: SmallVec<[(Node, ExitTest); 4]> =
        regular.iter().filter_map(|&block| Some((graph[block].end, body.exit_test(graph, block)?))).collect();
    branches.sort_by(|(_, a), (_, b)| graph[b.leave].probability.total_cmp(&graph[a.leave].probability));
    let mut tests: SmallVec<_> = branches.into_iter().map(|(branch, exit)| (branch, exit.test)).collect();
    // An exit that the profile has never seen is a guard.
    for &node in regular.iter().flat_map(|&block| &graph[block].nodes) {
        if let Op::Guard(cond, Speculation { reason: Reason::Unreached, .. }) = graph.op(node) {
            tests.push((node, Test::made_by(graph, cond, node)));
        }
    }
    tests
}

impl Counter {
    /// Finds the test that ends the loop most often, and makes sure that its counter does not overflow.
    pub fn establish(e: &mut Emitter, body: &Body, entry: &mut Entry) -> Option<Self> {
        let inductions = Inductions::of(e.graph, body);
        if inductions.0.is_empty() {
            return None;
        }
        exit_tests(e.graph, body).into_iter().find_map(|(node, test)| {
            let approach = Approach::of(e, body, &inductions, test)?;
            Self::of_approach(e, entry, node, &approach, &inductions)
        })
    }

    fn of_approach(
        e: &mut Emitter,
        entry: &mut Entry,
        node: Node,
        approach: &Approach,
        inductions: &Inductions,
    ) -> Option<Self> {
        let Approach { test, step, is_steady, ref start, ref end, .. } = *approach;
        let (kind, sign) = (start.kind, step.signum());
        let before = start.emit(e);
        let limit = if approach.is_meeting { end.emit(e) } else { test.2 };
        let inductions = approach.bounded(inductions)?;

        let mut needs = SmallVec::<[Test; 4]>::new();
        if !entry.known_tests(e.graph).any(|known| approach.is_entry_test(e.graph, known)) {
            needs.push(Test(test.0, before, limit));
        }
        approach.add_overflow_tests(e, limit, &mut needs);

        // How far the tested value can go and still pass the test.
        let span = Linear::constant(kind, -approach.strictness()).plus(end, sign).plus(start, -sign);
        let distance = span.emit(e);
        let (low, high) = if step > 0 { (before, limit) } else { (limit, before) };
        let longest_span = match span.as_constant() {
            Some(span) => i128::from(span as u64),
            None => {
                i128::from(e.graph.range(high).1) - i128::from(e.graph.range(low).0) - i128::from(approach.strictness())
            }
        };
        let allowed_span = kind.limits().1.min(i64::from(i32::MAX) * step.abs());
        if longest_span > allowed_span.into() {
            needs.push(Test(Cond::BelowEq, distance, e.graph.constant(kind, allowed_span)));
        }
        if !entry.require(e, &needs, entry.speculation(e, Reason::LoopLimit)) {
            return None;
        }

        let last_trip = if step.abs() == 1 {
            span
        } else {
            let quotient = e.binary_with(BinaryOp::UnsignedDiv, distance, step.abs());
            Linear::of(e.graph, quotient)
        };
        let max_last_trip = (longest_span.min(allowed_span.into()) as i64).max(0) / step.abs();
        Some(Self { node, test, step, is_steady, inductions, last_trip, max_last_trip, before, distance })
    }

    /// Makes sure that the loop ends by trip number `most`, and says whether it could. It speculates only if
    /// `is_likely`.
    pub fn bound_trips(&mut self, e: &mut Emitter, entry: &mut Entry, most: i64, is_likely: bool) -> bool {
        if self.max_last_trip <= most {
            return true;
        }
        let bound = e.graph.constant(self.last_trip.kind, most * self.step.abs());
        let speculation = entry.speculation(e, Reason::LoopLength).filter(|_| is_likely);
        if !entry.require(e, &[Test(Cond::BelowEq, self.distance, bound)], speculation) {
            return false;
        }
        self.max_last_trip = most;
        let is_weaker = |&node: &Node| {
            matches!(e.graph.op(node), Op::Guard(Cond::BelowEq, own) if own.reason == Reason::LoopLimit)
                && e.graph.input(node, 0) == self.distance
        };
        if let Some(weaker) = e.graph[entry.block].nodes.iter().copied().rfind(is_weaker) {
            make_anchor(e.graph, weaker);
        }
        true
    }

    /// The number of the last trip, as a value of this kind.
    pub fn last_trip_as(&self, e: &mut Emitter, kind: Kind) -> Linear {
        if kind == self.last_trip.kind {
            return self.last_trip.clone();
        }
        let own = self.last_trip.emit(e);
        let converted = e.unary(if kind == Kind::Long { UnaryOp::ZeroExtend } else { UnaryOp::Convert }, kind, own);
        Linear::of(e.graph, converted)
    }

    /// The counter's branch, if nothing but pure nodes comes between it and the back edge.
    pub fn closing_test(&self, graph: &Graph, body: &Body) -> Option<ExitTest> {
        let block = graph.block_of(self.node);
        let exit = body.exit_test(graph, block).filter(|_| graph[block].end == self.node)?;
        body.ends_trip(graph, &exit).then_some(exit)
    }

    /// Gives the induction variables the ranges that follow from the test and from the bound on the trips.
    pub fn stamp_inductions(&self, e: &mut Emitter, body: &Body) {
        let Test(cond, x, limit) = self.test;
        let is_fixed = body.is_invariant(e.graph, limit);
        let (before, tested) = (Linear::of(e.graph, self.before), Linear::of(e.graph, x));
        for (phi, motion) in &self.inductions.0 {
            let Some(step) = motion.constant_step() else { continue };
            let (min, max) = e.graph.range(e.graph.input(*phi, 0));
            let travel = i128::from(step) * i128::from(self.max_last_trip);
            narrow(e, *phi, i128::from(min) + travel.min(0), i128::from(max) + travel.max(0));

            // A phi that holds what the trip before has tested, or is itself tested.
            let moves_with_test = step == self.step && is_fixed && motion.first.kind == tested.kind;
            let Some(lead) = motion.first.distance_from(&before) else { continue };
            if !moves_with_test || lead != 0 && lead != step {
                continue;
            }
            let slack = i128::from(lead) - i128::from(step.signum()) * i128::from(matches!(cond, Cond::Lt | Cond::Gt));
            let (low, high) = e.graph.range(limit);
            if step > 0 {
                narrow(e, *phi, min.into(), i128::from(high) + slack);
            } else {
                narrow(e, *phi, i128::from(low) + slack, max.into());
            }
        }
    }
}
