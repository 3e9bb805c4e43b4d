//! Makes it safe to free the memory of a shared arena that has just been marked closed.
//!
//! The library checks an arena and touches its memory inside one `@Scoped` method. Optimized code that has inlined such
//! a method may have checked once, before a loop, so its frames are deoptimized. A call makes it check again, so only
//! those that are stopped in the runtime are in danger.

use classfile::VmAnnotations;

use crate::exec::{self, Frame};
use crate::{Thread, jit, threads};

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

/// Returns whether the thread is between a check and its access.
fn withdraw_checks(thread: &Thread) -> bool {
    let is_scoped =
        |frame: Frame| frame.activations().any(|each| each.method.annotations.contains(VmAnnotations::SCOPED));
    let (mut is_inside, mut callee) = (false, None);
    for frame in exec::frames(thread) {
        if !callee.is_some_and(|callee| frame.has_called(&callee)) && jit::has_scoped_access(&frame) {
            frame.invalidate();
        }
        is_inside |= is_scoped(frame);
        callee = Some(frame);
    }
    is_inside
}
