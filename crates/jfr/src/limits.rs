//! The sizes that `-XX:FlightRecorderOptions` and `JFR.configure` set, in bytes. The library sets the defaults.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub struct Limit {
    bytes: AtomicUsize,
    least: usize,
}

/// Of all events that are not on disk.
pub static MEMORY: Limit = Limit::new(1 << 20);
pub static THREAD_BUFFER: Limit = Limit::new(4 << 10);
/// Beyond this, the library is asked to begin another.
pub static CHUNK: Limit = Limit::new(1 << 20);

impl Limit {
    const fn new(least: usize) -> Self {
        Self { bytes: AtomicUsize::new(least), least }
    }

    pub fn get(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    pub fn set(&self, bytes: i64) {
        self.bytes.store(usize::try_from(bytes).unwrap_or(0).max(self.least), Relaxed);
    }
}
