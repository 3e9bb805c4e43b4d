//! The method activations of the current thread, wherever their frames are.

use crate::Thread;
use crate::frames::frozen::OlderFrames;
use crate::frames::{Frame, JavaFrame, on_stack};

/// Newest first. Those of a virtual thread end at its carrier's. Each lasts for the scope, as its frame keeps its
/// class.
pub fn java_frames<'s>(t: &Thread<'s>) -> impl Iterator<Item = JavaFrame<'s>> {
    own_frames(t).flat_map(Frame::activations)
}

/// As [`java_frames`], but faster, and `with_carrier` they go on into the carrier's. Stops when `visit` returns false.
#[inline]
pub fn visit_java_frames<'s>(t: &Thread<'s>, with_carrier: bool, mut visit: impl FnMut(JavaFrame<'s>) -> bool) {
    machine_frames(t, with_carrier).all(|frame| frame.visit_activations(&mut visit));
}

impl<'s> Frame<'s> {
    /// Newest first. Stops when `visit` returns false, and says whether it never did.
    #[inline]
    pub fn visit_activations(&self, mut visit: impl FnMut(JavaFrame<'s>) -> bool) -> bool {
        match self.optimized_site() {
            None => visit(JavaFrame { body: self.code.body(), bci: self.bci() }),
            Some(site) => site.scopes().all(|scope| visit(self.activation_of(scope))),
        }
    }
}

/// With those in the heap, which are good only for their methods, and without those of a virtual thread's carrier.
#[inline]
pub fn own_frames<'s>(t: &Thread<'s>) -> impl Iterator<Item = Frame<'s>> {
    machine_frames(t, false)
}

#[inline]
pub(crate) fn machine_frames<'s>(t: &Thread<'s>, with_carrier: bool) -> impl Iterator<Item = Frame<'s>> {
    let (mut stacked, mut in_heap, mut is_at_carrier) = (on_stack(t), None::<OlderFrames>, false);
    std::iter::from_fn(move || {
        loop {
            if let Some(frame) = in_heap.as_mut().and_then(Iterator::next) {
                return Some(frame);
            }
            let frame = if is_at_carrier { None } else { stacked.next() }?;
            if !frame.is_continuation_entry() {
                return Some(frame);
            }
            (in_heap, is_at_carrier) = (OlderFrames::of(t, &frame), !with_carrier && frame.is_virtual_thread_entry());
        }
    })
}
