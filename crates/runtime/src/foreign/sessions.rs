//! Makes it safe to free the memory of a shared arena that has just been marked closed.
//!
//! The library checks an arena and touches its memory inside one `@Scoped` method. Optimized code that has inlined such
//! a method may have checked once, before a loop, so its frames are deoptimized. A call makes it check again, so only
//! those that are stopped in the runtime are in danger.

use classfile::VmAnnotations;

use crate::exec::{self, Frame};
use crate::{Thread, jit, threads};

/// A `@Scoped` method runs none of the program's code, and its own calls are less deep than this. What goes deeper, such
/// as linking and class initializers, is called by the runtime and so begins another run of frames.
const SCOPED_CALL_DEPTH: usize = 24;

/// Returns once no other thread can still be relying on a check that it made before the call.
pub fn await_scoped_accesses(t: &mut Thread) {
    let mut suspects: Option<Vec<*const Thread>> = None;
    loop {
        let is_suspect =
            |thread: &Thread| suspects.as_ref().is_none_or(|all| all.contains(&std::ptr::from_ref(thread)));
        let inside: Vec<_> = threads::at_safepoint(t, |all| {
            let others = all[1..].iter().copied().filter(|thread| is_suspect(thread));
            others.filter(|thread| withdraw_checks(thread)).map(std::ptr::from_ref).collect()
        });
        if inside.is_empty() {
            return;
        }
        suspects = Some(inside);
        t.blocking(std::thread::yield_now);
    }
}

/// Whether the thread is between a check and its access.
pub(crate) fn is_in_scoped_access(thread: &Thread) -> bool {
    let is_scoped =
        |frame: Frame| frame.activations().any(|each| each.method.annotations.contains(VmAnnotations::SCOPED));
    exec::runs_of_frames(thread).any(|run| run.take(SCOPED_CALL_DEPTH).any(is_scoped))
}

/// Returns whether the thread is between a check and its access.
fn withdraw_checks(thread: &Thread) -> bool {
    let stopped_in_runtime = exec::runs_of_frames(thread).filter_map(|mut run| run.next());
    stopped_in_runtime.filter(jit::has_scoped_access).for_each(|frame| frame.invalidate());
    is_in_scoped_access(thread)
}
