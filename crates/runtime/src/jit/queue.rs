//! The compilations that are waiting, and the threads that take them hottest first.

use std::sync::Once;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::compiler::{self, Task};
use super::counts::Counts;
use super::{invalidation, log};
use crate::{Thread, boot, threads, vm};

/// Inlining recurses, and so do some passes.
const COMPILER_STACK_SIZE: usize = 64 << 20;

/// What a method is credited with before it has had time to show how hot it is.
const NEWCOMER_HEAT: u64 = 500;

struct Waiting {
    task: Task,
    since: Instant,
    /// The method's heat at that time.
    heat: u64,
}

struct Queue {
    waiting: Vec<Waiting>,
    running: Vec<Task>,
    /// False if no thread could be started. All methods then stay in the baseline tier.
    is_served: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { waiting: Vec::new(), running: Vec::new(), is_served: false });
static ADDED: Condvar = Condvar::new();
static FINISHED: Condvar = Condvar::new();

impl Queue {
    /// Whether the task, or a lending variant that it may have asked for, is still to be finished.
    fn holds(&self, task: Task) -> bool {
        let mut all = self.running.iter().chain(self.waiting.iter().map(|waiting| &waiting.task));
        all.any(|other| *other == task || other.lending.is_some())
    }

    /// The method that has been running the most since it was queued goes first. One that has gone cold goes last.
    fn take_hottest(&mut self) -> Option<Task> {
        let now = Instant::now();
        let rate = |waiting: &Waiting| {
            let gained = Counts::of(waiting.task.method).heat().saturating_sub(waiting.heat);
            (gained + NEWCOMER_HEAT) as f32 / ((now - waiting.since).as_secs_f32() + 0.002)
        };
        let rates = self.waiting.iter().map(rate).enumerate();
        let task = self.waiting.swap_remove(rates.max_by(|a, b| a.1.total_cmp(&b.1))?.0).task;
        self.running.push(task);
        Some(task)
    }
}

/// The caller has claimed the task in its method's history, so it is queued only once.
pub(super) fn add(task: Task) {
    static START: Once = Once::new();
    START.call_once(start_threads);
    QUEUE.lock().waiting.push(Waiting { task, since: Instant::now(), heat: Counts::of(task.method).heat() });
    ADDED.notify_one();
}

pub(super) fn wait_for(t: &mut Thread, task: Task) {
    t.blocking(|| FINISHED.wait_while(&mut QUEUE.lock(), |queue| queue.is_served && queue.holds(task)));
}

/// Keeps the classes of the methods that are waiting or being compiled.
pub(crate) fn visit_roots(visit: &mut dyn FnMut(*mut usize)) {
    let queue = QUEUE.lock();
    for task in queue.waiting.iter().map(|waiting| &waiting.task).chain(&queue.running) {
        visit(task.method.class.mirror().slot());
    }
}

pub(super) fn length() -> usize {
    QUEUE.lock().waiting.len()
}

fn start_threads() {
    let processors = threads::processor_count() as u32;
    let count = vm().options.compiler_count.unwrap_or((processors / 2).min(processors.ilog2() + 1));
    for number in 0..count.max(1) {
        let builder = std::thread::Builder::new().name(format!("optimizer {number}")).stack_size(COMPILER_STACK_SIZE);
        if builder.spawn(|| heap::abort_on_panic(|| serve(threads::attach()))).is_ok() {
            QUEUE.lock().is_served = true;
        }
    }
    if vm().options.deoptimize_a_lot {
        std::thread::spawn(|| heap::abort_on_panic(|| invalidation::harass_frames(threads::attach())));
    }
    if vm().options.compiler_statistics {
        boot::at_exit(log::print_statistics);
    }
}

fn serve(t: &mut Thread) {
    // Constants are folded here, and a thread inherits the mode of the one that started it.
    crate::process::float_mode::reset();
    loop {
        let task = t.blocking(|| {
            let mut queue = QUEUE.lock();
            ADDED.wait_while(&mut queue, |queue| queue.waiting.is_empty());
            queue.take_hottest().expect("a waiting task")
        });
        t.scope(|t| compiler::run(t, task));
        QUEUE.lock().running.retain(|&running| running != task);
        FINISHED.notify_all();
        invalidation::sweep_if_due(t);
    }
}
