//! Gives objects monitors, which their headers name by index, and takes idle ones back at each collection.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use layout::header::{HASH_BITS, HASH_SHIFT, INFLATED, LOCK_MASK, THIN_LOCKED};

use crate::sync::MONITORS;
use crate::sync::monitor::Monitor;
use crate::thread::Stopped;
use crate::{JResult, Ref, Thread, thread};

/// The status bits that stay in the header of an inflated object.
const KEPT_BITS: u32 = ((1 << HASH_SHIFT) - 1) & !LOCK_MASK;

pub(super) struct Indices {
    in_use: Vec<u32>,
    free: Vec<u32>,
    /// How many were in use after idle ones were last taken back.
    busy: usize,
}

impl Indices {
    pub const NONE: Self = Self { in_use: Vec::new(), free: Vec::new(), busy: 0 };
}

/// Monitors take nothing of the heap, so this many more than twice the busy ones cause a safepoint of their own.
const IDLE_ALLOWANCE: usize = 30_000;
/// The other indices serve locks that are held already, whose inflation cannot fail.
const MAX_ENTERED: usize = 3 << (HASH_BITS - 2);

#[inline]
fn monitor_at(index: u32) -> &'static Monitor {
    let first = 1 << index.ilog2();
    let chunk =
        MONITORS.chunks[index.ilog2() as usize].get_or_init(|| (0..first).map(|_| Monitor::default()).collect());
    &chunk[(index - first) as usize]
}

/// The monitor that a status word names, if any.
#[inline]
pub fn monitor_in(status: u32) -> Option<&'static Monitor> {
    (status & LOCK_MASK == INFLATED).then(|| monitor_at(status >> HASH_SHIFT))
}

/// Comes before a thread inflates a lock in order to enter it. May reach a safepoint.
pub fn make_room(t: &mut Thread) -> JResult<()> {
    let is_due = || {
        let Indices { in_use, busy, .. } = &*MONITORS.indices.lock();
        in_use.len() >= (2 * busy + IDLE_ALLOWANCE).min(MAX_ENTERED)
    };
    if is_due() {
        thread::at_safepoint(t, deflate_idle_monitors);
        if MONITORS.indices.lock().busy >= MAX_ENTERED {
            return Err(t.throw_out_of_memory("Too many object monitors are in use"));
        }
    }
    Ok(())
}

/// The object's monitor. Unless the caller locks it, it is good only until the next safepoint.
pub fn inflate(object: Ref) -> &'static Monitor {
    if let Some(monitor) = monitor_in(object.status().load(Acquire)) {
        return monitor;
    }
    let Indices { in_use, free, .. } = &mut *MONITORS.indices.lock();
    let index = free.pop().unwrap_or(in_use.len() as u32 + 1);
    let monitor = monitor_at(index);
    MONITORS
        .listed
        .get(index as usize)
        .inspect(|entry| entry.store(std::ptr::from_ref(monitor).expose_provenance(), Relaxed));
    loop {
        let status = object.status().load(Acquire);
        if let Some(winner) = monitor_in(status) {
            free.push(index);
            return winner;
        }
        monitor.reset(object, status >> HASH_SHIFT, status & LOCK_MASK == THIN_LOCKED);
        let inflated = index << HASH_SHIFT | status & KEPT_BITS | INFLATED;
        if object.status().compare_exchange(status, inflated, AcqRel, Relaxed).is_ok() {
            in_use.push(index);
            return monitor;
        }
    }
}

pub fn monitors_in_use() -> Vec<&'static Monitor> {
    MONITORS.indices.lock().in_use.iter().copied().map(monitor_at).collect()
}

pub fn deflate_idle_monitors(stopped: &Stopped) {
    let Indices { in_use, free, busy } = &mut *MONITORS.indices.lock();
    for index in in_use.extract_if(.., |index| monitor_at(*index).is_idle()) {
        let monitor = monitor_at(index);
        let status = stopped.caller.peek(&monitor.object).expect("a monitor in use has an object").status();
        status.store(monitor.hash.load(Relaxed) << HASH_SHIFT | status.load(Relaxed) & KEPT_BITS, Relaxed);
        free.push(index);
    }
    *busy = in_use.len();
}

pub fn visit_monitor_roots(visit: &mut dyn FnMut(*mut usize)) {
    MONITORS.indices.lock().in_use.iter().for_each(|&index| visit(monitor_at(index).object.as_ptr()));
}
