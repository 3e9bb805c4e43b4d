//! Clocks.

use std::ffi::CStr;
use std::time::Duration;

fn read(clock: libc::clockid_t) -> Option<i64> {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    let is_known = unsafe { libc::clock_gettime(clock, &mut time) } == 0;
    is_known.then(|| time.tv_sec * 1_000_000_000 + time.tv_nsec)
}

/// Nanoseconds since 1970.
#[inline]
pub fn wall_nanos() -> i64 {
    read(libc::CLOCK_REALTIME).unwrap_or(0)
}

/// Nanoseconds since some moment in the past. They never go back.
#[inline]
pub fn monotonic_nanos() -> i64 {
    read(libc::CLOCK_MONOTONIC).unwrap_or(0)
}

/// The processor time of the thread with this [`super::thread::kernel_id`], with or without the kernel's share.
pub fn thread_time(kernel_id: i32, user_only: bool) -> Option<Duration> {
    const PER_THREAD: i32 = 4;
    const USER_CLOCK: i32 = 1;
    const SCHEDULER_CLOCK: i32 = 2;
    // Linux names a thread's clocks by its inverted id, above three bits for the kind.
    let kind = PER_THREAD | if user_only { USER_CLOCK } else { SCHEDULER_CLOCK };
    read(!kernel_id << 3 | kind).map(|nanos| Duration::from_nanos(nanos as u64))
}

/// The date and time in the local zone, in a format of `strftime`.
pub fn local_time(format: &CStr) -> String {
    let (now, mut text) = (wall_nanos() / 1_000_000_000, [0u8; 128]);
    // SAFETY: a `tm` may be all zeros, and `strftime` writes no more than it is told.
    let length = unsafe {
        let mut parts = std::mem::zeroed();
        libc::localtime_r(&now, &mut parts);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &parts)
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
}
