//! Copies of values outside the heap, for walks of the heap, which can allocate no box.

use super::tagged::{Element, Tagged};
use std::cell::UnsafeCell;
use std::marker::PhantomData;

use layout::flat::Flat;
use layout::{ObjectAddress, Storage, array, header};
use model::Class;

use super::storage::{Place, Transit, copy_fieldwise};
use crate::{Handle, JResult, Ref, Thread};

/// It looks like the value's box. The references in it are good for `'t`.
pub struct DetachedValue<'t> {
    words: Box<[UnsafeCell<u64>]>,
    references: PhantomData<Ref<'t>>,
}

/// A [`DetachedValue`] that can outlast a collection.
pub struct KeptValue<'s> {
    class: &'s Class,
    words: Vec<u64>,
    references: Vec<(u32, Option<Handle<'s>>)>,
}

impl<'t> DetachedValue<'t> {
    /// # Safety
    /// The payload of a value of `class` must be at that address.
    unsafe fn new(class: &Class, payload: usize, bytes: u32) -> Self {
        let hub = class.instance_hub();
        let words: Box<[_]> = (0..hub.shape.size.div_ceil(8)).map(|_| UnsafeCell::new(0)).collect();
        // SAFETY: the words are as many as a box has, and the caller vouches for the payload.
        unsafe {
            words[0].get().write(hub.initial_header);
            copy_fieldwise(
                payload,
                words.as_ptr().expose_provenance() + header::SIZE as usize,
                bytes,
                layout::OBJECT_ALIGNMENT,
            );
        }
        Self { words, references: PhantomData }
    }

    fn of_storage(holder: Ref<'t>, offset: usize, flat: Flat) -> Option<Self> {
        let mut bits = Transit::null();
        // SAFETY: the storage lies inside the holder, and `bits` gets a payload of its class.
        unsafe {
            Place::new(holder.inside(offset, flat.size() as usize), flat).read(&mut bits);
            let class = (!bits.is_null).then(|| bits.class(holder.hub(), flat))?;
            Some(Self::new(class, bits.address(), super::storage::payload_size(class, flat)))
        }
    }

    /// `None` for null.
    pub fn of_field(holder: Ref<'t>, offset: u32, flat: Flat) -> Option<Self> {
        Self::of_storage(holder, offset as usize, flat)
    }

    /// `None` for null, and if the array holds pointers.
    pub fn of_element(array: Ref<'t>, index: u32) -> Option<Self> {
        let array = super::facade::storage_of(array);
        if array.hub().flags & layout::hub::flags::TAGGED != 0 {
            let Tagged { class, words } = Element::all_of(array)[index as usize].read()?;
            let bytes = class.hub().shape.size - header::SIZE;
            // SAFETY: the words begin with the payload.
            return Some(unsafe { Self::new(class, words.as_ptr().expose_provenance(), bytes) });
        }
        let flat = array.hub().flat?;
        Self::of_storage(array, array::element_offset(index, flat.element_shift()), flat)
    }

    pub fn copy_of(_: &'t Thread, value: Ref) -> Self {
        assert!(value.is_value());
        // SAFETY: a box has its payload after its header.
        unsafe {
            Self::new(
                value.class(),
                value.address().slot(header::SIZE as usize).get(),
                value.size() as u32 - header::SIZE,
            )
        }
    }

    /// It may be read, hashed and compared, but not stored anywhere.
    pub fn as_object(&self) -> Ref<'_> {
        // SAFETY: the words are laid out as an object, and do not move while they are borrowed.
        unsafe { Ref::new(ObjectAddress::new(self.words.as_ptr().expose_provenance()).expect("a box has an address")) }
    }

    pub fn keep<'s>(self, t: &Thread<'s>) -> KeptValue<'s> {
        let value = self.as_object();
        let offsets =
            value.class().leaves().iter().filter(|leaf| leaf.storage == Storage::Reference).map(|leaf| leaf.offset);
        let references = offsets.map(|offset| (offset, t.handle_or_null(value.field(offset).load()))).collect();
        KeptValue {
            class: t.hold(value.class()),
            references,
            words: self.words.into_iter().map(UnsafeCell::into_inner).collect(),
        }
    }
}

impl KeptValue<'_> {
    pub fn allocate<'s>(self, t: &mut Thread<'s>) -> JResult<Handle<'s>> {
        t.allocate_instance(self.class).inspect(|&boxed| self.fill(t, t.raw(boxed)))
    }

    pub(super) fn class(&self) -> &Class {
        self.class
    }

    /// `boxed` must be a new instance of the class.
    pub(super) fn fill(&self, t: &Thread, boxed: Ref) {
        let payload = &self.words[1..];
        // SAFETY: the box has that room, and the stale references that this writes are replaced before any collection.
        unsafe {
            boxed
                .inside(header::SIZE as usize, size_of_val(payload))
                .pointer::<u64>()
                .copy_from_nonoverlapping(payload.as_ptr(), payload.len())
        };
        self.references.iter().for_each(|&(offset, object)| boxed.field(offset).store(t.raw_or_null(object)));
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
    }
}
