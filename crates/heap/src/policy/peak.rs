//! Remembers how large a space has lately been. Its pages are worth keeping up to there: a space may shrink and grow
//! again many times a second, and the system would clear them each time.

use std::time::{Duration, Instant};

const HALF_LIFE: Duration = Duration::from_millis(500);

pub struct RecentPeak {
    bytes: usize,
    at: Instant,
}

impl RecentPeak {
    pub fn new() -> Self {
        Self { bytes: 0, at: Instant::now() }
    }

    pub fn note(&mut self, bytes: usize) {
        if bytes >= self.get() {
            *self = Self { bytes, at: Instant::now() };
        }
    }

    pub fn get(&self) -> usize {
        (self.bytes as f64 * 0.5f64.powf(self.at.elapsed().div_duration_f64(HALF_LIFE))) as usize
    }
}
