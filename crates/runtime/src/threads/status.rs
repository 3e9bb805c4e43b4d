//! What `Thread.getState()` reads.

use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::{Thread, field_offset, gc};

/// The values are JVMTI's thread states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Terminated = 0x2,
    Runnable = 0x5,
    Sleeping = 0xe1,
    Waiting = 0x191,
    TimedWaiting = 0x1a1,
    Parked = 0x291,
    TimedParked = 0x2a1,
    Blocked = 0x401,
}

/// Sets the status of the `java.lang.Thread` at `object`, if there is one and it has been constructed.
pub(super) fn set_status_of(object: usize, status: Status) {
    if object == 0 {
        return;
    }
    // SAFETY: the callers are inside the VM and pass the current address of a thread, and these are its fields.
    unsafe {
        let holder = gc::load_ref(object + field_offset!("java/lang/Thread", "holder") as usize);
        if holder != 0 {
            let field = holder + field_offset!("java/lang/Thread$FieldHolder", "threadStatus") as usize;
            AtomicI32::from_ptr(field as *mut i32).store(status as i32, Release);
        }
    }
}

/// The caller must be inside the VM, but need not be `thread`.
pub(crate) fn set_status(thread: &Thread, status: Status) {
    thread.control.account.note_status(status);
    set_status_of(thread.words.carrier_thread.load(Relaxed), status);
}

impl Thread {
    /// Like [`Self::blocking`], and shows `status` to Java code meanwhile.
    pub fn blocking_as<R>(&mut self, status: Status, body: impl FnOnce() -> R) -> R {
        set_status(self, status);
        let result = self.blocking(body);
        set_status(self, Status::Runnable);
        result
    }
}
