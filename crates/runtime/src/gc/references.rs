//! The VM's side of `java.lang.ref`: the pending list, and how long soft references last.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use classfile::Name;
use layout::Strength;
use layout::hub::REFERENT_OFFSET;

use super::{load_ref, store_ref};
use crate::handle::address_of;
use crate::sync::Event;
use crate::{Handle, Loader, Thread, field_offset, vm};

/// A soft reference lasts this long after its last use for each megabyte that is free, as on HotSpot.
const SOFT_MILLISECONDS_PER_MEGABYTE: i64 = 1000;

/// The references that the Reference Handler thread has yet to see, linked through `discovered`.
static PENDING: AtomicUsize = AtomicUsize::new(0);
static PENDING_GREW: Event = Event::new();

pub fn referent(t: &Thread, reference: Handle) -> Option<Handle> {
    t.get_ref(reference, REFERENT_OFFSET)
}

pub fn refers_to(t: &Thread, reference: Handle, object: Option<Handle>) -> bool {
    address_of(referent(t, reference)) == address_of(object)
}

pub fn clear(t: &Thread, reference: Handle) {
    t.set_ref(reference, REFERENT_OFFSET, None);
}

pub fn has_pending() -> bool {
    PENDING.load(Relaxed) != 0
}

pub fn take_pending(t: &Thread) -> Option<Handle> {
    t.handle(PENDING.swap(0, Relaxed))
}

/// Only the Reference Handler thread waits.
pub fn wait_for_pending(t: &mut Thread) {
    while !has_pending() {
        t.blocking(|| PENDING_GREW.wait(None));
    }
}

pub(super) fn visit_pending_list(visit: &mut dyn FnMut(*mut usize)) {
    visit(PENDING.as_ptr());
}

fn next_slot(reference: usize) -> usize {
    reference + field_offset!("java/lang/ref/Reference", "next") as usize
}

/// # Safety
/// `reference` must be the current address of a `Reference`.
pub(super) unsafe fn is_enqueued(reference: usize) -> bool {
    // SAFETY: the slot is a field of the reference.
    unsafe { load_ref(next_slot(reference)) != 0 }
}

/// # Safety
/// As for [`is_enqueued`], and all other threads must be stopped.
pub(super) unsafe fn add_to_pending_list(reference: usize, strength: Strength) {
    let discovered = reference + field_offset!("java/lang/ref/Reference", "discovered") as usize;
    // SAFETY: both slots are fields of the reference.
    unsafe {
        store_ref(discovered, PENDING.swap(reference, Relaxed));
        // A final reference keeps its referent, so this is what tells that it is no longer active.
        if strength == Strength::Final {
            store_ref(next_slot(reference), reference);
        }
    }
}

/// The mirror of `SoftReference`, and where its static `clock` lies.
fn soft_clock() -> Option<(Handle, u32)> {
    let class =
        Loader::boot().find_loaded(Name::new("java/lang/ref/SoftReference")).filter(|class| class.is_initialized())?;
    Some((class.mirror(), field_offset!("java/lang/ref/SoftReference", "clock")))
}

pub(super) fn after_collection(now: Duration) {
    if let Some((mirror, offset)) = soft_clock() {
        mirror.set(offset, now.as_millis() as i64);
    }
    if has_pending() {
        PENDING_GREW.set();
    }
}

pub(super) struct SoftPolicy {
    /// Soft references last used before this are cleared.
    oldest_kept: i64,
}

impl SoftPolicy {
    pub(super) fn new(clears_all: bool) -> Self {
        let heap = &vm().heap;
        let free_megabytes = (heap.config().max_bytes.saturating_sub(heap.usage().old.used) >> 20) as i64;
        let clock = soft_clock().map_or(0, |(mirror, offset)| mirror.get::<i64>(offset));
        Self {
            oldest_kept: if clears_all { i64::MAX } else { clock - free_megabytes * SOFT_MILLISECONDS_PER_MEGABYTE },
        }
    }

    /// # Safety
    /// `reference` must be the address of a `SoftReference`.
    pub(super) unsafe fn keeps(&self, reference: usize) -> bool {
        let timestamp = reference + field_offset!("java/lang/ref/SoftReference", "timestamp") as usize;
        // SAFETY: the field is a `long` of the reference.
        unsafe { (timestamp as *const i64).read() >= self.oldest_kept }
    }
}
