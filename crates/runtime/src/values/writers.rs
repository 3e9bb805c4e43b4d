//! Which threads store values of a class behind version words.
//!
//! While it is only one at a time, that thread's optimized code needs no compare-and-swap to store, and no retry to load.
//! Once they are many, each stores that way in the [regions] that it owns.

use crate::Ref;
use std::sync::atomic::Ordering::Relaxed;

use layout::SlotAddress;
use layout::flat::Encoding;
use model::Class;

use crate::tier::optimizing_tier;
use crate::values::regions::{self, Region};
use crate::values::storage::Sharing;
use crate::{Thread, thread};

/// What generated code knows a thread by.
#[inline]
fn mark_of(t: &Thread) -> usize {
    t.words.lent[0].load(Relaxed)
}

/// What keeps a thread from storing.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    /// Another thread is the only one that stores values of the class, or none is yet.
    SoleWriter,
    Owner(Region),
}

/// The class whose writers count for what [`storage_of`](super::storage_of) gives, if it has version words.
#[inline]
pub(super) fn versioned_class(storage: Ref<'_>) -> Option<&Class> {
    match storage.hub().flat {
        Some(flat) => (flat.encoding == Encoding::Versioned).then(|| super::class_in(storage.hub(), flat)),
        None => (storage.hub().flags & layout::hub::flags::TAGGED != 0).then(|| storage.class()),
    }
}

#[inline]
pub(super) fn is_sole_writer(t: &Thread, class: &Class) -> bool {
    class.sole_writer() == Some(mark_of(t))
}

/// Ask this before taking the version words from `first` to `last`, unless no other thread can see them. The answer holds
/// until the next safepoint.
#[inline(always)]
pub(super) fn admission(t: &Thread, class: &Class, first: SlotAddress, last: SlotAddress) -> Result<Sharing, Obstacle> {
    if class.has_many_writers() {
        return regions::admission(t, first, last).map_err(Obstacle::Owner);
    }
    if is_sole_writer(t, class) { Ok(Sharing::OnlyWriter) } else { Err(Obstacle::SoleWriter) }
}

/// This reaches a safepoint, so the caller must ask for admission anew.
#[cold]
pub(super) fn remove(t: &mut Thread, class: &Class, obstacle: Obstacle) {
    if let Obstacle::Owner(region) = obstacle {
        return regions::contest(t, region);
    }
    class.admit_writer(mark_of(t), || {
        optimizing_tier().class_changed(t, class, format_args!("another thread stored a flat {class}"));
        // The earlier writer may be in the middle of a store by the runtime.
        thread::handshake_each(t, |_| true, |_| ());
    });
}
