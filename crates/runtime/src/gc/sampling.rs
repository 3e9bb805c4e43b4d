//! Picks some of the objects that the program allocates, for profilers: on average one in each interval of bytes.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::events::{self, EventKind};
use crate::{Handle, Thread, post};

static INTERVAL: AtomicUsize = AtomicUsize::new(512 << 10);

/// Zero samples every object.
pub fn set_interval(bytes: usize) {
    INTERVAL.store(bytes, Relaxed);
}

pub fn interval() -> usize {
    INTERVAL.load(Relaxed)
}

/// Exponentially distributed, so that no pattern of allocations can fall in step with it.
fn random_distance() -> usize {
    let uniform = (RandomState::new().hash_one(()) >> 11) as f64 / (1u64 << 53) as f64;
    (-(1.0 - uniform).ln() * INTERVAL.load(Relaxed) as f64) as usize
}

/// For an object that generated code could not allocate in its thread's buffer.
#[inline]
pub(crate) fn consider<'s>(t: &mut Thread, object: Handle<'s>) -> Handle<'s> {
    if events::is_wanted(EventKind::ObjectSampled) {
        sample_if_due(t, object);
    } else {
        t.buffer.next_sample.set(0);
    }
    object
}

#[cold]
fn sample_if_due(t: &mut Thread, object: Handle) {
    let next_sample = |t: &Thread| t.allocated_bytes() + random_distance();
    if t.buffer.next_sample.get() == 0 {
        t.retire_buffer();
        t.buffer.next_sample.set(next_sample(t));
    }
    if t.allocated_bytes() < t.buffer.next_sample.get() {
        return;
    }
    // What a listener allocates is not sampled.
    t.buffer.next_sample.set(usize::MAX);
    post!(t, ObjectSampled(object));
    t.retire_buffer();
    t.buffer.next_sample.set(next_sample(t));
    // The object may be old by now, and generated code initializes it with no barriers.
    super::dirty_range(t.raw(object).address().slot(0), object.size());
}
