//! A fault in an access to mapped memory that the thread cannot throw for at once, and so does at its next poll.

use std::sync::atomic::Ordering::Relaxed;

use layout::thread::POLL_REQUEST;

use crate::{JResult, Thread, Thrown};

impl Thread<'_> {
    pub(crate) fn throw_access_error(&mut self) -> Thrown {
        self.throw("java/lang/InternalError", "a fault occurred in an unsafe memory access operation")
    }

    /// Safe to call in a signal handler.
    pub(crate) fn defer_access_error(&self) {
        self.control.owes_access_error.store(true, Relaxed);
        self.words.stack_limit.store(POLL_REQUEST, Relaxed);
    }

    #[inline]
    pub(crate) fn throw_deferred_access_error(&mut self) -> JResult<()> {
        if !self.control.owes_access_error.load(Relaxed) {
            return Ok(());
        }
        self.control.owes_access_error.store(false, Relaxed);
        self.update_stack_limit();
        Err(self.throw_access_error())
    }
}
