//! Removes the checks of moving values against fixed bounds, by checking the first and the last trip before the loop.
//!
//! A value that moves by less than half of its kind's range, is not negative at its lower end, and is below a natural
//! bound as an unsigned number at its upper end, has not wrapped around. So it is within the bound in every trip.

use cranelift_entity::EntitySet;
use smallvec::SmallVec;

use super::body::{Body, ExitTest, make_anchor, test_before};
use super::counter::Counter;
use super::entry::Entry;
use super::inductions::{Motion, exact_range, narrow};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::linear::Linear;

/// A check that not every trip makes is replaced only if it runs this often for each entry.
const LEAST_RUNS_TO_SPECULATE: f32 = 8.0;
/// Checks whose values are closer than this share their tests.
const MAX_SPREAD: i64 = 1 << 20;
/// How many groups a check tries to join.
const RECENT_GROUPS: usize = 16;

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
pub fn run(e: &mut Emitter, body: &Body, entry: &mut Entry, counter: &Counter) -> Vec<Node> {
    remove_alignment_checks(e, body, entry, counter);
    let mut anchors = Vec::new();
    for group in find_groups(e, body, counter) {
        let speculation = group.reason.and_then(|reason| entry.speculation(e, reason));
        let Some(tests) = tests_for(e, counter, &group) else { continue };
        if !entry.require(e, &tests, speculation) {
            continue;
        }
        for &guard in &group.guards {
            narrow_index(e, counter, &group, guard);
            make_anchor(e.graph, guard);
        }
        anchors.extend(group.guards);
    }
    anchors
}

/// If every trip has passed `phi + offset < bound`, that bounds the phi.
fn narrow_index(e: &mut Emitter, counter: &Counter, group: &Group, guard: Node) {
    let index = Linear::of(e.graph, e.graph.input(guard, 0));
    let Some(phi) = index.sole_term().filter(|&term| counter.inductions.get(term).is_some()) else { return };
    if group.cond == Cond::Below && !group.skips_last_trip && index.constant >= 0 {
        let (offset, bound) = (i128::from(index.constant), i128::from(e.graph.range(group.bound).1));
        narrow(e, phi, -offset, bound - 1 - offset);
    }
}

fn remove_alignment_checks(e: &mut Emitter, body: &Body, entry: &mut Entry, counter: &Counter) {
    let regular = body.own_blocks().filter(|&block| body.always_passes(e.graph, block));
    let is_test =
        |&node: &Node| matches!(e.graph.op(node), Op::Guard(Cond::Eq, own) if own.reason != Reason::Unhandled);
    let guards: Vec<Node> = regular.flat_map(|block| &e.graph[block].nodes).copied().filter(is_test).collect();
    for guard in guards {
        if let Some(tests) = alignment_tests(e, body, counter, guard)
            && entry.require(e, &tests, entry.speculation(e, Reason::LoopRange))
        {
            make_anchor(e.graph, guard);
        }
    }
}

/// For a guard of `value & mask == 0`: the low bits stay zero if they are so in the first value and in the step.
fn alignment_tests(e: &mut Emitter, body: &Body, counter: &Counter, guard: Node) -> Option<[Test; 2]> {
    let (value, mask) = e.as_binary_with(e.graph.input(guard, 0), BinaryOp::And)?;
    let zero = e.graph.input(guard, 1);
    let is_low_bits = mask & mask.wrapping_add(1) == 0;
    if !counter.is_steady || e.graph.as_constant(zero) != Some(0) || !is_low_bits {
        return None;
    }
    // A wrapping int has the same low bits as one that does not wrap.
    let motion = counter.inductions.motion(e, body, value, &mut Vec::new())?;
    if !(0..MAX_SPREAD).contains(&mask) {
        return None;
    }
    Some([motion.first, motion.step].map(|part| {
        let part = part.emit(e);
        Test(Cond::Eq, e.binary_with(BinaryOp::And, part, mask), zero)
    }))
}

/// Whether a test of the inductions, other than the counter's own, leads to the block.
fn is_chosen_by_position(graph: &Graph, body: &Body, counter: &Counter, block: Block) -> bool {
    let is_counting = |value: Node| {
        let moving = || Linear::of(graph, value).split(|term| body.is_invariant(graph, term)).1;
        graph.kind(value).is_integer() && moving().terms.iter().all(|term| counter.inductions.get(term.0).is_some())
    };
    let follows_counter = graph[body.cfg.dominators.parent(block)].end == counter.node;
    !follows_counter && test_before(graph, block).is_some_and(|Test(_, x, y)| is_counting(x) && is_counting(y))
}

fn find_groups(e: &mut Emitter, body: &Body, counter: &Counter) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    // The blocks that only some values of the counter lead to.
    let mut partial = EntitySet::<Block>::new();
    let tested_in = e.graph.block_of(counter.node);
    for block in body.own_blocks() {
        let is_below_partial = partial.contains(body.cfg.dominators.parent(block));
        let reason = if is_below_partial || is_chosen_by_position(e.graph, body, counter, block) {
            partial.insert(block);
            None
        } else if body.always_passes(e.graph, block) {
            Some(Reason::LoopRange)
        } else {
            (body.share(block) * body.trips() >= LEAST_RUNS_TO_SPECULATE).then_some(Reason::LoopProfile)
        };
        let mut follows_test = block != tested_in && body.cfg.dominators.dominates(tested_in, block);
        for node in e.graph[block].nodes.clone() {
            if node == counter.node {
                follows_test = true;
                continue;
            }
            let skips_last_trip = follows_test && counter.is_steady;
            let Some(check) = as_check(e, body, counter, node, skips_last_trip, reason) else { continue };
            let mut recent = groups.iter_mut().rev().take(RECENT_GROUPS);
            if !recent.any(|group| group.absorb(&check)) {
                groups.push(check);
            }
        }
    }
    groups
}

/// A group of just this guard, if it compares a moving value with a fixed bound.
fn as_check(
    e: &mut Emitter,
    body: &Body,
    counter: &Counter,
    guard: Node,
    skips_last_trip: bool,
    reason: Option<Reason>,
) -> Option<Group> {
    let Op::Guard(cond, own) = e.graph.op(guard) else { return None };
    let Test(cond, value, bound) = body.moving_side_first(e.graph, Test::made_by(e.graph, cond, guard));
    let is_ordered = matches!(cond, Cond::Below | Cond::BelowEq | Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge);
    if !is_ordered || own.reason == Reason::Unhandled || !body.is_invariant(e.graph, bound) {
        return None;
    }
    if stops_at(e.graph, body, counter, [value, bound]) {
        return None;
    }
    let mut naturals = Vec::new();
    let motion = counter.inductions.motion(e, body, value, &mut naturals)?;
    let (guards, is_exact) = (SmallVec::from_slice(&[guard]), exact_range(e.graph, body, value).is_some());
    Some(Group { guards, cond, bound, motion, spread: 0, naturals, is_exact, skips_last_trip, reason })
}

/// Whether the loop is left when `value` reaches `bound`, as when a list must grow. The counter's last trip never comes then.
fn stops_at(graph: &Graph, body: &Body, counter: &Counter, operands: [Node; 2]) -> bool {
    let operands = operands.map(|node| graph.uncast(node));
    let others = body.own_blocks().filter(|&block| graph[block].end != counter.node);
    let mut exits = others.filter_map(|block| body.exit_test(graph, block));
    exits.any(|ExitTest { test: Test(cond, x, y), .. }| {
        let (x, y) = (graph.uncast(x), graph.uncast(y));
        cond == Cond::Ne && (operands == [x, y] || operands == [y, x])
    })
}

impl Group {
    /// Says whether the check could join the group.
    fn absorb(&mut self, check: &Self) -> bool {
        let key = |group: &Self| (group.cond, group.bound, group.skips_last_trip, group.reason);
        let is_alike = key(self) == key(check) && self.motion.step == check.motion.step;
        let Some(distance) = check.motion.first.distance_from(&self.motion.first) else { return false };
        if !is_alike || !(-MAX_SPREAD..MAX_SPREAD).contains(&distance) {
            return false;
        }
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
            let low = ends.of(motion, *spread)?.0.emit(ends.e);
            let greatest = ends.e.graph.constant(kind, kind.limits().1);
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
        let gap = Linear::of(self.e.graph, bound).distance_from(&high);
        let room = gap.map(|gap| gap.saturating_sub((cond == Cond::Below).into()));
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
        if motion.first.kind != Kind::Int {
            return None;
        }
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
