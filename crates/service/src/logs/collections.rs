//! The logs of collections and other pauses.
//!
//! They have the form of HotSpot's parallel collector, which is also generational, so that
//! tools for GC logs read them.

use std::time::Duration;

use heap::{CycleStep, Sharing, SpaceUsage, Usage};
use logging::{LOGGER, Level, TagSet, log};
use os::clock::{self, ProcessTimes};
use parking_lot::Mutex;
use runtime::events::Collection;
use runtime::thread::SafepointTimes;
use runtime::vm;

/// What one event leaves for a later one.
struct Notes {
    /// At the start of the collection that is running: the process's times, and the bytes of metadata.
    start: Option<(ProcessTimes, usize)>,
    has_collected: bool,
    last_safepoint_end: Duration,
}

static NOTES: Mutex<Notes> =
    Mutex::new(Notes { start: None, has_collected: false, last_safepoint_end: Duration::ZERO });

pub(super) fn note_start() {
    NOTES.lock().start = Some((clock::process_times(), model::space::used_bytes()));
}

pub(super) fn young(usage: &Usage) -> SpaceUsage {
    SpaceUsage { used: usage.eden.used + usage.survivor.used, capacity: usage.eden.capacity + usage.survivor.capacity }
}

fn change(before: SpaceUsage, after: SpaceUsage) -> String {
    let [before, after] = [before, after].map(|space| format!("{}K({}K)", space.used >> 10, space.capacity >> 10));
    format!("{before}->{after}")
}

pub(super) fn log_collection(&Collection { number, cause, pause, ref report, .. }: &Collection) {
    let start = {
        let mut notes = NOTES.lock();
        notes.has_collected = true;
        notes.start.take()
    };
    let cause = cause.name();
    let title = format!("GC({number}) Pause {} ({cause})", if report.was_full { "Full" } else { "Young" });
    // Only now is it known which kind it was.
    LOGGER.write_backdated(TagSet::GcStart, Level::Info, &title, pause);

    if let Some(step) = report.step {
        let news = match step {
            CycleStep::Began => "has begun",
            CycleStep::FinishedMarking => "has finished marking",
            CycleStep::Evacuated => "has evacuated blocks",
            CycleStep::Ended => "has ended",
        };
        log!(Info, TagSet::GcMarking, "GC({number}) The cycle {news}");
    }
    let Sharing { threads, batches, most_by_one, locks } = report.sharing;
    log!(
        Debug,
        TagSet::GcTask,
        "GC({number}) {threads} threads traced {batches} batches, the busiest {most_by_one}, and took {locks} locks"
    );
    let (before, after) = (&report.before, &report.after);
    let [whole, eden, survivor] =
        [change(young(before), young(after)), change(before.eden, after.eden), change(before.survivor, after.survivor)];
    log!(Info, TagSet::GcHeap, "GC({number}) PSYoungGen: {whole} Eden: {eden} From: {survivor}");
    log!(Info, TagSet::GcHeap, "GC({number}) ParOldGen: {}", change(before.old, after.old));
    if let Some((_, metadata)) = start {
        let [before, after] = [metadata, model::space::used_bytes()].map(|bytes| bytes >> 10);
        log!(Info, TagSet::GcMetaspace, "GC({number}) Metaspace: {before}K->{after}K({}K)", before.max(after));
    }
    let [before, after, capacity] = [before.used(), after.used(), after.capacity()].map(|bytes| bytes >> 20);
    log!(Info, TagSet::Gc, "{title} {before}M->{after}M({capacity}M) {:.3}ms", pause.as_secs_f64() * 1e3);
    if let Some((earlier, _)) = start {
        let now = clock::process_times();
        let times = [now.user.saturating_sub(earlier.user), now.system.saturating_sub(earlier.system), pause];
        let [user, system, real] = times.map(|time| time.as_secs_f64());
        log!(Info, TagSet::GcCpu, "GC({number}) User={user:.2}s Sys={system:.2}s Real={real:.2}s");
    }
}

pub(super) fn log_safepoint(SafepointTimes { reaching, total }: SafepointTimes) {
    let (now, mut notes) = (vm().uptime(), NOTES.lock());
    let name = if std::mem::take(&mut notes.has_collected) { "ParallelGCCollect" } else { "ForceSafepoint" };
    let since_last = now.saturating_sub(total + std::mem::replace(&mut notes.last_safepoint_end, now));
    let [since_last, reaching, at, total] = [since_last, reaching, total - reaching, total].map(|time| time.as_nanos());
    log!(
        Info,
        TagSet::Safepoint,
        "Safepoint \"{name}\", Time since last: {since_last} ns, Reaching safepoint: {reaching} ns, At safepoint: {at} ns, Total: {total} ns"
    );
}
