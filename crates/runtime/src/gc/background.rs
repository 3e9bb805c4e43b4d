//! The collector's own thread, which takes cycles along and trims an idle heap.

use std::time::Duration;

use heap::{Goal, Report, Wish};

use crate::events::CollectionCause;
use crate::gc::COLLECTOR;
use crate::thread::{Stopped, World};
use crate::{thread, vm};

/// Runs one collection.
type Collect = fn(&Stopped, Goal, CollectionCause) -> Report;

fn keep_collecting(run: Collect) {
    const IDLE_CHECKS: Duration = Duration::from_secs(5);
    let latest = || (*COLLECTOR.statistics.lock()).into_iter().max_by_key(|kind| kind.latest.map(|(ended, _)| ended));
    let last_pause = || latest().and_then(|kind| Some((kind.latest?.0, kind.latest_pause))).unwrap_or_default();
    let t = thread::attach();
    loop {
        let wish = t.blocking(|| vm().heap.work_in_background(IDLE_CHECKS));
        let (ended, pause) = last_pause();
        let quiet = vm().uptime().saturating_sub(ended);
        let (goal, cause, respite) = match wish {
            Wish::Pause { respite } => (Goal::Young, CollectionCause::Cycle, respite),
            Wish::Rest if vm().heap.idle_time_before_trim().is_some_and(|time| quiet >= time) => {
                (Goal::Trim, CollectionCause::Idle, 0)
            }
            Wish::Rest => continue,
        };
        t.blocking(|| std::thread::sleep((pause * respite).saturating_sub(quiet)));
        let world = World::lock(t);
        // Otherwise the program has caused one meanwhile.
        if last_pause().0 == ended {
            t.scope(|t| world.stop(t, |stopped| run(stopped, goal, cause)));
        }
    }
}

/// A small program never gets one. Without it, pauses do all of a cycle's work.
pub(super) fn start_thread_if_needed(run: Collect) {
    let heap = &vm().heap;
    let is_needed = || heap.is_in_cycle() || heap.config().pause_goal.and(heap.idle_time_before_trim()).is_some();
    if COLLECTOR.has_thread.get().is_none() && is_needed() {
        let thread = std::thread::Builder::new().name("GC Cycles".into());
        COLLECTOR.has_thread.get_or_init(|| thread.spawn(move || os::abort_on_panic(|| keep_collecting(run))).is_ok());
    }
}
