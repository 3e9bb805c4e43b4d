//! Decides when a method is optimized, and when a running loop moves into optimized code.

use crate::{past, recollection, tailoring};
use std::cell::RefCell;

use layout::Bits;
use model::MethodBody;
use runtime::frames::{Frame, Jump};
use runtime::{Thread, debugging, frames, vm};

use crate::counts::{Counts, HEAT_PER_CALL};
use crate::history::{History, Refusal, Tiering};
use crate::task::{LoopEntry, Task};
use crate::{JIT, counts, workers};

/// Baseline code reports after this many calls, or this many turns. A prime reaches each loop of a nest in time.
const CALLS_PER_REPORT: i32 = 250;
const TURNS_PER_REPORT: i32 = 2003;
/// Once a method has code for entering one of its loops, a frame should find it soon.
const TURNS_PER_REPORT_WITH_ENTRY: i32 = 101;
/// The first calls link call sites and set lazy constants, which the code of a remembered method should see too.
const CALLS_OF_REMEMBERED: u64 = 16;
/// Each this many waiting compilations raise the threshold by its base value. Profiles ripen meanwhile.
const BACKLOG_PER_STEP: u64 = 64;
/// The Vector API's own methods wait this many times longer, as they go cold once their callers are optimized.
const VECTOR_LIBRARY_DELAY: u64 = 16;
/// Once a method's code has been thrown away this often, the wait for new code grows without bound.
const RESTLESS_DISCARDS: u32 = 40;

/// The heat that a method must gain in the baseline tier.
fn threshold(discards: u32) -> u64 {
    let base = u64::from(vm().options.compile_threshold) * HEAT_PER_CALL;
    // One surprise needs only a short look. A method that keeps surprising is watched for longer each time.
    let doublings = (discards / 2).min(5) + (discards.saturating_sub(RESTLESS_DISCARDS) / 8).min(20);
    if discards == 0 { base } else { (base / 2) << doublings }
}

fn is_enough(heat: u64, threshold: u64) -> bool {
    heat >= threshold && heat >= threshold + threshold * JIT.queue.length() as u64 / BACKLOG_PER_STEP
}

fn is_wanted(body: &MethodBody, tiering: &mut Tiering) -> bool {
    let method = body.method();
    let is_excluded =
        || vm().options.compile_commands.excludes(method.class().name().0, method.name().0, method.descriptor().0.0);
    if tiering.refusal.is_none() && (body.code().is_none() || is_excluded()) {
        tiering.refusal = Some(Refusal::NotWanted);
    }
    if tiering.refusal.is_some() {
        counts::grant_calls(body, i32::MAX);
        counts::grant_turns(body, i32::MAX);
    }
    tiering.refusal.is_none() && !crate::task::is_watched(body)
}

fn calls_per_report() -> i32 {
    CALLS_PER_REPORT.min(vm().options.compile_threshold as i32).max(0)
}

/// Most methods never use their first budget up, and so never report. With none, the first call does.
pub(crate) fn on_baseline_code(body: &MethodBody) {
    if body.is_obsolete() || vm().options.optimize_first_call {
        return;
    }
    if past::archive().is_some_and(|archive| archive.was_optimized(body)) {
        History::of(body).tiering.lock().next_attempt = Some(CALLS_OF_REMEMBERED);
        counts::grant_calls(body, CALLS_OF_REMEMBERED as i32);
    } else {
        counts::grant_calls(body, calls_per_report());
    }
}

/// The invocation budget has run out.
pub(crate) fn on_hot_method(t: &mut Thread, body: &MethodBody) {
    if body.is_obsolete() {
        return;
    }
    counts::grant_calls(body, calls_per_report());
    let counts = Counts::of(body);
    consider_remembered(t, body, counts);
    consider_method(t, body, counts);
}

/// A method that an earlier run has optimized has its profile, and waits only for the classes that its code needs.
fn consider_remembered(t: &mut Thread, body: &MethodBody, counts: Counts) {
    let Some(history) = History::peek(body).filter(|_| counts.heat() < threshold(0)) else { return };
    let Some(due) = history.tiering.lock().next_attempt else { return };
    if counts.calls < due {
        return counts::grant_calls(body, (due - counts.calls).min(CALLS_PER_REPORT as u64) as i32);
    }
    let needs = recollection::recall(body).and_then(|past| past.needs.as_ref());
    let is_ready = needs.is_some_and(|needs| needs.are_met(t.no_unloading()));
    let mut tiering = history.tiering.lock();
    let is_first = tiering.discards == 0 && !tiering.is_queued && tiering.code_for(None).is_none();
    tiering.next_attempt = (is_first && !is_ready).then_some(2 * due);
    if is_first && !is_ready {
        counts::grant_calls(body, due.min(CALLS_PER_REPORT as u64) as i32);
    } else if is_first && is_wanted(body, &mut tiering) {
        tiering.is_queued = true;
        drop(tiering);
        submit(t, body, None);
    }
}

fn consider_method(t: &mut Thread, body: &MethodBody, counts: Counts) {
    let is_eager = vm().options.optimize_first_call && body.method().name() != classfile::Name::CLINIT;
    if !is_eager
        && layout::vector::is_library(body.class().name().0)
        && counts.heat() < VECTOR_LIBRARY_DELAY * threshold(0)
    {
        return;
    }
    // A method that is called only once gains nothing from code for later calls.
    if !is_eager && (counts.calls < 2 || counts.heat() < threshold(0)) {
        return;
    }
    let mut tiering = History::of(body).tiering.lock();
    let heat = counts.heat().saturating_sub(tiering.heat_at_discard);
    let is_due = is_eager && tiering.discards == 0 || is_enough(heat, threshold(tiering.discards));
    if is_due && !tiering.is_queued && tiering.code_for(None).is_none() && is_wanted(body, &mut tiering) {
        tiering.is_queued = true;
        drop(tiering);
        submit(t, body, None);
    }
}

/// The back-edge budget has run out at a loop header of `frame`.
pub(crate) fn on_hot_loop(t: &mut Thread, frame: &Frame) -> Option<Jump> {
    let (body, bci) = (frame.code.body(), frame.bci());
    counts::grant_turns(body.method().body(), TURNS_PER_REPORT);
    if body.is_obsolete() {
        return None;
    }
    if tailoring::is_requested(body, bci) {
        return enter_tailored_loop(t, frame);
    }
    let counts = Counts::of(body);
    if counts.heat() < threshold(0) / 2 {
        return None;
    }
    consider_method(t, body, counts);
    consider_loop(t, frame, counts);

    let mut tiering = History::of(body).tiering.lock();
    if tiering.installed.iter().any(|code| code.task.entry.is_some()) {
        counts::grant_turns(body, TURNS_PER_REPORT_WITH_ENTRY);
    }
    let code = tiering.code_for(Some(bci))?;
    tiering.stretch = counts;
    drop(tiering);
    enter_loop(t, frame, code.task.entry?, code.blob().start)
}

/// The loop has proved long already, so it waits for nothing but the compiler.
fn enter_tailored_loop(t: &mut Thread, frame: &Frame) -> Option<Jump> {
    let (body, bci, example) = (frame.code.body(), frame.bci(), tailoring::example_in(t, frame));
    let mut tiering = History::of(body).tiering.lock();
    let example = tailoring::number_of(&mut tiering, example);
    if example.is_none() || !is_wanted(body, &mut tiering) {
        tailoring::end_request();
        return None;
    }
    if let Some(code) = tiering.tailored_code_for(Some(bci), example) {
        drop(tiering);
        tailoring::end_request();
        return enter_loop(t, frame, code.task.entry?, code.blob().start);
    }
    if !std::mem::replace(&mut tiering.is_loop_queued, true) {
        drop(tiering);
        submit(t, body, Some(LoopEntry { bci, locks: frame.image().locks.len(), example }));
    }
    None
}

/// A loop gets an entry of its own only if it goes on for long with no new call, which could use the method's code.
fn consider_loop(t: &mut Thread, frame: &Frame, counts: Counts) {
    let (body, bci) = (frame.code.body(), frame.bci());
    let mut tiering = History::of(body).tiering.lock();
    if tiering.stretch.calls != counts.calls {
        tiering.stretch = counts;
    }
    let is_due = counts.turns.saturating_sub(tiering.stretch.turns) >= threshold(tiering.discards);
    if !is_due || tiering.is_loop_queued || tiering.code_for(Some(bci)).is_some() || !is_wanted(body, &mut tiering) {
        return;
    }
    let image = frame.image();
    if image.stack.is_empty() {
        tiering.is_loop_queued = true;
        drop(tiering);
        submit(t, body, Some(LoopEntry { bci, locks: image.locks.len(), example: None }));
    }
}

fn submit(t: &mut Thread, body: &MethodBody, entry: Option<LoopEntry>) {
    // SAFETY: the task goes into the queue, and is only compared afterwards.
    let task = unsafe { Task::of(body) };
    let task = entry.map_or(task, |entry| task.entering_loop(entry));
    workers::start();
    JIT.queue.add(task);
    if !vm().options.background_compilation || vm().options.optimize_first_call {
        JIT.queue.wait_for(t, task);
    }
}

/// On-stack replacement. The code reads the frame's locals and locks from a buffer before its first safepoint.
fn enter_loop(t: &mut Thread, frame: &Frame, entry: LoopEntry, start: usize) -> Option<Jump> {
    thread_local! {
        static BUFFER: RefCell<Vec<Bits>> = const { RefCell::new(Vec::new()) };
    }
    // A debugger may have given orders while the thread waited for the compiler.
    if debugging::must_stay_in_baseline(t, frame.code.body()) {
        return None;
    }
    let image = Some(frame.image()).filter(|image| image.locks.len() == entry.locks)?;
    let buffer = BUFFER.with_borrow_mut(|buffer| {
        *buffer = [image.locals, image.locks].concat();
        buffer.as_ptr().expose_provenance()
    });
    Some(frames::enter_replacing(t, frame, start, Bits(buffer as u64)))
}
