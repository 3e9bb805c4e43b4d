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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_peak_outlasts_smaller_amounts_and_then_fades() {
        let long_ago = |half_lives: u32| RecentPeak { bytes: 1 << 30, at: Instant::now() - HALF_LIFE * half_lives };
        let mut recent = long_ago(1);
        recent.note(1);
        assert_eq!(recent.bytes, 1 << 30);
        assert!(recent.get() <= 1 << 29);

        let mut faded = long_ago(12);
        faded.note(1 << 20);
        assert_eq!(faded.bytes, 1 << 20);
    }
}
