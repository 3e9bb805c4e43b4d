//! Makes it safe to free the memory of a shared arena that has just been marked closed.
//!
//! The library checks an arena and touches its memory inside one `@Scoped` method. Optimized code that has inlined such
//! a method may have checked once, before a loop, so its frames are deoptimized. A call makes it check again, so only
//! those that are stopped in the runtime are in danger.

use classfile::VmAnnotations;

use crate::frames::Frame;
use crate::{Thread, frames, thread};

/// A `@Scoped` method runs none of the program's code, and its own calls are less deep than this. What goes deeper,
/// such as linking and class initializers, is called by the runtime and so begins another run of frames.
const SCOPED_CALL_DEPTH: usize = 24;

/// Returns once no other thread can still be relying on a check that it made before the call.
pub fn await_scoped_accesses(t: &mut Thread) {
    let name_of = |thread: &Thread| thread.platform_owner();
    let mut suspects: Option<Vec<u64>> = None;
    loop {
        let is_suspect = |thread: &Thread| suspects.as_ref().is_none_or(|all| all.contains(&name_of(thread)));
        let mut inside = Vec::new();
        thread::handshake_each(t, is_suspect, |thread| inside.extend(withdraw_checks(thread).then(|| name_of(thread))));
        if inside.is_empty() {
            return;
        }
        suspects = Some(inside);
        t.blocking(std::thread::yield_now);
    }
}

/// Whether the thread is between a check and its access.
pub(crate) fn is_in_scoped_access(thread: &Thread) -> bool {
    let is_marked = |method: &model::Method| method.annotations.contains(VmAnnotations::SCOPED);
    let is_scoped = |frame: Frame| match frame.code.as_optimized() {
        Some(code) => code.has_scoped_access && frame.activations().any(|each| is_marked(each.method())),
        None => is_marked(frame.method()),
    };
    frames::runs_on_stack(thread).any(|run| run.take(SCOPED_CALL_DEPTH).any(is_scoped))
}

/// Returns whether the thread is between a check and its access.
fn withdraw_checks(thread: &Thread) -> bool {
    let stopped_in_runtime = frames::runs_on_stack(thread).filter_map(|mut run| run.next());
    let may_have_checked = |frame: &Frame| frame.code.as_optimized().is_some_and(|code| code.has_scoped_access);
    stopped_in_runtime.filter(may_have_checked).for_each(|frame| frame.invalidate());
    is_in_scoped_access(thread)
}
