//! Carries a pending exception to its handler.
//!
//! The frames that it passes stay on the stack until the final jump, so finding a handler may load classes and collect.

use crate::{debugging, frames, thread_control};
use codegen::abi::Entry;

use codegen::abi::Resume;
use codegen::backend::metadata::{self, OnException};
use codegen::baseline::Site;
use layout::Bits;

use crate::classes::resolve;
use crate::code::{OptimizedCode, Tier, stubs};
use crate::entries::monitors;
use crate::events::{self, EventKind};
use crate::frames::walk::{Callee, Caller};
use crate::frames::{Frame, Jump};
use crate::tier::{DeoptimizationCause, optimizing_tier};
use crate::{Thread, Thrown, continuation, sync};

pub(crate) fn unwind(t: &mut Thread, _: Thrown) -> Jump {
    if events::is_wanted(EventKind::ExceptionRaised) {
        t.scope(|t| announce(t));
    }
    if model::is_debuggable()
        && let Some(jump) = t.scope(|t| debugging::at_throw(t))
    {
        return jump;
    }
    let (mut callee, mut left) = (Callee::entry_stub_of(t), None);
    loop {
        let frame = match callee.caller() {
            Caller::Java(entry) if entry.has_callees_in_heap() => return continuation::throw_to_chunk(t, &entry),
            Caller::Java(frame) => frame,
            Caller::Runtime(fp) => {
                let (pc, sp) = (stubs().call_java_return as usize, callee.fp());
                return t.jump(Resume { pc, sp, fp, ..Resume::default() }, false);
            }
        };
        // Listeners must not see the frames that have been left.
        if let Some(left) = left.filter(|_| t.is_hooked()) {
            let exception = t.take_exception_bits();
            return frames::enter_replacing(t, &left, stubs().entry(Entry::Throw) as usize, exception);
        }
        let jump = match frame.optimized_site() {
            Some(site) => in_optimized_frame(t, &frame, site),
            None => in_baseline_frame(t, &frame),
        };
        if let Some(jump) = jump {
            return jump;
        }
        (callee, left) = (Callee::of(&frame), Some(frame));
    }
}

#[cold]
fn announce(t: &mut Thread) {
    let exception = t.take_exception().expect("a pending exception");
    crate::post!(t, ExceptionRaised(exception));
    _ = t.throw_object(exception);
}

fn in_baseline_frame(t: &mut Thread, frame: &Frame) -> Option<Jump> {
    let (body, site) = (frame.code.body(), frame.baseline_site());
    if site.depth == Site::PROLOGUE {
        return None;
    }
    let bci = site.bci.into();
    body.note_exception(bci);
    let handlers = body.code().map_or(&[][..], |code| &code.handlers);
    for (handler, &offset) in handlers.iter().zip(&frame.baseline().handlers) {
        if handler.covers(bci) && handler.catch_type.is_none_or(|index| catches(t, frame, index)) {
            body.note_exception(handler.target);
            if model::is_debuggable() {
                debugging::before_handler(t);
            }
            let layout = frame.baseline().frame;
            frame.write(layout.operand(0), t.take_exception_bits());
            let (pc, sp) = (frame.code.start + offset as usize, frame.fp - layout.size() as usize);
            return Some(t.jump(Resume { pc, sp, fp: frame.fp, ..Resume::default() }, false));
        }
    }
    if t.is_hooked() {
        t.scope(|t| debugging::at_exit(t, frame, None));
    }
    if frame.baseline().frame.monitors != 0 {
        t.scope(|t| monitors::release_on_throw(t, frame));
    }
    None
}

/// If the class cannot be resolved, that error takes the place of the exception.
fn catches(t: &mut Thread, frame: &Frame, class_index: u16) -> bool {
    t.scope(|t| {
        let exception = t.take_exception().expect("a pending exception");
        let Ok(class) = resolve::class(t, frame.code.body().version(), class_index) else { return false };
        _ = t.throw_object(exception);
        exception.is_instance_of(class)
    })
}

fn in_optimized_frame(t: &mut Thread, frame: &Frame, site: metadata::Site) -> Option<Jump> {
    if debugging::reports_exceptions() && site.on_exception != OnException::Pass {
        frame.invalidate();
    }
    let is_debugged = frame.is_invalidated() && thread_control::needs_baseline_frames(t);
    match (site.on_exception, &frame.code.tier) {
        (OnException::Pass, _) if !is_debugged => {
            if site.holds_locks() {
                t.scope(|t| release_locks(t, frame, site));
            }
            None
        }
        (OnException::Land(pad), Tier::Optimized(OptimizedCode { metadata, .. })) if !frame.is_invalidated() => {
            let (pc, sp) = (frame.code.start + pad as usize, frame.fp - metadata.frame_size as usize);
            let Bits(result) = t.take_exception_bits();
            Some(t.jump(Resume { pc, sp, fp: frame.fp, result, ..Resume::default() }, false))
        }
        _ => Some(t.scope(|t| optimizing_tier().deoptimize(t, frame, DeoptimizationCause::Exception))),
    }
}

fn release_locks(t: &mut Thread, frame: &Frame, site: metadata::Site) {
    let exception = t.take_exception().expect("a pending exception");
    let state = site.state();
    for lock in state.frames.iter().flat_map(|state| &state.locks).rev() {
        let Some(object) = t.handle_or_null(frame.locked_object(t, lock)) else { continue };
        if sync::exit(t, object).is_err() {
            return;
        }
    }
    _ = t.throw_object(exception);
}
