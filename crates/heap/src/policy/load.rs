//! Measures what collecting costs.

use std::time::{Duration, Instant};

/// Shares of the time spent collecting one generation.
pub const NEGLIGIBLE: f64 = 0.005;
pub const NOTICEABLE: f64 = 0.025;
pub const COSTLY: f64 = 0.12;

/// Measures a collection in processor time, which a busy machine does not inflate.
pub struct Stopwatch {
    started: Duration,
    started_by_clock: Instant,
    time_to_stop: Duration,
}

impl Stopwatch {
    pub fn start(time_to_stop: Duration) -> Self {
        // A thread that the system had descheduled says little about the next collection.
        Self {
            started: thread_time(),
            started_by_clock: Instant::now(),
            time_to_stop: time_to_stop.min(Duration::from_millis(1)),
        }
    }

    /// With the time spent waiting for helpers, as far as that can be told from being descheduled.
    pub fn waited(&self) -> Duration {
        self.started_by_clock.elapsed().min(self.elapsed() * 3 / 2)
    }

    pub fn time_to_stop(&self) -> Duration {
        self.time_to_stop
    }

    pub fn elapsed(&self) -> Duration {
        thread_time() - self.started + self.time_to_stop
    }
}

fn thread_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// How much of something there has lately been in a second. Of seconds spent collecting, that is their share of the
/// time.
pub struct Rate {
    last: Instant,
    amount: f64,
    elapsed: f64,
}

impl Rate {
    pub fn new() -> Self {
        Self { last: Instant::now(), amount: 0.0, elapsed: 0.0 }
    }

    /// What came before counts with the weight `memory`.
    pub fn record(&mut self, amount: f64, memory: f64) -> f64 {
        let now = Instant::now();
        self.amount = self.amount * memory + amount;
        self.elapsed = self.elapsed * memory + (now - self.last).as_secs_f64();
        self.last = now;
        self.get()
    }

    /// For a change whose effect is known in advance.
    pub fn scale(&mut self, factor: f64) {
        self.amount *= factor;
    }

    pub fn get(&self) -> f64 {
        self.amount / self.elapsed.max(1e-9)
    }
}
