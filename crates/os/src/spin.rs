//! Busy-waiting that learns whether it pays.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

/// In pause instructions: about what sleeping and being woken costs.
const MAX_BUDGET: u32 = 1024;
/// Never spinning at all would never show that it has begun to pay again.
const MIN_BUDGET: u32 = 16;

static CAN_PAY: AtomicBool = AtomicBool::new(true);

/// With one processor, the thread that is waited for cannot run meanwhile.
pub fn set_processor_count(count: usize) {
    CAN_PAY.store(count > 1, Relaxed);
}

pub struct Spinner {
    budget: AtomicU32,
}

impl Default for Spinner {
    fn default() -> Self {
        Self::new()
    }
}

impl Spinner {
    pub const fn new() -> Self {
        Self { budget: AtomicU32::new(MAX_BUDGET / 4) }
    }

    /// Tries `attempt` for a while, with pauses that double up to `max_gap`, and returns whether it succeeded.
    pub fn spin(&self, max_gap: u32, mut attempt: impl FnMut() -> bool) -> bool {
        let budget = if CAN_PAY.load(Relaxed) { self.budget.load(Relaxed) } else { 0 };
        let (mut spent, mut gap) = (0, max_gap.div_ceil(16));
        let mut succeeded = false;
        while !succeeded && spent < budget {
            (0..gap).for_each(|_| std::hint::spin_loop());
            (spent, gap) = (spent + gap, (2 * gap).min(max_gap));
            succeeded = attempt();
        }
        let next = if succeeded { 2 * budget } else { budget - budget / 4 }.clamp(MIN_BUDGET, MAX_BUDGET);
        if next != budget {
            self.budget.store(next, Relaxed);
        }
        succeeded
    }
}
