//! The threads that help to trace. They start when first needed, and one that wakes too late for a job does not delay
//! it.

use std::sync::{Arc, Once};

use parking_lot::{Condvar, Mutex, MutexGuard};

type Job = &'static (dyn Fn() + Sync);

#[derive(Default)]
struct State {
    job: Option<Job>,
    jobs_posted: u64,
    working: usize,
    dismissed: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    posted: Condvar,
    finished: Condvar,
}

pub struct Workers {
    count: usize,
    started: Once,
    shared: Arc<Shared>,
}

impl Workers {
    pub fn new(count: usize) -> Self {
        Self { count, started: Once::new(), shared: Arc::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Runs `lead` on this thread, and `help` on each helper that arrives before it ends.
    pub fn run(&self, help: &(dyn Fn() + Sync), lead: impl FnOnce()) {
        self.started.call_once(|| {
            for _ in 0..self.count {
                let shared = Arc::clone(&self.shared);
                // The job gets done without a helper that the system refuses to start.
                let _ = std::thread::Builder::new()
                    .name("GC Thread".into())
                    .spawn(move || os::abort_on_panic(|| shared.serve()));
            }
        });
        let mut state = self.shared.state.lock();
        // SAFETY: `Withdraw` removes the job, and waits for all who took it, before the borrow ends.
        state.job = Some(unsafe { std::mem::transmute::<&(dyn Fn() + Sync), Job>(help) });
        state.jobs_posted += 1;
        drop(state);
        let _withdraw = Withdraw(&self.shared);
        self.shared.posted.notify_all();
        lead();
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.shared.state.lock().dismissed = true;
        self.shared.posted.notify_all();
    }
}

struct Withdraw<'a>(&'a Shared);

impl Drop for Withdraw<'_> {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.job = None;
        self.0.finished.wait_while(&mut state, |state| state.working > 0);
    }
}

impl Shared {
    fn serve(&self) {
        let mut state = self.state.lock();
        let mut jobs_seen = 0;
        while !state.dismissed {
            match state.job.filter(|_| state.jobs_posted != jobs_seen) {
                Some(job) => {
                    jobs_seen = state.jobs_posted;
                    state.working += 1;
                    MutexGuard::unlocked(&mut state, job);
                    state.working -= 1;
                    self.finished.notify_one();
                }
                None => self.posted.wait(&mut state),
            }
        }
    }
}
