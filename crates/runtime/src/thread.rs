//! A thread's state inside the VM. Holding a `&mut Thread` proves that no collection is in progress.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use layout::ThreadWords;

use crate::handle::{HandleStack, address_of};
use crate::{Handle, exec, gc, loader, sync, threads};

#[derive(Default)]
#[repr(C)]
pub struct Thread {
    pub words: ThreadWords,
    pub handles: HandleStack,
    pub gc: gc::ThreadState,
    pub sync: sync::ThreadState,
    pub exec: exec::ThreadState,
    pub control: threads::ThreadState,
    pub native: crate::native::ThreadState,
    pub(crate) images: crate::values::Images,
    pub(crate) definitions: loader::DefinitionStack,
    pub(crate) making_out_of_memory_error: bool,
}

impl Thread {
    /// A local handle for the object at `address`, which must be current; `None` for zero.
    #[inline]
    pub fn handle(&self, address: usize) -> Option<Handle> {
        NonZeroUsize::new(address).map(|address| self.handles.push(address))
    }

    /// A local handle that no longer depends on the slot behind `handle`.
    pub fn local(&self, handle: Handle) -> Handle {
        self.handle(handle.address()).expect("a live handle")
    }

    /// Frees the handles that `body` makes, so its result must hold none.
    #[inline]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.handles.mark();
        let result = body(self);
        self.handles.release_to(mark);
        result
    }

    /// `Thread.currentThread()`; `None` before the thread has a Java object.
    pub fn java_thread(&self) -> Option<Handle> {
        self.handle(self.words.current_thread.load(Relaxed))
    }

    /// The platform thread, also while it carries a virtual one.
    pub fn carrier_thread(&self) -> Option<Handle> {
        self.handle(self.words.carrier_thread.load(Relaxed))
    }

    /// Makes `thread` both the current and the carrier thread.
    pub fn set_java_thread(&mut self, thread: Option<Handle>) {
        self.words.current_thread.store(address_of(thread), Relaxed);
        self.words.carrier_thread.store(address_of(thread), Relaxed);
    }

    /// Visits each non-null root of the thread, other than those in its Java frames.
    pub fn visit_roots(&self, visit: &mut dyn FnMut(*mut usize)) {
        let words = &self.words;
        let locks = &words.lock_stack[..words.lock_count.load(Relaxed) as usize];
        [&words.pending_exception, &words.current_thread, &words.carrier_thread, &words.scoped_value_cache]
            .into_iter()
            .chain(locks)
            .filter(|word| word.load(Relaxed) != 0)
            .map(AtomicUsize::as_ptr)
            .for_each(&mut *visit);
        self.handles.visit(visit);
    }
}
