//! Puts vector code before a counted loop, which stays for whatever that cannot do.
//!
//! ```text
//! if (enough trips, and no arrays overlap)
//!     if (the CPU has masks, and the loop is long) 1 masked step, up to an aligned address
//!     while (4 * lanes trips are left) 4 steps
//!     while (lanes trips are left) 1 step
//!     if (the CPU has masks) 1 masked step
//! the original loop, if trips are left
//! ```
//!
//! A loop that has to poll runs all this again and again on a bounded number of trips, and polls in between.

mod cursor;
mod plan;
mod step;

use smallvec::SmallVec;

use self::plan::{Carried, Plan};
use self::step::{Mask, Step, as_reduction, constant_lanes, lane_of};
use super::body::{Body, fork, repeat_probability, set_probability};
use super::counter::Counter;
use super::trips::{attach, detach};
use crate::edit::copier::{Copier, Values, block_like, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;

/// Why a loop stays scalar, in words for the user.
pub type Refusal = &'static str;

/// Fewer trips than this are left to the original loop.
const LEAST_MASKED_TRIPS: u32 = 4;
/// A search must be expected to take this many trips, as the last ones are made twice.
const LEAST_SEARCH_TRIPS: f32 = 40.0;
/// A loop of this many steps repays one more that aligns the others.
const LEAST_ALIGNED_STEPS: u32 = 24;
const TRIPS_BETWEEN_POLLS: i32 = 1 << 16;
/// In vector operations.
const MAX_UNROLLED_SIZE: usize = 48;
const MAX_UNROLLED_STEPS: usize = 4;
/// A scalar loop does so many operations while it waits for one addition of a floating-point sum.
const WORK_FOR_AN_OPERAND: usize = 10;

/// What one point of the vector code knows: a value for each phi of the header, then the number of trips that are left.
type Progress = Values;

struct Vectorizer<'h, 'a> {
    e: &'h mut Emitter<'a>,
    body: &'h Body<'h>,
    counter: &'h Counter,
    plan: Plan,
    lanes: u32,
    /// Where steps have given up.
    stops: Vec<(Block, Progress)>,
}

/// The loop must be closed and innermost, and have one latch and a steady counter. Gives the number of lanes.
pub fn run(e: &mut Emitter, body: &Body, counter: &Counter, checked: &[Node]) -> Result<u32, Refusal> {
    if e.cx.target.vector_bytes == 0 {
        return Err("the CPU has no vectors that Sleipnir uses");
    }
    e.block = body.preheader(e.graph);
    let plan = Plan::new(e, body, counter, checked)?;
    if plan.may_stop && body.trips() < LEAST_SEARCH_TRIPS {
        return Err("it may end early, and makes too few trips");
    }
    let mut vectorizer = Vectorizer { e, body, counter, plan, lanes: MIN_VECTOR_BYTES, stops: Vec::new() };
    let (widest, size) = vectorizer.dry_run()?;
    let mut tests = vectorizer.choose_lanes(widest)?;
    tests.extend(vectorizer.plan.wrap_tests(vectorizer.e, counter)?);
    let by_size = MAX_UNROLLED_SIZE / size.max(1);
    let by_trips = body.trips() as usize / (2 * vectorizer.lanes as usize);
    let unrolled = 1 << by_size.min(by_trips).clamp(1, MAX_UNROLLED_STEPS).ilog2();
    vectorizer.build(&tests, unrolled);
    Ok(vectorizer.lanes)
}

impl Vectorizer<'_, '_> {
    /// Emits a step where it never runs. Gives the size of its widest lanes, and its number of operations.
    fn dry_run(&mut self) -> Result<(u32, usize), Refusal> {
        let (preheader, before) = (self.e.block, self.e.graph.node_count());
        self.e.block = self.e.graph.add_block();
        let phis = Values::from_slice(&self.e.graph[self.body.header].phis);
        phis.iter().try_for_each(|&phi| lane_of(self.e.graph.kind(phi)).map(drop))?;
        let values = self.start(&phis);
        let mut step = Step::new(self.e, self.body, &self.plan, self.lanes, &values);
        step.run(self.counter.node, None, Node::ONE)?;
        let (widest, graph) = (step.widest, &*self.e.graph);
        let made = (before..graph.node_count()).map(|index| Node::from_u32(index as u32));
        let ops = made.filter(|&node| graph.kind(node).has_lanes()).map(|node| graph.op(node));
        let is_slow = |op: &Op| matches!(op, Op::Vector(VectorOp::Lanewise(LaneOp::Div | LaneOp::Sqrt, _)));
        let (size, slow) = (ops.clone().filter(|op| !op.is_floating()).count(), ops.filter(is_slow).count());
        self.e.block = preheader;
        let in_order =
            |carried: &Carried| if let Carried::InOrder(operations) = carried { operations.len() } else { 0 };
        let extracted: usize = self.plan.carried.iter().map(in_order).sum();
        if size / WORK_FOR_AN_OPERAND + slow < extracted { Err(plan::ORDERED) } else { Ok((widest, size)) }
    }

    fn has_masked_tail(&self) -> bool {
        let needs_all_lanes = |carried: &Carried| matches!(carried, Carried::Polynomial(..) | Carried::InOrder(_));
        self.e.cx.target.has_mask_registers
            && !self.plan.goes_both_ways
            && !self.plan.carried.iter().any(needs_all_lanes)
    }

    /// Takes as many lanes as the trips fill and the distances between accesses allow. Gives the tests for that.
    fn choose_lanes(&mut self, widest: u32) -> Result<SmallVec<[Test; 4]>, Refusal> {
        let filled = self.body.trips() * if self.has_masked_tail() { 1.5 } else { 0.5 };
        let mut result = Err("it makes too few trips");
        self.lanes = self.e.cx.target.vector_bytes / widest;
        // Four bytes are accessed as an int, which no mask can select from.
        let has_enough_bytes = |lanes: u32, plan: &Plan, masks: bool| {
            lanes * plan.least_access >= MIN_VECTOR_BYTES || lanes == 4 && !masks
        };
        while self.lanes >= 2 && has_enough_bytes(self.lanes, &self.plan, self.e.cx.target.has_mask_registers) {
            if self.lanes as f32 <= filled {
                result = self.plan.overlap_tests(self.e, self.lanes);
            }
            if result.is_ok() {
                break;
            }
            self.lanes /= 2;
        }
        result
    }

    fn build(&mut self, tests: &[Test], unrolled: u32) {
        let (body, header) = (self.body, self.body.header);
        let exit = self.own_exit();
        let (preheader, first) = detach(self.e.graph, header);
        self.e.block = preheader;
        self.keep_alive();
        let last_trip = self.counter.last_trip_as(self.e, Kind::Int);
        // As an unsigned number. Without an exit of its own, the vector code leaves the last trip to the original loop.
        let total = last_trip.offset(exit.is_some().into()).emit(self.e);
        let least = self.e.graph.int(if self.has_masked_tail() { LEAST_MASKED_TRIPS } else { self.lanes } as i32);
        let rest = block_like(self.e.graph, header);
        for &test in [Test(Cond::AboveEq, total, least)].iter().chain(tests) {
            let [passed, failed] = fork(self.e, test, 0.99);
            jump_with(self.e.graph, failed, rest, &first);
            self.e.block = passed;
        }

        let poll = body.poll(self.e.graph);
        let (values, left) = match poll {
            Some(poll) => self.run_in_parts(poll, &first, total, unrolled),
            None => self.run_trips(&first, total, unrolled),
        };
        if let Some(exit) = exit {
            let [more, finished] = fork(self.e, Test::is_true(left), if self.has_masked_tail() { 0.01 } else { 0.5 });
            let mut copier = Copier::default();
            for (&phi, &value) in self.e.graph[header].phis.iter().zip(&values) {
                copier.insert(self.e.graph.input(phi, 1), value);
            }
            copier.leave(self.e.graph, finished, exit);
            self.e.block = more;
        }
        jump_with(self.e.graph, self.e.block, rest, &values);
        let merged = self.e.graph[rest].phis.clone();
        attach(self.e.graph, rest, header, &merged);
        let exit = body.exit_test(self.e.graph, self.e.graph.block_of(self.counter.node));
        if let Some(exit) = exit.filter(|_| !self.plan.may_stop) {
            set_probability(self.e.graph, exit.stay, repeat_probability(self.lanes as f32 / 2.0));
        }
    }

    /// Steps have no safepoint, so it is enough that what the loop keeps alive outlives the last one before them.
    fn keep_alive(&mut self) {
        let graph = &*self.e.graph;
        let marks = self.body.nodes(graph).filter(|&node| graph.op(node) == Op::KeepAlive);
        for object in marks.map(|mark| graph.uncast(graph.input(mark, 0))).collect::<Values>() {
            self.e.effect(Op::KeepAlive, &[object]);
        }
    }

    /// The loop's exit, if all that is used after it is what the next trip would start with.
    fn own_exit(&self) -> Option<Block> {
        let (graph, body) = (&*self.e.graph, self.body);
        let exit = self.counter.closing_test(graph, body)?.leave;
        let (used, next) = (graph.jump_values(exit), graph.phi_inputs(body.header, 1));
        used.iter().all(|value| body.is_invariant(graph, *value) || next.contains(value)).then_some(exit)
    }

    /// As [`run_trips`](Self::run_trips), with a poll every so often.
    fn run_in_parts(&mut self, poll: Node, first: &[Node], total: Node, unrolled: u32) -> (Values, Node) {
        let header = block_like(self.e.graph, self.body.header);
        let values = Values::from_slice(&self.e.graph[header].phis);
        let total_left = self.e.graph.add_phi(header, Kind::Int, Stamp::Any, &[total]);
        jump_with(self.e.graph, self.e.block, header, first);
        self.e.block = header;
        let mut copier = Copier::entering(self.e.graph, self.body.header, &values);
        let early = self.e.graph[self.body.header].nodes.iter().take_while(|&&node| node != poll);
        for node in early.copied().chain([poll]).collect::<Values>() {
            let copy = copier.node(self.e.graph, node);
            self.e.graph.append(header, copy);
        }
        self.keep_alive();
        let most = self.e.graph.int(TRIPS_BETWEEN_POLLS);
        let count = self.e.select(Test(Cond::Below, total_left, most), total_left, most);
        let (mut next, undone) = self.run_trips(&values, count, unrolled);
        let later = self.e.binary(BinaryOp::Sub, total_left, count);
        let left = self.e.binary(BinaryOp::Add, later, undone);
        let again = self.e.select(Test::is_true(undone), Node::ZERO, later);
        let [more, done] = fork(self.e, Test::is_true(again), 0.2);
        next.push(later);
        jump_with(self.e.graph, more, header, &next);
        next.pop();
        self.e.block = done;
        (next, left)
    }

    /// Makes up to `count` trips from these values of the phis. Gives their values then, and how many trips it has
    /// left.
    fn run_trips(&mut self, first: &[Node], count: Node, unrolled: u32) -> (Values, Node) {
        let mut progress = self.start(first);
        progress.push(count);
        if self.has_masked_tail()
            && self.body.trips() >= (LEAST_ALIGNED_STEPS * self.lanes) as f32
            && let Some(head) = self.plan.trips_to_alignment(self.e, self.lanes)
        {
            let head = self.e.select(Test(Cond::Below, head, count), head, count);
            progress = self.masked_step(progress, head);
        }
        if unrolled > 1 {
            progress = self.repeat(progress, unrolled, self.body.trips() / (self.lanes * unrolled) as f32);
        }
        let trips = if unrolled > 1 { unrolled as f32 / 2.0 } else { self.body.trips() / self.lanes as f32 };
        progress = self.repeat(progress, 1, trips);
        if self.has_masked_tail() {
            let left = progress[progress.len() - 1];
            progress = self.masked_step(progress, left);
        }
        let mut ends = std::mem::take(&mut self.stops);
        ends.push((self.e.block, progress));
        progress = self.merge(&ends);
        let left = progress.pop().expect("a count");
        (self.finish(first, &progress), left)
    }

    /// Enters a new block, in which the progress is that of the way that led there.
    fn merge(&mut self, ways: &[(Block, Progress)]) -> Progress {
        let graph = &mut *self.e.graph;
        let block = graph.add_block();
        let phis = ways[0].1.iter().map(|&value| graph.add_phi(block, graph.kind(value), Stamp::Any, &[])).collect();
        ways.iter().for_each(|(from, values)| jump_with(graph, *from, block, values));
        self.e.block = block;
        phis
    }

    /// A loop that makes `steps` steps at a time for as long as they fit.
    fn repeat(&mut self, before: Progress, steps: u32, trips: f32) -> Progress {
        let (lanes, needed) = (self.e.graph.int(self.lanes as i32), self.e.graph.int((self.lanes * steps) as i32));
        let last = before.len() - 1;
        let [entry, skipped] = fork(self.e, Test(Cond::AboveEq, before[last], needed), 0.9);
        let mut progress = self.merge(&[(entry, before.clone())]);
        let header = self.e.block;
        for (index, phi) in self.e.graph[self.body.header].phis.clone().into_iter().enumerate() {
            if matches!(self.plan.carried[index], Carried::Induction(_)) {
                self.e.graph.set_stamp(progress[index], self.e.graph.stamp(phi));
            }
        }
        for _ in 0..steps {
            progress = self.step(&progress, None, lanes);
        }
        let [again, done] = fork(self.e, Test(Cond::AboveEq, progress[last], needed), repeat_probability(trips));
        jump_with(self.e.graph, again, header, &progress);
        self.merge(&[(done, progress), (skipped, before)])
    }

    /// Makes `left` trips, which are fewer than the lanes.
    fn masked_step(&mut self, before: Progress, left: Node) -> Progress {
        let [entry, skipped] = fork(self.e, Test::is_true(left), 0.7);
        self.e.block = entry;
        let one = self.e.graph.long(1);
        let above = self.e.binary(BinaryOp::Shl, one, left);
        let mut bits = self.e.binary_with(BinaryOp::Sub, above, 1);
        if self.plan.is_descending {
            let lanes = self.e.graph.int(self.lanes as i32);
            let unused = self.e.binary(BinaryOp::Sub, lanes, left);
            bits = self.e.binary(BinaryOp::Shl, bits, unused);
        }
        let mask = self.e.value(Op::Vector(VectorOp::MaskFromBits(layout::Primitive::Byte)), Kind::Mask, &[bits]);
        let after = self.step(&before, Some(Mask(mask, 1)), left);
        self.merge(&[(self.e.block, after), (skipped, before)])
    }

    fn step(&mut self, progress: &Progress, active: Option<Mask>, count: Node) -> Progress {
        let (&left, values) = progress.split_last().expect("a count");
        let mut step = Step::new(self.e, self.body, &self.plan, self.lanes, values);
        let mut next = step.run(self.counter.node, active, count).expect("the dry run went well");
        self.stops.extend(step.stops.iter().map(|&block| (block, progress.clone())));
        next.push(self.e.binary(BinaryOp::Sub, left, count));
        next
    }

    /// Turns the phis' first values into what steps take.
    fn start(&mut self, first: &[Node]) -> Values {
        let mut values = Values::from_slice(first);
        for (value, carried) in values.iter_mut().zip(&self.plan.carried) {
            let lane = lane_of(self.e.graph.kind(*value)).expect("a number");
            let kind = Kind::vector(self.lanes * lane.size());
            *value = match carried {
                Carried::Induction(_) | Carried::InOrder(_) | Carried::Cursor => *value,
                Carried::Reduction(BinaryOp::Add | BinaryOp::Xor) | Carried::Polynomial(..) => self.e.graph.zero(kind),
                Carried::Reduction(BinaryOp::Mul) => constant_lanes(self.e, lane, self.lanes, |_| 1),
                // It does no harm to count the first value in every lane.
                Carried::Reduction(_) => self.e.value(Op::Vector(VectorOp::Broadcast(lane)), kind, &[*value]),
            };
        }
        for ((value, &first), carried) in values.iter_mut().zip(first).zip(&self.plan.carried) {
            if let (Carried::Polynomial(..), Ok(lane)) = (carried, lane_of(self.e.graph.kind(first))) {
                let insert = Op::Vector(VectorOp::Insert(lane, self.lanes as u8 - 1));
                *value = self.e.value(insert, self.e.graph.kind(*value), &[*value, first]);
            }
        }
        values
    }

    /// The reverse of [`start`](Self::start).
    fn finish(&mut self, first: &[Node], values: &[Node]) -> Values {
        let (e, lanes) = (&mut *self.e, self.lanes);
        let scalar = |((&value, &first), carried): ((&Node, &Node), &Carried)| {
            let kind = e.graph.kind(first);
            let lane = lane_of(kind).expect("a number");
            let reduce = |op: BinaryOp| Op::Vector(VectorOp::Reduce(as_reduction(op), lane));
            match *carried {
                Carried::Induction(_) | Carried::InOrder(_) | Carried::Cursor => value,
                Carried::Reduction(op) => {
                    let gathered = e.value(reduce(op), kind, &[value]);
                    e.binary(op, first, gathered)
                }
                Carried::Polynomial(factor, _) => {
                    let powers = constant_lanes(e, lane, lanes, |at| factor.wrapping_pow(lanes - 1 - at));
                    let multiply = Op::Vector(VectorOp::Lanewise(LaneOp::Mul, lane));
                    let weighted = e.value(multiply, e.graph.kind(value), &[value, powers]);
                    e.value(reduce(BinaryOp::Add), kind, &[weighted])
                }
            }
        };
        values.iter().zip(first).zip(&self.plan.carried).map(scalar).collect()
    }
}

fn access_size(access: Access) -> Result<u32, Refusal> {
    match access {
        Access::I8 | Access::U8 => Ok(1),
        Access::I16 | Access::U16 => Ok(2),
        Access::I32 | Access::F32 => Ok(4),
        Access::I64 | Access::F64 => Ok(8),
        Access::Vector(_) | Access::Mask => Err("it already works on vectors or wide values"),
        _ => Err("it loads or stores references"),
    }
}
