//! The compilations that are waiting, to be taken hottest first.

use model::MethodBody;
use model::later::Loans;

use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use runtime::Thread;

use crate::counts::Counts;
use crate::task::Task;

/// What a method is credited with before it has had time to show how hot it is.
const NEWCOMER_HEAT: u64 = 500;

struct Waiting {
    task: Task,
    since: Instant,
    /// The method's heat at that time.
    heat: u64,
}

#[derive(Default)]
struct Tasks {
    waiting: Vec<Waiting>,
    running: Vec<Task>,
    /// False if no thread could be started. All methods then stay in the baseline tier.
    is_served: bool,
}

impl Tasks {
    /// Whether the task, or a lending variant that it may have asked for, is still to be finished.
    fn holds(&self, task: Task) -> bool {
        let mut all = self.running.iter().chain(self.waiting.iter().map(|waiting| &waiting.task));
        all.any(|other| *other == task || other.lending.is_some())
    }

    /// The method that has been running the most since it was queued goes first. One that has gone cold goes last.
    fn take_hottest(&mut self) -> Option<Task> {
        let now = Instant::now();
        let rate = |waiting: &Waiting| {
            let gained = Counts::of(waiting.task.body()).heat().saturating_sub(waiting.heat);
            (gained + NEWCOMER_HEAT) as f32 / ((now - waiting.since).as_secs_f32() + 0.002)
        };
        let rates = self.waiting.iter().map(rate).enumerate();
        let task = self.waiting.swap_remove(rates.max_by(|a, b| a.1.total_cmp(&b.1))?.0).task;
        self.running.push(task);
        Some(task)
    }
}

#[derive(Default)]
pub(crate) struct Queue {
    tasks: Mutex<Tasks>,
    added: Condvar,
    finished: Condvar,
}

impl Queue {
    /// The caller has claimed the task in its body's history, so it is queued only once.
    pub fn add(&self, task: Task) {
        let heat = Counts::of(task.body()).heat();
        self.tasks.lock().waiting.push(Waiting { task, since: Instant::now(), heat });
        self.added.notify_one();
    }

    pub fn length(&self) -> usize {
        self.tasks.lock().waiting.len()
    }

    pub fn set_served(&self) {
        self.tasks.lock().is_served = true;
    }

    pub fn wait_for(&self, t: &mut Thread, task: Task) {
        t.blocking(|| self.finished.wait_while(&mut self.tasks.lock(), |tasks| tasks.is_served && tasks.holds(task)));
    }

    /// Waits for a task, and has `compile` do it.
    pub fn serve_one(&self, t: &mut Thread, compile: impl FnOnce(&mut Thread, Task)) {
        let task = t.blocking(|| {
            let mut tasks = self.tasks.lock();
            self.added.wait_while(&mut tasks, |tasks| tasks.waiting.is_empty());
            tasks.take_hottest().expect("a waiting task")
        });
        let loans = Loans::so_far();
        t.scope(|t| compile(t, task));
        // SAFETY: the compilation is over.
        unsafe { loans.end_later_ones() };
        self.tasks.lock().running.retain(|&running| running != task);
        self.finished.notify_all();
    }

    /// Those that are waiting or being compiled.
    pub fn visit_bodies(&self, visit: &mut dyn FnMut(&MethodBody)) {
        let tasks = self.tasks.lock();
        tasks.waiting.iter().map(|waiting| &waiting.task).chain(&tasks.running).for_each(|task| visit(task.body()));
    }
}
