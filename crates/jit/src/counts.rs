//! How much a method has run in the baseline tier. Its code counts budgets down, so a count is what was granted less
//! what is left.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicI64};

use model::MethodBody;

/// One call is worth this many turns of a loop.
pub(crate) const HEAT_PER_CALL: u64 = 8;

#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub calls: u64,
    pub turns: u64,
}

impl Counts {
    pub fn of(body: &MethodBody) -> Self {
        let used = |granted: &AtomicI64, left: &AtomicI32| {
            (granted.load(Relaxed) - i64::from(left.load(Relaxed))).max(0) as u64
        };
        let activity = body.activity();
        Self {
            calls: used(&activity.granted_calls, &body.cell().invocation_budget),
            turns: used(&activity.granted_turns, &body.cell().backedge_budget),
        }
    }

    pub fn heat(self) -> u64 {
        self.calls * HEAT_PER_CALL + self.turns
    }
}

/// Has baseline code report again after this many more calls.
pub(crate) fn grant_calls(body: &MethodBody, calls: i32) {
    grant(&body.activity().granted_calls, &body.cell().invocation_budget, calls);
}

pub(crate) fn grant_turns(body: &MethodBody, turns: i32) {
    grant(&body.activity().granted_turns, &body.cell().backedge_budget, turns);
}

fn grant(granted: &AtomicI64, left: &AtomicI32, budget: i32) {
    granted.fetch_add(i64::from(budget) - i64::from(left.swap(budget, Relaxed)), Relaxed);
}
