//! Leads calls to optimized code, and away from it again.

use crate::history::Kept;
use std::fmt;
use std::sync::atomic::Ordering::Release;

use runtime::post;

use crate::code::Optimized;
use crate::counts::Counts;
use crate::history::History;
use crate::{JIT, counts};

pub(crate) fn publish(code: &Optimized) {
    let (task, start) = (&code.task, code.blob().start);
    let (body, cell) = (task.body(), task.body().cell());
    let mut tiering = History::of(body).tiering.lock();
    tiering.installed.push(code.link());
    match (task.entry, task.lending) {
        (None, None) => cell.entry.store(start, Release),
        (None, Some(key)) => {
            cell.lending_entry.store(start, Release);
            cell.lending_key.store(key, Release);
        }
        (Some(_), _) => {
            tiering.stretch = Counts::of(body);
            counts::grant_turns(body, 0);
        }
    }
}

/// Sends later calls back to baseline code, to be profiled again. Frames that are in the code stay there.
/// Returns false if that had happened already.
pub(crate) fn retire(code: &Optimized, reason: fmt::Arguments) -> bool {
    let (task, body) = (&code.task, code.task.body());
    let mut tiering = History::of(body).tiering.lock();
    let Some(index) = tiering.installed.iter().position(|&other| other == code.link()) else { return false };
    tiering.installed.swap_remove(index);
    // The cell of an obsolete body has passed to another.
    if !body.is_obsolete() {
        match (task.entry, task.lending) {
            (None, None) => body.cell().entry.store(runtime::code::baseline_entry(body), Release),
            (None, Some(_)) => body.cell().lending_key.store(0, Release),
            (Some(_), _) => {}
        }
    }
    if task.is_ordinary() && tiering.kept != Kept::Untried {
        tiering.kept = Kept::Nothing;
    }
    // Only baseline code can add to the profile, and the next variant follows the next ordinary code.
    let ordinary = task.lending.and_then(|_| tiering.code_for(None));
    tiering.is_lending_claimed &= task.lending.is_none();
    let counts = Counts::of(body);
    match task.example() {
        Some(number) => tiering.examples[number].discards += 1,
        None => {
            (tiering.discards, tiering.heat_at_discard, tiering.stretch) = (tiering.discards + 1, counts.heat(), counts)
        }
    }
    drop(tiering);
    discard(code, reason);
    ordinary.inspect(|code| _ = retire(code, reason));
    true
}

/// Retires code that has sampled enough to be made better. Its method needs no new profile, so the next call queues it.
pub(crate) fn retire_for_better(code: &Optimized) {
    let (body, history) = (code.task.body(), History::of(code.task.body()));
    let before = history.tiering.lock().discards;
    if retire(code, format_args!("its callers' profiles are ripe")) {
        let mut tiering = history.tiering.lock();
        (tiering.discards, tiering.heat_at_discard, tiering.refinements) = (before, 0, tiering.refinements + 1);
        counts::grant_calls(body, 0);
    }
}

/// Has code that nothing enters freed once it has no frame.
pub(crate) fn discard(code: &Optimized, reason: fmt::Arguments) {
    JIT.retired.lock().push(code.link());
    post!(CodeRetired { task: code.task.described(), number: code.number, reason });
}
