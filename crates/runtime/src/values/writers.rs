//! Which threads store values of a class behind version words.
//!
//! While it is only one at a time, that thread's optimized code needs no compare-and-swap to store, and no retry to load.

use crate::Ref;
use std::sync::atomic::Ordering::Relaxed;

use layout::Flat;
use layout::flat::Encoding;
use model::Class;

use crate::tier::optimizing_tier;
use crate::values::storage::Sharing;
use crate::{Thread, thread};

/// What generated code knows a thread by.
#[inline]
fn mark_of(t: &Thread) -> usize {
    t.words.lent[0].load(Relaxed)
}

/// Call this before storing to storage that another thread may see. It may reach a safepoint, and holds until the next.
#[inline]
pub(super) fn admit(t: &mut Thread, class: &Class, flat: Flat) {
    // All tagged storage of one sealed type counts together.
    let class = class.known_array_class().filter(|_| !flat.is_of_one_class()).unwrap_or(class);
    while admission(t, class, flat).is_none() {
        admit_another(t, class);
    }
}

/// The class whose writers count for what [`storage_of`](super::storage_of) gives, if it has version words.
#[inline]
pub(super) fn versioned_class(storage: Ref<'_>) -> Option<&Class> {
    match storage.hub().flat {
        Some(flat) => (flat.encoding == Encoding::Versioned).then(|| super::class_in(storage.hub(), flat)),
        None => (storage.hub().flags & layout::hub::flags::TAGGED != 0).then(|| storage.class()),
    }
}

/// `None` if the thread has yet to be admitted.
#[inline]
pub(super) fn admission(t: &Thread, class: &Class, flat: Flat) -> Option<Sharing> {
    if flat.payload_offset() > 0 { versioned_admission(t, class) } else { Some(Sharing::OtherWriters) }
}

#[inline]
pub(super) fn versioned_admission(t: &Thread, class: &Class) -> Option<Sharing> {
    if class.has_many_writers() {
        return Some(Sharing::OtherWriters);
    }
    (class.sole_writer() == Some(mark_of(t))).then_some(Sharing::OnlyWriter)
}

#[cold]
pub(super) fn admit_another(t: &mut Thread, class: &Class) {
    class.admit_writer(mark_of(t), || {
        optimizing_tier().class_changed(t, class, format_args!("another thread stored a flat {class}"));
        // The earlier writer may be in the middle of a store by the runtime.
        thread::handshake_each(t, |_| true, |_| ());
    });
}
