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
    self::format(wall_nanos(), Zone::Local, &format.to_string_lossy())
}

/// The processor time of all threads so far.
#[derive(Clone, Copy)]
pub struct ProcessTimes {
    pub user: Duration,
    pub system: Duration,
}

pub fn process_times() -> ProcessTimes {
    // SAFETY: zeros are a valid `rusage`, and the call only writes it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    ProcessTimes { user: duration(usage.ru_utime), system: duration(usage.ru_stime) }
}

#[derive(Clone, Copy)]
pub enum Zone {
    Local,
    Utc,
}

/// A time of [`wall_nanos`], by a short pattern of `strftime`.
pub fn format(wall_nanos: i64, zone: Zone, pattern: &str) -> String {
    let (seconds, pattern) = (wall_nanos / 1_000_000_000, std::ffi::CString::new(pattern).unwrap_or_default());
    let mut text = [0u8; 128];
    // SAFETY: zeros are a valid `tm`, the pattern is a C string, and `strftime` is told how much room there is.
    let length = unsafe {
        let mut parts: libc::tm = std::mem::zeroed();
        match zone {
            Zone::Local => libc::localtime_r(&seconds, &mut parts),
            Zone::Utc => libc::gmtime_r(&seconds, &mut parts),
        };
        libc::strftime(text.as_mut_ptr().cast(), text.len(), pattern.as_ptr(), &parts)
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
}
