//! Handles: names for objects that stay good when the collector moves them.

use std::cell::{Cell, UnsafeCell};
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ptr::NonNull;

use crate::Thread;

/// Points at a root slot that holds a non-null reference. `Option<Handle>` is a JNI `jobject`.
///
/// A local handle lasts until the enclosing [`Thread::scope`] or native call ends.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle(NonNull<usize>);

impl Handle {
    /// # Safety
    /// `slot` must be a root that the collector updates for as long as the handle is used.
    #[inline]
    pub unsafe fn from_slot(slot: *mut usize) -> Option<Self> {
        // SAFETY: the caller vouches for the slot.
        NonNull::new(slot).filter(|slot| unsafe { slot.read() } != 0).map(Self)
    }

    pub fn slot(self) -> *mut usize {
        self.0.as_ptr()
    }

    /// Where the object is now. Stale after anything that may collect; [`Handle::raw`] has the compiler check that.
    #[inline]
    pub fn address(self) -> usize {
        // SAFETY: a handle's slot outlives its use.
        unsafe { self.0.read() }
    }

    #[inline]
    pub fn raw(self, _: &Thread) -> Ref<'_> {
        Ref(NonZeroUsize::new(self.address()).expect("a live handle"), PhantomData)
    }

    /// Pointer equality, which for value objects is stricter than Java's `==`.
    pub fn is_same(self, other: Handle) -> bool {
        self.address() == other.address()
    }
}

/// The address of a possibly null reference.
#[inline]
pub fn address_of(handle: Option<Handle>) -> usize {
    handle.map_or(0, Handle::address)
}

/// An object's address. It borrows the thread, so nothing can collect while it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ref<'t>(NonZeroUsize, PhantomData<&'t Thread>);

impl Ref<'_> {
    pub fn address(self) -> usize {
        self.0.get()
    }
}

const CHUNK: usize = 256;

/// A thread's local handles. Slots never move, because native code keeps pointers to them.
#[derive(Default)]
pub struct HandleStack {
    #[expect(clippy::vec_box, reason = "a chunk must stay put when the list grows")]
    chunks: UnsafeCell<Vec<Box<[Cell<usize>; CHUNK]>>>,
    len: Cell<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct HandleMark(usize);

impl HandleStack {
    #[inline]
    fn chunks(&self) -> &[Box<[Cell<usize>; CHUNK]>] {
        // SAFETY: only `grow` changes the vector, and no borrow from here is held across it.
        unsafe { &*self.chunks.get() }
    }

    #[inline]
    fn slot(&self, index: usize) -> &Cell<usize> {
        &self.chunks()[index / CHUNK][index % CHUNK]
    }

    #[cold]
    fn grow(&self) {
        // SAFETY: the stack is not `Sync`, and no other borrow of the vector is live.
        unsafe { (*self.chunks.get()).push(Box::new([const { Cell::new(0) }; CHUNK])) }
    }

    #[inline]
    pub(crate) fn push(&self, address: NonZeroUsize) -> Handle {
        let index = self.len.replace(self.len.get() + 1);
        if index / CHUNK == self.chunks().len() {
            self.grow();
        }
        let slot = self.slot(index);
        slot.set(address.get());
        Handle(NonNull::from(slot).cast())
    }

    #[inline]
    pub fn mark(&self) -> HandleMark {
        HandleMark(self.len.get())
    }

    /// Frees every handle made since `mark`.
    #[inline]
    pub fn release_to(&self, mark: HandleMark) {
        self.len.set(self.len.get().min(mark.0));
    }

    pub fn contains(&self, handle: Handle) -> bool {
        let mut used = self.chunks()[..self.len.get().div_ceil(CHUNK)].iter().rev();
        used.any(|chunk| chunk.as_ptr_range().contains(&handle.slot().cast_const().cast()))
    }

    /// Frees one handle early, if it is a local one.
    pub fn delete(&self, handle: Handle) {
        if self.contains(handle) {
            // SAFETY: the slot is one of this stack's.
            unsafe { handle.slot().write(0) };
            while self.len.get() > 0 && self.slot(self.len.get() - 1).get() == 0 {
                self.len.set(self.len.get() - 1);
            }
        }
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(*mut usize)) {
        (0..self.len.get())
            .map(|index| self.slot(index))
            .filter(|slot| slot.get() != 0)
            .for_each(|slot| visit(slot.as_ptr()));
    }
}
