//! Samples of allocation. The weight of each is what its thread has allocated since the one before.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use runtime::Thread;
use runtime::events::{Event, EventKind};
use runtime::gc::sampling;

use super::Source;
use crate::clock::Span;
use crate::store::record;
use crate::throttle::{Rate, Throttle};
use crate::types::Type;

pub(super) static SOURCE: Source =
    Source { needs: &[("jdk.ObjectAllocationSample", &[EventKind::ObjectSampled])], hear };

static THROTTLE: Mutex<Throttle> = Mutex::new(Throttle::new(None));

/// Counts how often the rate was set, which the start of each recording does.
static SETTING: AtomicU64 = AtomicU64::new(1);

thread_local! {
    /// The setting at the thread's last sample, and how much it had allocated.
    static LAST_SAMPLE: Cell<(u64, usize)> = const { Cell::new((0, 0)) };
}

pub fn set_rate(of: &Type, rate: Option<Rate>) {
    if of.name == "jdk.ObjectAllocationSample" {
        *THROTTLE.lock() = Throttle::new(rate);
        SETTING.fetch_add(1, Relaxed);
    }
}

fn hear(t: &Thread, event: &Event) {
    let Event::ObjectSampled(object) = event else { return };
    let (now, setting, allocated) = (Span::instant(), SETTING.load(Relaxed), t.allocated_bytes());
    if LAST_SAMPLE.get().0 != setting {
        // What the thread allocated before the recording must not weigh on its first sample.
        LAST_SAMPLE.set((setting, allocated.saturating_sub(sampling::interval().max(object.size()))));
    }
    if THROTTLE.lock().admits(now.start) {
        let weight = allocated.saturating_sub(LAST_SAMPLE.replace((setting, allocated)).1);
        record!(t, "jdk.ObjectAllocationSample", now, { objectClass: object.class(), weight: weight });
    }
}
