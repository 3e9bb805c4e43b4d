//! The objects that a thread has thin-locked. All entries for one object are adjacent, which generated code relies on.

use std::sync::atomic::Ordering::Relaxed;

use layout::ObjectWord;
use layout::thread::LOCK_STACK_CAPACITY;

use crate::{Ref, Thread};

#[derive(Clone, Copy)]
pub struct LockStack<'a, 's>(pub &'a Thread<'s>);

impl<'a> LockStack<'a, '_> {
    #[inline]
    fn entries(self) -> &'a [ObjectWord] {
        &self.0.words.lock_stack[..self.0.words.lock_count.load(Relaxed) as usize]
    }

    #[inline]
    pub fn is_full(self) -> bool {
        self.entries().len() == LOCK_STACK_CAPACITY
    }

    #[inline]
    pub fn top(self) -> Option<Ref<'a>> {
        self.entries().last().and_then(|entry| self.0.peek(entry))
    }

    #[inline]
    pub fn count(self, object: Ref) -> u32 {
        self.entries().iter().filter(|entry| entry.load(Relaxed) == Some(object.address())).count() as u32
    }

    #[inline]
    pub fn push(self, object: Ref) {
        let length = self.entries().len();
        self.0.words.lock_stack[length].store(Some(object.address()), Relaxed);
        self.0.words.lock_count.store(length as u32 + 1, Relaxed);
    }

    /// Removes the newest entry for `object`, and returns whether there was one.
    pub fn remove(self, object: Ref) -> bool {
        let entries = self.entries();
        let Some(index) = entries.iter().rposition(|entry| entry.load(Relaxed) == Some(object.address())) else {
            return false;
        };
        entries[index..].windows(2).for_each(|pair| pair[0].store(pair[1].load(Relaxed), Relaxed));
        self.0.words.lock_count.store(entries.len() as u32 - 1, Relaxed);
        true
    }
}
