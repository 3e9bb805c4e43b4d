//! The words of a thread that generated code reaches through the thread register.

use std::sync::atomic::AtomicU8;

use std::mem::offset_of;
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicU64, AtomicUsize};

use crate::ObjectWord;

/// Thin locks that one thread can hold; further ones inflate.
pub const LOCK_STACK_CAPACITY: usize = 16;

/// How many values one call can lend.
pub const LENT_IMAGES: usize = 8;

/// Enough that calls in one loop seldom wait for each other's counting.
const COUNTDOWNS: usize = 32;

/// Stored in `stack_limit` to make the thread's next poll fail.
pub const POLL_REQUEST: usize = usize::MAX;

/// A virtual thread's name in monitors is its id with this bit.
pub const VIRTUAL_OWNER: u64 = 1 << 63;

/// The places in debuggable code at which a thread can be made to call the runtime.
#[derive(Clone, Copy)]
pub enum Hook {
    /// Before any instruction but a return.
    Instruction,
    Return,
    /// Before a method's frameless fast path, which is then skipped.
    Call,
}

impl Hook {
    pub const fn offset(self) -> u32 {
        offset_of!(ThreadWords, hooks) as u32 + self as u32
    }
}

/// Other threads read these at safepoints, hence the atomics.
#[derive(Default)]
#[repr(C)]
pub struct ThreadWords {
    /// The JNI function table. It is first, so that a thread's address is also its `JNIEnv*`.
    pub jni_functions: AtomicUsize,
    /// Method entries and loops call the runtime when the stack pointer is at or below this.
    pub stack_limit: AtomicUsize,
    /// The allocation buffer. Its free part is not zeroed.
    pub tlab_top: AtomicUsize,
    pub tlab_end: AtomicUsize,
    /// The frame pointer of the stub through which Java code last called the runtime; zero if there is none.
    pub anchor: AtomicUsize,
    /// Root: the exception on its way up.
    pub pending_exception: ObjectWord,
    /// Root: `Thread.currentThread()`.
    pub current_thread: ObjectWord,
    /// Root: the platform thread, which differs from the current thread while a virtual thread is mounted.
    pub carrier_thread: ObjectWord,
    /// Root.
    pub scoped_value_cache: ObjectWord,
    /// The addresses of the thread's own room for images of values. A result is lent in the first.
    pub lent: [AtomicUsize; LENT_IMAGES],
    /// The random number that decides which guard fails under `-XX:+DeoptimizeALot`.
    pub dice: AtomicU32,
    /// Counts down the calls that optimized code has taken for rare. Below zero, it asks whether the one at hand is.
    pub rare_calls: AtomicI32,
    /// One more than what stands for the thread in the table of [regions](crate::flat::regions); zero if nothing does.
    pub region_owner: AtomicU32,
    /// By [`Hook`]. Debuggable code calls the runtime at the hooks that are not zero here.
    pub hooks: [AtomicU8; 3],
    /// Names the thread in the monitors that it owns. A virtual thread brings its own.
    pub monitor_owner: AtomicU64,
    /// What names it there while it carries no virtual thread.
    pub platform_owner: AtomicU64,
    /// The address of a table of monitors' addresses, by the index in a header.
    pub monitors: AtomicUsize,
    /// The number of entries in `lock_stack`. Generated code also clears the four bytes after it.
    pub lock_count: AtomicU32,
    /// Roots: the objects that this thread has thin-locked, oldest first. Re-entering the newest one repeats it.
    pub lock_stack: [ObjectWord; LOCK_STACK_CAPACITY],
    /// Each counts down some of the calls whose receivers optimized code samples. Below zero, a sample is due.
    pub countdowns: [AtomicI32; COUNTDOWNS],
}

/// Which of the countdowns serves the call for which this number stands.
pub const fn countdown_index(place: u64) -> usize {
    place as usize % COUNTDOWNS
}

pub const fn countdown_offset(place: u64) -> u32 {
    (offset_of!(ThreadWords, countdowns) + countdown_index(place) * size_of::<AtomicI32>()) as u32
}

pub const STACK_LIMIT_OFFSET: u32 = offset_of!(ThreadWords, stack_limit) as u32;
pub const TLAB_TOP_OFFSET: u32 = offset_of!(ThreadWords, tlab_top) as u32;
pub const TLAB_END_OFFSET: u32 = offset_of!(ThreadWords, tlab_end) as u32;
pub const ANCHOR_OFFSET: u32 = offset_of!(ThreadWords, anchor) as u32;
pub const PENDING_EXCEPTION_OFFSET: u32 = offset_of!(ThreadWords, pending_exception) as u32;
pub const CURRENT_THREAD_OFFSET: u32 = offset_of!(ThreadWords, current_thread) as u32;
pub const CARRIER_THREAD_OFFSET: u32 = offset_of!(ThreadWords, carrier_thread) as u32;
pub const SCOPED_VALUE_CACHE_OFFSET: u32 = offset_of!(ThreadWords, scoped_value_cache) as u32;
pub const MONITOR_OWNER_OFFSET: u32 = offset_of!(ThreadWords, monitor_owner) as u32;
pub const PLATFORM_OWNER_OFFSET: u32 = offset_of!(ThreadWords, platform_owner) as u32;
pub const MONITORS_OFFSET: u32 = offset_of!(ThreadWords, monitors) as u32;
pub const LOCK_COUNT_OFFSET: u32 = offset_of!(ThreadWords, lock_count) as u32;
pub const LOCK_STACK_OFFSET: u32 = offset_of!(ThreadWords, lock_stack) as u32;
pub const LENT_OFFSET: u32 = offset_of!(ThreadWords, lent) as u32;
pub const DICE_OFFSET: u32 = offset_of!(ThreadWords, dice) as u32;
pub const RARE_CALLS_OFFSET: u32 = offset_of!(ThreadWords, rare_calls) as u32;
pub const REGION_OWNER_OFFSET: u32 = offset_of!(ThreadWords, region_owner) as u32;
