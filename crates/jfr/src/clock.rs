//! Time in a recording. A *tick* is a nanosecond since the start of the VM.

use std::time::Duration;

use runtime::vm;

pub type Ticks = i64;

pub const TICKS_PER_SECOND: i64 = 1_000_000_000;

/// Never zero, which the library takes for an event that has not begun.
pub fn now() -> Ticks {
    ticks(vm().uptime()).max(1)
}

pub fn ticks(time: Duration) -> Ticks {
    time.as_nanos() as Ticks
}

/// When an event began, and how long it took.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: Ticks,
    pub duration: Ticks,
}

impl Span {
    pub fn at(start: Ticks) -> Self {
        Self { start, duration: 0 }
    }

    pub fn instant() -> Self {
        Self::at(now())
    }

    pub fn since(start: Ticks) -> Self {
        Self { start, duration: now() - start }
    }

    /// One that has just ended.
    pub fn of_last(time: Duration) -> Self {
        Self { start: now() - ticks(time), duration: ticks(time) }
    }
}

/// One point of time on both clocks.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub ticks: Ticks,
    /// Since 1970.
    pub nanos: i64,
}

impl Moment {
    /// Readers order chunks by the wall clock, so this is later than `previous` even if that clock was set back.
    pub fn after(previous: Self) -> Self {
        Self { ticks: now(), nanos: os::clock::wall_nanos().max(previous.nanos + 1) }
    }
}
