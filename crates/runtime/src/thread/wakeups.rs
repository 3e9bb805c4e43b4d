//! How other threads wake one thread.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr};

use os::Event;

use crate::thread::THREADS;

///  These are reused but never freed, so signalling a thread that has just ended
/// is at worst a spurious wake-up of another.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct Wakeups {
    _blank_table: BlankTable,
    /// `LockSupport`'s permit.
    pub permit: Event,
    /// Ends a sleep or a wait for a monitor. Whoever it wakes checks for the reason.
    pub wakeup: Event,
    /// A monitor has taken the thread off its entry queue.
    pub is_chosen: AtomicBool,
    pub is_parked: AtomicBool,
    unparker: AtomicPtr<Wakeups>,
}

impl Wakeups {
    /// Those of the thread that has last given it the permit.
    pub fn unparker(&self) -> Option<&'static Self> {
        // SAFETY: wakeups are never freed.
        unsafe { self.unparker.load(Acquire).as_ref() }
    }

    pub fn set_unparker(&self, unparker: &'static Self) {
        self.unparker.store(std::ptr::from_ref(unparker).cast_mut(), Release);
    }
}

/// `Thread.eetop` leads here. async-profiler takes that for a C++ object, and reads the start of its table of methods.
struct BlankTable(#[allow(dead_code, reason = "only profilers read it")] &'static [usize; 8]);

impl Default for BlankTable {
    fn default() -> Self {
        Self(&[0; 8])
    }
}

pub(crate) struct OwnWakeups(pub &'static Wakeups);

impl Default for OwnWakeups {
    fn default() -> Self {
        let wakeups = THREADS.unused_wakeups.lock().pop().unwrap_or_else(|| Box::leak(Box::default()));
        wakeups.permit.take();
        Self(wakeups)
    }
}

impl Drop for OwnWakeups {
    fn drop(&mut self) {
        THREADS.unused_wakeups.lock().push(self.0);
    }
}
