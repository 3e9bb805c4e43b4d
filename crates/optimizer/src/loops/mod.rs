//! The passes on loops, and the choice of which loop gets which.
//!
//! Every loop loses the invariants and checks that cost nothing to remove. A warm one is rotated and may bet on its
//! checks. Only a hot innermost one is copied.

mod addresses;
mod body;
mod carry;
mod counter;
mod duplicate;
mod entry;
mod exits;
mod hoist;
mod idle;
mod linear;
mod polls;
mod range_checks;
mod rotate;
mod trips;
mod unroll;
mod vectorize;

use cranelift_entity::EntitySet;

use self::body::Body;
use self::counter::Counter;
use self::entry::Entry;
use self::hoist::Writes;
use crate::emit::Emitter;
use crate::ir::*;
use crate::passes::{dead_code, tidy};
use crate::pipeline::Unit;

/// The least trips for each entry, and for each run of the method, of a warm loop and of a hot one.
const WARM: (f32, f32) = (2.0, 0.5);
const HOT: (f32, f32) = (10.0, 12.0);
/// How often loops are copied and simplified before their checks are removed.
const COPY_ROUNDS: usize = 3;
/// In instructions: all copies of one compilation, a loop that is peeled or unswitched, all trips of a loop that is
/// unrolled in full, and the body of an unrolled loop.
const GROWTH_BUDGET: usize = 2500;
const MAX_COPIED_SIZE: usize = 160;
const MAX_FLATTENED_SIZE: usize = 160;
const MAX_UNROLLED_SIZE: usize = 64;
const MAX_FLATTENED_TRIPS: usize = 16;
const MAX_UNROLL_FACTOR: usize = 8;

fn is_warm(body: &Body) -> bool {
    body.trips() >= WARM.0 && body.frequency() >= WARM.1
}

fn is_hot(body: &Body) -> bool {
    body.trips() >= HOT.0 && body.frequency() >= HOT.1
}

/// Gives the loops that have a few back edges just one, so that the ways to it can become selections.
pub fn merge_latches(unit: &mut Unit) {
    let headers: Vec<Block> = Body::all(&unit.cfg).filter(is_warm).map(|body| body.header).collect();
    if headers.into_iter().filter(|&header| rotate::merge_latches(&mut unit.graph, header)).count() > 0 {
        unit.cfg = tidy::run(unit.cx, &mut unit.graph);
    }
}

pub fn optimize(unit: &mut Unit) {
    if unit.cfg.loops.is_empty() {
        return;
    }
    let mut pass = Optimizer {
        unit,
        rotated: EntitySet::new(),
        copyable: EntitySet::new(),
        budget: GROWTH_BUDGET,
        is_changed: false,
    };
    for round in 0..=COPY_ROUNDS {
        pass.rotate();
        let to_peel = pass.hoist();
        if round == COPY_ROUNDS || !pass.duplicate(if round == 0 { &to_peel } else { &[] }) {
            break;
        }
        pass.clean_up("copying loops");
    }
    pass.carry();
    pass.count();
    if pass.is_changed {
        pass.clean_up("loop optimization");
    }
    pass.widen_indexes();
}

struct Optimizer<'u, 'a> {
    unit: &'u mut Unit<'a>,
    /// By their headers.
    rotated: EntitySet<Block>,
    /// The innermost loops with one latch that are closed now.
    copyable: EntitySet<Block>,
    budget: usize,
    /// Since the last simplification.
    is_changed: bool,
}

impl Optimizer<'_, '_> {
    fn clean_up(&mut self, phase: &str) {
        self.unit.cfg = tidy::run(self.unit.cx, &mut self.unit.graph);
        self.unit.finished(phase);
        self.unit.simplify();
        self.is_changed = false;
    }

    /// Leaves the warm loops closed.
    fn rotate(&mut self) {
        let Unit { cx, graph, cfg } = &mut *self.unit;
        let e = &mut Emitter::new(cx, graph);
        let writes = Writes::new(e.graph, cfg);
        let (mut closed, mut tests) = (Vec::new(), Vec::new());
        self.copyable.clear();
        for body in Body::all(cfg).filter(is_warm) {
            let is_new = self.rotated.insert(body.header);
            if is_new && body.exit_test(e.graph, body.header).is_some() {
                hoist::run(e, &body, &writes, [body.header].into_iter());
                self.is_changed = true;
            }
            let test = rotate::top_test(e.graph, &body).filter(|_| is_new);
            tests.extend(test.map(|test| (body.header, test.stay)));
            if body.is_innermost() && body.latch(e.graph).is_some() {
                self.copyable.insert(body.header);
            }
            closed.extend((test.is_some() || self.copyable.contains(body.header)).then_some(body));
        }
        if !closed.is_empty() {
            exits::close(e.graph, cfg, &closed);
            tests.into_iter().for_each(|(header, stay)| rotate::run(e, header, stay));
            *cfg = Cfg::new(graph);
            self.is_changed = true;
            self.unit.finished("rotation");
        }
    }

    /// Gives the loops that would gain by peeling.
    fn hoist(&mut self) -> Vec<Loop> {
        let Unit { cx, graph, cfg } = &mut *self.unit;
        let e = &mut Emitter::new(cx, graph);
        let writes = Writes::new(e.graph, cfg);
        let mut to_peel = Vec::new();
        for body in Body::all(cfg) {
            let outcome = hoist::run(e, &body, &writes, body.own_blocks());
            self.is_changed |= outcome.has_moved_checks;
            to_peel.extend(outcome.wants_peeling.then_some(body.id));
        }
        to_peel
    }

    /// Says whether any loop was copied.
    fn duplicate(&mut self, to_peel: &[Loop]) -> bool {
        let Unit { cx, graph, cfg } = &mut *self.unit;
        let e = &mut Emitter::new(cx, graph);
        let before = self.budget;
        for body in Body::all(cfg).filter(|body| self.copyable.contains(body.header)) {
            let size = body.size(e.graph);
            if size > MAX_COPIED_SIZE.min(self.budget) || body.has_slow_node(e.graph, 0.5) {
                continue;
            }
            e.block = body.preheader(e.graph);
            let most_trips = MAX_FLATTENED_TRIPS.min(MAX_FLATTENED_SIZE.min(self.budget) / size);
            if let Some(trips) = duplicate::constant_trips(e, &body, most_trips) {
                duplicate::peel(e.graph, &body, trips);
                self.budget -= trips * size;
            } else if !is_hot(&body) {
                continue;
            } else if to_peel.contains(&body.id) {
                duplicate::peel(e.graph, &body, 1);
                self.budget -= size;
            } else if let Some(block) = duplicate::fixed_branch(e.graph, &body).filter(|&it| body.share(it) > 0.3) {
                self.rotated.insert(duplicate::unswitch(e.graph, &body, block));
                self.budget -= size;
            }
        }
        self.budget < before
    }

    fn carry(&mut self) {
        let Unit { cx, graph, cfg } = &mut *self.unit;
        let e = &mut Emitter::new(cx, graph);
        let mut is_changed = false;
        for body in Body::all(cfg).filter(|body| body.is_innermost() && is_hot(body)) {
            is_changed |= body.size(e.graph) <= MAX_COPIED_SIZE && carry::run(e, &body);
        }
        if is_changed {
            graph.apply_replacements();
            self.is_changed = true;
        }
    }

    /// Does all that needs to know the number of trips.
    fn count(&mut self) {
        let Unit { cx, graph, cfg } = &mut *self.unit;
        if Body::all(cfg).any(|body| is_hot(&body) && body.is_innermost()) {
            dead_code::run(graph, cfg);
        }
        let e = &mut Emitter::new(cx, graph);
        let writes = Writes::new(e.graph, cfg);
        let mut counted = Vec::new();
        for body in Body::all(cfg) {
            if !body.is_innermost() {
                // The checks that its inner loops have just put before themselves.
                self.is_changed |= hoist::run(e, &body, &writes, body.own_blocks()).has_moved_checks;
            }
            let mut entry = Entry::of(e.graph, &body);
            e.block = entry.block;
            let known: Vec<_> = entry.known_tests(e.graph).collect();
            known.into_iter().for_each(|test| e.assume(test, Node::NONE));
            let mut counter = Counter::establish(e, &body, &mut entry, is_warm(&body));
            polls::run(e, &body, &mut entry, counter.as_mut(), is_warm(&body));
            let Some(counter) = counter else { continue };
            counter.stamp_inductions(e, &body);
            let checked = range_checks::run(e, &body, &mut entry, &counter, is_warm(&body));
            self.is_changed |= !checked.is_empty();
            counted.push((body, counter, checked));
        }
        counted.retain(|(body, counter, _)| counter.is_steady && is_hot(body) && self.copyable.contains(body.header));
        counted.sort_by(|a, b| b.0.frequency().total_cmp(&a.0.frequency()));
        for (body, counter, checked) in counted {
            if idle::remove(e, &body, &counter).is_some() {
                continue;
            }
            if let Some(exit) = counter.closing_test(e.graph, &body) {
                carry::sink_stores(e.graph, &body, exit.leave);
            }
            let size = body.size(e.graph);
            let lanes = match size <= MAX_COPIED_SIZE && 3 * size <= self.budget {
                true => vectorize::run(e, &body, &counter, &checked),
                false => Err("it is too large"),
            };
            if let Err(cause) = lanes {
                crate::remarks::remark_on_scalar_loop(cx, e.graph, body.nodes(e.graph), cause);
            }
            if cx.request.trace {
                crate::trace(format_args!("lanes for the loop at {}: {lanes:?}", body.header));
            }
            if lanes.is_ok() {
                self.budget -= 3 * size;
                continue;
            }
            let fitting = (MAX_UNROLLED_SIZE.min(self.budget) / size).min((body.trips() / 4.0) as usize);
            let factor = 1 << fitting.clamp(1, MAX_UNROLL_FACTOR).ilog2();
            let is_plain = counter.step.abs() < 1 << 20 && body.is_invariant(e.graph, counter.test.2);
            if factor > 1 && is_plain && !body.has_slow_node(e.graph, 0.01) {
                unroll::run(e, &body, &counter, factor as i64);
                self.budget -= factor * size;
            }
        }
    }

    fn widen_indexes(&mut self) {
        let Unit { cx, graph, cfg } = &mut *self.unit;
        let e = &mut Emitter::new(cx, graph);
        e.dominators = cfg.dominators.clone();
        Body::all(cfg).filter(is_warm).for_each(|body| addresses::run(e, &body));
        self.unit.finished("widening indexes");
    }
}
