//! How long a thread has been blocked and has waited, while a bean asks for that.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

static IS_MEASURED: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy)]
pub enum Delay {
    Blocked,
    Waiting,
}

/// The thread that notifies a waiter changes them too.
#[derive(Default)]
pub struct WaitingTimes {
    /// Nanoseconds, by [`Delay`].
    totals: [AtomicU64; 2],
    /// When the delay that it is in began, with the [`Delay`] in the lowest bit. Zero while it runs.
    current: AtomicU64,
}

fn now() -> u64 {
    os::clock::monotonic_nanos() as u64 & !1
}

impl WaitingTimes {
    pub fn set_measured(on: bool) {
        IS_MEASURED.store(on, Relaxed);
    }

    #[inline]
    pub fn are_measured() -> bool {
        IS_MEASURED.load(Relaxed)
    }

    /// Ends the delay that the thread is in, if any.
    #[cold]
    pub(crate) fn begin(&self, delay: Option<Delay>) {
        let now = now();
        let earlier = self.current.swap(delay.map_or(0, |delay| now | delay as u64), Relaxed);
        if earlier != 0 {
            self.totals[earlier as usize & 1].fetch_add(now.saturating_sub(earlier), Relaxed);
        }
    }

    /// With the delay that has not ended yet.
    pub fn total(&self, delay: Delay) -> Duration {
        let current = self.current.load(Relaxed);
        let unfinished = if current != 0 && current & 1 == delay as u64 { now().saturating_sub(current) } else { 0 };
        Duration::from_nanos(self.totals[delay as usize].load(Relaxed) + unfinished)
    }

    pub fn reset(&self) {
        self.totals.iter().chain([&self.current]).for_each(|word| word.store(0, Relaxed));
    }
}
