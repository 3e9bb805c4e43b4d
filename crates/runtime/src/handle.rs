//! Handles: names for objects that stay good when the collector moves them.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::collections::{BTreeMap, BinaryHeap};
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
    /// The index of each chunk, by its address.
    chunk_indices: RefCell<BTreeMap<usize, usize>>,
    len: Cell<usize>,
    /// The indices of deleted slots. Some may have been released or filled since.
    deleted: RefCell<BinaryHeap<usize>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HandleMark(usize);

impl HandleStack {
    #[inline]
    fn chunks(&self) -> &[Box<[Cell<usize>; CHUNK]>] {
        // SAFETY: only `grow` and `shrink` change the vector, and no borrow from here is held across them.
        unsafe { &*self.chunks.get() }
    }

    #[inline]
    fn slot(&self, index: usize) -> &Cell<usize> {
        &self.chunks()[index / CHUNK][index % CHUNK]
    }

    #[cold]
    fn grow(&self) {
        let chunk = Box::new([const { Cell::new(0) }; CHUNK]);
        self.chunk_indices.borrow_mut().insert(chunk.as_ptr().addr(), self.chunks().len());
        // SAFETY: the stack is not `Sync`, and no other borrow of the vector is live.
        unsafe { (*self.chunks.get()).push(chunk) }
    }

    /// Frees the memory that a burst of handles has left. The thread must be stopped.
    pub(crate) fn shrink(&self) {
        const SPARE_CHUNKS: usize = 64;
        let kept = self.len.get() / CHUNK + SPARE_CHUNKS;
        if self.chunks().len() > 2 * kept {
            self.chunk_indices.borrow_mut().retain(|_, index| *index < kept);
            self.deleted.borrow_mut().retain(|&index| index < self.len.get());
            self.deleted.borrow_mut().shrink_to_fit();
            // SAFETY: as in `grow`, since the owner is outside the VM.
            unsafe { (*self.chunks.get()).truncate(kept) }
        }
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

    /// A handle for native code, in a slot that it has deleted since `frame` if there is one.
    #[inline]
    pub(crate) fn push_reusing(&self, address: NonZeroUsize, frame: HandleMark) -> Handle {
        let mut deleted = self.deleted.borrow_mut();
        while let Some(&index) = deleted.peek().filter(|&&index| index >= frame.0) {
            deleted.pop();
            if index < self.len.get() && self.slot(index).get() == 0 {
                self.slot(index).set(address.get());
                return Handle(NonNull::from(self.slot(index)).cast());
            }
        }
        self.push(address)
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

    fn index_of(&self, handle: Handle) -> Option<usize> {
        let address = handle.slot().addr();
        let (&start, &chunk) = self.chunk_indices.borrow().range(..=address).next_back()?;
        let offset = (address - start) / size_of::<usize>();
        Some(chunk * CHUNK + offset).filter(|&index| offset < CHUNK && index < self.len.get())
    }

    pub fn contains(&self, handle: Handle) -> bool {
        self.index_of(handle).is_some()
    }

    /// Frees one handle early, if it is a local one.
    pub fn delete(&self, handle: Handle) {
        if let Some(index) = self.index_of(handle) {
            self.slot(index).set(0);
            self.deleted.borrow_mut().push(index);
        }
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(*mut usize)) {
        (0..self.len.get())
            .map(|index| self.slot(index))
            .filter(|slot| slot.get() != 0)
            .for_each(|slot| visit(slot.as_ptr()));
    }
}
