//! The VM's part in a `java.lang.VirtualThread`: its identity on a carrier, and the states that monitors put it in.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, fence};

use super::{Status, accounts};
use crate::{Handle, Thread, field_offset, sync, vm};

pub const CLASS: &str = "java/lang/VirtualThread";

/// The library's numbers.
#[derive(Clone, Copy)]
pub enum State {
    New = 0,
    Running = 2,
    Parked = 4,
    Pinned = 5,
    TimedParked = 7,
    TimedPinned = 8,
    Blocking = 12,
    Blocked = 13,
    Waiting = 15,
    Wait = 16,
    TimedWaiting = 17,
    TimedWait = 18,
    Terminated = 99,
}

/// Set on JDK 25 while another thread reads the stack.
const SUSPENDED: i32 = 1 << 8;

impl Thread {
    #[inline]
    pub fn carries_virtual_thread(&self) -> bool {
        self.words.current_thread.load(Relaxed) != self.words.carrier_thread.load(Relaxed)
    }
}

pub fn is_virtual(thread: Handle) -> bool {
    thread.class().is_boot_class(CLASS)
}

/// Makes `thread` the current thread and the owner of the locks that are taken from now on. It is virtual, or the carrier.
pub fn set_current(t: &mut Thread, thread: Handle) {
    t.words.current_thread.store(thread.address(), Relaxed);
    let id = t.carries_virtual_thread().then(|| accounts::id_of(thread) as u64);
    sync::change_owner(t, id);
}

fn state_of(thread: &Handle) -> &AtomicI32 {
    let address = thread.inside(field_offset!(CLASS, "state") as usize, size_of::<i32>());
    // SAFETY: the field is a volatile `int`, and the callers reach no safepoint while they use it.
    unsafe { AtomicI32::from_ptr(address as *mut i32) }
}

pub(crate) fn set_state(t: &Thread, state: State) {
    state_of(&t.java_thread().expect("a virtual thread")).store(state as i32, SeqCst);
}

/// False while the library is parking it or mounting it, when its state is not the VM's to change.
pub(crate) fn is_running(t: &Thread) -> bool {
    t.java_thread().is_some_and(|thread| state_of(&thread).load(Relaxed) == State::Running as i32)
}

pub(crate) fn begin_awaiting_initializer(t: &Thread) {
    // JDK 25 has no wait that ignores an interrupt.
    if vm().jdk < 28 {
        return set_state(t, State::Blocking);
    }
    let thread = t.java_thread().expect("a virtual thread");
    thread.set(field_offset!(CLASS, "notified"), 0u8);
    thread.set(field_offset!(CLASS, "interruptibleWait"), 0u8);
    set_state(t, State::Waiting);
}

/// The library sets the timer once the thread is unmounted. Zero is for no time limit.
pub(crate) fn begin_waiting(t: &Thread, milliseconds: u64) {
    let thread = t.java_thread().expect("a virtual thread");
    thread.set(field_offset!(CLASS, "notified"), 0u8);
    thread.set(field_offset!(CLASS, "timeout"), milliseconds);
    if vm().jdk >= 28 {
        thread.set(field_offset!(CLASS, "interruptibleWait"), 1u8);
    }
    set_state(t, if milliseconds == 0 { State::Waiting } else { State::TimedWaiting });
}

/// If the thread is still being unmounted, the library sees the flag and changes the state itself.
pub(crate) fn mark_notified(thread: Handle) {
    thread.set(field_offset!(CLASS, "notified"), 1u8);
    fence(SeqCst);
    let is_waiting = |state| state == State::Wait as i32 || state == State::TimedWait as i32;
    _ = state_of(&thread).fetch_update(SeqCst, SeqCst, |state| is_waiting(state).then_some(State::Blocked as i32));
}

/// `None` before it starts and after it ends. A thread that runs has the status of its carrier.
pub(super) fn status_of(thread: Handle) -> Option<Status> {
    const STATUSES: [(State, Option<Status>); 10] = [
        (State::New, None),
        (State::Terminated, None),
        (State::Parked, Some(Status::Parked)),
        (State::Pinned, Some(Status::Parked)),
        (State::TimedParked, Some(Status::TimedParked)),
        (State::TimedPinned, Some(Status::TimedParked)),
        (State::Blocking, Some(Status::Blocked)),
        (State::Blocked, Some(Status::Blocked)),
        (State::Wait, Some(Status::Waiting)),
        (State::TimedWait, Some(Status::TimedWaiting)),
    ];
    let state = state_of(&thread).load(SeqCst) & !SUSPENDED;
    STATUSES.iter().find(|known| known.0 as i32 == state).map_or(Some(Status::Runnable), |known| known.1)
}
