//! Suspends and resumes Java threads, and has them throw.
//!
//! A suspended thread waits at its next poll or hook, or on its way back from native code, where it holds no lock of
//! the VM.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{CONTROL, Key, Stored, Table, change_for_all, with_own_orders};
use crate::thread::World;
use crate::{Handle, JResult, Thread, Value};

const RECHECK_INTERVAL: Duration = Duration::from_micros(50);

impl Table {
    /// Returns whether that has changed anything.
    fn set_suspended(&mut self, key: Key, is_suspended: bool) -> bool {
        let was_suspended = self.is_suspended(key);
        let is_exception = is_suspended != (key.is_virtual && self.are_all_virtual_suspended);
        self.change(key, |orders| orders.is_suspended = is_exception.then_some(is_suspended));
        was_suspended != is_suspended
    }

    /// The threads in `except` stay as they are.
    fn set_all_virtual_suspended(&mut self, t: &Thread, are_suspended: bool, except: &[Handle]) {
        let kept: Vec<_> =
            except.iter().map(|&thread| Key::of(t.raw(thread))).map(|key| (key, self.is_suspended(key))).collect();
        self.are_all_virtual_suspended = are_suspended;
        self.orders.values_mut().filter(|orders| orders.is_virtual).for_each(|orders| orders.is_suspended = None);
        self.orders.retain(|_, orders| !orders.is_empty());
        kept.into_iter().for_each(|(key, is_suspended)| _ = self.set_suspended(key, is_suspended));
    }
}

pub fn is_suspended(t: &Thread, thread: Handle) -> bool {
    CONTROL.table.lock().is_suspended(Key::of(t.raw(thread)))
}

/// Says of each thread whether it was not suspended already. On return, none but the caller runs Java code.
pub fn suspend(t: &mut Thread, threads: &[Handle]) -> Vec<bool> {
    let changed = change_for_all(t, |stopped, table| {
        threads.iter().map(|&thread| table.set_suspended(Key::of(stopped.caller.raw(thread)), true)).collect()
    });
    wait_for_suspended_threads(t);
    changed
}

/// That holds for those that start later too.
pub fn suspend_all_virtual(t: &mut Thread, except: &[Handle]) {
    change_for_all(t, |stopped, table| table.set_all_virtual_suspended(stopped.caller, true, except));
    wait_for_suspended_threads(t);
}

/// Until then, their stacks could still change.
fn wait_for_suspended_threads(t: &mut Thread) {
    loop {
        let world = World::lock(t);
        let table = CONTROL.table.lock();
        let is_on_its_way = |runner: &Thread| {
            !runner.is(t) && !runner.is_at_rest() && Key::run_by(t, runner).is_some_and(|key| table.is_suspended(key))
        };
        if !world.threads().any(is_on_its_way) {
            return;
        }
        drop((table, world));
        t.blocking(|| std::thread::sleep(RECHECK_INTERVAL));
    }
}

/// Says of each thread whether it was suspended.
pub fn resume(t: &Thread, threads: &[Handle]) -> Vec<bool> {
    let mut table = CONTROL.table.lock();
    CONTROL.resumed.notify_all();
    threads.iter().map(|&thread| table.set_suspended(Key::of(t.raw(thread)), false)).collect()
}

pub fn resume_all_virtual(t: &Thread, except: &[Handle]) {
    CONTROL.table.lock().set_all_virtual_suspended(t, false, except);
    CONTROL.resumed.notify_all();
}

/// Has `thread` throw `exception` before it runs more Java code. The caller must wake it if it is blocked.
pub fn stop(t: &mut Thread, thread: Handle, exception: Handle) {
    change_for_all(t, |stopped, table| {
        let t = stopped.caller;
        table.change(Key::of(t.raw(thread)), |orders| orders.stop = Some(Stored::new(t, Value::from(exception))));
    });
}

impl Thread<'_> {
    /// It may be asked outside the VM. If it is false, the next three have nothing to do.
    #[inline]
    pub fn is_halted(&self) -> bool {
        self.supervision.is_halted.load(Relaxed)
    }

    #[inline]
    pub fn must_stay_suspended(&self) -> bool {
        self.is_halted() && Key::run_by(self, self).is_some_and(|key| CONTROL.table.lock().is_suspended(key))
    }

    /// Waits for as long as the current Java thread is suspended.
    #[inline]
    pub fn obey_suspension(&mut self) {
        if self.is_halted() {
            self.wait_while_suspended();
        }
    }

    /// As [`Self::obey_suspension`], where the thread can also throw what it has been told to.
    #[inline]
    pub(crate) fn obey_halt(&mut self) -> JResult<()> {
        self.obey_suspension();
        if self.is_halted() { self.throw_as_told() } else { Ok(()) }
    }

    #[cold]
    fn wait_while_suspended(&mut self) {
        while let Some(key) = Key::run_by(self, self).filter(|_| self.must_stay_suspended()) {
            self.blocking(|| CONTROL.resumed.wait_while(&mut CONTROL.table.lock(), |table| table.is_suspended(key)));
        }
        super::brief(self, self);
    }

    #[cold]
    fn throw_as_told(&mut self) -> JResult<()> {
        let exception = with_own_orders(self, |orders| orders.stop.take()?.object(self)).flatten();
        super::brief(self, self);
        exception.map_or(Ok(()), |exception| Err(self.throw_object(exception)))
    }
}
