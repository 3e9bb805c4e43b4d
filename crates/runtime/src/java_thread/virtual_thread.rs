//! The VM's part in a `java.lang.VirtualThread`:  the states that monitors put it in.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicI32, fence};

use model::field_offset;

use crate::java_thread::Status;
use crate::{Handle, Ref, Thread, vm};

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

pub fn is_virtual(thread: Handle) -> bool {
    thread.class().is_boot_class(CLASS)
}

fn state_of(thread: Ref<'_>) -> &AtomicI32 {
    thread.atomic_int(field_offset!(CLASS, "state"))
}

pub fn has_ended(thread: Ref) -> bool {
    state_of(thread).load(SeqCst) == State::Terminated as i32
}

fn current<'t>(t: &'t Thread) -> Ref<'t> {
    t.peek(&t.words.current_thread).expect("a virtual thread")
}

pub(crate) fn set_state(t: &Thread, state: State) {
    state_of(current(t)).store(state as i32, SeqCst);
}

/// False while the library is parking it or mounting it, when its state is not the VM's to change.
pub(crate) fn is_running(t: &Thread) -> bool {
    t.peek(&t.words.current_thread).is_some_and(|thread| state_of(thread).load(Relaxed) == State::Running as i32)
}

pub(crate) fn begin_awaiting_initializer(t: &Thread) {
    // JDK 25 has no wait that ignores an interrupt.
    if vm().jdk.version < 28 {
        return set_state(t, State::Blocking);
    }
    let thread = current(t);
    thread.set(field_offset!(CLASS, "notified"), 0u8);
    thread.set(field_offset!(CLASS, "interruptibleWait"), 0u8);
    set_state(t, State::Waiting);
}

/// The library sets the timer once the thread is unmounted. Zero is for no time limit.
pub(crate) fn begin_waiting(t: &Thread, milliseconds: u64) {
    let thread = current(t);
    thread.set(field_offset!(CLASS, "notified"), 0u8);
    thread.set(field_offset!(CLASS, "timeout"), milliseconds);
    if vm().jdk.version >= 28 {
        thread.set(field_offset!(CLASS, "interruptibleWait"), 1u8);
    }
    set_state(t, if milliseconds == 0 { State::Waiting } else { State::TimedWaiting });
}

/// If the thread is still being unmounted, the library sees the flag and changes the state itself.
pub(crate) fn mark_notified(thread: Ref) {
    thread.set(field_offset!(CLASS, "notified"), 1u8);
    fence(SeqCst);
    let is_waiting = |state| state == State::Wait as i32 || state == State::TimedWait as i32;
    _ = state_of(thread).fetch_update(SeqCst, SeqCst, |state| is_waiting(state).then_some(State::Blocked as i32));
}

/// `None` before it starts and after it ends. A thread that runs has the status of its carrier.
pub fn status_of(thread: Ref) -> Option<Status> {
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
    let state = state_of(thread).load(SeqCst) & !SUSPENDED;
    STATUSES.iter().find(|known| known.0 as i32 == state).map_or(Some(Status::Runnable), |known| known.1)
}
