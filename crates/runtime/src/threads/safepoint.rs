//! Stops every thread that may touch the heap.
//!
//! A thread sets `is_running` and then reads `REQUEST`; the stopping thread does the reverse, so one sees the other.
//! Both write with a swap, which costs what a store does on x86-64, and which an emulator of AArch64 keeps in order.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use layout::thread::POLL_REQUEST;
use parking_lot::{Mutex, MutexGuard};

use crate::Thread;
use crate::sync::{Event, futex};

const NONE: u32 = 0;
const REQUESTED: u32 = 1;
/// Requested, and some thread sleeps until it is over.
const AWAITED: u32 = 2;

static REQUEST: AtomicU32 = AtomicU32::new(NONE);
/// The request stays for ever, and only the thread that made it passes.
static HAS_ENDED: AtomicBool = AtomicBool::new(false);
static THREAD_STOPPED: Event = Event::new();
/// Leaving the VM has no fence, so its signal can be missed.
const RECHECK_INTERVAL: Duration = Duration::from_micros(500);

struct Registered(*const Thread);

// SAFETY: a thread stays allocated while it is registered, and others touch only its atomics unless it is stopped.
unsafe impl Send for Registered {}

static THREADS: Mutex<Vec<Registered>> = Mutex::new(Vec::new());

pub(super) fn register(t: &Thread) {
    THREADS.lock().push(Registered(t));
}

pub(super) fn unregister(t: &Thread) {
    let mut threads = THREADS.lock();
    if let Some(index) = threads.iter().rposition(|thread| std::ptr::eq(thread.0, t)) {
        threads.remove(index);
    }
}

impl Thread {
    /// Comes back from native code, waiting for any safepoint to end.
    #[inline]
    pub fn enter_vm(&mut self) {
        self.control.is_running.swap(true, SeqCst);
        if REQUEST.load(SeqCst) != NONE {
            self.wait_out_safepoint();
        }
    }

    /// Lets collections run. The thread must not touch the heap or its handles until [`Self::enter_vm`].
    #[inline]
    pub fn leave_vm(&mut self) {
        self.control.is_running.store(false, Release);
        if REQUEST.load(Relaxed) != NONE {
            THREAD_STOPPED.set();
        }
    }

    /// False while the thread is blocked or in native code.
    pub fn is_in_vm(&self) -> bool {
        self.control.is_running.load(Relaxed)
    }

    /// Runs `body`, which must not touch the heap or any handle, outside the VM.
    ///
    /// Coming back may wait for a safepoint, so a lock that `body` returns must be one that every thread takes this way.
    #[inline]
    pub fn blocking<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.leave_vm();
        let result = body();
        self.enter_vm();
        result
    }

    #[cold]
    fn wait_out_safepoint(&mut self) {
        while REQUEST.load(SeqCst) != NONE && !self.control.has_ended_vm {
            self.leave_vm();
            while REQUEST.compare_exchange(REQUESTED, AWAITED, SeqCst, SeqCst) != Err(NONE) {
                futex::wait(&REQUEST, AWAITED, None);
            }
            self.control.is_running.swap(true, SeqCst);
        }
    }
}

/// Stops for a safepoint if one is wanted.
#[inline]
pub fn poll(t: &mut Thread) {
    if REQUEST.load(Relaxed) != NONE {
        t.wait_out_safepoint();
    }
}

/// Runs `operation` while all other threads are stopped. It gets every attached thread, with the caller first.
/// A collection may happen before it runs. It must not allocate or block.
pub fn at_safepoint<R>(t: &mut Thread, operation: impl FnOnce(&[&Thread]) -> R) -> R {
    World::lock(t).stop(t, |stopped| operation(&stopped.threads))
}

/// Stops all other threads for good: those in native code as soon as they come back. The caller can still use the VM,
/// since the exit handlers of libraries run on it.
pub fn stop_others_forever(t: &mut Thread) {
    World::lock(t).stop(t, |_| HAS_ENDED.store(true, Relaxed));
    t.control.has_ended_vm = true;
}

/// The right to stop the other threads. While it is held, none attaches or detaches.
pub(crate) struct World(MutexGuard<'static, Vec<Registered>>);

pub(crate) struct Stopped<'a> {
    pub threads: Vec<&'a Thread>,
    pub time_to_stop: Duration,
}

impl World {
    pub fn lock(t: &mut Thread) -> Self {
        let has_ended_vm = t.control.has_ended_vm;
        // A thread that will never come back into the VM must not take the lock with it.
        let lock = || Some(THREADS.lock()).filter(|_| has_ended_vm || !HAS_ENDED.load(Relaxed));
        Self(THREADS.try_lock().or_else(|| t.blocking(lock)).expect("a stopped thread stays stopped"))
    }

    /// Only their atomics may be used.
    pub fn threads(&self) -> impl Iterator<Item = &Thread> {
        // SAFETY: a registered thread is not freed while the lock is held.
        self.0.iter().map(|thread| unsafe { &*thread.0 })
    }

    pub fn stop<R>(&self, t: &Thread, operation: impl FnOnce(&Stopped) -> R) -> R {
        let started = Instant::now();
        let threads: Vec<&Thread> =
            [t].into_iter().chain(self.threads().filter(|&other| !std::ptr::eq(other, t))).collect();
        let others = &threads[1..];
        REQUEST.swap(REQUESTED, SeqCst);
        others.iter().for_each(|other| other.words.stack_limit.store(POLL_REQUEST, Relaxed));
        for other in others {
            while other.control.is_running.load(SeqCst) {
                THREAD_STOPPED.wait(Some(Instant::now() + RECHECK_INTERVAL));
            }
        }
        std::sync::atomic::fence(Acquire);
        let stopped = Resume(Stopped { threads, time_to_stop: started.elapsed() });
        operation(&stopped.0)
    }
}

struct Resume<'a>(Stopped<'a>);

impl Drop for Resume<'_> {
    fn drop(&mut self) {
        if HAS_ENDED.load(Relaxed) {
            return;
        }
        for thread in self.0.threads[1..].iter().filter(|thread| !thread.control.owes_access_error.load(Relaxed)) {
            thread.words.stack_limit.store(thread.control.stack.limit, Relaxed);
        }
        if REQUEST.swap(NONE, SeqCst) == AWAITED {
            futex::wake(&REQUEST, i32::MAX);
        }
    }
}
