//! The VM's side of `java.lang.ref`: the pending list, and how long soft references last.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use classfile::Name;
use layout::{ObjectAddress, Strength};
use model::{Loader, field_offset};

use crate::gc::COLLECTOR;
use crate::object::handle::Mirrored;
use crate::{Handle, Ref, Slot, Thread, vm};

const REFERENCE: &str = "java/lang/ref/Reference";

/// A soft reference lasts this long after its last use for each megabyte that is free, as on HotSpot.
const SOFT_MILLISECONDS_PER_MEGABYTE: i64 = 1000;

pub fn has_pending() -> bool {
    !COLLECTOR.pending.is_null()
}

pub fn take_pending<'s>(t: &Thread<'s>) -> Option<Handle<'s>> {
    let list = t.load_root(&COLLECTOR.pending);
    t.store_root(&COLLECTOR.pending, None);
    list
}

/// Only the Reference Handler thread waits.
pub fn wait_for_pending(t: &mut Thread) {
    while !has_pending() {
        t.blocking(|| COLLECTOR.pending_grew.wait(None));
    }
}

pub(super) fn visit_pending_list(visit: &mut dyn FnMut(*mut usize)) {
    visit(COLLECTOR.pending.as_ptr());
}

/// During a collection the header may not be readable, so the offset cannot be checked.
///
/// # Safety
/// `reference` must be the address of a `Reference`, and `offset` that of one of its reference fields.
unsafe fn field<'a>(reference: ObjectAddress, offset: u32) -> Slot<'a> {
    // SAFETY: the caller's promise.
    unsafe { Slot::new(reference.slot(offset as usize)) }
}

/// # Safety
/// `reference` must be the current address of a `Reference`.
pub(super) unsafe fn is_enqueued(reference: ObjectAddress) -> bool {
    // SAFETY: the caller's promise.
    unsafe { field(reference, field_offset!(REFERENCE, "next")) }.load().is_some()
}

/// # Safety
/// As for [`is_enqueued`], and all other threads must be stopped.
pub(super) unsafe fn add_to_pending_list(reference: ObjectAddress, strength: Strength) {
    // SAFETY: the caller's promise, and the list is a root that this collection has updated.
    unsafe {
        field(reference, field_offset!(REFERENCE, "discovered")).store(Ref::or_null(COLLECTOR.pending.load(Relaxed)));
        // A final reference keeps its referent, so this is what tells that it is no longer active.
        if strength == Strength::Final {
            field(reference, field_offset!(REFERENCE, "next")).store(Some(Ref::new(reference)));
        }
    }
    COLLECTOR.pending.store(Some(reference), Relaxed);
}

/// The mirror of `SoftReference`, and where its static `clock` lies.
fn soft_clock() -> Option<(Handle<'static>, u32)> {
    let class =
        Loader::boot().find_loaded(Name::new("java/lang/ref/SoftReference")).filter(|class| class.is_initialized())?;
    Some((class.mirror(), field_offset!("java/lang/ref/SoftReference", "clock")))
}

pub(super) fn after_collection(now: Duration) {
    if let Some((mirror, offset)) = soft_clock() {
        mirror.set(offset, now.as_millis() as i64);
    }
    if has_pending() {
        COLLECTOR.pending_grew.set();
    }
}

#[derive(Clone, Copy)]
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
    pub(super) unsafe fn keeps(&self, reference: ObjectAddress) -> bool {
        let timestamp = reference.slot(field_offset!("java/lang/ref/SoftReference", "timestamp") as usize);
        // SAFETY: the field is a `long` of the reference.
        unsafe { AtomicI64::from_ptr(timestamp.pointer()).load(Relaxed) >= self.oldest_kept }
    }
}
