//! The steps of one collection.

use layout::ObjectAddress;
use std::time::Duration;

use layout::Strength;

use crate::encoding::{Encoding, with_encoding};
use crate::policy::{Observation, Stopwatch};
use crate::trace::{Cycle, Tracer};
use crate::work::Task;
use crate::{Goal, Heap, Host, Report, RootSet, object, raw, references, verify};

const LEAST_EDEN_AT_SYSTEM_LIMIT: usize = 2 << 20;
/// Fills freed memory under stress, so that a stale pointer leads to an impossible header.
const POISON: u8 = 0xde;

impl Heap {
    /// Collects garbage. All that [`Self::allocate_young`] has handed out and that holds no object is taken back.
    /// `time_to_stop` is what stopping the other threads cost, which counts towards the price of collecting often.
    pub fn collect(&self, goal: Goal, time_to_stop: Duration, host: &dyn Host) -> Report {
        let before = self.usage();
        let mut policy = self.policy.lock();
        let checks = policy.is_check_due(before.eden.used, before.used());
        if checks || self.config.verifies {
            verify::check(self, host, "before");
        }
        let stopwatch = Stopwatch::start(time_to_stop);
        let old_before = self.old.lock().size();
        let was_crowded = policy.footprint().is_crowded(old_before);
        let full = goal != Goal::Young || policy.is_full_due(old_before, checks);
        let evacuation = full.then(|| policy.evacuation(goal, old_before, &self.nursery.lock()));
        let selection = evacuation.map(|evacuation| self.old.lock().start_marking(evacuation));
        let condemned = if full { self.young.clone() } else { self.nursery.lock().condemned() };
        let cycle = Cycle {
            heap: self,
            host,
            condemned,
            largest_evacuated: evacuation.map_or(0, |evacuation| evacuation.largest_object()),
            tenuring_age: policy.tenuring_age(),
            findings: <_>::default(),
        };
        let pending = with_encoding!(self.geometry.references, E => {
            if full { trace::<E, true>(&cycle) } else { trace::<E, false>(&cycle) }
        });

        let findings = cycle.findings.into_inner();
        let mut retained = Vec::new();
        for &(object, header) in &findings.stayed {
            raw::write(object, header);
            if self.is_young(object) {
                retained.push(object..object + object::size(object, object::shape_of(object)));
            }
        }
        retained.sort_unstable_by_key(|range| range.start);
        let promotion_failed = retained.len() > self.pins.lock().len();

        let poison = self.config.stress.then_some(POISON);
        let (mut nursery, mut old) = (self.nursery.lock(), self.old.lock());
        nursery.finish_collection(full, &retained, poison);
        let census = full.then(|| old.sweep(poison));
        policy.observe(Observation {
            stopwatch,
            before,
            old: old.size(),
            young_used: nursery.used(),
            survived: findings.survived,
            was_full: full,
            was_requested: goal != Goal::Young,
            promotion_failed,
        });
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
            old.release_beyond(if is_crowded { spare + footprint.tolerance() } else { policy.old_headroom(size.used) });
        }
        old.limit_spare(spare, footprint.tolerance());
        let can_compact = census.zip(selection).is_some_and(|(census, selection)| {
            // Objects that cannot move keep their blocks however often those are chosen.
            let has_gained = census.occupied + selection.live / 16 < selection.occupied;
            census.reclaimable > census.occupied / 128 && (goal != Goal::Compact || has_gained)
        });
        let report = Report {
            was_full: full,
            before,
            after: policy.usage(&nursery, size.used),
            is_exhausted: full && policy.is_exhausted(size.used + nursery.used()),
            is_fragmented: census.is_some_and(|census| census.occupied > 2 * census.live + (8 << 20)),
            can_compact,
            was_crowded,
            ungathered: selection.and_then(|selection| selection.gathered_to).filter(|&end| end < old.extent().end),
        };
        drop((nursery, old));
        if full {
            host.drop_dependent_roots();
        }
        for (reference, strength) in pending {
            host.enqueue(ObjectAddress::new(reference).expect("a reference"), strength);
        }
        if checks || self.config.verifies {
            verify::check(self, host, "after");
        }
        report
    }
}

/// Returns the references to enqueue.
fn trace<E: Encoding, const FULL: bool>(cycle: &Cycle) -> Vec<(usize, Strength)> {
    let (heap, host) = (cycle.heap, cycle.host);
    let mut tracer = Tracer::<E, FULL>::new(cycle);
    let old = heap.old.lock().extent();
    heap.cards.take_dirty(old, |cards| {
        if !FULL {
            tracer.add_task(Task::DirtyCards(cards));
        }
    });
    heap.pins.lock().keys().for_each(|&object| tracer.keep_in_place(object));
    if !FULL {
        heap.nursery.lock().reserve.retained().for_each(|object| tracer.scan_retained(object));
    }
    host.visit_roots(if FULL { RootSet::Independent } else { RootSet::Young }, &mut |root| tracer.keep_root(root));
    tracer.complete();
    let pending = references::process(&mut tracer);
    host.visit_weak_roots(FULL, &mut |root| {
        let object = raw::read(root as usize);
        if object != 0 {
            raw::write(root as usize, tracer.survivor_address(object).unwrap_or(0));
        }
    });
    tracer.finish();
    pending
}
