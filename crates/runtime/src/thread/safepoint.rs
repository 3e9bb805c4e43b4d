//! Stops threads that may touch the heap: all of them for a safepoint, or one for a handshake.
//!
//! A thread sets `is_running` and then reads `must_stop`; whoever stops it does the reverse, so one sees the other.
//! Both write with a swap, which costs what a store does on x86-64, and which an emulator of AArch64 keeps in order.
//! A thread that often comes back from C gives up its fence, and whoever stops it has the kernel supply one.

use super::Supervision;

use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::time::{Duration, Instant};

use layout::thread::POLL_REQUEST;
use os::futex;
use parking_lot::MutexGuard;

use crate::thread::THREADS;
use crate::{Thread, vm};

/// In `Threads::resumptions`.
const HAS_SLEEPER: u32 = 1;

/// Leaving the VM has no fence, so its signal can be missed.
const RECHECK_INTERVAL: Duration = Duration::from_micros(500);

pub(super) struct Listed(*const Thread<'static>);

// SAFETY: a thread stays allocated while it is listed, and others touch only its atomics unless it is stopped.
unsafe impl Send for Listed {}

pub(super) fn register(t: &Thread) {
    let mut attached = THREADS.attached.lock();
    t.control.must_stop.store(THREADS.has_ended.load(Relaxed), Relaxed);
    attached.push(Listed(std::ptr::from_ref(t).cast()));
}

pub(super) fn unregister(t: &Thread) {
    let mut attached = THREADS.attached.lock();
    if let Some(index) = attached.iter().rposition(|listed| std::ptr::addr_eq(listed.0, t)) {
        attached.remove(index);
    }
}

impl Thread<'_> {
    /// Comes back from native code, waiting for any safepoint or handshake to end.
    #[inline]
    pub fn enter_vm(&mut self) {
        if self.control.is_unfenced.load(Relaxed) {
            self.control.is_running.store(true, Relaxed);
            std::sync::atomic::compiler_fence(SeqCst);
        } else {
            self.control.is_running.swap(true, SeqCst);
        }
        if self.control.must_stop.load(SeqCst) {
            self.wait_until_resumed();
        }
    }

    /// [`Self::enter_vm`] after a JNI function, which counts as a downcall's stub does.
    #[inline]
    pub fn return_from_c(&mut self) {
        self.enter_vm();
        self.control.fences_left.store(self.control.fences_left.load(Relaxed).wrapping_sub(1), Relaxed);
        self.drop_fence_if_frequent();
    }

    /// After a call to C, inside the VM. One who stops it either sees the flag, or is seen at the next poll.
    #[inline]
    pub(crate) fn drop_fence_if_frequent(&self) {
        let is_frequent = self.control.fences_left.load(Relaxed) == 1;
        if is_frequent && os::remote_fence::is_ready() {
            self.control.is_unfenced.swap(true, SeqCst);
        }
    }

    /// Lets collections run.
    ///
    /// # Safety
    /// Until [`Self::enter_vm`], the thread must not use the heap, a handle, or metadata that nothing keeps alive.
    #[inline]
    pub unsafe fn leave_vm(&mut self) {
        self.control.is_running.store(false, Release);
        if self.control.must_stop.load(Relaxed) {
            THREADS.has_one_stopped.set();
        }
    }

    /// False while the thread is blocked or in native code.
    pub fn is_in_vm(&self) -> bool {
        self.control.is_running.load(Relaxed)
    }

    pub fn is(&self, other: &Thread) -> bool {
        std::ptr::addr_eq(self, other)
    }

    /// Runs `body` outside the VM.
    ///
    /// Coming back may wait for a safepoint, so a lock that `body` returns must be one that every thread takes this
    /// way.
    #[inline]
    pub fn blocking<R>(&mut self, body: impl FnOnce() -> R + Send) -> R {
        // SAFETY: `body` has no thread and, being `Send`, no handle or reference either.
        unsafe { self.leave_vm() };
        let result = body();
        self.enter_vm();
        result
    }

    #[cold]
    fn wait_until_resumed(&mut self) {
        self.control.is_held_up.store(true, Relaxed);
        while self.control.must_stop.load(SeqCst) {
            // SAFETY: the thread only waits.
            unsafe { self.leave_vm() };
            loop {
                let seen = THREADS.resumptions.fetch_or(HAS_SLEEPER, SeqCst) | HAS_SLEEPER;
                if !self.control.must_stop.load(SeqCst) {
                    break;
                }
                futex::wait(&THREADS.resumptions, seen, None);
            }
            self.control.is_running.swap(true, SeqCst);
        }
        self.control.is_held_up.store(false, Release);
    }

    /// Whether it is blocked or in native code of its own accord.
    pub(crate) fn is_at_rest(&self) -> bool {
        let is_held_up = || self.control.is_held_up.load(SeqCst);
        !is_held_up() && self.has_stopped() && !is_held_up()
    }

    fn wants_polls(&self) -> bool {
        let Supervision { is_halted, is_traced, .. } = &self.supervision;
        [&self.control.owes_access_error, is_halted, is_traced].iter().any(|reason| reason.load(Relaxed))
    }

    /// Call this after a change to what [`Self::wants_polls`] reads.
    pub(crate) fn update_stack_limit(&self) {
        self.words.stack_limit.store(self.control.stack.limit, Relaxed);
        // That may have overwritten another thread's request.
        std::sync::atomic::fence(SeqCst);
        if self.wants_polls() || self.control.must_stop.load(Relaxed) {
            self.words.stack_limit.store(POLL_REQUEST, Relaxed);
        }
    }

    /// Once it has been asked to stop, this stays true.
    fn has_stopped(&self) -> bool {
        !self.control.is_running.load(SeqCst)
    }
}

fn ask_to_stop(threads: &[&Thread]) {
    for thread in threads {
        thread.control.must_stop.swap(true, SeqCst);
        thread.words.stack_limit.store(POLL_REQUEST, Relaxed);
    }
    if threads.iter().any(|thread| thread.control.is_unfenced.load(SeqCst)) {
        os::remote_fence::fence_all_threads();
    }
}

fn wait_for_a_thread_to_stop() {
    THREADS.has_one_stopped.wait(Some(Instant::now() + RECHECK_INTERVAL));
}

/// `-XX:+SafepointTimeout`. Says whether it has complained.
#[cold]
fn complain_if_late(threads: &[&Thread], waited: Duration) -> bool {
    let options = &vm().options;
    let running = threads.iter().filter(|thread| !thread.has_stopped());
    let late: Vec<i32> = running.map(|thread| thread.account.kernel_id.load(Relaxed)).collect();
    if late.is_empty() || waited.as_secs_f64() * 1e3 <= options.safepoint_timeout_millis {
        return false;
    }
    eprintln!("Warning: the threads with the nids {late:?} have not reached a safepoint after {waited:.0?}");
    if options.abort_on_safepoint_timeout {
        crash_in(late[0]);
    }
    true
}

fn handshake_deadline() -> Option<Instant> {
    let limit = vm().options.handshake_timeout_millis;
    (limit != 0).then(|| Instant::now() + Duration::from_millis(limit.into()))
}

fn wait_for_handshake(other: &Thread, deadline: Option<Instant>) {
    if deadline.is_some_and(|deadline| deadline < Instant::now()) {
        let id = other.account.kernel_id.load(Relaxed);
        eprintln!("# fatal error: the thread with the nid {id} has not stopped for a handshake in time");
        crash_in(id);
    }
    wait_for_a_thread_to_stop();
}

/// The crash report is then about the thread that is late.
fn crash_in(kernel_id: i32) -> ! {
    os::thread::send_signal(kernel_id, libc::SIGABRT);
    // It may have the signal blocked.
    std::thread::sleep(Duration::from_secs(3));
    std::process::abort()
}

fn resume(threads: &[&Thread]) {
    for thread in threads {
        if !thread.wants_polls() {
            thread.words.stack_limit.store(thread.control.stack.limit, Relaxed);
        }
        thread.control.must_stop.store(false, Release);
    }
    let next = |count: u32| Some((count | HAS_SLEEPER).wrapping_add(1));
    if THREADS.resumptions.fetch_update(SeqCst, SeqCst, next).is_ok_and(|before| before & HAS_SLEEPER != 0) {
        futex::wake(&THREADS.resumptions, i32::MAX);
    }
}

/// Stops for a safepoint or a handshake if one is wanted.
#[inline]
pub fn poll(t: &mut Thread) {
    if t.control.must_stop.load(Relaxed) {
        t.wait_until_resumed();
    }
}

/// Runs `operation` while all other threads are stopped. A collection may happen before it runs.
pub fn at_safepoint<'s, R>(t: &mut Thread<'s>, operation: impl FnOnce(&Stopped<'_, 's>) -> R) -> R {
    World::lock(t).stop(t, operation)
}

/// Runs `operation` on the thread that `is_wanted` picks, while only that one is stopped. `None` if there is none.
/// `is_wanted` may read only a thread's atomics, which can change before the thread stops.
pub fn handshake<'s, R>(
    t: &mut Thread<'s>,
    is_wanted: impl Fn(&Thread<'s>, &Thread) -> bool,
    operation: impl FnOnce(&Thread<'s>, &Thread) -> R,
) -> Option<R> {
    let world = World::lock(t);
    let target = world.threads().find(|other| is_wanted(t, other))?;
    if target.is(t) {
        return Some(operation(t, target));
    }
    ask_to_stop(&[target]);
    let deadline = handshake_deadline();
    while !target.has_stopped() {
        wait_for_handshake(target, deadline);
    }
    let result = operation(t, target);
    resume(&[target]);
    Some(result)
}

/// Runs `operation` on each other thread that `is_wanted`, as it stops. None of them waits for the others to stop.
pub fn handshake_each(t: &mut Thread, is_wanted: impl Fn(&Thread) -> bool, mut operation: impl FnMut(&Thread)) {
    let world = World::lock(t);
    let mut pending: Vec<_> = world.threads().filter(|other| !other.is(t) && is_wanted(other)).collect();
    ask_to_stop(&pending);
    let deadline = handshake_deadline();
    while !pending.is_empty() {
        let stopped: Vec<_> = pending.extract_if(.., |other| other.has_stopped()).collect();
        if stopped.is_empty() {
            wait_for_handshake(pending[0], deadline);
            continue;
        }
        stopped.iter().for_each(|other| operation(other));
        resume(&stopped);
    }
}

/// Stops all other threads for good: those in native code as soon as they come back. The caller can still use the VM,
/// since the exit handlers of libraries run on it.
pub fn stop_others_forever(t: &mut Thread) {
    at_safepoint(t, |_| THREADS.has_ended.store(true, Relaxed));
    t.control.has_ended_vm = true;
}

/// The right to stop other threads. While it is held, none attaches or detaches.
pub struct World(MutexGuard<'static, Vec<Listed>>);

/// A safepoint that lasts for `'p`.
pub struct Stopped<'p, 's> {
    /// It can make handles, but neither allocate nor block.
    pub caller: &'p Thread<'s>,
    /// Every attached thread, the caller too.
    pub threads: Vec<&'p Thread<'p>>,
    pub time_to_stop: Duration,
}

#[derive(Clone, Copy)]
pub struct SafepointTimes {
    /// Until the last thread had stopped.
    pub reaching: Duration,
    pub total: Duration,
}

/// Events are above threads, so start-up ties the two together.
pub(crate) fn set_safepoint_observer(observer: fn(SafepointTimes)) {
    THREADS.safepoint_observer.get_or_init(|| observer);
}

impl World {
    pub fn lock(t: &mut Thread) -> Self {
        let has_ended_vm = t.control.has_ended_vm;
        // A thread that will never come back into the VM must not take the lock with it.
        let lock = || Some(THREADS.attached.lock()).filter(|_| has_ended_vm || !THREADS.has_ended.load(Relaxed));
        let wait_for_lock = || {
            t.control.is_held_up.store(true, Relaxed);
            let guard = t.blocking(lock);
            t.control.is_held_up.store(false, Release);
            guard
        };
        Self(THREADS.attached.try_lock().or_else(wait_for_lock).expect("a stopped thread stays stopped"))
    }

    /// `None` while another thread has it, and once the VM has ended.
    pub(crate) fn try_lock() -> Option<Self> {
        THREADS.attached.try_lock().filter(|_| !THREADS.has_ended.load(Relaxed)).map(Self)
    }

    /// Runs `operation` if `other` is outside the VM, and keeps it there meanwhile. It waits for nothing.
    pub(crate) fn if_resting<R>(&self, other: &Thread, operation: impl FnOnce() -> R) -> Option<R> {
        if other.is_in_vm() {
            return None;
        }
        ask_to_stop(&[other]);
        let result = other.has_stopped().then(operation);
        resume(&[other]);
        result
    }

    /// Only their atomics may be used.
    pub fn threads(&self) -> impl Iterator<Item = &Thread<'_>> {
        // SAFETY: a listed thread is not freed while the lock is held.
        self.0.iter().map(|listed| unsafe { &*listed.0.cast() })
    }

    pub fn stop<'s, R>(&self, t: &mut Thread<'s>, operation: impl FnOnce(&Stopped<'_, 's>) -> R) -> R {
        let started = Instant::now();
        let others: Vec<_> = self.threads().filter(|other| !other.is(t)).collect();
        ask_to_stop(&others);
        let mut may_complain = vm().options.safepoint_timeout;
        for other in &others {
            while !other.has_stopped() {
                wait_for_a_thread_to_stop();
                may_complain = may_complain && !complain_if_late(&others, started.elapsed());
            }
        }
        // Made anew, for the shorter lifetime of the safepoint.
        let threads = self.threads().collect();
        let reaching = started.elapsed();
        let result = operation(&Stopped { caller: t, threads, time_to_stop: reaching });
        if !THREADS.has_ended.load(Relaxed) {
            let times = SafepointTimes { reaching, total: started.elapsed() };
            resume(&others);
            THREADS.safepoint_observer.get().inspect(|observer| observer(times));
        }
        result
    }
}
