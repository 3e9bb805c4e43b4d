//! What baseline code does at method entries and loop headers, and optimized code at its polls.

use crate::debugging;

use std::sync::atomic::Ordering::Relaxed;

use classfile::VmAnnotations;

use crate::entries::{Next, monitors};
use crate::frames::{Frame, resume};
use crate::tier::optimizing_tier;
use crate::{JResult, Thread, code, frames, thread};

/// How far from the top of the stack a critical section is looked for.
const CRITICAL_SECTION_FRAMES: usize = 512;

/// Whether a failed poll means that the stack has overflowed.
///
/// A `@ReservedStackAccess` method would leave a lock half taken, so it and its callees may pass the limit (JEP 270).
/// The limit itself stays, so each of their polls asks again, and nothing needs undoing when the method returns.
#[inline]
fn has_overflowed(t: &Thread, stack_pointer: usize) -> bool {
    t.is_stack_exhausted(stack_pointer)
        && (!t.has_room_for_critical_section(stack_pointer) || !is_in_critical_section(t))
}

#[cold]
fn is_in_critical_section(t: &Thread) -> bool {
    let mut newest = frames::java_frames(t).take(CRITICAL_SECTION_FRAMES);
    newest.any(|frame| frame.method().annotations.contains(VmAnnotations::RESERVED_STACK_ACCESS))
}

fn poll(t: &mut Thread, sp: usize) -> JResult<()> {
    if has_overflowed(t, sp) {
        return Err(t.throw_stack_overflow());
    }
    thread::poll(t);
    t.obey_suspension();
    t.throw_deferred_access_error()
}

pub(super) fn optimized(t: &mut Thread, frame: &Frame) -> JResult<()> {
    // A thread's frames are all invalidated when it begins to be traced, so this one is new.
    let is_entering = t.is_traced() && !frame.is_invalidated();
    // A debugger may change what the frame has in registers.
    if is_entering || t.is_halted() && model::is_debuggable() {
        frame.invalidate();
    }
    poll(t, frame.sp())?;
    // It has been told to throw. Only baseline code can at any poll.
    if t.is_halted() {
        frame.invalidate();
    }
    if is_entering {
        debugging::at_entry(t, frame.code.body());
    }
    Ok(())
}

fn poll_baseline(t: &mut Thread, frame: &Frame) -> JResult<()> {
    poll(t, frame.fp - frame.baseline().frame.size() as usize)?;
    t.obey_halt()
}

pub(super) fn method_entry(t: &mut Thread, frame: &Frame) -> JResult<Next> {
    poll_baseline(t, frame)?;
    let body = frame.code.body();
    if t.is_traced() {
        debugging::at_entry(t, body);
        return Ok(().into());
    }
    if code::settings().profiling && body.cell().invocation_budget.load(Relaxed) < 0 {
        optimizing_tier().on_hot_method(t, body);
        if body.cell().entry.load(Relaxed) != code::baseline_entry(body) && !debugging::must_stay_in_baseline(t, body) {
            return Ok(Next::Jump(resume::call_again(t, frame)));
        }
    }
    Ok(().into())
}

pub(super) fn loop_header(t: &mut Thread, frame: &Frame) -> JResult<Next> {
    poll_baseline(t, frame)?;
    let is_hot = code::settings().profiling && frame.code.body().cell().backedge_budget.load(Relaxed) < 0;
    let is_hot =
        is_hot && !monitors::has_outgrown_slots(t, frame) && !debugging::must_stay_in_baseline(t, frame.code.body());
    Ok(is_hot.then(|| optimizing_tier().on_hot_loop(t, frame)).flatten().map_or(().into(), Next::Jump))
}
