//! The kinds of address, each a type of its own so that one cannot pass for another.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Where an object is. A collection may move it, so the runtime wraps this in types that cannot outlast one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct ObjectAddress(NonZeroUsize);

impl ObjectAddress {
    /// `None` for zero, which is null.
    #[inline]
    pub fn new(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(Self)
    }

    #[inline]
    pub fn get(self) -> usize {
        self.0.get()
    }

    /// The reverse of [`Self::new`].
    #[inline]
    pub fn or_zero(address: Option<Self>) -> usize {
        address.map_or(0, Self::get)
    }

    /// The field or element at `offset`.
    #[inline]
    pub fn slot(self, offset: usize) -> SlotAddress {
        SlotAddress(self.get().wrapping_add(offset))
    }
}

/// Where a field or an element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct SlotAddress(usize);

impl SlotAddress {
    /// A place that is not in an object, such as one in native memory.
    #[inline]
    pub fn outside_heap(address: usize) -> Self {
        Self(address)
    }

    #[inline]
    pub fn get(self) -> usize {
        self.0
    }

    #[inline]
    pub fn pointer<T>(self) -> *mut T {
        self.0 as *mut T
    }

    #[inline]
    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0 + bytes)
    }
}

/// A word outside the heap that holds an object's full address, or null. The collector updates those that are roots.
#[derive(Debug, Default)]
#[repr(transparent)]
pub struct ObjectWord(AtomicUsize);

impl ObjectWord {
    pub const fn null() -> Self {
        Self(AtomicUsize::new(0))
    }

    #[inline]
    pub fn load(&self, order: Ordering) -> Option<ObjectAddress> {
        ObjectAddress::new(self.0.load(order))
    }

    #[inline]
    pub fn store(&self, object: Option<ObjectAddress>, order: Ordering) {
        self.0.store(ObjectAddress::or_zero(object), order);
    }

    /// Needs no care about collections, which never change the answer.
    #[inline]
    pub fn is_null(&self) -> bool {
        self.0.load(Ordering::Relaxed) == 0
    }

    /// For the collector.
    #[inline]
    pub fn as_ptr(&self) -> *mut usize {
        self.0.as_ptr()
    }
}

/// The contents of a register or a frame slot. A descriptor or a frame's map says which kind of value that is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct Bits(pub u64);

impl Bits {
    #[inline]
    pub fn of_object(object: Option<ObjectAddress>) -> Self {
        Self(ObjectAddress::or_zero(object) as u64)
    }

    #[inline]
    pub fn to_object(self) -> Option<ObjectAddress> {
        ObjectAddress::new(self.0 as usize)
    }
}
