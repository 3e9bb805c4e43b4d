//! Virtual threads that give up their carriers while they enter or wait on a monitor.
//!
//! They have an entry queue of their own. One that has been chosen may not find a carrier for a long time, and threads
//! that block in the usual way, carriers among them, must not wait behind it.

use crate::post;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI64, fence};

use layout::monitor::{LOCKED, UNMOUNTED_QUEUED, UNMOUNTED_WAKING};
use model::field_offset;

use crate::frames::chunk::Chunk;
use crate::java_thread::virtual_thread;
use crate::java_thread::virtual_thread::State;
use crate::suspension::Suspension;
use crate::sync::MONITORS;
use crate::sync::monitor::{Monitor, Queues, Waiter};
use crate::{Handle, Ref, Root, Thread, java_thread};

/// One thread's claim on a monitor. Only threads inside the VM may drop one.
pub struct Ticket {
    thread: Root,
    monitor: &'static Monitor,
    /// How often the thread will have entered the monitor.
    entries: u32,
    /// It is for a call of `wait`.
    is_for_wait: bool,
    /// It is in the wait set. This changes only under the queues' lock.
    is_waiting: AtomicBool,
    /// It called `wait`, and has not been notified.
    is_interruptible: AtomicBool,
    /// The monitor has taken it off the entry queue.
    is_chosen: AtomicBool,
    /// The id of the Java thread that has notified it.
    notifier: AtomicI64,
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
            is_for_wait: is_waiting,
            is_waiting: is_waiting.into(),
            is_interruptible: is_waiting.into(),
            is_chosen: false.into(),
            notifier: 0.into(),
        }))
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
    pub(super) fn notify(self: Arc<Self>, t: &Thread, queues: &mut Queues) -> bool {
        if !self.is_waiting.swap(false, Relaxed) {
            queues.stale_waiters -= 1;
            return false;
        }
        self.is_interruptible.store(false, Relaxed);
        self.notifier.store(java_thread::current_id(t), Relaxed);
        virtual_thread::mark_notified(t.peek(self.thread.cell()).expect("a thread"));
        self.monitor.state.fetch_or(UNMOUNTED_QUEUED, SeqCst);
        queues.unmounted.push_back(self);
        true
    }
}

/// Tries to make ready to unmount, while keeping the monitor from being taken back.
fn prepare<'s>(
    t: &mut Thread<'s>,
    monitor: &'static Monitor,
    entries: u32,
    is_waiting: bool,
) -> Option<(Suspension<'s>, Arc<Ticket>)> {
    monitor.users.fetch_add(1, Relaxed);
    let prepared = Suspension::of_virtual_thread(t).zip(Ticket::new(t, monitor, entries, is_waiting));
    if prepared.is_none() {
        monitor.users.fetch_sub(1, Relaxed);
    }
    prepared
}

/// Either locks a monitor that the virtual thread does not own, or queues the thread, which then must be suspended.
pub(super) fn enter<'s>(t: &mut Thread<'s>, monitor: &'static Monitor) -> Option<Suspension<'s>> {
    let is_contended = !monitor.lock_soon();
    if is_contended {
        monitor.report_contention(t);
        let Some((suspension, ticket)) = prepare(t, monitor, 1, false) else {
            monitor.enter_contended(t);
            return None;
        };
        if !ticket.lock_or_queue(&mut monitor.queues.lock(), false) {
            virtual_thread::set_state(t, State::Blocking);
            set_ticket(suspension.chunk(t), Some(ticket));
            return Some(suspension);
        }
        monitor.users.fetch_sub(1, Relaxed);
    }
    monitor.set_owner(t.monitor_owner(), 1);
    if is_contended {
        monitor.report_entry(t);
    }
    None
}

/// Gives up the monitor and joins its wait set, unless the thread has to keep its carrier.
pub(super) fn wait<'s>(t: &mut Thread<'s>, monitor: &'static Monitor, milliseconds: u64) -> Option<Suspension<'s>> {
    let (suspension, ticket) = prepare(t, monitor, monitor.entries.load(Relaxed), true)?;
    virtual_thread::begin_waiting(t, milliseconds);
    monitor.queues.lock().waiting.push_back(Waiter::Unmounted(ticket.clone()));
    set_ticket(suspension.chunk(t), Some(ticket));
    monitor.unlock();
    Some(suspension)
}

/// A thread has the monitor that it unmounted for.
pub struct Locked {
    monitor: &'static Monitor,
    /// `None` unless it had called `wait`.
    was_notified: Option<bool>,
    pub is_interrupted: bool,
}

impl Locked {
    pub(crate) fn report(&self, t: &mut Thread) {
        let Some(was_notified) = self.was_notified else { return self.monitor.report_entry(t) };
        let object = self.monitor.object(t);
        post!(t, MonitorWaited { object, has_timed_out: !was_notified && !self.is_interrupted });
    }
}

pub enum Attempt {
    Locked(Locked),
    StillBlocked,
}

/// For a thread that has been mounted again: because it was chosen, its wait has timed out or been interrupted, or in
/// error. `None` if the chunk's thread does not want a monitor.
#[inline]
pub(crate) fn try_again(t: &Thread, chunk: Chunk) -> Option<Attempt> {
    let attempt = try_ticket(t, &ticket_of(chunk)?);
    if let Attempt::Locked(_) = attempt {
        set_ticket(chunk, None);
    }
    Some(attempt)
}

fn try_ticket(t: &Thread, ticket: &Arc<Ticket>) -> Attempt {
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
    t.locking.waker.store(ticket.notifier.load(Relaxed), Relaxed);
    monitor.users.fetch_sub(1, Relaxed);
    let is_interrupted = |thread: Handle| thread.get::<u8>(field_offset!("java/lang/Thread", "interrupted")) != 0;
    let is_interruptible = ticket.is_interruptible.load(Relaxed);
    Attempt::Locked(Locked {
        monitor,
        was_notified: ticket.is_for_wait.then_some(!is_interruptible),
        is_interrupted: is_interruptible && t.java_thread().is_some_and(is_interrupted),
    })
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
        queues.note_leaver();
        drop(queues);
        MONITORS.chosen.lock().push(ticket);
        MONITORS.some_are_chosen.set();
    }
}

/// Has a thread that waits for something other than a monitor scheduled again. Releases the root.
pub(crate) fn wake(t: &Thread, thread: Root) {
    virtual_thread::mark_notified(t.peek(thread.cell()).expect("a thread"));
    MONITORS.woken.lock().push(thread);
    MONITORS.some_are_chosen.set();
}

/// Waits for chosen threads, and returns them as a list through `VirtualThread.next`.
pub fn take_chosen<'s>(t: &mut Thread<'s>) -> Option<Handle<'s>> {
    t.blocking(|| MONITORS.some_are_chosen.wait(None));
    let chosen = std::mem::take(&mut *MONITORS.chosen.lock());
    let woken = std::mem::take(&mut *MONITORS.woken.lock());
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

pub(crate) fn wants_monitor(chunk: Chunk) -> bool {
    ticket_pointer(chunk).is_some()
}

fn ticket_pointer(chunk: Chunk) -> Option<*const Ticket> {
    Some(chunk.ticket().get() as *const Ticket).filter(|ticket| !ticket.is_null())
}

fn ticket_of(chunk: Chunk) -> Option<Arc<Ticket>> {
    // SAFETY: the field owns a count of the ticket.
    ticket_pointer(chunk).map(|ticket| unsafe {
        Arc::increment_strong_count(ticket);
        Arc::from_raw(ticket)
    })
}

/// A ticket keeps its thread alive, so the chunk is never collected with one in it.
fn set_ticket(chunk: Chunk, ticket: Option<Arc<Ticket>>) {
    // SAFETY: the field owns a count of the ticket, and is overwritten here.
    drop(ticket_pointer(chunk).map(|ticket| unsafe { Arc::from_raw(ticket) }));
    let address = ticket.map_or(0, |ticket| Arc::into_raw(ticket).expose_provenance());
    chunk.ticket().set(address);
}

/// The object whose monitor the virtual thread with this chunk is entering or waiting on.
pub(crate) fn blocking_object<'t>(t: &'t Thread, chunk: Chunk) -> Option<Ref<'t>> {
    t.peek(&ticket_of(chunk)?.monitor.object)
}
