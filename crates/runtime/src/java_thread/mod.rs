//! The fields of a `java.lang.Thread` that the VM reads and writes.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Relaxed, Release};

use model::field_offset;

use crate::thread::{Delay, WaitingTimes};
use crate::{Handle, Ref, Text, Thread};

pub mod virtual_thread;

pub const CLASS: &str = "java/lang/Thread";
pub const FIELD_HOLDER: &str = "java/lang/Thread$FieldHolder";

/// The values are JVMTI's thread states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

pub fn id_of(thread: Ref) -> i64 {
    thread.get(field_offset!(CLASS, "tid"))
}

/// That of `Thread.currentThread()`, or zero.
pub fn current_id(t: &Thread) -> i64 {
    t.peek(&t.words.current_thread).map_or(0, id_of)
}

/// `None` for a virtual thread, and for one whose constructor has yet to run.
pub fn holder_of(thread: Ref<'_>) -> Option<Ref<'_>> {
    thread.field(field_offset!(CLASS, "holder")).load()
}

pub fn name_of(thread: Ref) -> String {
    let name = thread.field(field_offset!(CLASS, "name")).load();
    name.map(|name| Text::of(name).to_string()).unwrap_or_default()
}

pub fn is_daemon(thread: Ref) -> bool {
    holder_of(thread).is_some_and(|holder| holder.get::<u8>(field_offset!(FIELD_HOLDER, "daemon")) != 0)
}

/// A [`Status`] as a number, or zero before the thread starts.
pub fn status_word(thread: Ref<'_>) -> Option<&AtomicI32> {
    Some(holder_of(thread)?.atomic_int(field_offset!(FIELD_HOLDER, "threadStatus")))
}

/// A [`Status`] as a number, or zero before the thread starts. A virtual thread that runs has its carrier's.
pub fn status_of(t: &Thread, thread: Handle) -> i32 {
    if !virtual_thread::is_virtual(thread) {
        return status_word(t.raw(thread)).map_or(0, |word| word.load(Relaxed));
    }
    let carrier = t.get_ref(thread, field_offset!(virtual_thread::CLASS, "carrierThread"));
    match (virtual_thread::status_of(t.raw(thread)), carrier) {
        (None, _) if virtual_thread::has_ended(t.raw(thread)) => Status::Terminated as i32,
        (None, _) => 0,
        (Some(Status::Runnable), Some(carrier)) => status_of(t, carrier),
        (Some(status), _) => status as i32,
    }
}

/// `subject` may be another thread than `t`.
pub(crate) fn set_status(t: &Thread, subject: &Thread, status: Status) {
    let account = &subject.account;
    let delay = match status {
        Status::Runnable | Status::Terminated => None,
        Status::Blocked => Some((Delay::Blocked, &account.times_blocked)),
        _ => Some((Delay::Waiting, &account.times_waited)),
    };
    delay.inspect(|(_, count)| _ = count.fetch_add(1, Relaxed));
    if WaitingTimes::are_measured() {
        account.waiting_times.begin(delay.map(|(delay, _)| delay));
    }
    if let Some(word) = t.peek(&subject.words.carrier_thread).and_then(status_word) {
        word.store(status as i32, Release);
    }
}

/// Whether `thread` is what `Thread.currentThread()` gives on `runner`.
pub fn is_current_of(t: &Thread, runner: &Thread, thread: Handle) -> bool {
    t.peek(&runner.words.current_thread) == Some(t.raw(thread))
}

/// Whether `runner` is or carries `thread`.
pub fn runs(t: &Thread, runner: &Thread, thread: Handle) -> bool {
    [&runner.words.carrier_thread, &runner.words.current_thread].iter().any(|word| t.peek(word) == Some(t.raw(thread)))
}

impl Thread<'_> {
    /// Like [`Self::blocking`], and shows `status` to Java code meanwhile.
    pub fn blocking_as<R>(&mut self, status: Status, body: impl FnOnce() -> R + Send) -> R {
        set_status(self, self, status);
        let result = self.blocking(body);
        set_status(self, self, Status::Runnable);
        result
    }
}
