//! The steps of one pause.

use std::ops::Range;
use std::time::{Duration, Instant};

use layout::{ObjectAddress, Strength};

use crate::cycle::{Cycle, Pause};
use crate::encoding::{Encoding, with_encoding};
use crate::evacuation::Selection;
use crate::old_space::Census;
use crate::policy::{Observation, Policy, Stopwatch};
use crate::trace::{Findings, Trace, Tracer};
use crate::work::Task;
use crate::{CycleStep, Goal, Heap, Host, Report, RootSet, object, raw, references, verify};

const LEAST_EDEN_AT_SYSTEM_LIMIT: usize = 2 << 20;
/// Pages are faulted in ahead of collections that promote so much, and never more than the second figure.
const WORTH_SUPPLYING: usize = 512 << 10;
const MAX_SUPPLY: usize = 16 << 20;

/// What a trace leaves for the rest of the pause.
struct Traced {
    findings: Findings,
    /// The references to enqueue.
    pending: Vec<(usize, Strength)>,
    /// Listed only for a cycle.
    dirty_cards: Vec<Range<usize>>,
    /// Of a full collection.
    selection: Option<Selection>,
    /// What finding the roots and the dirty cards took.
    fixed_time: Duration,
}

impl Heap {
    /// Collects garbage. All that [`Self::allocate_young`] has handed out and that holds no object is taken back.
    /// `time_to_stop` is what stopping the other threads cost, which counts towards the price of collecting often.
    pub fn collect(&self, goal: Goal, time_to_stop: Duration, host: &dyn Host) -> Report {
        let mut cycle = self.cycle.interrupt();
        let before = self.usage();
        let checks = self.policy.lock().is_check_due(before.eden.used, before.used());
        if checks || self.config.verifies {
            verify::check(self, host, "before");
        }
        let (started, stopwatch) = (Instant::now(), Stopwatch::start(time_to_stop));
        let mut policy = self.policy.lock();
        let old_before = self.old.lock().size();
        let was_crowded = policy.footprint().is_crowded(old_before);
        let full = policy.needs_full_collection(goal, old_before, checks);
        if full {
            cycle.abandon(self);
        }
        let mut traced = self.trace(goal, full, &policy, &cycle, host);
        let promotion_failed = self.empty_nursery(full, &traced.findings);
        let census = full.then(|| self.sweep_all());
        let (old, young_used) = (self.old.lock().size(), self.nursery.lock().used());
        let Findings { survived, kept, promoted_sample, .. } = traced.findings;
        let promoted = old.taken - old_before.taken;
        let seen = Observation {
            goal,
            stopwatch,
            fixed_time: traced.fixed_time,
            before,
            old,
            young_used,
            survived,
            kept,
            promoted,
            promoted_sample,
            promotion_failed,
        };
        match census {
            Some(census) => policy.observe_full(seen, census, self.marks()),
            None => policy.observe_young(seen),
        }
        drop(policy);

        let (copies, dirty_cards, pending) = (traced.findings.copies, traced.dirty_cards, &mut traced.pending);
        let step = (!full)
            .then(|| cycle.step(Pause { heap: self, host, goal, started, copies, dirty_cards, pending }))
            .flatten();
        if step == Some(CycleStep::Began) {
            cycle.announce_work();
        }
        let mut policy = self.policy.lock();
        policy.grant_credit(goal, self.old.lock().size());
        self.resize(&policy, full, was_crowded);
        let can_compact = census.zip(traced.selection).is_some_and(|(census, selection)| {
            // Objects that cannot move keep their blocks however often those are chosen.
            let has_gained = census.occupied + selection.live / 16 < selection.occupied;
            census.reclaimable > census.occupied / 128 && (goal != Goal::Compact || has_gained)
        });
        let old = self.old.lock().size();
        let old_end = self.old.lock().extent().end;
        let after = policy.usage(&self.nursery.lock(), old.used);
        let report = Report {
            sharing: traced.findings.sharing,
            was_full: full,
            step,
            before,
            after,
            is_exhausted: full && policy.is_exhausted(old.used + young_used),
            is_fragmented: census.is_some_and(Census::is_fragmented),
            can_compact,
            was_crowded,
            ungathered: traced.selection.and_then(|selection| selection.gathered_to).filter(|&end| end < old_end),
        };
        drop(policy);
        if report.has_marked_all() {
            host.drop_dependent_roots();
        }
        for (reference, strength) in traced.pending {
            host.enqueue(ObjectAddress::new(reference).expect("a reference"), strength);
        }
        let checks_cycle =
            self.config.marks_always && matches!(step, Some(CycleStep::FinishedMarking | CycleStep::Evacuated));
        if checks || checks_cycle || self.config.verifies {
            verify::check(self, host, "after");
        }
        report
    }

    fn trace(&self, goal: Goal, full: bool, policy: &Policy, cycle: &Cycle, host: &dyn Host) -> Traced {
        let old = self.old.lock().size();
        let evacuation = full.then(|| policy.evacuation(goal, old, &self.nursery.lock()));
        let selection = evacuation.map(|evacuation| self.old.lock().start_marking(evacuation));
        let trace = Trace {
            heap: self,
            host,
            holds_strongly: host.reference_rule(),
            lists_copies: cycle.watches_pauses(),
            condemned: if full { self.young.clone() } else { self.nursery.lock().condemned() },
            largest_evacuated: evacuation.map_or(0, |evacuation| evacuation.largest_object()),
            // A cycle cannot clear a reference that is young.
            tenuring_age: if matches!(goal, Goal::Old | Goal::Trim) { 0 } else { policy.tenuring_age() },
            findings: <_>::default(),
        };
        let mut dirty_cards = Vec::new();
        let (pending, fixed_time) = with_encoding!(self.geometry.references, E => {
            if full { run::<E, true>(&trace, &mut dirty_cards) } else { run::<E, false>(&trace, &mut dirty_cards) }
        });
        Traced { findings: trace.findings.into_inner(), pending, dirty_cards, selection, fixed_time }
    }

    /// Returns whether an object had to stay for want of room.
    fn empty_nursery(&self, full: bool, findings: &Findings) -> bool {
        let mut retained = Vec::new();
        for &(object, header) in &findings.stayed {
            raw::write(object, header);
            if self.is_young(object) {
                retained.push(object..object + object::size(object, object::shape_of(object)));
            }
        }
        retained.sort_unstable_by_key(|range| range.start);
        self.nursery.lock().finish_collection(full, &retained, self.poison());
        retained.len() > self.pins.lock().len()
    }

    fn sweep_all(&self) -> Census {
        let mut old = self.old.lock();
        old.begin_sweep(self.marks(), 0, self.poison());
        old.finish_sweep()
    }

    fn resize(&self, policy: &Policy, full: bool, was_crowded: bool) {
        let (mut nursery, mut old) = (self.nursery.lock(), self.old.lock());
        let size = old.size();
        let (mut sizes, young) = (policy.nursery_sizes(size), nursery.used());
        // Each object that cannot be promoted costs native memory, which a system that refuses the heap has little of.
        let promotable = old.commit_ahead(young + sizes.eden);
        sizes.eden = sizes.eden.min(promotable.saturating_sub(young).max(LEAST_EDEN_AT_SYSTEM_LIMIT));
        nursery.resize(sizes);
        let (footprint, spare) = (policy.footprint(), policy.footprint().spare(size, nursery.resident()));
        if full {
            // The next evacuation of a crowded space would only fault the pages in again.
            let is_crowded = was_crowded || footprint.is_crowded(size);
            old.keep_only(if is_crowded { spare + footprint.tolerance() } else { policy.spare_to_keep(size.used) });
            old.release_surplus(true);
        }
        old.limit_spare(spare, footprint.tolerance());
        old.release_surplus(!policy.is_in_cycle());
        if policy.promoted() >= WORTH_SUPPLYING {
            os::page_supply::order(old.pages_needed_soon((2 * policy.promoted()).min(MAX_SUPPLY).min(spare)));
        }
    }
}

/// Returns the references to enqueue, and the time for [`Traced::fixed_time`].
fn run<E: Encoding, const FULL: bool>(
    trace: &Trace,
    dirty_cards: &mut Vec<Range<usize>>,
) -> (Vec<(usize, Strength)>, Duration) {
    let (heap, host, stopwatch) = (trace.heap, trace.host, Stopwatch::start(Duration::ZERO));
    let mut tracer = Tracer::<E, FULL>::new(trace);
    let old = heap.old.lock().extent();
    heap.cards.take_dirty(old, |cards| {
        if trace.lists_copies {
            dirty_cards.push(cards.clone());
        }
        if !FULL {
            tracer.add_task(Task::DirtyCards(cards));
        }
    });
    heap.pins.lock().keys().for_each(|&object| tracer.keep_in_place(object));
    if !FULL {
        heap.nursery.lock().reserve.retained().for_each(|object| tracer.scan_retained(object));
    }
    host.visit_roots(if FULL { RootSet::Independent } else { RootSet::Young }, &mut |root| tracer.keep_root(root));
    let fixed_time = stopwatch.elapsed();
    tracer.complete();
    let pending = references::process(&mut tracer);
    host.visit_weak_roots(FULL, &mut |root| {
        let object = raw::read(root as usize);
        if object != 0 {
            raw::write(root as usize, tracer.survivor_address(object).unwrap_or(0));
        }
    });
    tracer.finish();
    (pending, fixed_time)
}
