//! A flag that one thread waits for and any thread sets.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Instant;

use crate::futex;
use crate::spin::Spinner;

const CLEAR: u32 = 0;
const SET: u32 = 1;
const SLEEPING: u32 = 2;

#[derive(Default)]
pub struct Event {
    state: AtomicU32,
    spinner: Spinner,
}

impl Event {
    pub const fn new() -> Self {
        Self { state: AtomicU32::new(CLEAR), spinner: Spinner::new() }
    }

    pub fn set(&self) {
        if self.state.swap(SET, SeqCst) == SLEEPING {
            futex::wake(&self.state, 1);
        }
    }

    /// Clears the flag, and returns whether it was set.
    pub fn take(&self) -> bool {
        self.state.swap(CLEAR, SeqCst) == SET
    }

    /// Waits until the flag is set, and clears it. Returns false if the deadline came first.
    /// It sleeps even if the deadline is too near for that: callers that back off count on giving up the processor.
    pub fn wait(&self, deadline: Option<Instant>) -> bool {
        self.wait_briefly() || self.sleep(deadline)
    }

    /// As [`Self::wait`], for only as long as spinning pays.
    pub fn wait_briefly(&self) -> bool {
        let is_set = || self.state.load(Relaxed) == SET;
        (is_set() || self.spinner.spin(2, is_set)) && self.take()
    }

    /// As [`Self::wait`], with no spinning.
    pub fn sleep(&self, deadline: Option<Instant>) -> bool {
        while self.state.compare_exchange(CLEAR, SLEEPING, SeqCst, SeqCst) != Err(SET) {
            let timeout = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            futex::wait(&self.state, SLEEPING, timeout);
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                break;
            }
        }
        self.take()
    }
}
