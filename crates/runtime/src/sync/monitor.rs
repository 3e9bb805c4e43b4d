//! An inflated lock: a mutex that lets arriving threads barge, and a wait set.
//!
//! At most one queued thread is awake at a time, so a busy monitor changes hands without system calls.
//! `notify` moves a waiter to the entry queue, and it wakes only when the monitor is free.

use crate::Handle;
use crate::events::{self, EventKind};

use std::collections::VecDeque;
use std::mem::offset_of;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Instant;

use layout::ObjectWord;
use layout::monitor::{self, LOCKED, QUEUED, UNMOUNTED_QUEUED, UNMOUNTED_WAKING, WAKING};
use os::spin::Spinner;
use parking_lot::Mutex;

use crate::java_thread::{Status, set_status};
use crate::sync::parking::is_interrupted;
use crate::sync::unmounted;
use crate::sync::unmounted::Ticket;
use crate::thread::wakeups::Wakeups;
use crate::{Ref, Thread, java_thread, post, thread};

const NO_OWNER: u64 = 0;
/// The owner has the object on its lock stack, and has not yet noticed that another thread inflated the lock.
pub const THIN_OWNER: u64 = 1;

/// Looking at a busy lock takes its cache line from the owner, so spinners look seldom.
pub const LOCK_SPIN_GAP: u32 = 128;

pub(super) enum Waiter {
    Mounted { wakeups: &'static Wakeups, thread: *const Thread<'static> },
    Unmounted(Arc<Ticket>),
}

// SAFETY: a thread cannot end while it is in a wait set, and only its atomics are used.
unsafe impl Send for Waiter {}

#[derive(Default)]
pub(super) struct Queues {
    entering: VecDeque<&'static Wakeups>,
    pub unmounted: VecDeque<Arc<Ticket>>,
    pub waiting: VecDeque<Waiter>,
    /// How many of the unmounted threads in `waiting` have stopped waiting.
    pub stale_waiters: usize,
    /// The id of the Java thread that has last left the monitor to one in a queue.
    last_leaver: i64,
}

impl Queues {
    /// The calling thread is about to wake one.
    pub fn note_leaver(&mut self) {
        if events::is_wanted(EventKind::MonitorEntered) {
            self.last_leaver = thread::with_current(java_thread::current_id).unwrap_or(0);
        }
    }
}

#[derive(Default)]
#[repr(C, align(64))]
pub struct Monitor {
    pub(super) state: AtomicU32,
    /// How often the owner has entered. Only it uses this.
    pub(super) entries: AtomicU32,
    owner: AtomicU64,
    /// Threads that rely on this monitor across a safepoint without owning it.
    pub(super) users: AtomicU32,
    /// What the header's hash bits would hold.
    pub hash: AtomicU32,
    pub object: ObjectWord,
    spinner: Spinner,
    pub(super) queues: Mutex<Queues>,
}

const _: () = assert!(
    offset_of!(Monitor, state) == monitor::STATE_OFFSET as usize
        && offset_of!(Monitor, entries) == monitor::ENTRIES_OFFSET as usize
        && offset_of!(Monitor, owner) == monitor::OWNER_OFFSET as usize
);

impl Monitor {
    /// Readies an unused monitor.
    pub fn reset(&self, object: Ref, hash: u32, is_thin_locked: bool) {
        self.object.store(Some(object.address()), Relaxed);
        self.hash.store(hash, Relaxed);
        self.state.store(if is_thin_locked { LOCKED } else { 0 }, Relaxed);
        self.owner.store(if is_thin_locked { THIN_OWNER } else { NO_OWNER }, Relaxed);
    }

    pub fn is_idle(&self) -> bool {
        self.state.load(Relaxed) == 0 && self.users.load(Relaxed) == 0
    }

    #[inline]
    pub fn owner(&self) -> u64 {
        self.owner.load(Relaxed)
    }

    #[inline]
    pub fn set_owner(&self, owner: u64, entries: u32) {
        self.owner.store(owner, Relaxed);
        self.entries.store(entries, Relaxed);
    }

    #[inline]
    pub fn entry_count(&self) -> u32 {
        self.entries.load(Relaxed)
    }

    pub fn reenter(&self) {
        self.entries.store(self.entries.load(Relaxed) + 1, Relaxed);
    }

    /// Locks a monitor that the thread does not own.
    #[inline]
    pub fn enter(&self, t: &mut Thread) {
        if self.lock_soon() {
            return self.set_owner(t.monitor_owner(), 1);
        }
        self.report_contention(t);
        self.enter_contended(t);
    }

    /// Locks if that takes no more than some spinning. The caller must then set the owner.
    pub(super) fn lock_soon(&self) -> bool {
        self.try_lock(0) || self.spinner.spin(LOCK_SPIN_GAP, || self.try_lock(0))
    }

    pub(super) fn object<'s>(&self, t: &Thread<'s>) -> Handle<'s> {
        t.load_root(&self.object).expect("a monitor in use has an object")
    }

    /// The monitor is not taken back while listeners run.
    pub(super) fn report_contention(&self, t: &mut Thread) {
        if events::is_wanted(EventKind::MonitorContended) {
            self.users.fetch_add(1, Relaxed);
            t.locking.blocked_on.store(std::ptr::from_ref(&self.object).cast_mut(), Relaxed);
            t.scope(|t| {
                let object = self.object(t);
                post!(t, MonitorContended(object));
            });
            t.locking.blocked_on.store(std::ptr::null_mut(), Relaxed);
            self.users.fetch_sub(1, Relaxed);
        }
    }

    /// The thread owns the monitor, and had reported contention for it.
    pub(super) fn report_entry(&self, t: &mut Thread) {
        if events::is_wanted(EventKind::MonitorEntered) {
            t.locking.waker.store(std::mem::take(&mut self.queues.lock().last_leaver), Relaxed);
            t.scope(|t| {
                let object = self.object(t);
                post!(t, MonitorEntered(object));
            });
        }
    }

    pub(super) fn enter_contended(&self, t: &mut Thread) {
        self.users.fetch_add(1, Relaxed);
        t.locking.blocked_on.store(std::ptr::from_ref(&self.object).cast_mut(), Relaxed);
        self.sleep_for_lock(t);
        self.leave_while_suspended(t);
        t.locking.blocked_on.store(std::ptr::null_mut(), Relaxed);
        self.users.fetch_sub(1, Relaxed);
        self.set_owner(t.monitor_owner(), 1);
        self.report_entry(t);
    }

    fn sleep_for_lock(&self, t: &mut Thread) {
        let wakeups = t.locking.wakeups.0;
        t.blocking_as(Status::Blocked, || {
            if !self.lock_or_queue(wakeups, 0) {
                self.lock_from_queue(wakeups);
            }
        });
    }

    /// A thread that was suspended while it slept must not keep others out. The monitor is locked before and after.
    fn leave_while_suspended(&self, t: &mut Thread) {
        while t.must_stay_suspended() {
            self.unlock();
            set_status(t, t, Status::Blocked);
            t.obey_suspension();
            self.sleep_for_lock(t);
        }
    }

    /// On success, also clears the bits of `clear`.
    #[inline]
    fn try_lock(&self, clear: u32) -> bool {
        let state = self.state.load(Relaxed);
        state & LOCKED == 0 && self.state.compare_exchange(state, state & !clear | LOCKED, Acquire, Relaxed).is_ok()
    }

    /// Returns whether it locked. Either way it clears the bits of `clear`.
    fn lock_or_queue(&self, wakeups: &'static Wakeups, clear: u32) -> bool {
        let mut queues = self.queues.lock();
        let next = |state: u32| Some(state & !clear | if state & LOCKED == 0 { LOCKED } else { QUEUED });
        let (Ok(before) | Err(before)) = self.state.fetch_update(SeqCst, Relaxed, next);
        if before & LOCKED == 0 {
            return true;
        }
        // A thread that was woken in vain keeps its place.
        if clear == WAKING {
            queues.entering.push_front(wakeups)
        } else {
            queues.entering.push_back(wakeups)
        }
        false
    }

    fn lock_from_queue(&self, wakeups: &'static Wakeups) {
        loop {
            while !wakeups.is_chosen.swap(false, Acquire) {
                wakeups.wakeup.wait(None);
            }
            let try_lock = || self.try_lock(WAKING);
            if try_lock() || self.spinner.spin(LOCK_SPIN_GAP, try_lock) || self.lock_or_queue(wakeups, WAKING) {
                return;
            }
        }
    }

    /// Leaves a monitor that the thread owns, once.
    #[inline]
    pub fn exit(&self) {
        match self.entries.load(Relaxed) {
            1 => self.unlock(),
            entries => self.entries.store(entries - 1, Relaxed),
        }
    }

    #[inline]
    pub fn unlock(&self) {
        self.owner.store(NO_OWNER, Relaxed);
        let state = self.state.fetch_sub(LOCKED, SeqCst);
        if state & (QUEUED | WAKING) == QUEUED {
            self.wake_one();
        }
        if state & (UNMOUNTED_QUEUED | UNMOUNTED_WAKING) == UNMOUNTED_QUEUED {
            unmounted::wake_one(self);
        }
    }

    /// Claims the waking of one of the `count` threads in the queue that has these two bits. The queues must be locked.
    pub(super) fn begin_waking(&self, queued: u32, waking: u32, count: usize) -> bool {
        let change = if count > 1 { waking } else { waking | queued };
        // If another thread has locked the monitor meanwhile, waking someone is its job.
        let next = |state: u32| (state & (LOCKED | queued | waking) == queued).then_some(state ^ change);
        self.state.fetch_update(SeqCst, Relaxed, next).is_ok()
    }

    #[inline(never)]
    fn wake_one(&self) {
        let mut queues = self.queues.lock();
        if self.begin_waking(QUEUED, WAKING, queues.entering.len())
            && let Some(wakeups) = queues.entering.pop_front()
        {
            queues.note_leaver();
            drop(queues);
            wakeups.is_chosen.store(true, Release);
            wakeups.wakeup.set();
        }
    }

    /// Gives up the monitor until a notification, an interrupt or the deadline, and returns whether it was notified.
    pub fn wait(&self, t: &mut Thread, status: Status, deadline: Option<Instant>) -> bool {
        let (wakeups, entries) = (t.locking.wakeups.0, self.entries.load(Relaxed));
        self.users.fetch_add(1, Relaxed);
        t.locking.blocked_on.store(std::ptr::from_ref(&self.object).cast_mut(), Relaxed);
        set_status(t, t, status);
        self.queues.lock().waiting.push_back(Waiter::Mounted { wakeups, thread: std::ptr::from_ref(t).cast() });
        self.unlock();
        while !wakeups.is_chosen.load(Acquire) && !is_interrupted(t) {
            if !t.blocking(|| wakeups.wakeup.wait(deadline)) {
                break;
            }
        }

        let was_notified = wakeups.is_chosen.load(Acquire) || !self.leave_wait_set(wakeups);
        if !self.try_lock_after_wait(wakeups, was_notified) {
            t.blocking_as(Status::Blocked, || {
                if was_notified || !self.lock_or_queue(wakeups, 0) {
                    self.lock_from_queue(wakeups);
                }
            });
        }
        self.leave_while_suspended(t);
        set_status(t, t, Status::Runnable);
        self.set_owner(t.monitor_owner(), entries);
        t.locking.blocked_on.store(std::ptr::null_mut(), Relaxed);
        self.users.fetch_sub(1, Relaxed);
        was_notified
    }

    fn try_lock_after_wait(&self, wakeups: &Wakeups, was_notified: bool) -> bool {
        if !was_notified {
            return self.try_lock(0);
        }
        let locked = wakeups.is_chosen.load(Acquire) && self.try_lock(WAKING);
        if locked {
            wakeups.is_chosen.store(false, Relaxed);
        }
        locked
    }

    /// Returns false if a notification has removed the thread already.
    fn leave_wait_set(&self, wakeups: &Wakeups) -> bool {
        let waiting = &mut self.queues.lock().waiting;
        waiting
            .iter()
            .position(|waiter| matches!(waiter, Waiter::Mounted { wakeups: own, .. } if std::ptr::eq(*own, wakeups)))
            .and_then(|at| waiting.remove(at))
            .is_some()
    }

    /// Notifies up to `count` waiters. The thread must own the monitor.
    pub fn notify(&self, t: &Thread, mut count: usize) {
        let queues = &mut *self.queues.lock();
        while count > 0
            && let Some(waiter) = queues.waiting.pop_front()
        {
            match waiter {
                Waiter::Mounted { wakeups, thread } => {
                    // SAFETY: the thread is still inside `wait`, which it cannot leave without this monitor.
                    let thread = unsafe { &*thread };
                    set_status(t, thread, Status::Blocked);
                    thread.locking.waker.store(java_thread::current_id(t), Relaxed);
                    queues.entering.push_back(wakeups);
                    self.state.fetch_or(QUEUED, SeqCst);
                    count -= 1;
                }
                Waiter::Unmounted(ticket) => count -= usize::from(ticket.notify(t, queues)),
            }
        }
    }
}
