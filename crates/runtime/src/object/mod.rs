//! Objects as Rust code sees them: by a [`Ref`] until the next safepoint, and by a [`Handle`] across it.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};

use layout::hub::flags;
use layout::{Hub, ObjectAddress, RefRun, ShapeKind, SlotAddress, array, header, hub};
use model::Class;

use crate::vm;

mod elements;
pub(crate) mod handle;
mod handle_stack;
pub(crate) mod text;

pub use handle::{Handle, Mirrored};
pub use handle_stack::{HandleMark, HandleStack};

/// A type for which every bit pattern in a field is a value.
pub trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty),*) => {$(impl Plain for $type {})*};
}

plain!(u8, i8, u16, i16, u32, i32, u64, i64, usize, f32, f64);

/// An object where it is now. `'t` is a borrow of the thread, and whatever may collect needs all of the thread, so the
/// object cannot move while this exists. Generated code passes and takes these as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ref<'t>(ObjectAddress, PhantomData<&'t *const ()>);

impl<'t> Ref<'t> {
    /// # Safety
    /// An object must be at `address`, and nothing may collect during `'t`.
    #[inline]
    pub unsafe fn new(address: ObjectAddress) -> Self {
        Self(address, PhantomData)
    }

    /// # Safety
    /// As for [`Self::new`], unless it is null.
    #[inline]
    pub unsafe fn or_null(address: Option<ObjectAddress>) -> Option<Self> {
        address.map(|address| Self(address, PhantomData))
    }

    #[inline]
    pub fn address(self) -> ObjectAddress {
        self.0
    }

    #[inline]
    pub fn hub(self) -> &'t Hub {
        // SAFETY: every object's header holds the id of its hub, and an object keeps its class loaded.
        unsafe { Class::hub_at(self.0.slot(header::CLASS_OFFSET as usize).pointer::<u32>().read()) }
    }

    #[inline]
    pub fn class(self) -> &'t Class {
        Class::of_hub(self.hub())
    }

    /// The class for which this `java.lang.Class` stands.
    #[inline]
    pub fn mirrored_class(self) -> &'t Class {
        assert_eq!(self.hub().shape.kind, ShapeKind::Mirror, "a java.lang.Class was expected");
        // SAFETY: a mirror is given its class's address when it is made, and keeps the class loaded.
        unsafe { &*self.0.slot(hub::MIRROR_CLASS_OFFSET as usize).pointer::<*const Class>().read() }
    }

    /// The header's lock, age and hash bits.
    #[inline]
    pub fn status(self) -> &'t AtomicU32 {
        // SAFETY: every object starts with its status word, which is only accessed atomically.
        unsafe { AtomicU32::from_ptr(self.0.slot(header::STATUS_OFFSET as usize).pointer()) }
    }

    #[inline]
    pub fn is_value(self) -> bool {
        self.status().load(Relaxed) & header::VALUE_BIT != 0
    }

    /// In bytes.
    #[inline]
    pub fn size(self) -> usize {
        // SAFETY: the address is current.
        unsafe { heap::size_of_object(self.0.get()) }
    }

    /// Where `bytes` bytes at `offset` are, which must lie inside the object.
    #[inline]
    pub fn inside(self, offset: usize, bytes: usize) -> SlotAddress {
        assert!(offset + bytes <= self.size(), "offset {offset} is outside a {}", self.class());
        self.0.slot(offset)
    }

    #[inline]
    fn primitive_at<T: Plain>(self, offset: u32) -> *mut T {
        let pointer = self.inside(offset as usize, size_of::<T>()).pointer::<T>();
        assert!(pointer.is_aligned());
        pointer
    }

    /// Reads a primitive field. A `boolean` is a `u8`.
    #[inline]
    pub fn get<T: Plain>(self, offset: u32) -> T {
        // SAFETY: the place has been checked to be inside the object, and aligned.
        unsafe { self.primitive_at::<T>(offset).read_volatile() }
    }

    #[inline]
    pub fn set<T: Plain>(self, offset: u32, value: T) {
        debug_assert!(!self.has_reference_at(offset), "a {} has a reference at {offset}", self.class());
        // SAFETY: the place has been checked to be inside the object, and aligned.
        unsafe { self.primitive_at::<T>(offset).write_volatile(value) }
    }

    /// A `volatile int` field.
    pub fn atomic_int(self, offset: u32) -> &'t AtomicI32 {
        // SAFETY: the place has been checked to be inside the object, and aligned.
        unsafe { AtomicI32::from_ptr(self.primitive_at(offset)) }
    }

    /// By the same description that the collector follows.
    #[inline]
    fn has_reference_at(self, offset: u32) -> bool {
        let (shape, shift) = (&self.hub().shape, vm().geometry.references.size_shift());
        let is_in = |run: &RefRun, offset: u32| offset.wrapping_sub(run.offset).rotate_right(shift.into()) < run.count;
        let is_listed = |offset: u32| shape.references.iter().any(|run| is_in(run, offset));
        match shape.kind {
            ShapeKind::Instance => is_listed(offset),
            ShapeKind::Reference(_) => offset == hub::REFERENT_OFFSET || is_listed(offset),
            ShapeKind::Mirror => {
                let statics = RefRun { offset: shape.size, count: self.get(hub::MIRROR_STATIC_REFS_OFFSET) };
                is_in(&statics, offset) || is_listed(offset)
            }
            ShapeKind::PrimitiveArray => false,
            ShapeKind::ReferenceArray => is_in(&RefRun { offset: array::BASE_OFFSET, count: self.length() }, offset),
            ShapeKind::FlatArray => offset.checked_sub(array::BASE_OFFSET).is_some_and(|within| {
                within >> shape.element_shift < self.length() && is_listed(within % (1 << shape.element_shift))
            }),
        }
    }

    /// The reference field at `offset`.
    #[inline]
    pub fn field(self, offset: u32) -> Slot<'t> {
        assert!(self.has_reference_at(offset), "a {} has no reference at {offset}", self.class());
        Slot(self.0.slot(offset as usize), PhantomData)
    }

    /// Of an array.
    #[inline]
    pub fn length(self) -> u32 {
        assert!(self.hub().flags & flags::ARRAY != 0);
        // SAFETY: every array has a length.
        unsafe { self.0.slot(array::LENGTH_OFFSET as usize).pointer::<u32>().read() }
    }

    /// Of an array of references.
    #[inline]
    pub fn element(self, index: u32) -> Slot<'t> {
        let shape = &self.hub().shape;
        assert!(shape.kind == ShapeKind::ReferenceArray && index < self.length());
        Slot(self.0.slot(array::element_offset(index, shape.element_shift)), PhantomData)
    }

    /// A primitive array's bytes, viewed as `T`s. Java threads may change them meanwhile.
    #[inline]
    pub(crate) fn contents<T: Plain>(self) -> *mut [T] {
        let shape = &self.hub().shape;
        assert_eq!(shape.kind, ShapeKind::PrimitiveArray);
        let bytes = (self.length() as usize) << shape.element_shift;
        std::ptr::slice_from_raw_parts_mut(self.0.slot(array::BASE_OFFSET as usize).pointer(), bytes / size_of::<T>())
    }

    /// The contents of a primitive array.
    #[inline]
    pub fn elements<T: Plain>(self) -> &'t [T] {
        // SAFETY: the slice covers the array's elements, which do not move during `'t`.
        unsafe { &*self.contents() }
    }
}

/// A field or an element that holds a reference. Its object does not move during `'t`.
#[derive(Clone, Copy)]
pub struct Slot<'t>(SlotAddress, PhantomData<&'t *const ()>);

impl<'t> Slot<'t> {
    /// # Safety
    /// A reference must be stored there, and nothing may collect during `'t`.
    #[inline]
    pub unsafe fn new(address: SlotAddress) -> Self {
        Self(address, PhantomData)
    }

    #[inline]
    pub fn address(self) -> SlotAddress {
        self.0
    }

    #[inline]
    pub fn load(self) -> Option<Ref<'t>> {
        // SAFETY: the slot is current, and holds null or an object.
        unsafe { Ref::or_null(ObjectAddress::new(vm().heap.load(self.0.get()))) }
    }

    /// A releasing store, and its card mark.
    #[inline]
    pub fn store(self, value: Option<Ref>) {
        // SAFETY: the slot and the value are both current.
        unsafe { vm().heap.store(self.0.get(), ObjectAddress::or_zero(value.map(Ref::address))) }
    }

    /// Returns what the slot held, which is `expected` if it was replaced.
    #[inline]
    pub fn compare_exchange(self, expected: Option<Ref>, value: Option<Ref>) -> Option<Ref<'t>> {
        let [expected, value] = [expected, value].map(|object| ObjectAddress::or_zero(object.map(Ref::address)));
        // SAFETY: the slot and both values are current.
        unsafe { Ref::or_null(ObjectAddress::new(vm().heap.compare_exchange(self.0.get(), expected, value))) }
    }
}
