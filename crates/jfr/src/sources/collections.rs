//! Collections. Each is one pause.

use std::time::Duration;

use os::statistics;
use parking_lot::Mutex;
use runtime::events::EventKind::{CollectionDone, CollectionStarted, ExplicitCollectionDone};
use runtime::events::{Collection, Event};
use runtime::{Thread, vm};

use super::Source;
use crate::clock::{self, Span};
use crate::store::record;
use crate::value::{Value, fields};

/// Of young collections, and of full ones.
pub const COLLECTORS: [&str; 2] = ["SleipnirYoung", "SleipnirFull"];

pub(super) static SOURCE: Source = Source {
    needs: &[
        ("jdk.GarbageCollection", &[CollectionDone]),
        ("jdk.YoungGarbageCollection", &[CollectionDone]),
        ("jdk.OldGarbageCollection", &[CollectionDone]),
        ("jdk.GCPhasePause", &[CollectionDone]),
        ("jdk.GCHeapSummary", &[CollectionDone]),
        ("jdk.GCCPUTime", &[CollectionStarted, CollectionDone]),
        ("jdk.SystemGC", &[ExplicitCollectionDone]),
    ],
    hear,
};

static TIMES_AT_START: Mutex<Option<(Duration, Duration)>> = Mutex::new(None);

fn hear(t: &Thread, event: &Event) {
    match *event {
        Event::CollectionStarted => *TIMES_AT_START.lock() = Some(statistics::process_times()),
        Event::CollectionDone(collection) => record_collection(t, collection),
        Event::ExplicitCollectionDone(time) => {
            record!(t, "jdk.SystemGC", Span::of_last(time), { invokedConcurrent: false })
        }
        _ => {}
    }
}

fn record_collection(t: &Thread, &Collection { number: id, cause, ended, pause, ref report, .. }: &Collection) {
    let span = Span { start: clock::ticks(ended - pause), duration: clock::ticks(pause) };
    record!(t, "jdk.GarbageCollection", span, {
        gcId: id,
        name: COLLECTORS[usize::from(report.was_full)],
        cause: cause.name(),
        sumOfPauses: span.duration,
        longestPause: span.duration,
    });
    if report.was_full {
        record!(t, "jdk.OldGarbageCollection", span, { gcId: id });
    } else {
        record!(t, "jdk.YoungGarbageCollection", span, { gcId: id });
    }
    record!(t, "jdk.GCPhasePause", span, { gcId: id, name: "GC Pause" });

    for (when, time, usage) in
        [("Before GC", span.start, report.before), ("After GC", clock::ticks(ended), report.after)]
    {
        let space = fields! { committedSize: usage.capacity(), reservedSize: vm().heap.config().max_bytes };
        let space = Value::Struct(space);
        record!(t, "jdk.GCHeapSummary", Span::at(time), {
            gcId: id,
            when: when,
            heapSpace: space,
            heapUsed: usage.used(),
        });
    }
    if let Some((user_before, system_before)) = TIMES_AT_START.lock().take() {
        let (user, system) = statistics::process_times();
        record!(t, "jdk.GCCPUTime", Span::instant(), {
            gcId: id,
            userTime: clock::ticks(user.saturating_sub(user_before)),
            systemTime: clock::ticks(system.saturating_sub(system_before)),
            realTime: span.duration,
        });
    }
}
