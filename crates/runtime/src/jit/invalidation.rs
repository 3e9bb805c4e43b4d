//! Takes frames out of code whose assumptions no longer hold, and frees what retired code keeps alive.

use std::fmt;
use std::time::Duration;

use hashbrown::HashSet;
use parking_lot::Mutex;

use super::code::Optimized;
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
    threads::at_safepoint(t, |threads| {
        broken.iter().for_each(|code| code.mark_dead());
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

fn sweep(threads: &[&Thread]) {
    let mut in_use = HashSet::new();
    for (frame, code) in threads.iter().flat_map(|thread| optimized_frames(thread)) {
        if code.is_dead() {
            frame.invalidate();
        }
        in_use.insert(code.number);
    }
    for code in RETIRED.lock().extract_if(.., |code| !in_use.contains(&code.number)) {
        code.mark_dead();
        code.release_roots();
    }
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
