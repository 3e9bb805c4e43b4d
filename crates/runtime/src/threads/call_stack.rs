//! The frames of a `java.lang.Thread`, wherever they are: on a stack of its own, on its carrier's, or in the heap.

use std::sync::atomic::Ordering::Relaxed;

use super::virtual_thread;
use crate::exec::{self, Frame, FrozenStack, JavaFrame};
use crate::{Handle, Thread, field_offset};

const CONTINUATION: &str = "jdk/internal/vm/Continuation";

/// It is good until the safepoint at which it was made ends.
#[derive(Default)]
pub struct CallStack<'a> {
    /// The platform thread itself, or the carrier of a virtual thread that is mounted.
    pub runner: Option<&'a Thread>,
    /// Newest first.
    pub frames: Vec<Frame>,
    frozen: Vec<FrozenStack>,
}

impl<'a> CallStack<'a> {
    /// `threads` are those of a safepoint. `None` if `thread` is not alive.
    pub fn of(threads: &[&'a Thread], thread: Handle) -> Option<Self> {
        let (t, runner) = (threads[0], super::find_by_object(threads, thread));
        if !virtual_thread::is_virtual(thread) {
            return runner.map(|runner| Self::of_platform_thread(t, runner));
        }
        virtual_thread::status_of(thread)?;
        let continuation = t.get_ref(thread, field_offset!(virtual_thread::CLASS, "cont"))?;
        let children = std::iter::successors(Some(continuation), |&parent| {
            t.get_ref(parent, field_offset!(CONTINUATION, "child"))
        });
        let mut stack = Self::of_suspended(t, children.collect::<Vec<_>>().into_iter().rev());
        if let Some(carrier) = runner.filter(|_| stack.frozen.is_empty()) {
            stack = Self::of_runner(t, carrier);
            stack.frames.truncate(stack.frames.iter().position(Frame::is_virtual_thread_entry).unwrap_or(0));
        }
        Some(stack)
    }

    /// Without the frames of a virtual thread that it carries.
    pub fn of_platform_thread(t: &Thread, thread: &'a Thread) -> Self {
        let mut stack = Self::of_runner(t, thread);
        stack.frames.drain(..stack.frames.iter().position(Frame::is_virtual_thread_entry).unwrap_or(0));
        stack
    }

    /// All that `runner` runs. It is `t`, or stopped.
    pub fn of_runner(t: &Thread, runner: &'a Thread) -> Self {
        let mut stack = Self { runner: Some(runner), ..Self::default() };
        for frame in exec::frames(runner) {
            if let Some(frozen) = FrozenStack::before(t, &frame) {
                stack.frames.extend(frozen.frames());
                stack.frozen.push(frozen);
            }
            stack.frames.push(frame);
        }
        stack
    }

    /// The frames of `innermost` and its parents, up to the first of `scope`. The library keeps them from running.
    pub fn of_continuation(t: &Thread, innermost: Handle, scope: Option<Handle>) -> Self {
        let parent = |&child: &Handle| {
            let is_last =
                t.get_ref(child, field_offset!(CONTINUATION, "scope")).zip(scope).is_some_and(|(a, b)| a.is_same(b));
            t.get_ref(child, field_offset!(CONTINUATION, "parent")).filter(|_| !is_last)
        };
        Self::of_suspended(t, std::iter::successors(Some(innermost), parent))
    }

    fn of_suspended(t: &Thread, continuations: impl Iterator<Item = Handle>) -> Self {
        let frozen: Vec<_> = continuations.filter_map(|continuation| FrozenStack::of(t, continuation)).collect();
        Self { runner: None, frames: frozen.iter().flat_map(FrozenStack::frames).collect(), frozen }
    }

    pub fn activations(&self) -> impl Iterator<Item = JavaFrame> {
        self.frames.iter().filter(|frame| !frame.is_continuation_entry()).flat_map(|frame| frame.activations())
    }

    /// The address of the object whose monitor the thread is entering or waiting on, or zero.
    pub fn blocking_object(&self, thread: Handle) -> usize {
        match self.runner {
            Some(runner) if runner.words.current_thread.load(Relaxed) == thread.address() => {
                runner.sync.blocking_object()
            }
            Some(_) => 0,
            None => self.frozen.iter().find_map(|frozen| frozen.ticket.as_ref()).map_or(0, |ticket| ticket.object()),
        }
    }
}
