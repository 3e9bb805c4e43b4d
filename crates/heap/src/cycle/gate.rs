//! Lets one thread work on some state in the background, and a pause take that from it at any time.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::sync::{AtomicBool, Condvar, Mutex, MutexGuard};

#[derive(Default)]
pub struct Gate<T> {
    state: Mutex<T>,
    /// It is only a request, so it needs no ordering. It is cleared under the lock.
    is_wanted: AtomicBool,
    pause_ended: Condvar,
    work_came: Condvar,
}

pub enum Progress {
    Unfinished,
    /// Only a pause can take the work further.
    Stuck,
    Idle,
}

pub struct Interruption<'a, T> {
    gate: &'a Gate<T>,
    state: MutexGuard<'a, T>,
}

impl<T> Gate<T> {
    /// Only one thread at a time may call it.
    pub fn interrupt(&self) -> Interruption<'_, T> {
        self.is_wanted.store(true, Relaxed);
        Interruption { gate: self, state: self.state.lock() }
    }

    /// Calls `work` between pauses, with a test of whether to go on. Returns true once that is stuck, and false once it
    /// has been idle for `patience`.
    pub fn work(&self, patience: Duration, work: impl Fn(&mut T, &(dyn Fn() -> bool + Sync)) -> Progress) -> bool {
        let (mut state, is_wanted) = (self.state.lock(), &self.is_wanted);
        loop {
            self.pause_ended.wait_while(&mut state, |_| is_wanted.load(Relaxed));
            match work(&mut state, &|| !is_wanted.load(Relaxed)) {
                Progress::Unfinished => {}
                Progress::Stuck => return true,
                Progress::Idle if self.work_came.wait_for(&mut state, patience).timed_out() => return false,
                Progress::Idle => {}
            }
        }
    }
}

impl<T> Interruption<'_, T> {
    /// Wakes a thread that was idle. Most pauses leave it nothing to do, and waking it would cost each a system call.
    pub fn announce_work(&self) {
        self.gate.work_came.notify_all();
    }
}

impl<T> std::ops::Deref for Interruption<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.state
    }
}

impl<T> std::ops::DerefMut for Interruption<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.state
    }
}

impl<T> Drop for Interruption<'_, T> {
    fn drop(&mut self) {
        self.gate.is_wanted.store(false, Relaxed);
        self.gate.pause_ended.notify_all();
    }
}
