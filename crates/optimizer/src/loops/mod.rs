//! The passes on loops, and the choice of which loop gets which.
//!
//! Every loop loses the invariants and checks that cost nothing to remove. A warm one is rotated and may speculate on
//! its checks. Only a hot innermost one is copied.

mod accumulators;
mod addresses;
mod body;
mod carrying;
mod counter;
mod detours;
mod duplicate;
mod empty;
mod entry;
mod exits;
mod hoist;
mod inductions;
mod jam;
mod polls;
mod promotion;
mod range_checks;
mod rotate;
mod split;
mod trips;
mod unroll;
mod vectorize;

use cranelift_entity::EntitySet;

use self::body::Body;
use self::counter::Counter;
use self::entry::Entry;
use self::hoist::Writes;
use crate::edit::unreachable::drop_unreachable_edges;
use crate::emit::Emitter;
use crate::findings::remark_on_scalar_loop;
use crate::ir::*;
use crate::passes::{Outcome, Pass, passes};
use crate::unit::{Unit, verify_after};

/// How often loops are copied and simplified before their checks are removed.
const COPY_ROUNDS: usize = 3;
/// How many instructions all copies of one compilation may take.
const GROWTH_BUDGET: usize = 2500;
/// The instructions of a loop that is peeled, unswitched or vectorized.
const MAX_COPIED_SIZE: usize = 160;
/// The same for a loop that repeats the test on which it is unswitched, and the trips that it must make.
const MAX_SHRINKING_SIZE: usize = 500;
const LEAST_TRIPS_TO_SHRINK: f32 = 4.0;
/// The instructions of a loop whose rare calls are taken out.
const MAX_DETOURED_SIZE: usize = 1000;
/// The instructions of all trips of a loop that is unrolled in full.
const MAX_FLATTENED_SIZE: usize = 160;
const MAX_FLATTENED_TRIPS: usize = 16;
/// The instructions of an unrolled loop's body.
const MAX_UNROLLED_SIZE: usize = 64;
const MAX_UNROLL_FACTOR: usize = 8;
/// Vector code takes about this many times the size of its loop.
const VECTOR_GROWTH: usize = 3;

passes!(LoopPass {
    LatchMerging,
    Detours,
    Rotation,
    Hoisting,
    FullUnrolling,
    Peeling,
    Unswitching,
    Splitting,
    Accumulators,
    Jamming,
    RegisterPromotion,
    Counting,
    PollRemoval,
    RangeChecks,
    EmptyLoops,
    StoreSinking,
    Carrying,
    Vectorization,
    Unrolling,
    IndexWidening,
});

/// Gives the loops that have a few back edges just one, so that the ways to it can become selections.
pub fn merge_latches(unit: &mut Unit) {
    unit.require_stage(LoopPass::LatchMerging, Stage::Boxed..=Stage::Boxed);
    let mut is_changed = false;
    for body in Body::all(&unit.cfg).filter(Body::is_warm) {
        is_changed |= rotate::merge_latches(&mut unit.graph, body.header);
    }
    if is_changed {
        verify_after(unit.cx, &unit.graph, LoopPass::LatchMerging);
        unit.run(Pass::Tidying);
    }
}

/// Runs the other passes. They take turns on each loop, so a test of one leaves the rest out of `enabled`.
pub fn optimize(unit: &mut Unit, enabled: &[LoopPass]) {
    unit.require_stage(format_args!("loop optimization"), Stage::Boxed..=Stage::Boxed);
    if unit.cfg.loops.is_empty() {
        return;
    }
    let mut optimizer = Optimizer {
        enabled,
        rotated: EntitySet::new(),
        copyable: EntitySet::new(),
        budget: GROWTH_BUDGET,
        is_changed: false,
        has_unswitched: false,
    };
    optimizer.take_out_detours(unit);
    for round in 0..=COPY_ROUNDS {
        optimizer.rotate(unit);
        let mut to_peel = optimizer.hoist(unit);
        if round > 0 {
            to_peel.clear();
        }
        if round == COPY_ROUNDS || !optimizer.duplicate(unit, &to_peel) {
            break;
        }
        optimizer.clean_up(unit, "copying loops");
        // Ways that held such a test may now be cheap enough.
        if std::mem::take(&mut optimizer.has_unswitched) && unit.run(Pass::IfConversion) == Outcome::Gained {
            unit.simplify();
        }
    }
    if optimizer.keep_accumulators(unit) {
        // Conditions that held nothing but a store may now be selections.
        optimizer.clean_up(unit, "keeping accumulators");
        unit.run(Pass::IfConversion);
        optimizer.start_over(unit, "selecting accumulators");
    }
    if optimizer.jam(unit) {
        optimizer.start_over(unit, "jamming");
    }
    optimizer.promote(unit);
    optimizer.count(unit);
    if optimizer.is_changed {
        optimizer.clean_up(unit, "loop optimization");
    }
    optimizer.widen_indexes(unit);
}

struct Optimizer<'a> {
    enabled: &'a [LoopPass],
    /// By their headers.
    rotated: EntitySet<Block>,
    /// The innermost loops with one latch that are closed now.
    copyable: EntitySet<Block>,
    budget: usize,
    /// Since the last simplification.
    is_changed: bool,
    /// In this round.
    has_unswitched: bool,
}

/// A loop whose number of trips is known on entry.
struct Counted<'c> {
    body: Body<'c>,
    counter: Counter,
    /// The anchors that are left of its range checks.
    checked: Vec<Node>,
}

/// Verifies a graph in the middle of an edit, in which blocks that were cut off still lead to others.
fn verify_step(e: &Emitter, pass: LoopPass) {
    if e.cx.request.verify {
        let mut graph = e.graph.clone();
        drop_unreachable_edges(&mut graph);
        verify_after(e.cx, &graph, pass);
    }
}

impl Optimizer<'_> {
    fn runs(&self, pass: LoopPass) -> bool {
        self.enabled.contains(&pass)
    }

    fn clean_up(&mut self, unit: &mut Unit, phase: &str) {
        unit.run(Pass::Tidying);
        unit.show(phase);
        unit.simplify();
        self.is_changed = false;
    }

    /// Leaves the loops as a round of copying does.
    fn start_over(&mut self, unit: &mut Unit, phase: &str) {
        self.clean_up(unit, phase);
        self.rotate(unit);
        self.hoist(unit);
    }

    fn take_out_detours(&mut self, unit: &mut Unit) {
        if !self.runs(LoopPass::Detours) {
            return;
        }
        let Unit { cx, graph, cfg } = unit;
        let (mut chosen, mut starts) = (Vec::<Body>::new(), Vec::new());
        for body in Body::all(cfg) {
            let own = detours::find(graph, &body, cx.request.takes_each_exit);
            if own.is_empty() || chosen.iter().any(|inner| body.contains(inner.header)) {
                continue;
            }
            let size = body.size(graph);
            if size <= MAX_DETOURED_SIZE.min(self.budget) {
                self.budget -= size;
                chosen.push(body);
                starts.push(own);
            }
        }
        if chosen.is_empty() {
            return;
        }
        exits::close(graph, cfg, &chosen);
        chosen.iter().zip(&starts).for_each(|(body, starts)| detours::run(graph, body, starts));
        verify_step(&Emitter::new(cx, graph), LoopPass::Detours);
        self.clean_up(unit, "taking out detours");
    }

    /// Leaves the warm loops closed.
    fn rotate(&mut self, unit: &mut Unit) {
        let Unit { cx, graph, cfg } = unit;
        let e = &mut Emitter::new(cx, graph);
        let writes = Writes::new(e.graph, cfg);
        let (mut to_close, mut to_rotate) = (Vec::new(), Vec::new());
        self.copyable.clear();
        for body in Body::all(cfg).filter(Body::is_warm) {
            let may_rotate = self.rotated.insert(body.header) && self.runs(LoopPass::Rotation);
            if may_rotate && body.exit_test(e.graph, body.header).is_some() {
                // Rotation would copy the header's invariants.
                hoist::run(e, &body, &writes, [body.header].into_iter());
                self.is_changed = true;
            }
            let test = rotate::top_test(e.graph, &body).filter(|_| may_rotate);
            if let Some(test) = test {
                to_rotate.push((body, test.stay));
            }
            let is_copyable = body.is_innermost() && body.latch(e.graph).is_some();
            if is_copyable {
                self.copyable.insert(body.header);
            }
            if test.is_some() || is_copyable || jam::is_nest_of_sums(e.graph, &body) {
                to_close.push(body);
            }
        }
        if to_close.is_empty() {
            return;
        }
        exits::close(e.graph, cfg, &to_close);
        for (body, stay) in to_rotate {
            rotate::run(e, &body, stay);
        }
        *cfg = Cfg::new(graph);
        self.is_changed = true;
        verify_after(cx, graph, LoopPass::Rotation);
        unit.show("rotation");
    }

    /// Gives the loops that would gain by peeling.
    fn hoist(&mut self, Unit { cx, graph, cfg }: &mut Unit) -> Vec<Loop> {
        let mut to_peel = Vec::new();
        if !self.runs(LoopPass::Hoisting) {
            return to_peel;
        }
        let e = &mut Emitter::new(cx, graph);
        let writes = Writes::new(e.graph, cfg);
        for body in Body::all(cfg) {
            let mut outcome = hoist::run(e, &body, &writes, body.own_blocks());
            self.is_changed |= outcome.has_moved_checks;
            if outcome.awaits_arrays && outcome.has_moved_checks {
                outcome = hoist::run(e, &body, &writes, body.own_blocks());
            }
            if outcome.wants_peeling {
                to_peel.push(body.id);
            }
        }
        verify_after(cx, graph, LoopPass::Hoisting);
        to_peel
    }

    /// Says whether any loop was copied.
    fn duplicate(&mut self, Unit { cx, graph, cfg }: &mut Unit, to_peel: &[Loop]) -> bool {
        let e = &mut Emitter::new(cx, graph);
        let mut is_copied = false;
        for body in Body::all(cfg) {
            if let Some(pass) = self.duplicate_one(e, &body, to_peel.contains(&body.id)) {
                verify_step(e, pass);
                is_copied = true;
            }
        }
        is_copied
    }

    /// Gives the pass that has copied the loop, if one has.
    fn duplicate_one(&mut self, e: &mut Emitter, body: &Body, wants_peeling: bool) -> Option<LoopPass> {
        if !self.copyable.contains(body.header) {
            return None;
        }
        let size = body.size(e.graph);
        if size > MAX_COPIED_SIZE.min(self.budget) || body.has_slow_node(e.graph, 0.5) {
            return self.unswitch(e.graph, body, size);
        }
        e.block = body.preheader(e.graph);
        let most_trips = MAX_FLATTENED_TRIPS.min(MAX_FLATTENED_SIZE.min(self.budget) / size);
        if self.runs(LoopPass::FullUnrolling)
            && let Some(trips) = duplicate::constant_trips(e, body, most_trips)
        {
            duplicate::peel(e.graph, body, trips);
            self.budget -= trips * size;
            return Some(LoopPass::FullUnrolling);
        }
        if self.runs(LoopPass::Peeling) && wants_peeling && body.is_hot() {
            duplicate::peel(e.graph, body, 1);
            self.budget -= size;
            return Some(LoopPass::Peeling);
        }
        self.unswitch(e.graph, body, size).or_else(|| self.split(e, body, size))
    }

    fn split(&mut self, e: &mut Emitter, body: &Body, size: usize) -> Option<LoopPass> {
        (self.runs(LoopPass::Splitting) && body.is_hot()).then_some(())?;
        self.rotated.insert(split::run(e, body)?);
        self.budget -= size;
        Some(LoopPass::Splitting)
    }

    fn unswitch(&mut self, graph: &mut Graph, body: &Body, size: usize) -> Option<LoopPass> {
        let branch = duplicate::fixed_branch(graph, body).filter(|&block| body.share(block) > 0.3)?;
        // Each copy keeps only one way of every such branch, as when a loop makes several accesses to an adaptive array.
        let shrinks = duplicate::is_repeated(graph, body, branch) && body.trips() >= LEAST_TRIPS_TO_SHRINK;
        let is_worthwhile = match shrinks {
            true => size <= MAX_SHRINKING_SIZE,
            false => size <= MAX_COPIED_SIZE && body.is_hot() && !body.is_always_slow(graph),
        };
        if !self.runs(LoopPass::Unswitching) || !is_worthwhile || size > self.budget {
            return None;
        }
        self.has_unswitched = true;
        self.rotated.insert(duplicate::unswitch(graph, body, branch));
        self.budget -= size;
        Some(LoopPass::Unswitching)
    }

    fn keep_accumulators(&mut self, Unit { cx, graph, cfg }: &mut Unit) -> bool {
        let (e, mut is_changed) = (&mut Emitter::new(cx, graph), false);
        for body in Body::all(cfg).filter(|body| self.copyable.contains(body.header)) {
            let is_long = body.is_hot() || cx.request.takes_each_exit;
            if self.runs(LoopPass::Accumulators) && is_long && accumulators::run(e, &body) {
                verify_step(e, LoopPass::Accumulators);
                is_changed = true;
            }
        }
        is_changed
    }

    /// Says whether any loop now works for several trips of the one around it.
    fn jam(&mut self, Unit { cx, graph, cfg }: &mut Unit) -> bool {
        let (e, mut outer_loops) = (&mut Emitter::new(cx, graph), Vec::<Body>::new());
        for body in Body::all(cfg).filter(Body::is_warm) {
            if self.runs(LoopPass::Jamming)
                && !outer_loops.iter().any(|it| it.contains(body.header) || body.contains(it.header))
                && (self.copyable.contains(body.header) || jam::is_nest_of_sums(e.graph, &body))
                && let Some(plan) = jam::Plan::of(e, body, cx.request.takes_each_exit)
                && !outer_loops.iter().any(|it| plan.outer.contains(it.header))
                && let Some(left) = self.budget.checked_sub(plan.factor * body.size(e.graph))
                && jam::run(e, &plan)
            {
                verify_step(e, LoopPass::Jamming);
                outer_loops.push(plan.outer);
                self.budget = left;
            }
        }
        !outer_loops.is_empty()
    }

    fn promote(&mut self, Unit { cx, graph, cfg }: &mut Unit) {
        if !self.runs(LoopPass::RegisterPromotion) {
            return;
        }
        let e = &mut Emitter::new(cx, graph);
        let mut is_changed = false;
        for body in Body::all(cfg).filter(|body| body.is_innermost() && body.is_hot()) {
            is_changed |= body.size(e.graph) <= MAX_COPIED_SIZE && promotion::run(e, &body);
        }
        if is_changed {
            graph.apply_replacements();
            self.is_changed = true;
            verify_after(cx, graph, LoopPass::RegisterPromotion);
        }
    }

    /// Does all that needs to know the number of trips.
    fn count(&mut self, unit: &mut Unit) {
        if Body::all(&unit.cfg).any(|body| body.is_hot() && body.is_innermost()) {
            unit.run(Pass::DeadCode);
        }
        let Unit { cx, graph, cfg } = unit;
        let e = &mut Emitter::new(cx, graph);
        let writes = Writes::new(e.graph, cfg);
        let mut loops: Vec<Counted> = Body::all(cfg).filter_map(|body| self.remove_checks(e, body, &writes)).collect();
        verify_after(cx, e.graph, [LoopPass::Counting, LoopPass::PollRemoval, LoopPass::RangeChecks]);
        for body in Body::all(cfg).filter(|body| loops.iter().all(|it| it.body.id != body.id)) {
            self.vectorize_set_bits(e, &body);
        }
        loops.retain(|it| it.counter.is_steady && it.body.is_hot() && self.copyable.contains(it.body.header));
        // The hottest get the budget.
        loops.sort_by(|a, b| b.body.frequency().total_cmp(&a.body.frequency()));
        for counted in &loops {
            self.restructure(e, counted);
        }
    }

    /// Takes the poll and the range checks out of a loop, as far as its counter allows.
    fn remove_checks<'c>(&mut self, e: &mut Emitter, body: Body<'c>, writes: &Writes) -> Option<Counted<'c>> {
        if self.runs(LoopPass::Hoisting) && !body.is_innermost() {
            // The checks that its inner loops have just put before themselves.
            self.is_changed |= hoist::run(e, &body, writes, body.own_blocks()).has_moved_checks;
        }
        let mut entry = Entry::of(e.graph, &body);
        e.block = entry.block;
        for test in entry.known_tests(e.graph).collect::<Vec<_>>() {
            e.assume(test, Node::NONE);
        }
        let mut counter = None;
        if self.runs(LoopPass::Counting) {
            counter = Counter::establish(e, &body, &mut entry);
        }
        if self.runs(LoopPass::PollRemoval) {
            polls::run(e, &body, &mut entry, counter.as_mut());
        }
        let counter = counter?;
        counter.stamp_inductions(e, &body);
        let mut checked = Vec::new();
        if self.runs(LoopPass::RangeChecks) {
            checked = range_checks::run(e, &body, &mut entry, &counter);
        }
        self.is_changed |= !checked.is_empty();
        Some(Counted { body, counter, checked })
    }

    /// Removes a hot innermost loop, or else vectorizes it, or else unrolls it.
    fn restructure(&mut self, e: &mut Emitter, counted: &Counted) {
        let Counted { body, counter, .. } = counted;
        if self.runs(LoopPass::EmptyLoops) && empty::remove(e, body, counter) {
            return verify_step(e, LoopPass::EmptyLoops);
        }
        if self.runs(LoopPass::StoreSinking)
            && let Some(exit) = counter.closing_test(e.graph, body)
        {
            promotion::sink_stores(e.graph, body, exit.leave);
            verify_step(e, LoopPass::StoreSinking);
        }
        let carries = self.runs(LoopPass::Carrying) && carrying::run(e, body, &counted.checked);
        if carries {
            self.is_changed = true;
            verify_step(e, LoopPass::Carrying);
        }
        let size = body.size(e.graph);
        if self.runs(LoopPass::Vectorization) && self.vectorize(e, counted, size) {
            verify_step(e, LoopPass::Vectorization);
        } else if self.runs(LoopPass::Unrolling) && self.unroll(e, counted, size) {
            verify_step(e, LoopPass::Unrolling);
        }
    }

    fn vectorize(&mut self, e: &mut Emitter, Counted { body, counter, checked }: &Counted, size: usize) -> bool {
        let fits = size <= MAX_COPIED_SIZE && VECTOR_GROWTH * size <= self.budget;
        let lanes = if fits { vectorize::counted::run(e, body, counter, checked) } else { Err("it is too large") };
        if e.cx.request.trace {
            crate::trace(format_args!("lanes for the loop at {}: {lanes:?}", body.header));
        }
        match lanes {
            Ok(_) => self.budget -= VECTOR_GROWTH * size,
            Err(cause) => remark_on_scalar_loop(e.cx, e.graph, body.nodes(e.graph), cause),
        }
        lanes.is_ok()
    }

    fn vectorize_set_bits(&mut self, e: &mut Emitter, body: &Body) {
        if !self.runs(LoopPass::Vectorization) || !self.copyable.contains(body.header) {
            return;
        }
        let size = body.size(e.graph);
        if size <= MAX_COPIED_SIZE && VECTOR_GROWTH * size <= self.budget && vectorize::set_bits::run(e, body) {
            self.budget -= VECTOR_GROWTH * size;
            self.is_changed = true;
            verify_step(e, LoopPass::Vectorization);
        }
    }

    fn unroll(&mut self, e: &mut Emitter, Counted { body, counter, .. }: &Counted, size: usize) -> bool {
        let fitting = (MAX_UNROLLED_SIZE.min(self.budget) / size).min((body.trips() / 4.0) as usize);
        let factor = 1 << fitting.clamp(1, MAX_UNROLL_FACTOR).ilog2();
        let is_plain = counter.step.abs() < 1 << 20 && body.is_invariant(e.graph, counter.test.2);
        let is_worthwhile = factor > 1 && is_plain && !body.has_slow_node(e.graph, 0.01);
        if is_worthwhile {
            unroll::run(e, body, counter, factor as i64);
            self.budget -= factor * size;
        }
        is_worthwhile
    }

    fn widen_indexes(&mut self, unit: &mut Unit) {
        if !self.runs(LoopPass::IndexWidening) {
            return;
        }
        let Unit { cx, graph, cfg } = unit;
        let e = &mut Emitter::new(cx, graph);
        e.dominators = cfg.dominators.clone();
        for body in Body::all(cfg).filter(Body::is_warm) {
            addresses::run(e, &body);
        }
        verify_after(cx, graph, LoopPass::IndexWidening);
        unit.show("widening indexes");
    }
}
