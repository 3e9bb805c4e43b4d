//! Decides whether the trips of a loop may run side by side, and under which conditions.

use super::access_size;
use smallvec::SmallVec;

use super::Refusal;
use super::carried::{self, CHAINED, Carried};
use super::cursor::Cursor;
use super::stream::{NATIVE_OVERLAP, Stream, Weave};
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::loops::body::Body;
use crate::loops::counter::Counter;
use crate::loops::inductions::{Inductions, Motion};
use crate::loops::range_checks::Ends;

const MAX_OVERLAP_TESTS: usize = 10;
/// In elements.
const MAX_STRIDE: i64 = 4;
/// With fewer lanes, a load that waits for the cache takes longer than scalar trips.
const LEAST_LANES_TO_WAIT: u32 = 16;
const TOO_CLOSE: Refusal = "a trip reads or overwrites what a trip shortly before has written";
const SCATTERED: Refusal = "it does not go through memory element by element";

/// What is known of a loop's trips before it is entered.
#[derive(Clone, Copy)]
pub struct Course<'a> {
    pub inductions: &'a Inductions,
    /// The exit test, and any guards, that pass in all trips that steps make.
    pub passed: &'a [Node],
    /// The anchors of range checks that are known to pass in those.
    pub checked: &'a [Node],
    /// The phi that has one bit for each trip, or `NONE`.
    pub bits: Node,
}

pub struct Plan {
    pub passed: SmallVec<[Node; 2]>,
    /// For each phi of the header.
    pub carried: SmallVec<[Carried; 4]>,
    pub cursor: Option<Cursor>,
    /// Addresses fall, so the last lane holds the first trip.
    pub is_descending: bool,
    /// Some rise and some fall. The lanes of the falling ones are reversed.
    pub goes_both_ways: bool,
    /// There are other exits or guards. The original loop takes over before the trips in which one is taken.
    pub may_stop: bool,
    pub least_access: u32,
    has_stores: bool,
    streams: Vec<Stream>,
    weaves: Vec<Weave>,
    /// Ints that addresses are computed from, and that must not wrap around.
    naturals: Vec<Motion>,
}

impl Plan {
    pub fn new(e: &mut Emitter, body: &Body, course: Course) -> Result<Self, Refusal> {
        let is_known = |phi: Node| course.inductions.get(phi).is_some() || phi == course.bits;
        let foreseeable = carried::foreseeable(e.graph, body, is_known);
        let foreseen = |phi: Node| foreseeable.iter().find(|it| it.0 == phi).map(|it| it.1.clone());
        let dependent = carried::dependent_nodes(e.graph, body, |phi| is_known(phi) || foreseen(phi).is_some());
        let mut plan = Self {
            passed: course.passed.into(),
            carried: SmallVec::new(),
            cursor: Cursor::find(e, body, &dependent),
            is_descending: false,
            goes_both_ways: false,
            may_stop: false,
            least_access: 8,
            has_stores: false,
            streams: Vec::new(),
            weaves: Vec::new(),
            naturals: Vec::new(),
        };
        for &block in body.blocks() {
            for node in e.graph[block].nodes.clone().into_iter().chain([e.graph[block].end]) {
                let op = e.graph.op(node);
                plan.has_stores |= matches!(op, Op::Store(_));
                match op {
                    _ if plan
                        .cursor
                        .as_ref()
                        .is_some_and(|it| it.guards.contains(&node) || it.stores.contains(&node)) =>
                    {
                        continue;
                    }
                    Op::Anchor | Op::Checkpoint | Op::Poll | Op::Jump => continue,
                    Op::KeepAlive if body.is_invariant(e.graph, e.graph.uncast(e.graph.input(node, 0))) => continue,
                    Op::KeepAlive => return Err("it works on references"),
                    _ if e.graph.is_pure(node) || course.passed.contains(&node) => continue,
                    Op::Load(mem) | Op::Store(mem) => plan.add_stream(e, body, course.inductions, node, mem)?,
                    Op::Branch(_) if body.exit_test(e.graph, block).is_none() => {}
                    Op::Guard(..) | Op::Branch(_) => {
                        if plan.has_stores {
                            return Err("a check or an exit comes after a store");
                        }
                        plan.may_stop = true;
                    }
                    Op::Call(_) => return Err("it calls a method that was not inlined"),
                    Op::New { .. } | Op::NewArray { .. } => return Err("it allocates"),
                    Op::Binary(_) if body.is_invariant(e.graph, e.graph.uncast(e.graph.input(node, 1))) => {}
                    Op::Binary(_) => return Err("it divides integers"),
                    _ => return Err("it has a switch, a lock or an atomic access"),
                }
                if e.graph.inputs(node).iter().any(|input| dependent.contains(input)) {
                    return Err(CHAINED);
                }
            }
        }
        for &store in plan.cursor.iter().flat_map(|cursor| &cursor.stores) {
            plan.least_access = plan.least_access.min(access_size(e.graph.op(store).mem().expect("a store").access)?);
        }
        plan.check_streams(e.graph, body, course.checked)?;
        plan.find_weaves(e)?;
        for &phi in &e.graph[body.header].phis {
            plan.carried.push(match course.inductions.get(phi) {
                Some(motion) => Carried::Induction(motion.step.clone()),
                None if phi == course.bits => Carried::Bits,
                None if let Some(carried) = foreseen(phi) => {
                    Some(carried).filter(|_| !plan.is_descending).ok_or(CHAINED)?
                }
                None if plan.cursor.as_ref().is_some_and(|cursor| cursor.phi == phi) => Carried::Cursor,
                None => carried::reduction(e.graph, body, phi, &dependent, plan.is_descending)?,
            });
        }
        let is_gathering = plan.carried.iter().any(|carried| !matches!(carried, Carried::Induction(_) | Carried::Bits));
        if is_gathering || plan.has_stores || plan.may_stop { Ok(plan) } else { Err("it does nothing but count") }
    }

    fn add_stream(
        &mut self,
        e: &mut Emitter,
        body: &Body,
        inductions: &Inductions,
        node: Node,
        mem: Mem,
    ) -> Result<(), Refusal> {
        let size = access_size(mem.access)?;
        if mem.order != Order::Plain {
            return Err("it has a volatile or atomic access");
        }
        let (base, index) = (e.graph.input(node, 0), e.graph.input(node, 1));
        let is_raw = e.graph.kind(base) != Kind::Ref;
        let object = if is_raw { Node::NONE } else { e.graph.uncast(base) };
        if !body.is_invariant(e.graph, object) {
            return Err(SCATTERED);
        }
        let mut motion = |value: Node| {
            let motion = inductions.motion(e, body, value, &mut self.naturals)?;
            Some((motion.constant_step()?, motion.first))
        };
        let (index_step, first_index) = motion(index).ok_or(SCATTERED)?;
        let (mut base_step, mut first_base) = (0, None);
        if is_raw {
            let (step, first) = motion(base).ok_or(SCATTERED)?;
            (base_step, first_base) = (step, Some(first));
        }
        let step = base_step + (index_step << mem.shift);
        let stride = (2..=MAX_STRIDE).find(|stride| stride * i64::from(size) == step).unwrap_or(1) as u32;
        let stream = Stream { node, mem, object, first_index, first_base, step, stride, is_early: !self.has_stores };
        let is_fixed_load = stream.step == 0 && !stream.is_store(e.graph);
        if step.abs() != i64::from(size * stride) && !is_fixed_load {
            return Err(SCATTERED);
        }
        self.least_access = self.least_access.min(size);
        self.streams.push(stream);
        Ok(())
    }

    fn check_streams(&mut self, graph: &Graph, body: &Body, checked: &[Node]) -> Result<(), Refusal> {
        let falls = self.streams.iter().any(|stream| stream.step < 0);
        let rises = self.cursor.is_some() || self.streams.iter().any(|stream| stream.step > 0);
        (self.is_descending, self.goes_both_ways) = (falls && !rises, falls && rises);
        for stream in &self.streams {
            let is_regular = body.always_passes(graph, graph.block_of(stream.node));
            let index = graph.input(stream.node, 1);
            let is_checked = graph.op(index) == Op::Cast && checked.contains(&graph.input(index, 1));
            if !is_regular && (stream.step <= 0 || stream.stride > 1) {
                return Err("an access is made in only some trips");
            }
            // A load is made for trips that an exit may cut off.
            if self.may_stop && !is_checked && !stream.is_store(graph) {
                return Err("it may end early, and a load might be out of bounds after that");
            }
        }
        Ok(())
    }

    /// Each strided store must be part of just one.
    fn find_weaves(&mut self, e: &mut Emitter) -> Result<(), Refusal> {
        let strided: Vec<&Stream> = self.streams.iter().filter(|it| it.stride > 1 && it.is_store(e.graph)).collect();
        self.weaves = strided.iter().filter_map(|first| first.with_neighbours(e, &self.streams)).collect();
        let is_in_one = |store: &&Stream| self.weaves.iter().filter(|weave| weave.contains(&store.node)).count() == 1;
        if strided.iter().all(is_in_one) { Ok(()) } else { Err("its stores leave gaps") }
    }

    /// How many trips come before the first store, or else load, meets a multiple of its vector's size. That is only a
    /// hint, as the object may move.
    pub fn trips_to_alignment(&self, e: &mut Emitter, lanes: u32) -> Option<Node> {
        let rising = || self.streams.iter().filter(|stream| stream.step > 0);
        let stream = rising().find(|stream| stream.is_store(e.graph)).or(rising().next())?;
        let mut address = stream.first_address(e).emit(e);
        if stream.object != Node::NONE {
            let start = e.unary(UnaryOp::Reinterpret, Kind::Long, stream.object);
            address = e.binary(BinaryOp::Add, start, address);
        }
        let low = e.convert(address, Kind::Int);
        let missing = e.unary(UnaryOp::Neg, Kind::Int, low);
        let elements = e.binary_with(BinaryOp::UShr, missing, stream.step.ilog2().into());
        Some(e.binary_with(BinaryOp::And, elements, (lanes - 1).into()))
    }

    pub fn falls(&self, access: Node) -> bool {
        self.streams.iter().any(|stream| stream.node == access && stream.step < 0)
    }

    pub fn stride(&self, access: Node) -> u32 {
        self.streams.iter().find(|stream| stream.node == access).map_or(1, |stream| stream.stride)
    }

    pub fn has_strides(&self) -> bool {
        self.streams.iter().any(|stream| stream.stride > 1)
    }

    /// The weave that is complete with this store.
    pub fn weave_ending_at(&self, store: Node) -> Option<&Weave> {
        self.weaves.iter().find(|weave| self.streams[self.end_of(weave)].node == store)
    }

    fn end_of(&self, weave: &Weave) -> usize {
        self.streams.iter().rposition(|stream| weave.contains(&stream.node)).expect("a store")
    }

    /// Whether a step makes the access with the number `later` before the earlier one, which waits for its weave.
    fn is_overtaken(&self, earlier: &Stream, later: usize) -> bool {
        self.weaves.iter().any(|weave| weave.contains(&earlier.node) && later <= self.end_of(weave))
    }

    pub fn is_fixed(&self, load: Node) -> bool {
        self.streams.iter().any(|stream| stream.node == load && stream.step == 0)
    }

    /// Whether a step can be masked to any number of trips, and then makes them without fail.
    pub fn always_goes_through(&self) -> bool {
        let rises = !self.is_descending && self.allows_masks();
        rises && !self.may_stop && self.cursor.is_none() && self.naturals.is_empty()
    }

    /// Whether it only counts until it may stop.
    pub fn is_search(&self) -> bool {
        self.may_stop && !self.has_stores && self.carried.iter().all(|it| matches!(it, Carried::Induction(_)))
    }

    pub fn allows_masks(&self) -> bool {
        let needs_all_lanes = |carried: &Carried| {
            matches!(carried, Carried::Polynomial(..) | Carried::InOrder(_) | Carried::Previous | Carried::Running(..))
        };
        !self.goes_both_ways && !self.has_strides() && !self.carried.iter().any(needs_all_lanes)
    }

    /// The tests that keep addresses moving steadily.
    pub fn wrap_tests(&self, e: &mut Emitter, counter: &Counter) -> Result<Vec<Test>, Refusal> {
        let greatest = e.graph.int(i32::MAX);
        let mut ends = Ends { e, counter, skips_last_trip: false, tests: Vec::new() };
        for natural in &self.naturals {
            ends.keep_within(natural, 0, Cond::BelowEq, greatest).ok_or(SCATTERED)?;
        }
        Ok(ends.tests)
    }

    /// What is stored at a cursor must go to arrays of its own. One that is read before may be filtered in place, if
    /// the cursor does not start ahead.
    fn add_cursor_tests(
        &self,
        e: &mut Emitter,
        cursor: &Cursor,
        tests: &mut SmallVec<[Test; 4]>,
    ) -> Result<(), Refusal> {
        let start = e.graph.input(cursor.phi, 0);
        for (number, &store) in cursor.stores.iter().enumerate() {
            let (mem, array) = (e.graph.op(store).mem().expect("a store"), e.graph.uncast(e.graph.input(store, 0)));
            for &earlier in cursor.stores[..number].iter().filter(|&&it| mem.alias.is_changed_by(e.graph.writes(it))) {
                tests.push(Test(Cond::Ne, array, e.graph.uncast(e.graph.input(earlier, 0))));
            }
            for stream in self.streams.iter().filter(|stream| stream.mem.alias.is_changed_by(mem.alias)) {
                if stream.object == Node::NONE {
                    return Err(NATIVE_OVERLAP);
                }
                let mut test = Test(Cond::Ne, array, stream.object);
                if stream.is_early
                    && stream.step > 0
                    && stream.stride == 1
                    && stream.mem == mem
                    && stream.first_index.kind == Kind::Int
                {
                    let first = stream.first_index.emit(e);
                    test = Test(Cond::Ge, e.select(test, start, first), start);
                }
                tests.push(test);
            }
        }
        Ok(())
    }

    /// The tests that keep a store from meeting another access of the same `lanes` trips in the wrong order.
    pub fn overlap_tests(&self, e: &mut Emitter, lanes: u32) -> Result<SmallVec<[Test; 4]>, Refusal> {
        let mut tests = SmallVec::<[Test; 4]>::new();
        for (index, later) in self.streams.iter().enumerate() {
            for earlier in &self.streams[..index] {
                let is_write = earlier.is_store(e.graph) || later.is_store(e.graph);
                if !is_write || !earlier.mem.alias.is_changed_by(later.mem.alias) {
                    continue;
                }
                if lanes < LEAST_LANES_TO_WAIT
                    && (earlier.straddles(e, later, lanes) || later.straddles(e, earlier, lanes))
                {
                    return Err(TOO_CLOSE);
                }
                let test = match self.is_overtaken(earlier, index) {
                    true => earlier.never_meets(e, later)?,
                    false => earlier.is_apart_from(e, later, lanes)?,
                };
                let Some(test) = test else { continue };
                match e.decide(test) {
                    Some(false) if earlier.step == -later.step => {
                        return Err("it goes through one array in both directions");
                    }
                    Some(false) => return Err(TOO_CLOSE),
                    None if !tests.contains(&test) => tests.push(test),
                    _ => {}
                }
            }
        }
        if let Some(cursor) = &self.cursor {
            self.add_cursor_tests(e, cursor, &mut tests)?;
        }
        if tests.len() > MAX_OVERLAP_TESTS { Err("too many of its arrays might be the same") } else { Ok(tests) }
    }
}
