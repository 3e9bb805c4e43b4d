//! Moves work from busy tracing threads to idle ones.
//!
//! Each thread keeps its work in private stacks, which need no fences, and gives half away when it sees that another is
//! hungry.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::sync::{AtomicBool, AtomicUsize, Condvar, Mutex, MutexGuard, SPINS_BEFORE_SLEEP, spin_loop};

struct State<T> {
    packets: Vec<T>,
    busy: usize,
}

pub struct WorkPool<T> {
    state: Mutex<State<T>>,
    changed: Condvar,
    /// Idle threads, less the packets that wait for them.
    hunger: AtomicUsize,
    idle: AtomicUsize,
    has_one_busy: AtomicBool,
    finished: AtomicBool,
}

impl<T> WorkPool<T> {
    /// The calling thread counts as busy.
    pub fn new() -> Self {
        Self {
            state: Mutex::new(State { packets: Vec::new(), busy: 1 }),
            changed: Condvar::new(),
            hunger: AtomicUsize::new(0),
            idle: AtomicUsize::new(0),
            has_one_busy: AtomicBool::new(true),
            finished: AtomicBool::new(false),
        }
    }

    /// Counts the calling thread as busy.
    pub fn join(&self) {
        self.state.lock().busy += 1;
    }

    #[inline]
    pub fn is_hungry(&self) -> bool {
        self.hunger.load(Relaxed) != 0
    }

    /// Whether the calling thread has all the work. It then sees what the others have done, and nothing disturbs it
    /// until it gives some away.
    #[inline]
    pub fn has_one_busy(&self) -> bool {
        self.has_one_busy.load(Acquire)
    }

    pub fn give(&self, packet: T) {
        let mut state = self.state.lock();
        state.packets.push(packet);
        self.update_hunger(&state);
        drop(state);
        self.changed.notify_one();
    }

    /// Waits for more work, and returns `None` once no thread has any.
    pub fn take(&self) -> Option<T> {
        let mut state = self.state.lock();
        state.busy -= 1;
        self.idle.fetch_add(1, Relaxed);
        let mut has_spun = false;
        loop {
            if let Some(packet) = state.packets.pop() {
                state.busy += 1;
                self.idle.fetch_sub(1, Relaxed);
                self.update_hunger(&state);
                return Some(packet);
            }
            if state.busy == 0 {
                self.finished.store(true, Relaxed);
                self.changed.notify_all();
                return None;
            }
            self.update_hunger(&state);
            if std::mem::replace(&mut has_spun, true) {
                self.changed.wait(&mut state);
            } else {
                MutexGuard::unlocked(&mut state, || self.spin());
            }
        }
    }

    fn spin(&self) {
        for _ in 0..SPINS_BEFORE_SLEEP {
            if !self.is_hungry() || self.finished.load(Relaxed) {
                return;
            }
            spin_loop();
        }
    }

    fn update_hunger(&self, state: &State<T>) {
        self.hunger.store(self.idle.load(Relaxed).saturating_sub(state.packets.len()), Relaxed);
        self.has_one_busy.store(state.busy == 1 && state.packets.is_empty(), Release);
    }
}
