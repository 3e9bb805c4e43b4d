//! Initializes a class for an instruction, so that a virtual thread leaves its carrier while another thread does that.

use codegen::abi::Entry;

use super::Jump;
use super::continuation::Suspension;
use crate::{Class, JResult, Thread, foreign};

/// The jump unmounts the thread. When it resumes, it calls the entry of `again` with that argument.
#[inline]
pub(super) fn initialize(t: &mut Thread, class: &'static Class, again: (Entry, u32)) -> JResult<Option<Jump>> {
    if class.is_initialized() || !t.carries_virtual_thread() {
        return class.initialize(t).map(|()| None);
    }
    while let Some(awaited) = class.initialize_unless_busy(t)? {
        // Closing an arena does not wait for unmounted threads.
        let suspension = if foreign::is_in_scoped_access(t) { None } else { Suspension::to_call_again(t, again) };
        match suspension.and_then(|suspension| Some((suspension, awaited.queue_virtual_thread(t)?))) {
            Some((suspension, true)) => return Ok(Some(suspension.finish(t))),
            Some((_, false)) => {}
            None => awaited.await_initializer(t),
        }
    }
    Ok(None)
}
