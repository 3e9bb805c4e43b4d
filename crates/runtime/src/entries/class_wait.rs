//! Initializes a class for an instruction, so that a virtual thread leaves its carrier while another thread does that.

use codegen::abi::Entry;
use model::Class;

use crate::frames::Jump;
use crate::suspension::Suspension;
use crate::{JResult, Thread, foreign};

/// The jump unmounts the thread. When it resumes, it calls the entry of `again` with that argument.
#[inline]
pub(super) fn initialize(t: &mut Thread, class: &Class, again: (Entry, u32)) -> JResult<Option<Jump>> {
    if class.is_initialized() || !t.carries_virtual_thread() {
        return t.initialize(class).map(|()| None);
    }
    while let Some(awaited) = t.initialize_unless_busy(class)? {
        // Closing an arena does not wait for unmounted threads.
        let suspension = if foreign::is_in_scoped_access(t) { None } else { Suspension::to_call_again(t, again) };
        match suspension.and_then(|suspension| Some((suspension, t.queue_for_initializer(awaited)?))) {
            Some((suspension, true)) => return Ok(Some(suspension.finish(t))),
            Some((_, false)) => {}
            None => t.await_initializer(awaited),
        }
    }
    Ok(None)
}
