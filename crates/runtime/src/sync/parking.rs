//! Parking, sleeping and interrupts.

use crate::Ref;
use crate::post;
use std::sync::atomic::Ordering::Relaxed;

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;
use std::time::{Duration, Instant, SystemTime};

use model::field_offset;

use crate::events::{self, EventKind};
use crate::java_thread::Status;
use crate::thread::wakeups::Wakeups;
use crate::{Handle, JResult, Thread, Thrown};

/// In pause instructions: about what being woken from sleep takes.
const MOST_COURTESY: u32 = 2048;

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
    let (own, courtesy) = (t.locking.wakeups.0, courtesy(t));
    t.blocking_as(status, || {
        own.is_parked.store(true, Relaxed);
        let has_spun = permit.wait_briefly();
        if !has_spun {
            permit.sleep(timeout.and_then(deadline_after));
        }
        own.is_parked.store(false, Relaxed);
        if let Some(waker) = own.unparker().filter(|_| has_spun) {
            (0..courtesy).take_while(|_| !waker.is_parked.load(Relaxed)).for_each(|_| std::hint::spin_loop());
        }
    });
    if courtesy != 0 {
        t.locking.courtesy.1 = Some(Instant::now());
    }
    if let Some(started) = started {
        post!(t, Parked { is_absolute, time, waited: started.elapsed() });
    }
}

/// For how many pause instructions the thread will hold back after it is woken, while its waker goes on running.
///
/// Two threads that keep taking a lock from each other spend their time on moving its cache line. It is faster to
/// let one go on alone for a while, as it would if the other had to be woken from sleep.
fn courtesy(t: &mut Thread) -> u32 {
    const BARGING_LOCKS: [&str; 2] = [
        "java/util/concurrent/locks/ReentrantLock$NonfairSync",
        "java/util/concurrent/locks/ReentrantReadWriteLock$NonfairSync",
    ];
    /// A thread that waits for a lock again so soon has gained little from its turn.
    const SHORT_TURN: Duration = Duration::from_micros(100);
    let blocker = |thread: Ref| {
        let blocker = thread.field(field_offset!("java/lang/Thread", "parkBlocker")).load();
        blocker.is_some_and(|blocker| BARGING_LOCKS.iter().any(|name| blocker.class().is_boot_class(name)))
    };
    if !t.peek(&t.words.carrier_thread).is_some_and(blocker) {
        return 0;
    }
    let (pauses, last_woken) = &mut t.locking.courtesy;
    let now = Instant::now();
    let was_short = last_woken.replace(now).is_some_and(|woken| now - woken < SHORT_TURN);
    *pauses = if was_short { (2 * *pauses + 64).min(MOST_COURTESY) } else { *pauses / 2 };
    *pauses
}

pub fn unpark(t: &Thread, thread: Handle) {
    if let Some(wakeups) = wakeups_of(thread) {
        wakeups.set_unparker(t.locking.wakeups.0);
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
