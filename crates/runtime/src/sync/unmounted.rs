//! Virtual threads that give up their carriers while they enter or wait on a monitor.
//!
//! They have an entry queue of their own. One that has been chosen may not find a carrier for a long time, and threads that
//! block in the usual way, carriers among them, must not wait behind it.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, fence};

use parking_lot::Mutex;

use super::Event;
use super::monitor::{LOCKED, Monitor, Queues, UNMOUNTED_QUEUED, UNMOUNTED_WAKING, Waiter};
use crate::exec::continuation::Suspension;
use crate::gc::Root;
use crate::threads::virtual_thread::{self, State};
use crate::{Handle, Thread, field_offset};

/// The threads that monitors have chosen. A thread of the library takes them from here to their schedulers.
static CHOSEN: Mutex<Vec<Arc<Ticket>>> = Mutex::new(Vec::new());
/// Likewise, those that waited for something other than a monitor.
static WOKEN: Mutex<Vec<Root>> = Mutex::new(Vec::new());
static SOME_ARE_CHOSEN: Event = Event::new();

/// One thread's claim on a monitor. Only threads inside the VM may drop one.
pub struct Ticket {
    thread: Root,
    monitor: &'static Monitor,
    /// How often the thread will have entered the monitor.
    entries: u32,
    /// It is in the wait set. This changes only under the queues' lock.
    is_waiting: AtomicBool,
    /// It called `wait`, and has not been notified.
    is_interruptible: AtomicBool,
    /// The monitor has taken it off the entry queue.
    is_chosen: AtomicBool,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.thread.release();
    }
}

impl Ticket {
    fn new(t: &Thread, monitor: &'static Monitor, entries: u32, is_waiting: bool) -> Option<Arc<Self>> {
        Some(Arc::new(Self {
            thread: Root::try_new(t, t.java_thread())?,
            monitor,
            entries,
            is_waiting: is_waiting.into(),
            is_interruptible: is_waiting.into(),
            is_chosen: false.into(),
        }))
    }

    /// The address of the monitor's object.
    pub fn object(&self) -> usize {
        self.monitor.object.load(Relaxed)
    }

    /// Returns whether it locked. A thread that was woken in vain keeps its place.
    fn lock_or_queue(self: &Arc<Self>, queues: &mut Queues, was_chosen: bool) -> bool {
        let clear = if was_chosen { UNMOUNTED_WAKING } else { 0 };
        let next = |state: u32| Some(state & !clear | if state & LOCKED == 0 { LOCKED } else { UNMOUNTED_QUEUED });
        let (Ok(before) | Err(before)) = self.monitor.state.fetch_update(SeqCst, Relaxed, next);
        match (before & LOCKED == 0, was_chosen) {
            (true, _) => return true,
            (false, true) => queues.unmounted.push_front(self.clone()),
            (false, false) => queues.unmounted.push_back(self.clone()),
        }
        false
    }

    /// Moves it from the wait set to the entry queue. Returns false if it had stopped waiting.
    pub(super) fn notify(self: Arc<Self>, queues: &mut Queues) -> bool {
        if !self.is_waiting.swap(false, Relaxed) {
            queues.stale_waiters -= 1;
            return false;
        }
        self.is_interruptible.store(false, Relaxed);
        // SAFETY: the root is one until the ticket is dropped.
        virtual_thread::mark_notified(
            unsafe { Handle::from_slot(self.thread.address() as *mut usize) }.expect("a thread"),
        );
        self.monitor.state.fetch_or(UNMOUNTED_QUEUED, SeqCst);
        queues.unmounted.push_back(self);
        true
    }
}

/// Tries to make ready to unmount, while keeping the monitor from being taken back.
fn prepare(
    t: &mut Thread,
    monitor: &'static Monitor,
    entries: u32,
    is_waiting: bool,
) -> Option<(Suspension, Arc<Ticket>)> {
    monitor.users.fetch_add(1, Relaxed);
    let prepared = Suspension::of_virtual_thread(t).zip(Ticket::new(t, monitor, entries, is_waiting));
    if prepared.is_none() {
        monitor.users.fetch_sub(1, Relaxed);
    }
    prepared
}

/// Either locks a monitor that the virtual thread does not own, or queues the thread, which then must be suspended.
pub(super) fn enter(t: &mut Thread, monitor: &'static Monitor) -> Option<Suspension> {
    if !monitor.lock_soon() {
        let Some((suspension, ticket)) = prepare(t, monitor, 1, false) else {
            monitor.enter(t);
            return None;
        };
        if !ticket.lock_or_queue(&mut monitor.queues.lock(), false) {
            virtual_thread::set_state(t, State::Blocking);
            suspension.wait_for(ticket);
            return Some(suspension);
        }
        monitor.users.fetch_sub(1, Relaxed);
    }
    monitor.set_owner(t.monitor_owner(), 1);
    None
}

/// Gives up the monitor and joins its wait set, unless the thread has to keep its carrier.
pub(super) fn wait(t: &mut Thread, monitor: &'static Monitor, milliseconds: u64) -> Option<Suspension> {
    let (suspension, ticket) = prepare(t, monitor, monitor.entries.load(Relaxed), true)?;
    virtual_thread::begin_waiting(t, milliseconds);
    monitor.queues.lock().waiting.push_back(Waiter::Unmounted(ticket.clone()));
    suspension.wait_for(ticket);
    monitor.unlock();
    Some(suspension)
}

pub enum Attempt {
    Locked { is_interrupted: bool },
    StillBlocked,
}

/// For a thread that has been mounted again: because it was chosen, its wait has timed out or been interrupted, or in error.
pub fn try_again(t: &Thread, ticket: &Arc<Ticket>) -> Attempt {
    let monitor = ticket.monitor;
    let mut queues = monitor.queues.lock();
    let has_locked = if ticket.is_waiting.swap(false, Relaxed) {
        forget_waiter(&mut queues);
        ticket.lock_or_queue(&mut queues, false)
    } else {
        ticket.is_chosen.swap(false, Relaxed) && ticket.lock_or_queue(&mut queues, true)
    };
    drop(queues);
    if !has_locked {
        virtual_thread::set_state(t, State::Blocking);
        return Attempt::StillBlocked;
    }
    monitor.set_owner(t.monitor_owner(), ticket.entries);
    monitor.users.fetch_sub(1, Relaxed);
    let is_interrupted = |thread: Handle| thread.get::<u8>(field_offset!("java/lang/Thread", "interrupted")) != 0;
    Attempt::Locked {
        is_interrupted: ticket.is_interruptible.load(Relaxed) && t.java_thread().is_some_and(is_interrupted),
    }
}

/// A wait set may hold a million threads, so those that leave it by themselves are removed in bulk.
fn forget_waiter(queues: &mut Queues) {
    queues.stale_waiters += 1;
    if 2 * queues.stale_waiters > queues.waiting.len() {
        queues
            .waiting
            .retain(|waiter| !matches!(waiter, Waiter::Unmounted(ticket) if !ticket.is_waiting.load(Relaxed)));
        queues.stale_waiters = 0;
    }
}

#[inline(never)]
pub(super) fn wake_one(monitor: &Monitor) {
    let mut queues = monitor.queues.lock();
    if monitor.begin_waking(UNMOUNTED_QUEUED, UNMOUNTED_WAKING, queues.unmounted.len())
        && let Some(ticket) = queues.unmounted.pop_front()
    {
        ticket.is_chosen.store(true, Relaxed);
        drop(queues);
        CHOSEN.lock().push(ticket);
        SOME_ARE_CHOSEN.set();
    }
}

/// Has a thread that waits for something other than a monitor scheduled again. Releases the root.
pub(crate) fn wake(t: &Thread, thread: Root) {
    virtual_thread::mark_notified(thread.get(t).expect("a thread"));
    WOKEN.lock().push(thread);
    SOME_ARE_CHOSEN.set();
}

/// Waits for chosen threads, and returns them as a list through `VirtualThread.next`.
pub fn take_chosen(t: &mut Thread) -> Option<Handle> {
    t.blocking(|| SOME_ARE_CHOSEN.wait(None));
    let chosen = std::mem::take(&mut *CHOSEN.lock());
    let woken = std::mem::take(&mut *WOKEN.lock());
    let is_listed = field_offset!(virtual_thread::CLASS, "onWaitingList");
    let mut list = None;
    for thread in chosen.iter().map(|ticket| &ticket.thread).chain(&woken).rev().filter_map(|root| root.get(t)) {
        if thread.get::<u8>(is_listed) == 0 {
            thread.set(is_listed, 1u8);
            t.set_ref(thread, field_offset!(virtual_thread::CLASS, "next"), list.replace(thread));
        }
    }
    woken.into_iter().for_each(Root::release);
    fence(SeqCst);
    list
}
