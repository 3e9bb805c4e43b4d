//! Counted loops: how many trips one makes, and how its integers move from trip to trip.
//!
//! Trips are numbered from zero. All values are computed modulo the width of their kind, so only the tested value has
//! to be kept from overflowing; whoever needs more proves it from the bound on the trips.

use smallvec::SmallVec;

use super::body::{Body, ExitTest, make_anchor};
use super::entry::Entry;
use super::linear::Linear;
use crate::emit::{Emitter, Test};
use crate::ir::*;

/// Larger steps are not worth reasoning about. With at most 2^31 trips, a long never moves by 2^63.
pub const MAX_STEP: i64 = 1 << 30;

/// A value that is `first + step * trip`.
#[derive(Clone, Debug)]
pub struct Motion {
    pub first: Linear,
    pub step: Linear,
}

impl Motion {
    fn plus(self, other: &Self, factor: i64) -> Self {
        Self { first: self.first.plus(&other.first, factor), step: self.step.plus(&other.step, factor) }
    }

    pub fn constant_step(&self) -> Option<i64> {
        self.step.as_constant().filter(|step| (-MAX_STEP..=MAX_STEP).contains(step))
    }
}

/// The phis that grow by the same amount in each trip.
#[derive(Clone)]
pub struct Inductions(pub SmallVec<[(Node, Motion); 2]>);

impl Inductions {
    pub fn of(graph: &Graph, body: &Body) -> Self {
        let induction = |&phi: &Node| {
            graph.kind(phi).is_integer().then_some(())?;
            let mut steps = graph.inputs(phi)[1..].iter().map(|&next| Linear::of(graph, next));
            let mut step = steps.next()?;
            steps.all(|other| other == step).then_some(())?;
            step.add_term(phi, -1);
            let is_steady = step.terms.iter().all(|term| body.is_invariant(graph, term.0));
            is_steady.then(|| (phi, Motion { first: Linear::of(graph, graph.input(phi, 0)), step }))
        };
        Self(graph[body.header].phis.iter().filter_map(induction).collect())
    }

    pub fn get(&self, phi: Node) -> Option<&Motion> {
        self.0.iter().find(|known| known.0 == phi).map(|known| &known.1)
    }

    /// How `node` moves, provided that the ints added to `naturals` are never negative. Code goes before the loop.
    pub fn motion(&self, e: &mut Emitter, body: &Body, node: Node, naturals: &mut Vec<Motion>) -> Option<Motion> {
        let (fixed, moving) = Linear::of(e.graph, node).split(|term| body.is_invariant(e.graph, term));
        let mut sum = Motion { step: Linear::constant(fixed.kind, 0), first: fixed };
        for (term, factor) in moving.terms {
            sum = sum.plus(&self.motion_of_term(e, body, term, naturals)?, factor);
        }
        Some(sum)
    }

    fn motion_of_term(&self, e: &mut Emitter, body: &Body, term: Node, naturals: &mut Vec<Motion>) -> Option<Motion> {
        let (op, kind) = (e.graph.op(term), e.graph.kind(term));
        let through = |e: &mut Emitter, part: &Linear, other: Option<Node>| {
            let inputs: SmallVec<[Node; 2]> = [part.emit(e)].into_iter().chain(other).collect();
            let value = e.value(op, kind, &inputs);
            Linear::of(e.graph, value)
        };
        match op {
            Op::Phi => self.get(term).cloned(),
            Op::Binary(binary @ (BinaryOp::Mul | BinaryOp::Shl)) => {
                let [mut x, mut y] = [0, 1].map(|index| e.graph.uncast(e.graph.input(term, index)));
                if binary == BinaryOp::Mul && body.is_invariant(e.graph, x) {
                    (x, y) = (y, x);
                }
                body.is_invariant(e.graph, y).then_some(())?;
                let Motion { first, step } = self.motion(e, body, x, naturals)?;
                Some(Motion { first: through(e, &first, Some(y)), step: through(e, &step, Some(y)) })
            }
            Op::Unary(UnaryOp::Convert | UnaryOp::ZeroExtend) => {
                let source = e.graph.uncast(e.graph.input(term, 0));
                e.graph.kind(source).is_integer().then_some(())?;
                let inner = self.motion(e, body, source, naturals)?;
                let first = through(e, &inner.first, None);
                if kind == Kind::Int {
                    return Some(Motion { first, step: through(e, &inner.step, None) });
                }
                let step = Linear::constant(kind, inner.constant_step()?);
                if exact_range(e.graph, body, source)
                    .is_none_or(|range| range.0 < 0 && op != Op::Unary(UnaryOp::Convert))
                {
                    naturals.push(inner);
                }
                Some(Motion { first, step })
            }
            _ => None,
        }
    }
}

/// Whether the stamp of an integer is too narrow for a step to wrap it around.
pub fn is_exact(graph: &Graph, node: Node) -> bool {
    let ((min, max), (least, greatest)) = (graph.range(node), graph.kind(node).limits());
    i128::from(max) - i128::from(min) < i128::from(greatest) - i128::from(least) - i128::from(MAX_STEP)
}

/// The bounds of a moving integer, if the stamps of its inductions show that it wraps around in no trip. Its own stamp
/// may hold only in the trips that compute it.
pub fn exact_range(graph: &Graph, body: &Body, node: Node) -> Option<(i128, i128)> {
    let sum = Linear::of(graph, node);
    let (mut min, mut max) = (i128::from(sum.constant), i128::from(sum.constant));
    for (term, factor) in sum.terms {
        let is_steady = body.is_invariant(graph, term) || graph.op(term) == Op::Phi && is_exact(graph, term);
        (is_steady && (-MAX_STEP..MAX_STEP).contains(&factor)).then_some(())?;
        let [a, b] = <[i64; 2]>::from(graph.range(term)).map(|end| i128::from(end) * i128::from(factor));
        (min, max) = (min + a.min(b), max + a.max(b));
    }
    let (least, greatest) = sum.kind.limits();
    (min >= least.into() && max <= greatest.into()).then_some((min, max))
}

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

impl Counter {
    /// Finds the test that ends the loop most often, and makes sure that its counter does not overflow.
    pub fn establish(e: &mut Emitter, body: &Body, entry: &mut Entry, may_bet: bool) -> Option<Self> {
        let inductions = Inductions::of(e.graph, body);
        if inductions.0.is_empty() {
            return None;
        }
        let graph = &*e.graph;
        let regular: SmallVec<[Block; 4]> = body.own_blocks().filter(|&it| body.always_passes(graph, it)).collect();
        let mut tests: SmallVec<[(Node, Test, f32); 4]> = SmallVec::new();
        for &block in &regular {
            let exit = body.exit_test(graph, block);
            tests.extend(exit.map(|exit| (graph[block].end, exit.test, graph[exit.leave].probability)));
        }
        tests.sort_by(|a, b| b.2.total_cmp(&a.2));
        // An exit that the profile has never seen is a guard.
        for &node in regular.iter().flat_map(|&block| &graph[block].nodes) {
            if let Op::Guard(cond, speculation) = graph.op(node)
                && speculation.reason == Reason::Unreached
            {
                tests.push((node, Test(cond, graph.input(node, 0), graph.input(node, 1)), 0.0));
            }
        }
        tests.into_iter().find_map(|(node, test, _)| Self::of_test(e, body, entry, (node, test), &inductions, may_bet))
    }

    fn of_test(
        e: &mut Emitter,
        body: &Body,
        entry: &mut Entry,
        (node, Test(mut cond, mut x, mut limit)): (Node, Test),
        inductions: &Inductions,
        may_bet: bool,
    ) -> Option<Self> {
        let kind = e.graph.kind(x);
        if body.is_invariant(e.graph, e.graph.uncast(x)) {
            (cond, x, limit) = (cond.swapped(), limit, x);
        }
        if !body.is_invariant(e.graph, limit) {
            limit = e.graph.uncast(limit);
        }
        kind.is_integer().then_some(())?;
        let mut naturals = Vec::new();
        let motion = inductions.motion(e, body, x, &mut naturals)?;
        let limit_motion = inductions.motion(e, body, limit, &mut naturals).filter(|_| naturals.is_empty())?;
        let (mut step, is_steady) = motion.constant_step().map_or((1, false), |step| (step, true));
        // Two counters that walk towards each other one by one cannot pass the ends of their kind before they meet.
        let is_meeting = !body.is_invariant(e.graph, limit);
        if is_meeting {
            let is_opposed = is_steady && step.abs() == 1 && limit_motion.constant_step() == Some(-step);
            (is_opposed && matches!(cond, Cond::Lt | Cond::Gt)).then_some(())?;
            step *= 2;
        }
        let cond = match (cond, step) {
            (Cond::Lt | Cond::Le, 1..) | (Cond::Gt | Cond::Ge, ..0) => cond,
            (Cond::Ne, 1) if is_steady => Cond::Lt,
            (Cond::Ne, -1) => Cond::Gt,
            _ => return None,
        };
        let (sign, is_strict) = (step.signum(), matches!(cond, Cond::Lt | Cond::Gt));
        let [start, end] = [&motion, &limit_motion].map(|motion| motion.first.clone().plus(&motion.step, -1));
        let (test, before) = (Test(cond, x, limit), start.emit(e));
        let limit = if is_meeting { end.emit(e) } else { limit };

        let mut needs = SmallVec::<[Test; 4]>::new();
        let is_entry_test = |Test(own, a, b): Test| {
            let is_same = |a: Node, b: Node| Linear::of(e.graph, a) == start && Linear::of(e.graph, b) == end;
            e.graph.kind(a) == kind && (own == cond && is_same(a, b) || own.swapped() == cond && is_same(b, a))
        };
        if !entry.known_tests(e.graph).any(is_entry_test) {
            needs.push(Test(cond, before, limit));
        }
        let extreme = if step > 0 { kind.limits().1 } else { kind.limits().0 };
        let mut inductions = inductions.clone();
        if is_steady && !is_meeting {
            let farthest = e.graph.constant(kind, extreme - (step - sign * i64::from(is_strict)));
            needs.push(Test(if step > 0 { Cond::Le } else { Cond::Ge }, limit, farthest));
        } else if !is_steady {
            // Only the counter itself is known to stay between its ends.
            inductions.0.retain(|(_, own)| own.step == motion.step && own.first == start);
            inductions.0.first_mut()?.1.step = Linear::constant(kind, 1);
            inductions.0.truncate(1);
            let (stride, zero) = (motion.step.emit(e), e.graph.constant(kind, 0));
            let farthest = Linear::constant(kind, extreme).plus(&motion.step, -1).emit(e);
            needs.extend([Test(Cond::Gt, stride, zero), Test(Cond::Le, limit, farthest)]);
        }

        let span = Linear::constant(kind, -i64::from(is_strict)).plus(&end, sign).plus(&start, -sign);
        let distance = span.emit(e);
        let (low, high) = if step > 0 { (before, limit) } else { (limit, before) };
        let most = i128::from(e.graph.range(high).1) - i128::from(e.graph.range(low).0) - i128::from(is_strict);
        let allowed = kind.limits().1.min(i64::from(i32::MAX) * step.abs());
        let most = match span.as_constant().map_or(most, |span| (span as u64).into()) {
            most if most <= allowed.into() => most as i64,
            _ => {
                needs.push(Test(Cond::BelowEq, distance, e.graph.constant(kind, allowed)));
                allowed
            }
        };
        let bet = entry.bet(e, Reason::LoopLimit).filter(|_| may_bet);
        entry.require(e, &needs, bet)?;

        let last_trip = if step.abs() == 1 {
            span
        } else {
            let quotient = e.binary_with(BinaryOp::UnsignedDiv, distance, step.abs());
            Linear::of(e.graph, quotient)
        };
        let max_last_trip = most.max(0) / step.abs();
        Some(Self { node, test, step, is_steady, inductions, last_trip, max_last_trip, before, distance })
    }

    /// Makes sure that the loop ends by trip number `most`.
    pub fn bound_trips(&mut self, e: &mut Emitter, entry: &mut Entry, most: i64, may_bet: bool) -> Option<()> {
        if self.max_last_trip > most {
            let bound = e.graph.constant(self.last_trip.kind, most * self.step.abs());
            let bet = entry.bet(e, Reason::LoopLength).filter(|_| may_bet);
            entry.require(e, &[Test(Cond::BelowEq, self.distance, bound)], bet)?;
            self.max_last_trip = most;
            let is_weaker = |&node: &Node| {
                matches!(e.graph.op(node), Op::Guard(Cond::BelowEq, own) if own.reason == Reason::LoopLimit)
                    && e.graph.input(node, 0) == self.distance
            };
            if let Some(weaker) = e.graph[entry.block].nodes.iter().copied().rfind(is_weaker) {
                make_anchor(e.graph, weaker);
            }
        }
        Some(())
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
        let is_idle = |&node: &Node| graph.is_pure(node) || graph.op(node).is_mark();
        (Some(exit.stay) == body.latch(graph) && graph[exit.stay].nodes.iter().all(is_idle)).then_some(exit)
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
            let lead = match motion.first.distance_from(&before) {
                Some(lead)
                    if step == self.step
                        && is_fixed
                        && motion.first.kind == tested.kind
                        && (lead == 0 || lead == step) =>
                {
                    lead
                }
                _ => continue,
            };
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

/// Adds bounds to what is known of `node`, if they fit its kind.
pub fn narrow(e: &mut Emitter, node: Node, min: i128, max: i128) {
    let (least, greatest) = e.graph.kind(node).limits();
    if i128::from(least) <= min && min <= max && max <= greatest.into() {
        e.graph.set_stamp(node, e.cx.both(e.graph.stamp(node), Stamp::Range(min as i64, max as i64)));
    }
}
