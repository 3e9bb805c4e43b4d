//! Counts threads, and what each has used, for the management beans.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Status, World};
use crate::{Handle, Thread, field_offset};

/// Of platform threads that have a `java.lang.Thread`.
#[derive(Clone, Copy)]
pub struct Totals {
    pub started: u64,
    pub live: u32,
    pub peak: u32,
    /// By the threads that have ended.
    allocated_bytes: usize,
}

static TOTALS: Mutex<Totals> = Mutex::new(Totals { started: 0, live: 0, peak: 0, allocated_bytes: 0 });

#[derive(Default)]
pub(super) struct Account {
    pub times_blocked: AtomicU64,
    pub times_waited: AtomicU64,
    kernel_id: AtomicU64,
}

impl Account {
    pub fn note_status(&self, status: Status) {
        match status {
            Status::Runnable | Status::Terminated => {}
            Status::Blocked => _ = self.times_blocked.fetch_add(1, Relaxed),
            _ => _ = self.times_waited.fetch_add(1, Relaxed),
        }
    }
}

/// Call this on the thread itself.
pub(super) fn open(t: &Thread) {
    // SAFETY: `gettid` has no preconditions.
    t.control.account.kernel_id.store(unsafe { libc::gettid() } as u64, Relaxed);
}

pub(super) fn count_start() {
    let mut totals = TOTALS.lock();
    totals.started += 1;
    totals.live += 1;
    totals.peak = totals.peak.max(totals.live);
}

pub(super) fn count_end(allocated_bytes: usize) {
    let mut totals = TOTALS.lock();
    totals.live -= 1;
    totals.allocated_bytes += allocated_bytes;
}

pub fn totals() -> Totals {
    *TOTALS.lock()
}

pub fn reset_peak() {
    let mut totals = TOTALS.lock();
    totals.peak = totals.live;
}

pub fn id_of(thread: Handle) -> i64 {
    thread.get(field_offset!("java/lang/Thread", "tid"))
}

/// Asks about the live platform thread with this id; zero is the caller. Only that thread's atomics may be read.
pub fn measure<R>(t: &mut Thread, id: i64, question: impl FnOnce(&Thread) -> Option<R>) -> Option<R> {
    if id == 0 {
        return question(t);
    }
    let world = World::lock(t);
    let has_id =
        |other: &&Thread| t.handle(other.words.carrier_thread.load(Relaxed)).is_some_and(|thread| id_of(thread) == id);
    world.threads().find(has_id).and_then(question)
}

pub fn total_allocated_bytes(t: &mut Thread) -> usize {
    let world = World::lock(t);
    let live = world.threads().filter(|thread| thread.words.carrier_thread.load(Relaxed) != 0);
    live.map(Thread::allocated_bytes).sum::<usize>() + totals().allocated_bytes
}

/// The processor time that a thread has used, with or without the kernel's share.
pub fn cpu_time(thread: &Thread, user_only: bool) -> Option<Duration> {
    const PER_THREAD: i32 = 4;
    const USER_CLOCK: i32 = 1;
    const SCHEDULER_CLOCK: i32 = 2;
    // Linux names a thread's clocks by its inverted id, above three bits for the kind.
    let kind = PER_THREAD | if user_only { USER_CLOCK } else { SCHEDULER_CLOCK };
    let clock = !(thread.control.account.kernel_id.load(Relaxed) as i32) << 3 | kind;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    (unsafe { libc::clock_gettime(clock, &mut time) } == 0)
        .then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
