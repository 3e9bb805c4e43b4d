//! Loads and stores of references by the runtime, with the same card mark that generated code makes.

use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use layout::RefEncoding;

use crate::Heap;
use crate::raw::cell;

impl Heap {
    /// # Safety
    /// `slot` must be a reference field or element of an object, and no collection may be in progress.
    #[inline]
    pub unsafe fn load(&self, slot: usize) -> usize {
        match self.geometry.references {
            RefEncoding::Narrow { shift } => (cell::<AtomicU32>(slot).load(Acquire) as usize) << shift,
            RefEncoding::Wide => cell::<AtomicUsize>(slot).load(Acquire),
        }
    }

    /// # Safety
    /// As for [`Self::load`], and `object` must be zero or the current address of an object.
    #[inline]
    pub unsafe fn store(&self, slot: usize, object: usize) {
        match self.geometry.references {
            RefEncoding::Narrow { shift } => cell::<AtomicU32>(slot).store((object >> shift) as u32, Release),
            RefEncoding::Wide => cell::<AtomicUsize>(slot).store(object, Release),
        }
        self.cards.dirty(slot);
    }

    /// Returns what the slot held, which is `expected` if it was replaced.
    ///
    /// # Safety
    /// As for [`Self::store`].
    #[inline]
    pub unsafe fn compare_exchange(&self, slot: usize, expected: usize, object: usize) -> usize {
        let found = match self.geometry.references {
            RefEncoding::Narrow { shift } => {
                let (expected, object) = ((expected >> shift) as u32, (object >> shift) as u32);
                let (Ok(found) | Err(found)) =
                    cell::<AtomicU32>(slot).compare_exchange(expected, object, SeqCst, SeqCst);
                (found as usize) << shift
            }
            RefEncoding::Wide => {
                let (Ok(found) | Err(found)) =
                    cell::<AtomicUsize>(slot).compare_exchange(expected, object, SeqCst, SeqCst);
                found
            }
        };
        self.cards.dirty(slot);
        found
    }

    /// Records that references were written in bulk. Anything but the old space is ignored.
    #[inline(always)]
    pub fn dirty_range(&self, start: usize, bytes: usize) {
        if start >= self.young.end {
            self.dirty_if_old(start, bytes);
        }
    }

    #[inline(never)]
    fn dirty_if_old(&self, start: usize, bytes: usize) {
        if bytes > 0 && self.contains(start + bytes - 1) {
            self.cards.dirty_range(start..start + bytes);
        }
    }
}
