//! Object locks, `wait` and `notify`, identity hashes and parking.
//!
//! Generated code takes and releases uncontended locks itself, and comes here for everything else.

use crate::post;

mod hash;
mod lock_stack;
mod monitor;
pub(crate) mod monitor_list;
mod monitor_table;
mod parking;
pub mod unmounted;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use hash::{has_identity_hash, identity_hash};
use heap::RootSet;
use layout::header::{HASH_BITS, LOCK_MASK, THIN_LOCKED, UNLOCKED};
use os::Event;
pub use parking::{interrupt, park, sleep, take_interrupt, unpark, yield_now};
use parking_lot::Mutex;

use crate::java_thread::Status;
use crate::suspension::Suspension;
use crate::sync::lock_stack::LockStack;
use crate::sync::monitor::{LOCK_SPIN_GAP, Monitor, THIN_OWNER};
use crate::sync::monitor_table::{Indices, inflate, monitor_in};
use crate::sync::unmounted::Ticket;
use crate::thread::Stopped;
use crate::{Handle, JResult, Ref, Root, Thread, Thrown, gc, java_thread, thread};

/// All inflated locks, and the virtual threads that are about to be woken.
struct Monitors {
    /// Chunk `n` holds the monitors with indices from `1 << n`, so that the table grows without moving any.
    chunks: [OnceLock<Box<[Monitor]>>; HASH_BITS as usize],
    /// Where generated code finds monitors.
    listed: [AtomicUsize; layout::monitor::LISTED],
    indices: Mutex<Indices>,
    /// The threads that monitors have chosen. A thread of the library takes them from here to their schedulers.
    chosen: Mutex<Vec<Arc<Ticket>>>,
    /// Likewise, those that waited for something other than a monitor.
    woken: Mutex<Vec<Root>>,
    some_are_chosen: Event,
    /// An object that no program can reach, by which lists of monitors are known.
    list_mark: OnceLock<Root>,
    /// The next place in the order of identity hashes.
    unclaimed_hashes: AtomicU32,
}

static MONITORS: Monitors = Monitors {
    chunks: [const { OnceLock::new() }; _],
    listed: [const { AtomicUsize::new(0) }; _],
    indices: Mutex::new(Indices::NONE),
    chosen: Mutex::new(Vec::new()),
    woken: Mutex::new(Vec::new()),
    some_are_chosen: Event::new(),
    list_mark: OnceLock::new(),
    unclaimed_hashes: AtomicU32::new(0),
};

/// Makes `thread` the current thread and the owner of the locks that are taken from now on. It is virtual, or the
/// carrier.
#[inline]
pub fn set_current_thread(t: &Thread, thread: Ref) {
    t.words.current_thread.store(Some(thread.address()), Release);
    // Thin locks name no owner, so the next one must not find any.
    while let Some(object) = LockStack(t).top() {
        owns(t, object, inflate(object));
    }
    let owner = match t.carries_virtual_thread() {
        true => layout::thread::VIRTUAL_OWNER | java_thread::id_of(thread) as u64,
        false => t.platform_owner(),
    };
    t.words.monitor_owner.store(owner, Relaxed);
}

/// Must precede the first thread.
pub(crate) fn initialize() {
    thread::set_monitor_list(MONITORS.listed.as_ptr().expose_provenance());
    gc::add_participant(&MONITORS);
}

impl gc::Participant for Monitors {
    fn before_collection(&self, stopped: &Stopped) {
        monitor_table::deflate_idle_monitors(stopped);
    }

    fn visit_roots(&self, _: &Stopped, _: RootSet, visit: &mut dyn FnMut(*mut usize)) {
        monitor_table::visit_monitor_roots(visit);
    }
}

impl Thread<'_> {
    #[inline]
    fn monitor_owner(&self) -> u64 {
        self.words.monitor_owner.load(Relaxed)
    }
}

/// The object whose monitor the `stopped` thread is entering or waiting on.
pub(crate) fn blocking_object<'t>(t: &'t Thread, stopped: &Thread) -> Option<Ref<'t>> {
    // SAFETY: the word is a monitor's, and monitors are never freed.
    t.peek(unsafe { stopped.locking.blocked_on.load(Relaxed).as_ref() }?)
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
pub(crate) fn enter_or_queue<'s>(t: &mut Thread<'s>, object: Handle) -> JResult<Option<Suspension<'s>>> {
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
    let monitor = match monitor_in(t.raw(object).status().load(Acquire)) {
        Some(monitor) => monitor,
        None if object.is_value() => {
            let message = format!("Cannot synchronize on an instance of value class {}", object.class());
            return Err(t.throw("java/lang/IdentityException", message));
        }
        None if enter_thin(t, t.raw(object)) => return Ok(None),
        None => {
            monitor_table::make_room(t)?;
            inflate(t.raw(object))
        }
    };
    if !owns(t, t.raw(object), monitor) {
        return Ok(Some(monitor));
    }
    monitor.reenter();
    Ok(None)
}

fn enter_thin(t: &Thread, object: Ref) -> bool {
    let stack = LockStack(t);
    let try_lock = || {
        let status = object.status().load(Relaxed);
        status & LOCK_MASK == UNLOCKED
            && object.status().compare_exchange(status, status | THIN_LOCKED, Acquire, Relaxed).is_ok()
    };
    let locked = !stack.is_full()
        && (stack.top() == Some(object)
            || try_lock()
            || stack.count(object) == 0 && t.locking.thin_spinner.spin(LOCK_SPIN_GAP, try_lock));
    if locked {
        stack.push(object);
    }
    locked
}

/// Whether the thread owns the monitor. If it locked the object before it was inflated, it takes the monitor over.
#[inline]
fn owns(t: &Thread, object: Ref, monitor: &Monitor) -> bool {
    if monitor.owner() == THIN_OWNER {
        let entries = std::iter::from_fn(|| LockStack(t).remove(object).then_some(())).count();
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
        let object = t.raw(object);
        let status = object.status().load(Acquire);
        if let Some(monitor) = monitor_in(status) {
            if !owns(t, object, monitor) {
                return Err(throw_not_owner(t));
            }
            monitor.exit();
            return Ok(());
        }
        let stack = LockStack(t);
        let entries = stack.count(object);
        if entries == 0 {
            return Err(throw_not_owner(t));
        }
        if entries > 1 || object.status().compare_exchange(status, status & !LOCK_MASK, Release, Relaxed).is_ok() {
            stack.remove(object);
            return Ok(());
        }
    }
}

fn throw_not_owner(t: &mut Thread) -> Thrown {
    t.throw("java/lang/IllegalMonitorStateException", "current thread is not owner")
}

/// Releases the locks that an ending thread took through JNI and never gave back.
pub(crate) fn release_all(t: &mut Thread) {
    while let Some(object) = t.handle_or_null(LockStack(t).top()) {
        let _ = exit(t, object);
    }
    let monitors = monitor_table::monitors_in_use();
    monitors.into_iter().filter(|monitor| monitor.owner() == t.monitor_owner()).for_each(Monitor::unlock);
}

/// All that a thread has locked, which must be the caller or be stopped.
pub(crate) fn locked_by<'s>(t: &Thread<'s>, thread: &Thread) -> Vec<Handle<'s>> {
    let thin = &thread.words.lock_stack[..thread.words.lock_count.load(Relaxed) as usize];
    let inflated =
        monitor_table::monitors_in_use().into_iter().filter(|monitor| monitor.owner() == thread.monitor_owner());
    thin.iter().chain(inflated.map(|monitor| &monitor.object)).filter_map(|word| t.load_root(word)).collect()
}

/// `thread` must be the caller, or be stopped.
pub fn holds_lock(thread: &Thread, object: Ref) -> bool {
    LockStack(thread).count(object) > 0
        || monitor_in(object.status().load(Acquire)).is_some_and(|monitor| monitor.owner() == thread.monitor_owner())
}

/// The native behind `Object.wait`, with zero for no time limit.
pub fn wait(t: &mut Thread, handle: Handle, milliseconds: i64) -> JResult<()> {
    t.locking.waker.store(0, Relaxed);
    post!(t, MonitorWaiting { object: handle, milliseconds });
    let Ok(milliseconds) = u64::try_from(milliseconds) else {
        return Err(t.throw_illegal_argument("timeout value is negative"));
    };
    let object = t.raw(handle);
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
    let was_notified = !parking::is_interrupted(t) && monitor.wait(t, status, deadline);
    let is_interrupted = !was_notified && parking::is_interrupted(t);
    post!(t, MonitorWaited { object: handle, has_timed_out: !was_notified && !is_interrupted });
    if is_interrupted {
        return Err(parking::throw_interrupted(t, None));
    }
    Ok(())
}

/// For a listener to `MonitorEntered` or `MonitorWaited`: the id of the Java thread that left the monitor, or that
/// notified. Zero if there is none.
pub fn waker_id(t: &Thread) -> i64 {
    t.locking.waker.load(Relaxed)
}

/// Tells apart the locks that are contended or waited on now. Zero for any other.
pub fn monitor_address(object: Ref) -> usize {
    monitor_in(object.status().load(Acquire)).map_or(0, |monitor| std::ptr::from_ref(monitor).addr())
}

/// Who has a monitor, and who wants it.
pub struct Usage<'s> {
    /// A thread that is running, and how often it has entered.
    pub owner: Option<(Handle<'s>, u32)>,
    pub entering: Vec<Handle<'s>>,
    pub waiting: Vec<Handle<'s>>,
}

/// Leaves out virtual threads, as JVMTI does.
pub fn usage<'s>(stopped: &Stopped<'_, 's>, object: Ref) -> Usage<'s> {
    let t = stopped.caller;
    let mut usage = Usage { owner: None, entering: Vec::new(), waiting: Vec::new() };
    for &runner in stopped.threads.iter().filter(|runner| !runner.carries_virtual_thread()) {
        let Some(thread) = t.load_root(&runner.words.current_thread) else { continue };
        if holds_lock(runner, object) {
            let inflated = monitor_in(object.status().load(Acquire)).filter(|monitor| monitor.owner() != THIN_OWNER);
            usage.owner = Some((thread, inflated.map_or(LockStack(runner).count(object), Monitor::entry_count)));
        } else if blocking_object(t, runner) == Some(object) {
            let status = java_thread::status_word(t.raw(thread)).map(|word| word.load(Relaxed));
            let is_waiting =
                [Status::Waiting, Status::TimedWaiting].iter().any(|&waiting| status == Some(waiting as i32));
            if is_waiting { usage.waiting.push(thread) } else { usage.entering.push(thread) }
        }
    }
    usage
}

pub fn notify(t: &mut Thread, object: Handle) -> JResult<()> {
    notify_up_to(t, object, 1)
}

pub fn notify_all(t: &mut Thread, object: Handle) -> JResult<()> {
    notify_up_to(t, object, usize::MAX)
}

fn notify_up_to(t: &mut Thread, object: Handle, count: usize) -> JResult<()> {
    let object = t.raw(object);
    if !holds_lock(t, object) {
        return Err(throw_not_owner(t));
    }
    // Waiting inflates the lock, so a thin one has no waiters.
    if let Some(monitor) = monitor_in(object.status().load(Acquire)) {
        monitor.notify(t, count);
    }
    Ok(())
}
