//! The moments between which a thread is neither its carrier nor its virtual thread. Agents hear nothing in between,
//! and orders wait.

use std::sync::atomic::Ordering::Relaxed;

use super::{brief, forget_current};
use crate::{Thread, post};

fn set_in_transition(t: &Thread, is_in_transition: bool) {
    t.supervision.is_in_transition.store(is_in_transition, Relaxed);
    brief(t, t);
}

pub fn begin_mounting(t: &mut Thread) {
    set_in_transition(t, true);
}

pub fn end_mounting(t: &mut Thread) {
    set_in_transition(t, false);
    t.obey_suspension();
    post!(t, VirtualThreadMounted);
}

pub fn end_first_mounting(t: &mut Thread) {
    set_in_transition(t, false);
    t.obey_suspension();
    post!(t, VirtualThreadStarted);
    post!(t, VirtualThreadMounted);
}

pub fn begin_unmounting(t: &mut Thread) {
    post!(t, VirtualThreadUnmounting);
    set_in_transition(t, true);
}

pub fn begin_last_unmounting(t: &mut Thread) {
    post!(t, VirtualThreadUnmounting);
    post!(t, VirtualThreadEnded);
    forget_current(t);
    set_in_transition(t, true);
}

/// The VM itself unmounts the thread, and can have no safepoint first.
pub(crate) fn begin_preemption(t: &Thread) {
    set_in_transition(t, true);
}

pub fn end_unmounting(t: &mut Thread) {
    set_in_transition(t, false);
}

pub fn bar_suspension(t: &mut Thread, is_barred: bool) {
    t.supervision.bars_suspension.store(is_barred, Relaxed);
    brief(t, t);
}

impl Thread<'_> {
    #[inline]
    pub fn is_in_transition(&self) -> bool {
        self.supervision.is_in_transition.load(Relaxed)
    }
}
