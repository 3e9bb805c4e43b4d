//! Which threads store values of a class behind version words.
//!
//! While it is only one, that thread's optimized code needs no compare-and-swap to store, and no retry to load.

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

/// Call this before storing to storage that another thread may see. It may reach a safepoint, and the answer holds
/// until the next one.
#[inline]
pub(super) fn admit(t: &mut Thread, class: &Class, flat: Flat) -> Sharing {
    admission(t, class, flat).unwrap_or_else(|| {
        admit_another(t, class);
        Sharing::OtherWriters
    })
}

/// `None` if the thread has yet to be admitted.
#[inline]
pub(super) fn admission(t: &Thread, class: &Class, flat: Flat) -> Option<Sharing> {
    if flat.encoding != Encoding::Versioned || class.has_many_writers() {
        return Some(Sharing::OtherWriters);
    }
    (class.sole_writer() == Some(mark_of(t))).then_some(Sharing::OnlyWriter)
}

#[cold]
fn admit_another(t: &mut Thread, class: &Class) {
    if !class.admit_first_writer(mark_of(t)) {
        optimizing_tier().class_changed(t, class, format_args!("a second thread stored a flat {class}"));
        // The first writer may be in the middle of a store by the runtime.
        thread::handshake_each(t, |_| true, |_| ());
        class.admit_many_writers();
    }
}
