//! The interface of `src/sync.rs`, on loom's primitives.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

pub use loom::hint::spin_loop;
pub use loom::sync::atomic::{AtomicBool, AtomicUsize};

pub const SPINS_BEFORE_SLEEP: usize = 1;

#[derive(Default)]
pub struct Mutex<T>(loom::sync::Mutex<T>);

pub struct MutexGuard<'a, T>(&'a Mutex<T>, Option<loom::sync::MutexGuard<'a, T>>);

#[derive(Default)]
pub struct Condvar(loom::sync::Condvar);

pub struct NeverTimedOut;

impl<T> Mutex<T> {
    pub fn new(value: T) -> Self {
        Self(loom::sync::Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        MutexGuard(self, Some(self.0.lock().unwrap()))
    }
}

impl<T> MutexGuard<'_, T> {
    pub fn unlocked(guard: &mut Self, body: impl FnOnce()) {
        guard.1 = None;
        body();
        *guard = guard.0.lock();
    }
}

impl<T> Deref for MutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.1.as_ref().unwrap()
    }
}

impl<T> DerefMut for MutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.1.as_mut().unwrap()
    }
}

impl Condvar {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn wait<T>(&self, guard: &mut MutexGuard<T>) {
        guard.1 = Some(self.0.wait(guard.1.take().unwrap()).unwrap());
    }

    pub fn wait_while<T>(&self, guard: &mut MutexGuard<T>, condition: impl Fn(&mut T) -> bool) {
        while condition(guard) {
            self.wait(guard);
        }
    }

    /// So a lost wake-up shows as a deadlock.
    pub fn wait_for<T>(&self, guard: &mut MutexGuard<T>, _: Duration) -> NeverTimedOut {
        self.wait(guard);
        NeverTimedOut
    }

    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    pub fn notify_all(&self) {
        self.0.notify_all();
    }
}

impl NeverTimedOut {
    pub fn timed_out(&self) -> bool {
        false
    }
}
