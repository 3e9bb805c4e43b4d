//! Carries a pending exception to its handler.
//!
//! The frames that it passes stay on the stack until the final jump, so finding a handler may load classes and collect.

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::Resume;
use codegen::backend::metadata::{self, OnException};
use codegen::baseline::Site;

use super::frame::{Caller, caller_of, returns_to_chunk};
use super::{Frame, Jump, Tier, continuation, monitors, note_exception, stubs};
use crate::{Thread, Thrown, jit, resolve, sync};

pub(super) fn unwind(t: &mut Thread, _: Thrown) -> Jump {
    let mut callee = t.words.anchor.load(Relaxed);
    loop {
        let frame = match caller_of(callee) {
            Caller::Java(entry) if returns_to_chunk(callee) => return continuation::throw_to_chunk(t, &entry),
            Caller::Java(frame) => frame,
            Caller::Runtime(fp) => {
                let (pc, sp) = (stubs().call_java_return as usize, callee);
                return t.jump(Resume { pc, sp, fp, ..Resume::default() }, false);
            }
        };
        let jump = match frame.optimized_site() {
            Some(site) => in_optimized_frame(t, &frame, site),
            None => in_baseline_frame(t, &frame),
        };
        if let Some(jump) = jump {
            return jump;
        }
        callee = frame.fp;
    }
}

fn in_baseline_frame(t: &mut Thread, frame: &Frame) -> Option<Jump> {
    let (method, site) = (frame.code.method, frame.baseline_site());
    if site.depth == Site::PROLOGUE {
        return None;
    }
    let bci = site.bci.into();
    note_exception(method, bci);
    let handlers = method.code().map_or(&[][..], |code| &code.handlers);
    for (handler, &offset) in handlers.iter().zip(&frame.baseline().handlers) {
        if handler.covers(bci) && handler.catch_type.is_none_or(|index| catches(t, frame, index)) {
            note_exception(method, handler.target);
            let layout = frame.baseline().frame;
            frame.write(layout.operand(0), t.take_exception_bits());
            let (pc, sp) = (frame.code.start + offset as usize, frame.fp - layout.size() as usize);
            return Some(t.jump(Resume { pc, sp, fp: frame.fp, ..Resume::default() }, false));
        }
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
        let Ok(class) = resolve::class(t, frame.code.method.class, class_index) else { return false };
        _ = t.throw_object(exception);
        exception.is_instance_of(class)
    })
}

fn in_optimized_frame(t: &mut Thread, frame: &Frame, site: metadata::Site) -> Option<Jump> {
    match (site.on_exception, &frame.code.tier) {
        (OnException::Pass, _) => {
            if site.holds_locks() {
                t.scope(|t| release_locks(t, frame, site));
            }
            None
        }
        (OnException::Land(pad), Tier::Optimized { metadata, .. }) if !frame.is_invalidated() => {
            let (pc, sp) = (frame.code.start + pad as usize, frame.fp - metadata.frame_size as usize);
            let result = t.take_exception_bits();
            Some(t.jump(Resume { pc, sp, fp: frame.fp, result, ..Resume::default() }, false))
        }
        _ => Some(t.scope(|t| jit::deoptimize(t, frame, jit::Cause::Exception))),
    }
}

fn release_locks(t: &mut Thread, frame: &Frame, site: metadata::Site) {
    let exception = t.take_exception().expect("a pending exception");
    let state = site.state();
    for address in state.frames.iter().flat_map(|state| &state.locks).rev().filter_map(|lock| frame.locked_object(lock))
    {
        let object = t.handle(address).expect("a locked object");
        if sync::exit(t, object).is_err() {
            return;
        }
    }
    _ = t.throw_object(exception);
}
