//! Moves values between their boxed form and flat storage in the heap.

use super::storage::payload_size;
use std::sync::atomic::{Ordering, fence};

use layout::flat::Encoding;
use layout::hub::flags;
use layout::{Flat, OBJECT_ALIGNMENT, SlotAddress, Storage, array, header};
use model::Class;

use crate::values::storage::{Place, Seen, Transit, copy_fieldwise};
use crate::values::{are_substitutable, class_in, writers};
use crate::{Handle, JResult, Thread, gc, vm};

/// A flat field or element of an object.
#[derive(Clone, Copy)]
pub struct FlatSlot<'h> {
    holder: Handle<'h>,
    offset: usize,
    flat: Flat,
}

impl<'h> FlatSlot<'h> {
    #[inline]
    pub fn new(holder: Handle<'h>, offset: usize, flat: Flat) -> Self {
        Self { holder, offset, flat }
    }

    /// `None` unless the array is flat.
    #[inline]
    pub(super) fn of_element(array: Handle<'h>, index: u32) -> Option<Self> {
        array.hub().flat.map(|flat| Self::new(array, array::element_offset(index, flat.element_shift()), flat))
    }

    #[inline]
    fn class(self) -> &'h Class {
        class_in(self.holder.hub(), self.flat)
    }

    /// The flat storage that is meant by code which takes it for a reference at `offset`. Such code reckons the
    /// offset of an element from the size of a reference.
    pub fn taken_for_reference(holder: Handle<'h>, offset: i64) -> Option<Self> {
        (holder.hub().flags & flags::HOLDS_FLAT != 0).then_some(())?;
        if holder.hub().flat.is_some() {
            let index = (offset - i64::from(array::BASE_OFFSET)) >> vm().geometry.references.size_shift();
            return Self::of_element(holder, u32::try_from(index).ok().filter(|&index| index < holder.length())?);
        }
        let field = holder.class().instance_fields().find(|field| i64::from(field.slot.offset) == offset)?;
        let Storage::Flat(flat) = field.slot.storage else { return None };
        // The library reads the references in a value by the offsets of its field map, and one of those may be this.
        let may_be_leaf = flat.has_references && holder.class().is_value_class();
        (!may_be_leaf).then(|| Self::new(holder, offset as usize, flat))
    }

    #[inline]
    fn address(self, t: &Thread) -> SlotAddress {
        t.raw(self.holder).inside(self.offset, self.flat.size() as usize)
    }

    #[inline]
    fn place(self, t: &Thread) -> Place {
        // SAFETY: the storage lies inside the holder, and every user is done with the place before it can collect.
        unsafe { Place::new(self.address(t), self.flat) }
    }

    /// A boxed copy of the value.
    pub fn load<'s>(self, t: &mut Thread<'s>) -> JResult<Option<Handle<'s>>> {
        self.load_and_watch(t).map(|(value, _)| value)
    }

    #[inline]
    fn load_and_watch<'s>(self, t: &mut Thread<'s>) -> JResult<(Option<Handle<'s>>, Seen)> {
        let mut bits = Transit::null();
        let mut seen = self.place(t).read(&mut bits);
        if bits.is_null {
            return Ok((None, seen));
        }
        let class = bits.class(self.holder.hub(), self.flat);
        let boxed = t.allocate_instance(class)?;
        let payload = t.raw(boxed).address().slot(header::SIZE as usize);
        if self.flat.has_references {
            // The allocation may have moved what they point at.
            seen = self.place(t).read(&mut bits);
            gc::dirty_range(payload, self.flat.payload_size() as usize);
        }
        // SAFETY: the box is an instance of the value's class.
        unsafe { copy_fieldwise(bits.address(), payload.get(), payload_size(class, self.flat), OBJECT_ALIGNMENT) };
        fence(Ordering::Release);
        Ok(((!bits.is_null).then_some(boxed), seen))
    }

    pub fn store(self, t: &mut Thread, value: Option<Handle>) -> JResult<()> {
        self.store_unless_changed(t, value, None).map(drop)
    }

    /// Stores `value` if the slot holds one that is `==` to `expected`. Returns what it held, and whether it stored.
    pub fn compare_and_exchange<'s>(
        self,
        t: &mut Thread<'s>,
        expected: Option<Handle>,
        value: Option<Handle>,
    ) -> JResult<(Option<Handle<'s>>, bool)> {
        loop {
            let mark = t.handles.mark();
            fence(Ordering::SeqCst);
            let (witness, seen) = self.load_and_watch(t)?;
            let matches = are_substitutable(t.raw_or_null(witness), t.raw_or_null(expected));
            if !matches || self.store_unless_changed(t, value, Some(seen))? {
                return Ok((witness, matches));
            }
            // SAFETY: the handles of this round are not used again.
            unsafe { t.handles.release_to(mark) };
        }
    }

    /// For storage with a version word. It may reach a safepoint, and holds until the next.
    fn admit_writer(self, t: &mut Thread) {
        // All tagged storage of one sealed type counts together.
        let class = self.class().known_array_class().filter(|_| !self.flat.is_of_one_class()).unwrap_or(self.class());
        while let Err(obstacle) = writers::admission(t, class, self.address(t), self.address(t)) {
            writers::remove(t, class, obstacle);
        }
    }

    #[inline]
    fn store_unless_changed(self, t: &mut Thread, value: Option<Handle>, seen: Option<Seen>) -> JResult<bool> {
        let flat = self.flat;
        if flat.payload_offset() > 0 {
            self.admit_writer(t);
        }
        let mut bits = Transit::null();
        match value {
            Some(value) if !value.is_instance_of(self.class()) => {
                return Err(t.throw_class_cast(value.class(), self.class()));
            }
            Some(value) => {
                (bits.is_null, bits.tag) = (false, value.class().id().get());
                // SAFETY: the box is an instance of the value's class.
                unsafe {
                    copy_fieldwise(
                        t.raw(value).address().slot(header::SIZE as usize).get(),
                        bits.address(),
                        payload_size(value.class(), flat),
                        OBJECT_ALIGNMENT,
                    )
                };
            }
            None if flat.kind.is_nullable() => {}
            None => {
                return Err(t.throw("java/lang/NullPointerException", "Cannot store null in null-restricted storage"));
            }
        }
        while let Some(payload) = bits.collision_with_null(flat) {
            super::masking::change_key(t, self.class(), payload);
        }
        let stored = self.place(t).write(&mut bits, seen);
        if flat.has_references {
            gc::dirty_range(self.address(t), flat.size() as usize);
        }
        Ok(stored)
    }
}

/// After a bytewise copy of `source` into the new object `copy`, copies again the fields that a racing writer may
/// have torn.
pub fn copy_protected_fields(t: &Thread, source: Handle, copy: Handle) {
    for slot in source.class().instance_fields().map(|field| field.slot) {
        if let Storage::Flat(flat) = slot.storage
            && !matches!(flat.encoding, Encoding::Plain { .. })
        {
            let mut bits = Transit::null();
            FlatSlot::new(source, slot.offset as usize, flat).place(t).read(&mut bits);
            FlatSlot::new(copy, slot.offset as usize, flat).place(t).initialize(&mut bits);
        }
    }
}
