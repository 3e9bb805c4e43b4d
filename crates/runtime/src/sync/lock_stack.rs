//! The objects that a thread has thin-locked. All entries for one object are adjacent, which generated code relies on.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use layout::ThreadWords;
use layout::thread::LOCK_STACK_CAPACITY;

#[derive(Clone, Copy)]
pub struct LockStack<'a>(pub &'a ThreadWords);

impl<'a> LockStack<'a> {
    #[inline]
    fn entries(self) -> &'a [AtomicUsize] {
        &self.0.lock_stack[..self.0.lock_count.load(Relaxed) as usize]
    }

    #[inline]
    pub fn is_full(self) -> bool {
        self.entries().len() == LOCK_STACK_CAPACITY
    }

    #[inline]
    pub fn top(self) -> Option<usize> {
        self.entries().last().map(|entry| entry.load(Relaxed))
    }

    #[inline]
    pub fn count(self, object: usize) -> u32 {
        self.entries().iter().filter(|entry| entry.load(Relaxed) == object).count() as u32
    }

    #[inline]
    pub fn push(self, object: usize) {
        let length = self.entries().len();
        self.0.lock_stack[length].store(object, Relaxed);
        self.0.lock_count.store(length as u32 + 1, Relaxed);
    }

    /// Removes the newest entry for `object`, and returns whether there was one.
    pub fn remove(self, object: usize) -> bool {
        let entries = self.entries();
        let Some(index) = entries.iter().rposition(|entry| entry.load(Relaxed) == object) else { return false };
        entries[index..].windows(2).for_each(|pair| pair[0].store(pair[1].load(Relaxed), Relaxed));
        self.0.lock_count.store(entries.len() as u32 - 1, Relaxed);
        true
    }
}
