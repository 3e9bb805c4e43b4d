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

use smallvec::SmallVec;

use super::Refusal;
use super::carried::{CHAINED, Carried};
use super::plan::{Course, Plan};
use super::vectorizer::{Progress, Vectorizer};
use crate::edit::copier::{Copier, Values, block_like, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::loops::body::{Body, fork, repeat_probability, set_probability};
use crate::loops::counter::Counter;
use crate::loops::trips::{attach, detach};

/// Fewer trips than this are left to the original loop.
const LEAST_MASKED_TRIPS: u32 = 4;
/// A loop that may end early and does more than search must be expected to take this many trips, as the last ones are
/// made twice.
const LEAST_STOPPED_TRIPS: f32 = 40.0;
/// A loop of this many steps repays one more that aligns the others.
const LEAST_ALIGNED_STEPS: u32 = 24;
/// A step with strided accesses must have so many times fewer operations than its trips.
const LEAST_STRIDED_GAIN: usize = 2;
/// With fewer lanes, a running total takes longer than in scalar code.
const LEAST_RUNNING_LANES: u32 = 8;
const TRIPS_BETWEEN_POLLS: i32 = 1 << 16;
/// In vector operations.
const MAX_UNROLLED_SIZE: usize = 48;
const MAX_UNROLLED_STEPS: usize = 4;

/// The loop must be closed and innermost, and have one latch and a steady counter. Gives the number of lanes.
pub fn run(e: &mut Emitter, body: &Body, counter: &Counter, checked: &[Node]) -> Result<u32, Refusal> {
    if e.cx.target.vector_bytes == 0 {
        return Err("the CPU has no vectors that Sleipnir uses");
    }
    e.block = body.preheader(e.graph);
    let course = Course { inductions: &counter.inductions, passed: &[counter.node], checked, bits: Node::NONE };
    let plan = Plan::new(e, body, course)?;
    if plan.may_stop && !plan.is_search() && body.trips() < LEAST_STOPPED_TRIPS {
        return Err("it may end early, and makes too few trips");
    }
    let mut vectorizer = Vectorizer::new(e, body, plan);
    let (widest, size) = vectorizer.dry_run()?;
    let mut tests = vectorizer.choose_lanes(widest)?;
    if vectorizer.plan.has_strides()
        && size * LEAST_STRIDED_GAIN > vectorizer.lanes as usize * body.size(vectorizer.e.graph)
    {
        return Err("sorting out every few elements would cost as much as it saves");
    }
    if vectorizer.lanes < LEAST_RUNNING_LANES
        && vectorizer.plan.carried.iter().any(|it| matches!(it, Carried::Running(..)))
    {
        return Err(CHAINED);
    }
    tests.extend(vectorizer.plan.wrap_tests(vectorizer.e, counter)?);
    let by_size = MAX_UNROLLED_SIZE / size.max(1);
    let by_trips = body.trips() as usize / (2 * vectorizer.lanes as usize);
    let unrolled = 1 << by_size.min(by_trips).clamp(1, MAX_UNROLLED_STEPS).ilog2();
    vectorizer.build(counter, &tests, unrolled);
    Ok(vectorizer.lanes)
}

impl Vectorizer<'_, '_> {
    fn has_masked_tail(&self) -> bool {
        self.e.cx.target.has_mask_registers && self.plan.allows_masks()
    }

    /// Takes as many lanes as the trips fill and the distances between accesses allow. Gives the tests for that.
    fn choose_lanes(&mut self, widest: u32) -> Result<SmallVec<[Test; 4]>, Refusal> {
        let filled = match (self.plan.is_search(), self.has_masked_tail()) {
            // Most searches should end in their first step, or the CPU could not foresee that either.
            (true, true) => 6.0,
            (true, false) | (false, true) => 1.5,
            (false, false) => 0.5,
        } * self.body.trips();
        let mut result = Err("it makes too few trips");
        self.lanes = self.e.cx.target.vector_bytes / widest;
        // Four bytes are accessed as an int, which no mask can select from.
        let has_enough_bytes = |lanes: u32, plan: &Plan, masks: bool| {
            lanes * plan.least_access >= MIN_VECTOR_BYTES || lanes == 4 && !masks && !plan.has_strides()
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

    fn build(&mut self, counter: &Counter, tests: &[Test], unrolled: u32) {
        let (body, header) = (self.body, self.body.header);
        let exit = counter.closing_test(self.e.graph, body).map(|it| it.leave).filter(|&it| self.can_leave_by(it));
        let (preheader, first) = detach(self.e.graph, header);
        self.e.block = preheader;
        self.keep_alive();
        let last_trip = counter.last_trip_as(self.e, Kind::Int);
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
            self.leaving_with(&values).leave(self.e.graph, finished, exit);
            self.e.block = more;
        }
        jump_with(self.e.graph, self.e.block, rest, &values);
        let merged = self.e.graph[rest].phis.clone();
        attach(self.e.graph, rest, header, &merged);
        let exit = body.exit_test(self.e.graph, self.e.graph.block_of(counter.node));
        if let Some(exit) = exit.filter(|_| !self.plan.may_stop) {
            set_probability(self.e.graph, exit.stay, repeat_probability(self.lanes as f32 / 2.0));
        }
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
        let after = self.partial_step(&before, left);
        self.merge(&[(self.e.block, after), (skipped, before)])
    }
}
