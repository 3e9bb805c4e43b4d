//! Parking, sleeping and interrupts.

use crate::post;

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;
use std::time::{Duration, Instant, SystemTime};

use model::field_offset;

use crate::events::{self, EventKind};
use crate::java_thread::Status;
use crate::thread::wakeups::Wakeups;
use crate::{Handle, JResult, Thread, Thrown};

fn wakeups_of(thread: Handle) -> Option<&'static Wakeups> {
    let address = thread.get::<usize>(field_offset!("java/lang/Thread", "eetop"));
    // SAFETY: the VM stores only zero or the address of a `Wakeups` there.
    unsafe { (address as *const Wakeups).as_ref() }
}

/// `None` stands for a time too far off to matter.
pub(super) fn deadline_after(duration: Duration) -> Option<Instant> {
    Instant::now().checked_add(duration)
}

pub(super) fn is_interrupted(t: &Thread) -> bool {
    fence(SeqCst);
    t.peek(&t.words.carrier_thread).is_some_and(|thread| thread.get::<u8>(interrupted_offset()) != 0)
}

fn interrupted_offset() -> u32 {
    field_offset!("java/lang/Thread", "interrupted")
}

/// Clears the interrupt status, and returns what it was.
pub fn take_interrupt(t: &Thread) -> bool {
    let was_interrupted = is_interrupted(t);
    if was_interrupted {
        [t.carrier_thread(), t.java_thread()]
            .into_iter()
            .flatten()
            .for_each(|thread| thread.set(interrupted_offset(), 0u8));
    }
    was_interrupted
}

/// Clears the interrupt status and throws.
pub(super) fn throw_interrupted(t: &mut Thread, message: Option<&str>) -> Thrown {
    if let Some(thread) = t.carrier_thread() {
        thread.set(interrupted_offset(), 0u8);
    }
    t.throw_with("java/lang/InterruptedException", message, None)
}

/// Wakes a thread whose `interrupted` field the library has set.
pub fn interrupt(thread: Handle) {
    if let Some(wakeups) = wakeups_of(thread) {
        wakeups.permit.set();
        wakeups.wakeup.set();
    }
    post!(ThreadInterrupted);
}

/// `Unsafe.park`: `time` is milliseconds since the epoch if it is absolute, else nanoseconds, with zero for no limit.
pub fn park(t: &mut Thread, is_absolute: bool, time: i64) {
    let permit = &t.locking.wakeups.0.permit;
    if permit.take() || is_interrupted(t) || time < 0 {
        return;
    }
    let timeout = if is_absolute {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let Some(left) = Duration::from_millis(time as u64).checked_sub(now) else { return };
        Some(left)
    } else {
        (time > 0).then(|| Duration::from_nanos(time as u64))
    };
    let status = if timeout.is_some() { Status::TimedParked } else { Status::Parked };
    let started = events::is_wanted(EventKind::Parked).then(Instant::now);
    t.blocking_as(status, || permit.wait(timeout.and_then(deadline_after)));
    if let Some(started) = started {
        post!(t, Parked { is_absolute, time, waited: started.elapsed() });
    }
}

pub fn unpark(thread: Handle) {
    if let Some(wakeups) = wakeups_of(thread) {
        wakeups.permit.set();
    }
}

pub fn sleep(t: &mut Thread, nanoseconds: i64) -> JResult<()> {
    let Ok(nanoseconds) = u64::try_from(nanoseconds) else {
        return Err(t.throw_illegal_argument("nanosecond timeout value out of range"));
    };
    let (wakeup, deadline) = (&t.locking.wakeups.0.wakeup, deadline_after(Duration::from_nanos(nanoseconds)));
    let mut is_over = false;
    while !is_interrupted(t) {
        if is_over {
            return Ok(());
        }
        is_over = if nanoseconds == 0 {
            yield_now(t);
            true
        } else {
            !t.blocking_as(Status::Sleeping, || wakeup.wait(deadline))
        };
    }
    Err(throw_interrupted(t, Some("sleep interrupted")))
}

pub fn yield_now(t: &mut Thread) {
    t.blocking(std::thread::yield_now);
}
