//! A thread's local handles.

use std::cell::{Cell, RefCell, UnsafeCell};
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::atomic::Ordering::Relaxed;

use layout::ObjectWord;

use crate::{Handle, Ref};

const CHUNK: usize = 256;

///  Slots never move, because native code keeps pointers to them.
#[derive(Default)]
pub struct HandleStack {
    #[expect(clippy::vec_box, reason = "a chunk must stay put when the list grows")]
    chunks: UnsafeCell<Vec<Box<[ObjectWord; CHUNK]>>>,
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
    fn chunks(&self) -> &[Box<[ObjectWord; CHUNK]>] {
        // SAFETY: only `grow` and `shrink` change the vector, and no borrow from here is held across them.
        unsafe { &*self.chunks.get() }
    }

    #[inline]
    fn slot(&self, index: usize) -> &ObjectWord {
        &self.chunks()[index / CHUNK][index % CHUNK]
    }

    #[cold]
    fn grow(&self) {
        let chunk = Box::new([const { ObjectWord::null() }; CHUNK]);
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

    /// # Safety
    /// The handle must not be released during `'s`.
    #[inline]
    pub(crate) unsafe fn push<'s>(&self, object: Ref) -> Handle<'s> {
        let index = self.len.replace(self.len.get() + 1);
        if index / CHUNK == self.chunks().len() {
            self.grow();
        }
        // SAFETY: the caller's promise.
        unsafe { self.fill(index, object) }
    }

    /// # Safety
    /// As for [`Self::push`].
    #[inline]
    unsafe fn fill<'s>(&self, index: usize, object: Ref) -> Handle<'s> {
        let slot = self.slot(index);
        slot.store(Some(object.address()), Relaxed);
        // SAFETY: the slot is not null. It stays where it is, and a root, until it is released.
        unsafe { Handle::of_root(&*std::ptr::from_ref(slot)).unwrap_unchecked() }
    }

    /// A handle for native code, in a slot that it has deleted since `frame` if there is one.
    ///
    /// # Safety
    /// As for [`Self::push`].
    #[inline]
    pub(crate) unsafe fn push_reusing<'s>(&self, object: Ref, frame: HandleMark) -> Handle<'s> {
        let mut deleted = self.deleted.borrow_mut();
        while let Some(&index) = deleted.peek().filter(|&&index| index >= frame.0) {
            deleted.pop();
            if index < self.len.get() && self.slot(index).is_null() {
                // SAFETY: the caller's promise.
                return unsafe { self.fill(index, object) };
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.push(object) }
    }

    #[inline]
    pub fn mark(&self) -> HandleMark {
        HandleMark(self.len.get())
    }

    /// Frees every handle made since `mark`.
    ///
    /// # Safety
    /// None of them may be used again.
    #[inline]
    pub unsafe fn release_to(&self, mark: HandleMark) {
        self.len.set(self.len.get().min(mark.0));
    }

    /// As [`Self::release_to`], but for some handles that native code keeps. Its later ones fill the gaps.
    ///
    /// # Safety
    /// None of the others may be used again.
    pub unsafe fn release_all_but<'a>(&self, mark: HandleMark, kept: impl Iterator<Item = Handle<'a>>) {
        let kept: std::collections::BTreeSet<_> = kept.filter_map(|handle| self.index_of(handle)).collect();
        let end = kept.last().map_or(mark.0, |last| mark.0.max(last + 1));
        for index in (mark.0..end).filter(|index| !kept.contains(index)) {
            self.slot(index).store(None, Relaxed);
            self.deleted.borrow_mut().push(index);
        }
        self.len.set(self.len.get().min(end));
    }

    fn index_of(&self, handle: Handle) -> Option<usize> {
        let address = handle.root().as_ptr().addr();
        let (&start, &chunk) = self.chunk_indices.borrow().range(..=address).next_back()?;
        let offset = (address - start) / size_of::<usize>();
        Some(chunk * CHUNK + offset).filter(|&index| offset < CHUNK && index < self.len.get())
    }

    /// Frees one handle early, if it is a local one.
    pub fn delete(&self, handle: Handle) {
        if let Some(index) = self.index_of(handle) {
            self.slot(index).store(None, Relaxed);
            self.deleted.borrow_mut().push(index);
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = &ObjectWord> {
        (0..self.len.get()).map(|index| self.slot(index))
    }

    pub(crate) fn visit(&self, visit: &mut dyn FnMut(*mut usize)) {
        self.roots().filter(|slot| !slot.is_null()).for_each(|slot| visit(slot.as_ptr()));
    }
}
