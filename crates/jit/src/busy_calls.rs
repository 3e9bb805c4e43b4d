//! Finds the calls that an early profile took for rare, and that the program has come to spend its time in.
//!
//! Each thread samples one in some thousands of its rare calls. That shares no counter between threads, and costs the
//! paths that really are hot nothing.

use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use layout::ThreadWords;

/// A prime reaches each of the calls in a loop.
const CALLS_PER_SAMPLE: i32 = 4093;
/// A call that is sampled this often is made four million times a second, at which its cost begins to show.
const LONGEST_GAP: Duration = Duration::from_millis(1);
/// A short burst is not worth a compilation.
const STREAK: u32 = 32;
const REMEMBERED: usize = 17;

#[derive(Clone, Copy)]
struct Sampled {
    call: u64,
    at: Instant,
    streak: u32,
}

/// `Leaf::SampleRareCall`.
pub(crate) extern "C" fn sample(thread: &ThreadWords, call: u64) -> i32 {
    thread_local!(static RECENT: RefCell<[Option<Sampled>; REMEMBERED]> = const { RefCell::new([None; _]) });
    thread.rare_calls.store(CALLS_PER_SAMPLE - 1, Relaxed);
    RECENT.with_borrow_mut(|recent| {
        let (last, at) = (&mut recent[call as usize % REMEMBERED], Instant::now());
        let streak =
            last.filter(|last| last.call == call && at - last.at <= LONGEST_GAP).map_or(0, |last| last.streak + 1);
        *last = Some(Sampled { call, at, streak });
        (streak >= STREAK).into()
    })
}
