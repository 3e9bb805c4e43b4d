//! Takes frames out of code whose assumptions no longer hold, and frees retired code.

use std::fmt;
use std::time::Duration;

use hashbrown::HashSet;
use parking_lot::Mutex;

use super::code::Optimized;
use super::{assumptions, unloading};
use crate::exec::{self, Frame};
use crate::{Thread, threads};

/// With this many pieces of retired code waiting, sweeping is worth a safepoint of its own.
const SWEEP_BATCH: usize = 200;

static RETIRED: Mutex<Vec<&'static Optimized>> = Mutex::new(Vec::new());

/// On return, no thread runs another instruction of `broken`: each frame is deoptimized when its call returns.
pub(super) fn invalidate(t: &mut Thread, broken: &[&'static Optimized], reason: fmt::Arguments) {
    if broken.is_empty() {
        return;
    }
    for code in broken {
        code.retire(reason);
    }
    // Another thread's safepoint may come first, and free some of them.
    let numbers: HashSet<u32> = broken.iter().map(|code| code.number).collect();
    threads::at_safepoint(t, |threads| {
        RETIRED.lock().iter().filter(|code| numbers.contains(&code.number)).for_each(|code| code.mark_dead());
        sweep(threads);
    });
}

pub(super) fn sweep_later(code: &'static Optimized) {
    RETIRED.lock().push(code);
}

pub(super) fn sweep_if_due(t: &mut Thread) {
    if RETIRED.lock().len() >= SWEEP_BATCH {
        threads::at_safepoint(t, sweep);
    }
}

fn optimized_frames(thread: &Thread) -> impl Iterator<Item = (Frame, &'static Optimized)> {
    exec::frames(thread).filter_map(|frame| Some((frame, Optimized::of(&frame)?)))
}

pub(super) fn sweep(threads: &[&Thread]) {
    let mut in_use = HashSet::new();
    for (frame, code) in threads.iter().flat_map(|thread| optimized_frames(thread)) {
        if code.is_dead() {
            frame.invalidate();
        }
        in_use.insert(code.number);
    }
    let is_unused = |code: &Optimized| !in_use.contains(&code.number) && !code.may_have_suspended_frames();
    let unused: Vec<_> = RETIRED.lock().extract_if(.., |code| is_unused(code)).collect();
    if unused.is_empty() {
        return;
    }
    let addresses: HashSet<_> = unused.iter().map(|&code| std::ptr::from_ref(code)).collect();
    let is_freed = |code: &Optimized| addresses.contains(&std::ptr::from_ref(code));
    assumptions::forget(is_freed);
    unloading::forget(is_freed);
    // SAFETY: it is retired, has no frame, and has just left the tables.
    unused.into_iter().for_each(|code| unsafe { Optimized::free(code) });
}

/// `-XX:+DeoptimizeALot`: keeps throwing frames out of code that is still valid, at whatever call or poll they are in.
pub(super) fn harass_frames(t: &mut Thread) {
    loop {
        t.blocking(|| std::thread::sleep(Duration::from_millis(2)));
        threads::at_safepoint(t, |threads| {
            threads
                .iter()
                .flat_map(|thread| optimized_frames(thread).take(8))
                .for_each(|(frame, _)| frame.invalidate());
        });
    }
}
