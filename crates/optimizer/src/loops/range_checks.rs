//! Removes the checks of moving values against fixed bounds, by checking the first and the last trip before the loop.
//!
//! A value that moves by less than half of its kind's range, is not negative at its lower end, and is below a natural
//! bound as an unsigned number at its upper end, has not wrapped around. So it is within the bound in every trip.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::body::{Body, make_anchor, test_before};
use super::counter::{Counter, Motion, exact_range, narrow};
use super::entry::Entry;
use super::linear::Linear;
use crate::emit::{Emitter, Test};
use crate::ir::*;

/// A check that not every trip makes is replaced only if it runs this often for each entry.
const WORTH_A_BET: f32 = 8.0;
/// Checks whose values are closer than this share their tests.
const MAX_SPREAD: i64 = 1 << 20;

/// Checks that differ only by a constant added to the moving value.
struct Group {
    guards: SmallVec<[Node; 4]>,
    cond: Cond,
    bound: Node,
    /// That of the least value.
    motion: Motion,
    /// How much greater the greatest is.
    spread: i64,
    /// Ints that must not be negative for `motion` to be right.
    naturals: Vec<Motion>,
    /// No value wraps around in any trip.
    is_exact: bool,
    /// The checks come after the counter's test, so the last trip does not make them.
    skips_last_trip: bool,
    reason: Option<Reason>,
}

/// Gives the anchors that are left of the checks.
pub fn run(e: &mut Emitter, body: &Body, entry: &mut Entry, counter: &Counter, may_bet: bool) -> Vec<Node> {
    remove_alignment_checks(e, body, entry, counter, may_bet);
    let mut anchors = Vec::new();
    for group in find_groups(e, body, counter) {
        let bet = group.reason.filter(|_| may_bet).and_then(|reason| entry.bet(e, reason));
        if tests_for(e, counter, &group).and_then(|tests| entry.require(e, &tests, bet)).is_none() {
            continue;
        }
        anchors.extend_from_slice(&group.guards);
        for guard in group.guards {
            let index = Linear::of(e.graph, e.graph.input(guard, 0));
            if let Some(phi) = index.sole_term().filter(|&term| counter.inductions.get(term).is_some())
                && (group.cond, group.skips_last_trip) == (Cond::Below, false)
                && index.constant >= 0
            {
                let (offset, bound) = (i128::from(index.constant), i128::from(e.graph.range(group.bound).1));
                narrow(e, phi, -offset, bound - 1 - offset);
            }
            make_anchor(e.graph, guard);
        }
    }
    anchors
}

/// The low bits of an address stay zero if they are so in its first value and in its step.
fn remove_alignment_checks(e: &mut Emitter, body: &Body, entry: &mut Entry, counter: &Counter, may_bet: bool) {
    let regular = body.own_blocks().filter(|&block| body.always_passes(e.graph, block));
    let is_test =
        |&node: &Node| matches!(e.graph.op(node), Op::Guard(Cond::Eq, own) if own.reason != Reason::Unhandled);
    let guards: Vec<Node> = regular.flat_map(|block| &e.graph[block].nodes).copied().filter(is_test).collect();
    let mut remove = |guard: Node| {
        let (value, mask) = e.as_binary_with(e.graph.input(guard, 0), BinaryOp::And)?;
        let zero = e.graph.input(guard, 1);
        (counter.is_steady && e.graph.as_constant(zero) == Some(0) && mask & mask.wrapping_add(1) == 0).then_some(())?;
        // A wrapping int has the same low bits as one that does not wrap.
        let motion =
            counter.inductions.motion(e, body, value, &mut Vec::new()).filter(|_| (0..MAX_SPREAD).contains(&mask))?;
        let tests = [motion.first, motion.step].map(|part| {
            let part = part.emit(e);
            Test(Cond::Eq, e.binary_with(BinaryOp::And, part, mask), zero)
        });
        let bet = entry.bet(e, Reason::LoopRange).filter(|_| may_bet);
        entry.require(e, &tests, bet).map(|()| make_anchor(e.graph, guard))
    };
    guards.into_iter().for_each(|guard| _ = remove(guard));
}

fn find_groups(e: &mut Emitter, body: &Body, counter: &Counter) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    // The blocks that only some values of the counter lead to.
    let mut partial = EntitySet::<Block>::new();
    let tested_in = e.graph.block_of(counter.node);
    for block in body.own_blocks() {
        let graph = &*e.graph;
        let is_counting = |value: Node| {
            let moving = || Linear::of(graph, value).split(|term| body.is_invariant(graph, term)).1;
            graph.kind(value).is_integer() && moving().terms.iter().all(|term| counter.inductions.get(term.0).is_some())
        };
        let above = body.cfg.dominators.parent(block);
        let is_by_position = graph[above].end != counter.node
            && test_before(graph, block).is_some_and(|Test(_, x, y)| is_counting(x) && is_counting(y));
        if is_by_position || partial.contains(above) {
            partial.insert(block);
        }
        let reason = match body.always_passes(graph, block) {
            _ if partial.contains(block) => None,
            true => Some(Reason::LoopRange),
            false => (body.share(block) * body.trips() >= WORTH_A_BET).then_some(Reason::LoopProfile),
        };
        let mut skips_last_trip = block != tested_in && body.cfg.dominators.dominates(tested_in, block);
        for node in graph[block].nodes.clone() {
            if node == counter.node {
                skips_last_trip = true;
            } else if let Some(check) = as_check(e, body, counter, node, skips_last_trip && counter.is_steady, reason)
                && !groups.iter_mut().rev().take(16).any(|group| group.absorb(&check))
            {
                groups.push(check);
            }
        }
    }
    groups
}

fn as_check(
    e: &mut Emitter,
    body: &Body,
    counter: &Counter,
    guard: Node,
    skips_last_trip: bool,
    reason: Option<Reason>,
) -> Option<Group> {
    let Op::Guard(mut cond, own) = e.graph.op(guard) else { return None };
    let [mut value, mut bound] = [0, 1].map(|index| e.graph.input(guard, index));
    if body.is_invariant(e.graph, e.graph.uncast(value)) {
        (cond, value, bound) = (cond.swapped(), bound, value);
    }
    if !body.is_invariant(e.graph, bound) {
        bound = e.graph.uncast(bound);
    }
    let is_ordered = matches!(cond, Cond::Below | Cond::BelowEq | Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge);
    (is_ordered && own.reason != Reason::Unhandled && body.is_invariant(e.graph, bound)).then_some(())?;
    let mut naturals = Vec::new();
    let motion = counter.inductions.motion(e, body, value, &mut naturals)?;
    let (guards, is_exact) = (SmallVec::from_slice(&[guard]), exact_range(e.graph, body, value).is_some());
    Some(Group { guards, cond, bound, motion, spread: 0, naturals, is_exact, skips_last_trip, reason })
}

impl Group {
    fn absorb(&mut self, check: &Self) -> bool {
        let key = |group: &Self| (group.cond, group.bound, group.skips_last_trip, group.reason);
        let is_alike = key(self) == key(check) && self.motion.step == check.motion.step;
        let distance = check.motion.first.distance_from(&self.motion.first);
        let Some(distance) = distance.filter(|distance| is_alike && (-MAX_SPREAD..MAX_SPREAD).contains(distance))
        else {
            return false;
        };
        self.spread = self.spread.max(distance) - distance.min(0);
        if distance < 0 {
            self.motion = check.motion.clone();
        }
        self.guards.extend_from_slice(&check.guards);
        self.naturals.extend_from_slice(&check.naturals);
        self.is_exact &= check.is_exact;
        true
    }
}

fn tests_for(e: &mut Emitter, counter: &Counter, group: &Group) -> Option<Vec<Test>> {
    let mut ends = Ends { e, counter, skips_last_trip: group.skips_last_trip, tests: Vec::new() };
    let greatest = ends.e.graph.int(i32::MAX);
    for natural in &group.naturals {
        ends.keep_within(natural, 0, Cond::BelowEq, greatest)?;
    }
    let (Group { cond, bound, motion, spread, .. }, kind) = (group, group.motion.first.kind);
    match cond {
        Cond::Below | Cond::BelowEq => ends.keep_within(motion, *spread, *cond, *bound)?,
        _ if group.is_exact && motion.constant_step().is_some() => {
            let (low, high) = ends.of(motion, *spread)?;
            let end = if matches!(cond, Cond::Lt | Cond::Le) { high } else { low }.emit(ends.e);
            ends.tests.push(Test(*cond, end, *bound));
        }
        Cond::Lt => ends.keep_within(motion, *spread, Cond::Below, *bound)?,
        Cond::Le => ends.keep_within(motion, *spread, Cond::BelowEq, *bound)?,
        _ => {
            let (low, greatest) =
                (ends.of(motion, *spread)?.0.emit(ends.e), ends.e.graph.constant(kind, kind.limits().1));
            ends.keep_within(motion, *spread, Cond::BelowEq, greatest)?;
            ends.tests.push(Test(*cond, low, *bound));
        }
    }
    Some(ends.tests)
}

/// Gathers the tests that keep moving values within bounds in all the trips of a counted loop.
pub struct Ends<'h, 'a> {
    pub e: &'h mut Emitter<'a>,
    pub counter: &'h Counter,
    pub skips_last_trip: bool,
    pub tests: Vec<Test>,
}

impl Ends<'_, '_> {
    fn last_trip(&mut self, kind: Kind) -> Linear {
        self.counter.last_trip_as(self.e, kind).offset(-i64::from(self.skips_last_trip))
    }

    /// The least and the greatest value, modulo the kind's range, of something with a constant step.
    fn of(&mut self, motion: &Motion, spread: i64) -> Option<(Linear, Linear)> {
        let step = motion.constant_step()?;
        let last = motion.first.clone().plus(&self.last_trip(motion.first.kind), step);
        let (low, high) = if step >= 0 { (motion.first.clone(), last) } else { (last, motion.first.clone()) };
        Some((low, high.offset(spread)))
    }

    /// Keeps the values from `motion` to `motion + spread` natural, and `Below` or `BelowEq` the bound.
    pub fn keep_within(&mut self, motion: &Motion, spread: i64, cond: Cond, bound: Node) -> Option<()> {
        let kind = motion.first.kind;
        let zero = self.e.graph.constant(kind, 0);
        self.tests.push(Test(Cond::Ge, bound, zero));
        let travel = motion.constant_step().map(|step| step.abs() * self.counter.max_last_trip + spread);
        if travel.is_none_or(|travel| travel > kind.limits().1) {
            return self.keep_within_widely(motion, spread, cond, bound);
        }
        let (low, high) = self.of(motion, spread)?;
        let room = Linear::of(self.e.graph, bound)
            .distance_from(&high)
            .map(|room| room.saturating_sub((cond == Cond::Below).into()));
        let least = low.emit(self.e);
        self.tests.push(Test(Cond::Ge, least, zero));
        // `length - 1` is below `length` unless it is negative, and what has grown from a natural number by this little
        // is not a small negative one.
        let reach = i128::from(self.e.graph.range(least).1) + i128::from(travel?);
        let is_sure = |room: i64| (0..MAX_SPREAD).contains(&room) && reach + i128::from(room) + 1 < 1 << kind.bits();
        if !room.is_some_and(is_sure) {
            let greatest = high.emit(self.e);
            self.tests.push(Test(cond, greatest, bound));
        }
        Some(())
    }

    /// For an int that may move far, computes its ends in longs.
    fn keep_within_widely(&mut self, motion: &Motion, spread: i64, cond: Cond, bound: Node) -> Option<()> {
        (motion.first.kind == Kind::Int).then_some(())?;
        let trips = self.last_trip(Kind::Long).emit(self.e);
        let e = &mut *self.e;
        let [first, step] = [&motion.first, &motion.step].map(|part| {
            let int = part.emit(e);
            e.convert(int, Kind::Long)
        });
        let (travel, bound) = (e.binary(BinaryOp::Mul, trips, step), e.convert(bound, Kind::Long));
        for end in [first, e.binary(BinaryOp::Add, first, travel)] {
            self.tests.extend([0, spread].map(|offset| Test(cond, e.binary_with(BinaryOp::Add, end, offset), bound)));
        }
        Some(())
    }
}
