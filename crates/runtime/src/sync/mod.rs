//! Object locks, `wait` and `notify`, identity hashes and parking.
//!
//! Generated code takes and releases uncontended locks itself, and comes here for everything else.

mod event;
pub(crate) mod futex;
mod hash;
mod lock_stack;
mod monitor;
mod monitor_table;
mod parking;
mod spin;
pub mod unmounted;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};
use std::time::Duration;

pub use event::Event;
pub use hash::{hash_code, identity_hash};
use layout::header::{LOCK_MASK, THIN_LOCKED, UNLOCKED};
use lock_stack::LockStack;
use monitor::{LOCK_SPIN_GAP, Monitor, THIN_OWNER};
pub(crate) use monitor_table::{deflate_idle_monitors, visit_monitor_roots};
use monitor_table::{inflate, monitor_in};
pub use parking::{interrupt, park, sleep, unpark, yield_now};

use crate::exec::continuation::Suspension;
use crate::threads::Status;
use crate::{Handle, JResult, Thread, Thrown};

pub struct ThreadState {
    platform_owner: u64,
    signals: parking::OwnSignals,
    /// The monitor that the thread is entering or waiting on.
    blocked_on: AtomicPtr<Monitor>,
    thin_spinner: spin::Spinner,
    hashes: hash::Supply,
}

/// With a virtual thread's id, this makes its owner.
const VIRTUAL_OWNER: u64 = 1 << 63;

/// Has the virtual thread with this id, or else the platform thread, own what is locked from now on.
pub(crate) fn change_owner(t: &mut Thread, virtual_id: Option<u64>) {
    // Thin locks name no owner, so the next one must not find any.
    while let Some(object) = LockStack(&t.words).top().and_then(|address| t.handle(address)) {
        owns(t, object, inflate(object));
    }
    t.words.monitor_owner.store(virtual_id.map_or(t.sync.platform_owner, |id| VIRTUAL_OWNER | id), Relaxed);
}

/// Readies a new thread for locking.
pub(crate) fn prepare(t: &mut Thread) {
    t.words.monitors.store(monitor_table::LISTED.as_ptr().expose_provenance(), Relaxed);
    change_owner(t, None);
}

impl Thread {
    #[inline]
    fn monitor_owner(&self) -> u64 {
        self.words.monitor_owner.load(Relaxed)
    }
}

fn new_owner() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(THIN_OWNER + 1);
    NEXT.fetch_add(1, Relaxed)
}

impl Default for ThreadState {
    fn default() -> Self {
        let owner = new_owner();
        Self {
            platform_owner: owner,
            signals: <_>::default(),
            blocked_on: <_>::default(),
            thin_spinner: <_>::default(),
            hashes: <_>::default(),
        }
    }
}

impl ThreadState {
    pub(crate) fn signals_address(&self) -> usize {
        std::ptr::from_ref(self.signals.0).expose_provenance()
    }

    /// At a safepoint: the address of the object whose monitor the thread is entering or waiting on, or zero.
    pub fn blocking_object(&self) -> usize {
        // SAFETY: monitors are never freed.
        unsafe { self.blocked_on.load(Relaxed).as_ref() }.map_or(0, |monitor| monitor.object.load(Relaxed))
    }
}

/// `monitorenter`. It fails only for a value object, or if no monitor is left.
#[inline]
pub fn enter(t: &mut Thread, object: Handle) -> JResult<()> {
    if let Some(monitor) = try_enter(t, object)? {
        monitor.enter(t);
    }
    Ok(())
}

/// As [`enter`], for Java code. A virtual thread that must wait is queued instead, and the caller must suspend it.
#[inline]
pub fn enter_or_queue(t: &mut Thread, object: Handle) -> JResult<Option<Suspension>> {
    match try_enter(t, object)? {
        Some(monitor) if t.carries_virtual_thread() => return Ok(unmounted::enter(t, monitor)),
        Some(monitor) => monitor.enter(t),
        None => {}
    }
    Ok(None)
}

/// Returns the monitor that the thread has yet to lock, if any.
#[inline]
fn try_enter(t: &mut Thread, object: Handle) -> JResult<Option<&'static Monitor>> {
    let monitor = match monitor_in(object.status().load(Acquire)) {
        Some(monitor) => monitor,
        None if object.is_value() => {
            let message = format!("Cannot synchronize on an instance of value class {}", object.class());
            return Err(t.throw("java/lang/IdentityException", message));
        }
        None if enter_thin(t, object) => return Ok(None),
        None => {
            monitor_table::make_room(t)?;
            inflate(object)
        }
    };
    if !owns(t, object, monitor) {
        return Ok(Some(monitor));
    }
    monitor.reenter();
    Ok(None)
}

fn enter_thin(t: &Thread, object: Handle) -> bool {
    let (stack, address) = (LockStack(&t.words), object.address());
    let try_lock = || {
        let status = object.status().load(Relaxed);
        status & LOCK_MASK == UNLOCKED
            && object.status().compare_exchange(status, status | THIN_LOCKED, Acquire, Relaxed).is_ok()
    };
    let locked = !stack.is_full()
        && (stack.top() == Some(address)
            || try_lock()
            || stack.count(address) == 0 && t.sync.thin_spinner.spin(LOCK_SPIN_GAP, try_lock));
    if locked {
        stack.push(address);
    }
    locked
}

/// Whether the thread owns the monitor. If it locked the object before it was inflated, it takes the monitor over.
#[inline]
fn owns(t: &Thread, object: Handle, monitor: &Monitor) -> bool {
    if monitor.owner() == THIN_OWNER {
        let entries = std::iter::from_fn(|| LockStack(&t.words).remove(object.address()).then_some(())).count();
        if entries > 0 {
            monitor.set_owner(t.monitor_owner(), entries as u32);
        }
    }
    monitor.owner() == t.monitor_owner()
}

/// `monitorexit`.
#[inline]
pub fn exit(t: &mut Thread, object: Handle) -> JResult<()> {
    loop {
        let status = object.status().load(Acquire);
        if let Some(monitor) = monitor_in(status) {
            if !owns(t, object, monitor) {
                return Err(throw_not_owner(t));
            }
            monitor.exit();
            return Ok(());
        }
        let stack = LockStack(&t.words);
        let entries = stack.count(object.address());
        if entries == 0 {
            return Err(throw_not_owner(t));
        }
        if entries > 1 || object.status().compare_exchange(status, status & !LOCK_MASK, Release, Relaxed).is_ok() {
            stack.remove(object.address());
            return Ok(());
        }
    }
}

fn throw_not_owner(t: &mut Thread) -> Thrown {
    t.throw("java/lang/IllegalMonitorStateException", "current thread is not owner")
}

/// Releases the locks that an ending thread took through JNI and never gave back.
pub(crate) fn release_all(t: &mut Thread) {
    while let Some(object) = LockStack(&t.words).top().and_then(|address| t.handle(address)) {
        let _ = exit(t, object);
    }
    let monitors = monitor_table::monitors_in_use();
    monitors.into_iter().filter(|monitor| monitor.owner() == t.monitor_owner()).for_each(Monitor::unlock);
}

/// `thread` must be the caller, or be stopped.
pub fn holds_lock(thread: &Thread, object: Handle) -> bool {
    LockStack(&thread.words).count(object.address()) > 0
        || monitor_in(object.status().load(Acquire)).is_some_and(|monitor| monitor.owner() == thread.monitor_owner())
}

/// The native behind `Object.wait`, with zero for no time limit.
pub fn wait(t: &mut Thread, object: Handle, milliseconds: i64) -> JResult<()> {
    let Ok(milliseconds) = u64::try_from(milliseconds) else {
        return Err(t.throw("java/lang/IllegalArgumentException", "timeout value is negative"));
    };
    let Some(monitor) = holds_lock(t, object).then(|| inflate(object)).filter(|monitor| owns(t, object, monitor))
    else {
        return Err(throw_not_owner(t));
    };
    if t.carries_virtual_thread()
        && !parking::is_interrupted(t)
        && let Some(suspension) = unmounted::wait(t, monitor, milliseconds)
    {
        let jump = suspension.finish(t);
        t.leave_native_by(Some(jump));
        return Ok(());
    }
    let (status, deadline) = match milliseconds {
        0 => (Status::Waiting, None),
        _ => (Status::TimedWaiting, parking::deadline_after(Duration::from_millis(milliseconds))),
    };
    // A thread that was both notified and interrupted returns normally, so that the notification is not lost.
    if parking::is_interrupted(t) || !monitor.wait(t, status, deadline) && parking::is_interrupted(t) {
        return Err(parking::throw_interrupted(t, None));
    }
    Ok(())
}

pub fn notify(t: &mut Thread, object: Handle) -> JResult<()> {
    notify_up_to(t, object, 1)
}

pub fn notify_all(t: &mut Thread, object: Handle) -> JResult<()> {
    notify_up_to(t, object, usize::MAX)
}

fn notify_up_to(t: &mut Thread, object: Handle, count: usize) -> JResult<()> {
    if !holds_lock(t, object) {
        return Err(throw_not_owner(t));
    }
    // Waiting inflates the lock, so a thin one has no waiters.
    if let Some(monitor) = monitor_in(object.status().load(Acquire)) {
        monitor.notify(count);
    }
    Ok(())
}
