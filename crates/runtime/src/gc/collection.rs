//! Runs a collection at a safepoint: offers the VM's roots to the heap, and keeps the log and the statistics.

use std::io::Write;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use heap::{Goal, Host, Report, RootSet};
use layout::Strength;
use parking_lot::Mutex;

use super::references::{self, SoftPolicy};
use super::roots;
use crate::threads::{Stopped, World};
use crate::{Class, Thread, exec, foreign, jit, loader, metadata, sync, vm};

static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
/// Young collections, then full ones.
static STATISTICS: Mutex<[Statistics; 2]> = Mutex::new([Statistics::NONE; 2]);

#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    pub collections: u64,
    pub time: Duration,
    /// When the latest ended, counted from the start of the VM, and what it did.
    pub latest: Option<(Duration, Report)>,
    pub latest_pause: Duration,
}

impl Statistics {
    const NONE: Self = Self { collections: 0, time: Duration::ZERO, latest: None, latest_pause: Duration::ZERO };
}

pub fn statistics(full: bool) -> Statistics {
    STATISTICS.lock()[usize::from(full)]
}

pub fn time_since_full_collection() -> Duration {
    STARTED.elapsed().saturating_sub(statistics(true).latest.map_or(Duration::ZERO, |(ended, _)| ended))
}

pub(super) fn start_clock() {
    LazyLock::force(&STARTED);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Allocation,
    /// The last try before an `OutOfMemoryError`, which clears all soft references.
    LastResort,
    Request,
    /// Classes that may be dead take much memory.
    Metadata,
}

/// Collects the whole heap.
pub fn collect(t: &mut Thread) {
    World::lock(t).stop(t, |stopped| {
        let report = run(stopped, Goal::Full, Cause::Request);
        compact_while(stopped, report, Cause::Request, |report| report.is_fragmented);
    });
}

/// Compacts in steps, each of which copies no more than fits beside the heap's limit. `report` is that of the last collection.
pub(super) fn compact_while(
    stopped: &Stopped,
    mut report: Report,
    cause: Cause,
    is_needed: impl Fn(&Report) -> bool,
) -> Report {
    while report.can_compact && is_needed(&report) {
        report = run(stopped, Goal::Compact, cause);
    }
    report
}

/// Collects the whole heap in order to unload classes, unless another thread has just done so.
pub(crate) fn collect_for_metadata(t: &mut Thread, is_due: impl Fn() -> bool) {
    let world = World::lock(t);
    if is_due() {
        world.stop(t, |stopped| run(stopped, Goal::Full, Cause::Metadata));
    }
}

/// `System.gc()`.
pub fn collect_on_request(t: &mut Thread) {
    if !vm().options.disable_explicit_gc {
        collect(t);
    }
}

/// Every reachable instance of `class`. This walks the whole heap.
pub fn instances_of(t: &mut Thread, class: &crate::Class) -> Vec<crate::Handle> {
    crate::threads::at_safepoint(t, |threads| {
        let mut found = Vec::new();
        for_each_object(threads, |object| found.extend(object.is_instance_of(class).then(|| object.address())));
        found.into_iter().filter_map(|address| threads[0].handle(address)).collect()
    })
}

/// Visits each reachable object, at a safepoint that has stopped `threads`. A handle is good for that one visit.
pub fn for_each_object(threads: &[&Thread], mut visit: impl FnMut(crate::Handle)) {
    vm().heap.for_each_reachable(&Roots { threads, soft: SoftPolicy::new(false) }, &mut |mut address| {
        // SAFETY: nothing moves while the world is stopped.
        unsafe { crate::Handle::from_slot(&mut address) }.into_iter().for_each(&mut visit);
    });
}

pub(super) fn run(stopped: &Stopped, goal: Goal, cause: Cause) -> Report {
    let started = STARTED.elapsed();
    stopped.threads.iter().for_each(|thread| thread.retire_buffer());
    stopped.threads.iter().for_each(|thread| thread.handles.shrink());
    foreign::release_idle_downcalls(&stopped.threads);
    sync::deflate_idle_monitors();
    let host = Roots { threads: &stopped.threads, soft: SoftPolicy::new(cause == Cause::LastResort) };
    let report = vm().heap.collect(goal, stopped.time_to_stop, &host);
    if report.was_full {
        loader::unload_unreachable(&stopped.threads, report.after.used());
    }
    let ended = STARTED.elapsed();
    references::after_collection(ended);

    let mut statistics = STATISTICS.lock();
    let number = statistics[0].collections + statistics[1].collections;
    let kind = &mut statistics[usize::from(report.was_full)];
    *kind = Statistics {
        collections: kind.collections + 1,
        time: kind.time + (ended - started),
        latest: Some((ended, report)),
        latest_pause: ended - started,
    };
    jit::explain::collected(ended - started, &report);
    if vm().options.log_gc {
        log(number, cause, &report, started, ended);
    }
    report
}

fn log(number: u64, cause: Cause, report: &Report, started: Duration, ended: Duration) {
    let kind = if report.was_full { "Full" } else { "Young" };
    let cause = match cause {
        Cause::Allocation => "Allocation Failure",
        Cause::LastResort => "Last Resort",
        Cause::Metadata => "Metadata GC Threshold",
        Cause::Request => "System.gc()",
    };
    let [before, after, capacity] =
        [report.before.used(), report.after.used(), report.after.capacity()].map(|bytes| bytes >> 20);
    let (time, milliseconds) = (ended.as_secs_f64(), (ended - started).as_secs_f64() * 1e3);
    // A closed standard output is no reason to stop.
    let _ = writeln!(
        std::io::stdout(),
        "[{time:.3}s][info][gc] GC({number}) Pause {kind} ({cause}) {before}M->{after}M({capacity}M) {milliseconds:.3}ms"
    );
}

struct Roots<'a> {
    threads: &'a [&'a Thread],
    soft: SoftPolicy,
}

// SAFETY: only the collecting thread visits roots, and the threads that own them are stopped.
unsafe impl Sync for Roots<'_> {}

// SAFETY: every other thread is stopped or in native code, and the VM keeps addresses only in the places visited here.
unsafe impl Host for Roots<'_> {
    fn visit_roots(&self, set: RootSet, visit: &mut dyn FnMut(*mut usize)) {
        for thread in self.threads {
            thread.visit_roots(visit);
            exec::visit_frame_roots(thread, visit);
        }
        roots::STRONG.iter().for_each(|table| table.visit(set, visit));
        if set != RootSet::Young {
            jit::visit_roots(visit);
        }
        sync::visit_monitor_roots(visit);
        references::visit_pending_list(visit);
    }

    fn take_dependent_roots(&self, is_alive: &dyn Fn(usize) -> bool) -> Vec<*mut usize> {
        jit::update_keepers(is_alive);
        roots::STRONG.iter().flat_map(|table| table.take_dependent(is_alive)).collect()
    }

    fn drop_dependent_roots(&self) {
        roots::STRONG.iter().for_each(|table| table.drop_dependent());
    }

    fn visit_weak_roots(&self, full: bool, visit: &mut dyn FnMut(*mut usize)) {
        roots::WEAK.visit(if full { RootSet::All } else { RootSet::Young }, visit);
    }

    fn holds_strongly(&self, reference: usize, strength: Strength) -> bool {
        // SAFETY: the heap passes the address of a reference of that strength.
        unsafe {
            if strength == Strength::Soft { self.soft.keeps(reference) } else { references::is_enqueued(reference) }
        }
    }

    fn enqueue(&self, reference: usize, strength: Strength) {
        // SAFETY: the heap passes the current address of a reference.
        unsafe { references::add_to_pending_list(reference, strength) }
    }

    fn is_class_id(&self, id: u32) -> bool {
        // SAFETY: metadata memory is readable, and only a hub holds a header that names its own address.
        metadata::holds::<layout::Hub>(id as usize)
            && unsafe { crate::object::hub_at(id) }.initial_header >> 32 == u64::from(id)
    }

    fn describe_class(&self, id: u32) -> String {
        // SAFETY: the verifier has checked the id.
        Class::of_hub(unsafe { crate::object::hub_at(id) }).to_string()
    }
}
