//! Which threads store values of a class behind version words.
//!
//! While it is only one, that thread's optimized code needs no compare-and-swap to store, and no retry to load.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use layout::Flat;
use layout::flat::Encoding;

use super::bits::Sharing;
use crate::{Class, Thread, jit, threads};

const NOBODY: usize = 0;
/// A second thread wants to write, and must wait until no code relies on there being only one.
const CLOSING: usize = 1;
const MANY: usize = 2;

/// One of the above, or the mark of the only thread.
#[derive(Default)]
pub(super) struct Writers(AtomicUsize);

impl Class {
    /// The first of the `lent` words of the only thread that has written so far.
    pub fn sole_writer(&self) -> Option<usize> {
        Some(self.values.writers.0.load(Acquire)).filter(|&mark| mark > MANY)
    }

    pub fn has_many_writers(&self) -> bool {
        self.values.writers.0.load(Acquire) == MANY
    }
}

/// Call this before storing to storage that another thread may see. It may reach a safepoint, and the answer holds until
/// the next one.
#[inline]
pub(super) fn admit(t: &mut Thread, flat: Flat) -> Sharing {
    admission(t, flat).unwrap_or_else(|| {
        admit_another(t, Class::of_flat(flat), t.words.lent[0].load(Relaxed));
        Sharing::OtherWriters
    })
}

/// `None` if the thread has yet to be admitted.
#[inline]
pub(super) fn admission(t: &Thread, flat: Flat) -> Option<Sharing> {
    if flat.encoding != Encoding::Versioned {
        return Some(Sharing::OtherWriters);
    }
    match Class::of_flat(flat).values.writers.0.load(Acquire) {
        MANY => Some(Sharing::OtherWriters),
        mark => (mark == t.words.lent[0].load(Relaxed)).then_some(Sharing::OnlyWriter),
    }
}

#[cold]
fn admit_another(t: &mut Thread, class: &'static Class, mark: usize) {
    let writers = &class.values.writers.0;
    if writers.compare_exchange(NOBODY, mark, AcqRel, Acquire).is_err() {
        _ = writers.fetch_update(AcqRel, Acquire, |known| (known != MANY).then_some(CLOSING));
        jit::class_changed(t, class, format_args!("a second thread stored a flat {class}"));
        // The first writer may be in the middle of a store by the runtime.
        threads::at_safepoint(t, |_| ());
        writers.store(MANY, Release);
    }
}
