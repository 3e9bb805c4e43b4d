//! Connects the heap to threads: room for objects, collections and `java.lang.ref`.

use std::time::Duration;

use heap::{Report, RootSet};
use layout::{ObjectAddress, ObjectWord, SlotAddress};
use os::Event;
use parking_lot::{Mutex, RwLock};

use crate::thread::Stopped;
use crate::{Ref, vm};

mod background;
mod collection;
pub mod references;
mod room;
pub mod sampling;

pub(crate) use collection::collect_for_metadata;
pub use collection::{
    collect, collect_for, collect_on_request, for_each_object, instances_of, statistics, time_since_full_collection,
    usage_when_last_cleaned,
};
pub use room::allocate_in_buffer;
pub(crate) use room::{allocate, allocate_at_hand, allocate_mirror, allocate_while_stopped, take_back, try_allocate};

/// A part of the VM that holds objects in its own way, or has work to do in a collection. All other threads are
/// stopped.
pub trait Participant: Sync {
    fn before_collection(&self, _: &Stopped) {}

    fn visit_roots(&self, _: &Stopped, _: RootSet, _visit: &mut dyn FnMut(*mut usize)) {}

    /// At the end of marking, before the owners of roots are looked at.
    fn update_root_owners(&self, _is_alive: &dyn Fn(ObjectAddress) -> bool) {}

    fn may_shrink_objects(&self) -> bool {
        false
    }

    /// The heap is full. Says whether it has made objects smaller, for which it may allocate and collect.
    fn shrink_objects(&self, _: &Stopped) -> bool {
        false
    }

    /// Before a collection that is to unload classes, or that the program has asked for.
    fn release_classes(&self, _: &Stopped) {}

    /// Also after the pause in which a cycle has finished marking.
    fn after_full_collection(&self, _: &Stopped, _: &heap::Report) {}
}

#[derive(Clone, Copy, Debug)]
pub struct Statistics {
    pub collections: u64,
    pub time: Duration,
    /// When the latest ended, counted from the start of the VM, and what it did.
    pub latest: Option<(Duration, Report)>,
    pub latest_pause: Duration,
}

/// What lasts from one collection to the next.
struct Collector {
    /// Young collections, then full ones.
    statistics: Mutex<[Statistics; 2]>,
    /// After the latest collection that left no garbage in the old space.
    cleaned: Mutex<Option<heap::Usage>>,
    /// The references that the Reference Handler thread has yet to see, linked through `discovered`.
    pending: ObjectWord,
    pending_grew: Event,
    /// Whether the system has let the collector start its own thread, once it has tried.
    has_thread: std::sync::OnceLock<bool>,
    participants: RwLock<Vec<&'static dyn Participant>>,
}

static COLLECTOR: Collector = Collector {
    statistics: Mutex::new([Statistics::NONE; 2]),
    cleaned: Mutex::new(None),
    pending: ObjectWord::null(),
    pending_grew: Event::new(),
    has_thread: std::sync::OnceLock::new(),
    participants: RwLock::new(Vec::new()),
};

impl Statistics {
    const NONE: Self = Self { collections: 0, time: Duration::ZERO, latest: None, latest_pause: Duration::ZERO };
}

/// Must precede the first collection.
pub fn add_participant(participant: &'static dyn Participant) {
    COLLECTOR.participants.write().push(participant);
}

/// Records that references were written in bulk.
#[inline]
pub(crate) fn dirty_range(start: SlotAddress, bytes: usize) {
    vm().heap.dirty_range(start.get(), bytes);
}

/// Keeps an object alive and at its address until as many calls of [`unpin`].
pub fn pin(object: Ref) {
    // SAFETY: the address is current.
    unsafe { vm().heap.pin(object.address().get()) }
}

pub fn unpin(object: Ref) {
    vm().heap.unpin(object.address().get());
}
