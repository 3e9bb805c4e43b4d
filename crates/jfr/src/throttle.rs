//! Thins a stream of samples to a rate, evenly over time.

use crate::clock::Ticks;

/// The rate of arrivals is measured over the time in which this many samples are wanted.
const SAMPLES_IN_WINDOW: f64 = 10.0;
/// So many samples may pass before their share of the window has gone by.
const HEAD_START: f64 = 2.0;

pub struct Throttle {
    /// `None` lets all pass.
    rate: Option<Rate>,
    window_start: Ticks,
    /// In this window and the one before.
    arrivals: [f64; 2],
    passed: f64,
    /// A sample passes when this reaches one.
    credit: f64,
}

#[derive(Clone, Copy)]
pub struct Rate {
    pub samples: i64,
    pub period: Ticks,
}

impl Throttle {
    pub const fn new(rate: Option<Rate>) -> Self {
        Self { rate, window_start: 0, arrivals: [0.0; 2], passed: 0.0, credit: 0.0 }
    }

    pub fn admits(&mut self, now: Ticks) -> bool {
        let Some(Rate { samples, period }) = self.rate else { return true };
        if samples == 0 {
            return false;
        }
        let budget = SAMPLES_IN_WINDOW.min(samples as f64);
        let window = ((period as f64 * budget / samples as f64) as Ticks).max(1);
        let windows_gone = (now - self.window_start) / window;
        if windows_gone > 0 {
            self.arrivals = [0.0, if windows_gone == 1 { self.arrivals[0] } else { 0.0 }];
            (self.window_start, self.passed) = (self.window_start + windows_gone * window, 0.0);
        }
        self.arrivals[0] += 1.0;
        self.credit = (self.credit + budget / self.arrivals[0].max(self.arrivals[1])).min(2.0);
        // A sudden burst must not use up the window at its start, or its weight would fall on what comes after it.
        let due = budget * (now - self.window_start) as f64 / window as f64 + HEAD_START;
        let passes = self.credit >= 1.0 && self.passed < due.min(budget);
        if passes {
            (self.credit, self.passed) = (self.credit - 1.0, self.passed + 1.0);
        }
        passes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Ticks = 1_000_000_000;

    /// The times of those that pass in ten seconds.
    fn passed(wanted: i64, arriving: i64) -> Vec<Ticks> {
        let mut throttle = Throttle::new(Some(Rate { samples: wanted, period: SECOND }));
        (0..10 * arriving).map(|index| index * SECOND / arriving).filter(|&time| throttle.admits(time)).collect()
    }

    #[test]
    fn a_slow_stream_passes_whole() {
        assert_eq!(passed(150, 40).len(), 400);
        assert_eq!(passed(0, 40).len(), 0);
    }

    #[test]
    fn a_burst_that_is_shorter_than_a_window_is_sampled_to_its_end() {
        let end = SECOND / 40;
        let last = passed(150, 50_000).into_iter().rfind(|&time| time < end).unwrap();
        assert!(end - last < SECOND / 150, "{last}");
    }

    #[test]
    fn a_fast_stream_is_thinned_evenly() {
        let times = passed(150, 20_000);
        assert!((1400..=1510).contains(&times.len()), "{}", times.len());
        let longest_gap = times[20..].windows(2).map(|pair| pair[1] - pair[0]).max().unwrap();
        assert!(longest_gap < 3 * SECOND / 150, "{longest_gap}");
    }
}
