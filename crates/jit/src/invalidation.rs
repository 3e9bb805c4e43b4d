//! Takes frames out of code whose assumptions no longer hold, and frees retired code.

use crate::history::History;
use runtime::code::OptimizedCode;

use std::fmt;
use std::time::Duration;

use hashbrown::HashSet;
use model::Link;
use runtime::frames::Frame;
use runtime::thread::Stopped;
use runtime::{Thread, frames, thread};

use crate::code::Optimized;
use crate::{JIT, assumptions, installation, unloading};

/// With this many pieces of retired code waiting, sweeping is worth a safepoint of its own.
const SWEEP_BATCH: usize = 200;

/// On return, no thread runs another instruction of `broken`: each frame is deoptimized when its call returns.
/// There must have been no safepoint since the code was found.
pub(crate) fn invalidate(t: &mut Thread, broken: Vec<Link<Optimized>>, reason: fmt::Arguments) {
    if broken.is_empty() {
        return;
    }
    for code in &broken {
        installation::retire(code, reason);
    }
    // Another thread's safepoint may come first, and free some of them.
    let numbers: HashSet<u32> = broken.into_iter().map(|code| code.number).collect();
    thread::at_safepoint(t, |stopped| {
        JIT.retired
            .lock()
            .iter()
            .filter(|code| numbers.contains(&code.number))
            .for_each(|code| code.state().mark_dead());
        sweep(stopped);
    });
}

/// The same for code that an agent has made stale.
pub(crate) fn discard_stale(stopped: &Stopped, is_stale: &dyn Fn(&OptimizedCode) -> bool, reason: fmt::Arguments) {
    let all = runtime::code::all(stopped.caller.no_unloading()).filter_map(Optimized::in_blob);
    for code in all.filter(|code| !code.state().is_dead() && is_stale(code.state())) {
        let history = History::of(code.task.body());
        let discards = history.tiering.lock().discards;
        installation::retire(code, reason);
        history.tiering.lock().discards = discards;
        code.state().mark_dead();
    }
    sweep(stopped);
}

/// Discards all optimized code. What is still hot is compiled again.
pub fn recompile_everything(t: &mut Thread, reason: &str) {
    thread::at_safepoint(t, |stopped| discard_stale(stopped, &|_| true, format_args!("{reason}")));
}

pub(crate) fn sweep_if_due(t: &mut Thread) {
    if JIT.retired.lock().len() >= SWEEP_BATCH {
        thread::at_safepoint(t, sweep);
    }
}

fn optimized_frames<'p>(thread: &Thread<'p>) -> impl Iterator<Item = (Frame<'p>, &'p Optimized)> {
    frames::on_stack(thread).filter_map(|frame| Some((frame, Optimized::in_blob(frame.code)?)))
}

pub(crate) fn sweep(stopped: &Stopped) {
    let mut in_use = HashSet::new();
    for (frame, code) in stopped.threads.iter().flat_map(|thread| optimized_frames(thread)) {
        if code.state().is_dead() {
            frame.invalidate();
        }
        in_use.insert(code.number);
    }
    let is_unused = |code: &Optimized| !in_use.contains(&code.number) && !code.state().may_have_suspended_frames();
    let unused: Vec<_> = JIT.retired.lock().extract_if(.., |code| is_unused(code)).collect();
    if unused.is_empty() {
        return;
    }
    let links: HashSet<_> = unused.iter().copied().collect();
    let is_freed = |code: &Optimized| links.contains(&code.link());
    assumptions::forget(is_freed);
    unloading::forget(is_freed);
    // SAFETY: it is retired, has no frame, and has just left the tables.
    unused.into_iter().for_each(|code| unsafe { Optimized::free(code) });
}

/// `-XX:+DeoptimizeALot`: keeps throwing frames out of code that is still valid, at whatever call or poll they are in.
pub(crate) fn harass_frames(t: &mut Thread) {
    loop {
        t.blocking(|| std::thread::sleep(Duration::from_millis(2)));
        thread::at_safepoint(t, |stopped| {
            stopped
                .threads
                .iter()
                .flat_map(|thread| optimized_frames(thread).take(8))
                .for_each(|(frame, _)| frame.invalidate());
        });
    }
}
