//! Finds out when a thread spends its time on shifting flat elements, as `ArrayList.remove(0)` does, where pointers would be
//! fewer bytes.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// The extra bytes between two looks at the clock.
const STRETCH: usize = 128 << 20;
/// Moving a stretch takes one to five milliseconds, so at this pace it is a tenth to a half of the thread's time.
const HEAVY_PACE: Duration = Duration::from_millis(10);
/// So many heavy stretches in a row are more than a phase of building the list.
const HEAVY_LIMIT: u8 = 20;

#[derive(Default)]
pub(crate) struct Traffic {
    bytes: Cell<usize>,
    stretch_start: Cell<Option<Instant>>,
    heavy_stretches: Cell<u8>,
}

impl Traffic {
    /// Counts the bytes of a move beyond what pointers would have been. Says whether that has become too costly.
    #[inline]
    pub fn add(&self, extra_bytes: usize) -> bool {
        self.add_at(extra_bytes, Instant::now)
    }

    #[inline]
    fn add_at(&self, extra_bytes: usize, now: impl FnOnce() -> Instant) -> bool {
        self.bytes.set(self.bytes.get() + extra_bytes);
        extra_bytes > 0 && self.bytes.get() >= STRETCH && self.end_stretch(now())
    }

    #[cold]
    fn end_stretch(&self, now: Instant) -> bool {
        if self.heavy_stretches.get() >= HEAVY_LIMIT {
            return true;
        }
        let stretches = (self.bytes.take() / STRETCH) as u32;
        let is_heavy = self.stretch_start.replace(Some(now)).is_some_and(|start| now - start < HEAVY_PACE * stretches);
        self.heavy_stretches.set(if is_heavy { self.heavy_stretches.get() + 1 } else { 0 });
        false
    }

    /// The thread's next array gets a shorter trial, since it is in the middle of such work.
    pub fn note_relief(&self) {
        self.bytes.set(0);
        self.heavy_stretches.set(HEAVY_LIMIT - 2);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn becomes_too_costly(milliseconds_apart: impl Fn(u64) -> u64) -> bool {
        let (traffic, mut now) = (Traffic::default(), Instant::now());
        (0..1000).any(|stretch| {
            now += Duration::from_millis(milliseconds_apart(stretch));
            traffic.add_at(STRETCH, || now)
        })
    }

    #[test]
    fn only_heavy_traffic_that_lasts_is_too_costly() {
        assert!(becomes_too_costly(|_| 3));
        assert!(!becomes_too_costly(|_| 30));
        assert!(!becomes_too_costly(|stretch| if stretch % 10 == 0 { 500 } else { 3 }));
    }
}
