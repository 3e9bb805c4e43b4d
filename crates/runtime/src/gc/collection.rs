//! Runs a collection at a safepoint, and offers the VM's roots to the heap.

use std::time::{Duration, Instant};

use heap::{CycleStep, Goal, Host, Report, RootSet};
use layout::{Hub, LowId, ObjectAddress, Strength};
use model::Class;

use crate::events::{Collection, CollectionCause};
use crate::gc::references::SoftPolicy;
use crate::gc::{COLLECTOR, Statistics, references};
use crate::thread::{Stopped, World};
use crate::{Handle, Ref, Thread, frames, post, roots, thread, vm};

pub fn statistics(full: bool) -> Statistics {
    COLLECTOR.statistics.lock()[usize::from(full)]
}

pub fn usage_when_last_cleaned() -> Option<heap::Usage> {
    *COLLECTOR.cleaned.lock()
}

pub fn time_since_full_collection() -> Duration {
    vm().uptime().saturating_sub(statistics(true).latest.map_or(Duration::ZERO, |(ended, _)| ended))
}

/// Collects the whole heap.
pub fn collect(t: &mut Thread) {
    collect_for(t, CollectionCause::Request);
}

pub fn collect_for(t: &mut Thread, cause: CollectionCause) {
    thread::at_safepoint(t, |stopped| {
        let report = run(stopped, Goal::Full, cause);
        compact_while(stopped, report, cause, |report| report.is_fragmented);
    });
}

/// Compacts in steps, each of which copies no more than fits beside the heap's limit. `report` is that of the last
/// collection.
pub(super) fn compact_while(
    stopped: &Stopped,
    mut report: Report,
    cause: CollectionCause,
    is_needed: impl Fn(&Report) -> bool,
) -> Report {
    while report.can_compact && is_needed(&report) {
        report = run(stopped, Goal::Compact, cause);
    }
    report
}

/// Collects the old space in order to unload classes, unless another thread has just done so.
pub(crate) fn collect_for_metadata(t: &mut Thread, goal: Goal, is_due: impl Fn() -> bool) {
    let world = World::lock(t);
    if is_due() {
        world.stop(t, |stopped| run(stopped, goal, CollectionCause::Metadata));
    }
}

/// `System.gc()`.
pub fn collect_on_request(t: &mut Thread) {
    if !vm().options.disable_explicit_gc {
        let started = Instant::now();
        if vm().options.collects_concurrently_on_request() {
            await_cycle(t, CollectionCause::Request)
        } else {
            collect(t)
        }
        post!(t, ExplicitCollectionDone(started.elapsed()));
    }
}

/// Returns once all that is garbage now has been found, with only the calling thread waiting for that.
pub(super) fn await_cycle(t: &mut Thread, cause: CollectionCause) {
    const RECHECK_INTERVAL: Duration = Duration::from_millis(1);
    let rest_while = |t: &mut Thread, is_so: fn(&heap::Heap) -> bool| {
        while is_so(&vm().heap) {
            t.blocking(|| std::thread::sleep(RECHECK_INTERVAL));
        }
    };
    if COLLECTOR.has_thread.get() == Some(&false) {
        return collect_for(t, cause);
    }
    loop {
        // A cycle that is under way may have marked what has died since.
        rest_while(t, heap::Heap::is_in_cycle);
        let report = thread::at_safepoint(t, |stopped| run(stopped, Goal::Old, cause));
        if report.was_full || report.step == Some(CycleStep::Began) {
            return rest_while(t, |heap| heap.is_looking_for_garbage() && COLLECTOR.has_thread.get() == Some(&true));
        }
    }
}

/// Every reachable instance of `class`. This walks the whole heap.
pub fn instances_of<'s>(t: &mut Thread<'s>, class: &Class) -> Vec<Handle<'s>> {
    thread::at_safepoint(t, |stopped| {
        // Handles are roots, so none is made during the walk.
        let mut found = Vec::new();
        for_each_object(stopped, |object| found.extend(object.class().is_subtype_of(class).then_some(object)));
        found.into_iter().map(|object| stopped.caller.handle(object)).collect()
    })
}

/// Visits each reachable object.
pub fn for_each_object<'p>(stopped: &Stopped<'p, '_>, mut visit: impl FnMut(Ref<'p>)) {
    vm().heap.for_each_reachable(&Roots { stopped, soft: SoftPolicy::new(false) }, &mut |address| {
        // SAFETY: the heap gives the address of an object, and a safepoint that walks it does not collect.
        unsafe { Ref::or_null(ObjectAddress::new(address)) }.into_iter().for_each(&mut visit);
    });
}

pub(super) fn run(stopped: &Stopped, goal: Goal, cause: CollectionCause) -> Report {
    if matches!(cause, CollectionCause::Request | CollectionCause::Metadata) && goal != Goal::Compact {
        let participants = COLLECTOR.participants.read().clone();
        participants.iter().for_each(|each| each.release_classes(stopped));
    }
    let started = vm().uptime();
    post!(CollectionStarted);
    stopped.threads.iter().for_each(|thread| thread.retire_buffer());
    stopped.threads.iter().for_each(|thread| thread.handles.shrink());
    COLLECTOR.participants.read().iter().for_each(|each| each.before_collection(stopped));
    let host = Roots { stopped, soft: SoftPolicy::new(cause == CollectionCause::LastResort) };
    vm().heap.set_soft_max(vm().options.soft_max_heap_size());
    let report = vm().heap.collect(goal, stopped.time_to_stop, &host);
    if report.has_marked_all() {
        COLLECTOR.participants.read().iter().for_each(|each| each.after_full_collection(stopped, &report));
    }
    let ended = vm().uptime();
    references::after_collection(ended);
    super::background::start_thread_if_needed(run);

    let mut statistics = COLLECTOR.statistics.lock();
    let number = statistics[0].collections + statistics[1].collections;
    let kind = &mut statistics[usize::from(report.was_full)];
    *kind = Statistics {
        collections: kind.collections + 1,
        time: kind.time + (ended - started),
        latest: Some((ended, report)),
        latest_pause: ended - started,
    };
    drop(statistics);
    if report.has_cleaned_old_space() {
        *COLLECTOR.cleaned.lock() = Some(report.after);
    }
    post!(CollectionDone(&Collection { number, cause, ended, pause: ended - started, report }));
    report
}

struct Roots<'a, 'p, 's> {
    stopped: &'a Stopped<'p, 's>,
    soft: SoftPolicy,
}

// SAFETY: only the collecting thread visits roots, and the threads that own them are stopped.
unsafe impl Sync for Roots<'_, '_, '_> {}

// SAFETY: every other thread is stopped or in native code, and the VM keeps addresses only in the places visited here.
unsafe impl Host for Roots<'_, '_, '_> {
    fn visit_roots(&self, set: RootSet, visit: &mut dyn FnMut(*mut usize)) {
        for thread in &self.stopped.threads {
            thread.visit_roots(visit);
            frames::visit_roots(thread, visit);
        }
        roots::strong_tables().iter().for_each(|table| table.visit(set, visit));
        COLLECTOR.participants.read().iter().for_each(|each| each.visit_roots(self.stopped, set, visit));
        references::visit_pending_list(visit);
    }

    fn take_dependent_roots(&self, is_alive: &dyn Fn(ObjectAddress) -> bool) -> Vec<*mut usize> {
        COLLECTOR.participants.read().iter().for_each(|each| each.update_root_owners(is_alive));
        roots::strong_tables().iter().flat_map(|table| table.take_dependent(is_alive)).collect()
    }

    fn drop_dependent_roots(&self) {
        roots::strong_tables().iter().for_each(|table| table.drop_dependent());
    }

    fn visit_weak_roots(&self, full: bool, visit: &mut dyn FnMut(*mut usize)) {
        roots::weak_table().visit(if full { RootSet::All } else { RootSet::Young }, visit);
    }

    fn reference_rule(&self) -> heap::ReferenceRule {
        let soft = self.soft;
        // SAFETY: the heap passes the address of a reference of that strength.
        Box::new(move |reference, strength| unsafe {
            if strength == Strength::Soft { soft.keeps(reference) } else { references::is_enqueued(reference) }
        })
    }

    fn enqueue(&self, reference: ObjectAddress, strength: Strength) {
        // SAFETY: the heap passes the current address of a reference.
        unsafe { references::add_to_pending_list(reference, strength) }
    }

    fn is_class_id(&self, id: u32) -> bool {
        // SAFETY: metadata memory is readable, and only a hub holds a header that names its own address.
        model::space::holds::<Hub>(LowId(id).address())
            && unsafe { Class::hub_at(id) }.initial_header >> 32 == u64::from(id)
    }

    fn describe_class(&self, id: u32) -> String {
        // SAFETY: the verifier has checked the id.
        Class::of_hub(unsafe { Class::hub_at(id) }).to_string()
    }
}
