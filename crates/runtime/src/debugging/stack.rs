//! Finds an activation in the stack of a thread that is stopped.

use classfile::VmAnnotations;
use model::Method;

use super::Refusal;
use crate::call_stack::CallStack;
use crate::frames::{Frame, JavaFrame};
use crate::{Handle, Thread};

#[derive(Clone, Copy)]
pub enum Position {
    /// From zero for the newest that agents see.
    Depth(usize),
    /// From one for the oldest.
    Height(usize),
}

pub(super) struct Activation<'p> {
    pub frame: Frame<'p>,
    pub java: JavaFrame<'p>,
    /// Among those of its frame, the outermost first.
    pub index: usize,
    pub height: usize,
}

impl Activation<'_> {
    pub fn height_of_frame(&self) -> usize {
        self.height - self.index
    }
}

/// It is a part of mounting or unmounting a virtual thread.
pub(super) fn is_hidden_from_agents(method: &Method) -> bool {
    method.annotations.intersects(VmAnnotations::JVMTI_MOUNT_TRANSITION | VmAnnotations::JVMTI_HIDE_EVENTS)
}

/// Newest first.
pub fn visible_activations<'a>(stack: &'a CallStack) -> impl Iterator<Item = JavaFrame<'a>> {
    let own = stack.activations().skip(activations_of_yield(stack));
    own.skip_while(|activation| is_hidden_from_agents(activation.method()))
}

/// A suspended virtual thread may still get a carrier, and come back from these. Depths must not change by that.
fn activations_of_yield(stack: &CallStack) -> usize {
    const DEEPEST: usize = 8;
    let callers = stack.activations().skip(1).take(DEEPEST);
    let is_yield = |(callee, caller): (JavaFrame, JavaFrame)| {
        callee.class().is_boot_class(crate::frames::CONTINUATION) && caller.method().name() == "yieldContinuation"
    };
    stack.activations().zip(callers).position(is_yield).map_or(0, |depth| depth + 1)
}

fn find<'a>(stack: &'a CallStack, position: Position) -> Option<Activation<'a>> {
    let wanted = match position {
        Position::Depth(depth) => visible_activations(stack).count().checked_sub(depth)?,
        Position::Height(height) => height,
    };
    let mut height = stack.activations().count();
    for frame in stack.frames().filter(|frame| !frame.is_continuation_entry()) {
        let count = frame.activations().count();
        if let Some((inner, java)) =
            height.checked_sub(wanted).and_then(|inner| Some((inner, frame.activations().nth(inner)?)))
        {
            return Some(Activation { frame, java, index: count - 1 - inner, height: wanted });
        }
        height -= count;
    }
    None
}

/// Runs `look` while `thread` is stopped.
pub(super) fn with_activation<'s, R>(
    t: &mut Thread<'s>,
    thread: Handle,
    position: Position,
    mut look: impl FnMut(&Thread<'s>, &CallStack, &Activation) -> Result<R, Refusal>,
) -> Result<R, Refusal> {
    let find_and_look =
        |t: &Thread<'s>, stack: &CallStack| look(t, stack, &find(stack, position).ok_or(Refusal::NoSuchFrame)?);
    CallStack::inspect(t, thread, find_and_look).ok_or(Refusal::NotAlive)?
}

/// Has the frame go on in baseline code. If it is in the heap, its thread's orders must see to that.
pub(super) fn leave_optimized_code(stack: &CallStack, frame: &Frame) {
    if frame.code.as_optimized().is_some() && stack.is_mounted() {
        frame.invalidate();
    }
}

/// Of a frame of the current thread.
pub(super) fn activations_below(t: &Thread, frame: &Frame) -> usize {
    let stack = CallStack::of_runner(t, t);
    let older = stack.frames().skip_while(|each| each.fp != frame.fp).skip(1);
    let own = older.take_while(|each| !each.is_virtual_thread_entry()).filter(|each| !each.is_continuation_entry());
    own.flat_map(Frame::activations).count()
}

/// Whether it is the carrier's own, and not that of the virtual thread which is the current one already, or still.
pub(super) fn is_of_carrier(t: &Thread, frame: &Frame) -> bool {
    let mut older = crate::frames::on_stack(t).skip_while(|each| each.fp != frame.fp);
    t.carries_virtual_thread() && !older.any(|each| each.is_virtual_thread_entry())
}
