//! Goes through many elements of an array of references, and checks the array only once.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use layout::{ObjectAddress, RefEncoding, ShapeKind, array};

use super::Ref;
use crate::vm;

#[derive(Clone, Copy)]
enum Elements<'t> {
    Narrow(&'t [AtomicU32], u8),
    Wide(&'t [AtomicUsize]),
}

/// Fills elements of an array in order. The collector learns of that in [`Self::finish`].
#[must_use]
pub(crate) struct ElementWriter<'t> {
    array: Ref<'t>,
    elements: Elements<'t>,
    start: usize,
    next: usize,
}

impl<'t> Ref<'t> {
    #[inline]
    fn reference_elements(self) -> Elements<'t> {
        assert_eq!(self.hub().shape.kind, ShapeKind::ReferenceArray);
        let (first, length) = (self.0.slot(array::BASE_OFFSET as usize), self.length() as usize);
        // SAFETY: the array has so many references of this form, and does not move during `'t`.
        unsafe {
            match vm().geometry.references {
                RefEncoding::Narrow { shift } => {
                    Elements::Narrow(std::slice::from_raw_parts(first.pointer(), length), shift)
                }
                RefEncoding::Wide => Elements::Wide(std::slice::from_raw_parts(first.pointer(), length)),
            }
        }
    }

    /// For an array that no other thread writes.
    #[inline]
    pub(crate) fn element_reader(self) -> impl Fn(u32) -> Option<Ref<'t>> {
        let elements = self.reference_elements();
        move |index| {
            let address = match elements {
                Elements::Narrow(all, shift) => (all[index as usize].load(Relaxed) as usize) << shift,
                Elements::Wide(all) => all[index as usize].load(Relaxed),
            };
            // SAFETY: an element is null or the current address of an object.
            unsafe { Ref::or_null(ObjectAddress::new(address)) }
        }
    }

    /// Its stores are not ordered after anything, so an object that is new needs a fence first.
    #[inline]
    pub(crate) fn element_writer(self, start: u32) -> ElementWriter<'t> {
        ElementWriter { array: self, elements: self.reference_elements(), start: start as usize, next: start as usize }
    }
}

impl ElementWriter<'_> {
    #[inline]
    pub fn push(&mut self, object: Option<Ref>) {
        let address = ObjectAddress::or_zero(object.map(Ref::address));
        match self.elements {
            Elements::Narrow(all, shift) => all[self.next].store((address >> shift) as u32, Relaxed),
            Elements::Wide(all) => all[self.next].store(address, Relaxed),
        }
        self.next += 1;
    }

    /// Returns how many it has written.
    #[inline]
    pub fn finish(self) -> u32 {
        let (count, shift) = (self.next - self.start, self.array.hub().shape.element_shift);
        let first = self.array.address().get() + array::BASE_OFFSET as usize + (self.start << shift);
        vm().heap.dirty_range(first, count << shift);
        count as u32
    }
}
