//! The frames of a `java.lang.Thread`, wherever they are: on a stack of its own, on its carrier's, or in the heap.

use crate::thread;

use model::field_offset;

use crate::frames::{CONTINUATION, Frame, FrozenStack, JavaFrame};
use crate::java_thread::virtual_thread;
use crate::sync::unmounted;
use crate::thread::Stopped;
use crate::{Handle, Ref, Thread, frames, java_thread, sync};

/// It is good for `'p`, while its thread is stopped.
#[derive(Default)]
pub struct CallStack<'p> {
    /// The platform thread itself, or the carrier of a virtual thread that is mounted.
    pub runner: Option<&'p Thread<'p>>,
    /// Newest first.
    parts: Vec<Part<'p>>,
}

enum Part<'p> {
    OnStack(Frame<'p>),
    Frozen(FrozenStack<'p>),
}

impl Part<'_> {
    fn is_virtual_thread_entry(&self) -> bool {
        matches!(self, Self::OnStack(frame) if frame.is_virtual_thread_entry())
    }
}

impl<'p> CallStack<'p> {
    /// `None` if `thread` is not alive.
    pub fn of(stopped: &Stopped<'p, '_>, thread: Handle) -> Option<Self> {
        let t = stopped.caller;
        Self::with_runner(t, thread, stopped.threads.iter().copied().find(|other| java_thread::runs(t, other, thread)))
    }

    /// Looks at the stack of `thread` while that is stopped. No other thread is, unless it is a virtual one with no
    /// carrier, which any might mount.
    pub fn inspect<'s, R>(
        t: &mut Thread<'s>,
        thread: Handle,
        mut look: impl FnMut(&Thread<'s>, &CallStack) -> R,
    ) -> Option<R> {
        thread::await_starting(t);
        let runs_it = |t: &Thread, runner: &Thread| java_thread::runs(t, runner, thread);
        let mut look_at_runner = |t: &Thread<'s>, runner: &Thread| {
            let stack = runs_it(t, runner).then(|| CallStack::with_runner(t, thread, Some(runner)))??;
            Some(look(t, &stack))
        };
        let seen =
            if runs_it(t, t) { look_at_runner(t, t) } else { thread::handshake(t, runs_it, look_at_runner).flatten() };
        if seen.is_some() || !virtual_thread::is_virtual(thread) {
            return seen;
        }
        thread::at_safepoint(t, |stopped| CallStack::of(stopped, thread).map(|stack| look(stopped.caller, &stack)))
    }

    /// Whether its frames are on the stack of a platform thread, as opposed to copies of those in the heap.
    pub fn is_mounted(&self) -> bool {
        self.runner.is_some() && !matches!(self.parts.first(), Some(Part::Frozen(_)))
    }

    /// `runner` is stopped, and is or carries `thread`. Without one, all threads must be stopped.
    pub fn with_runner(t: &'p Thread, thread: Handle, runner: Option<&'p Thread>) -> Option<Self> {
        if !virtual_thread::is_virtual(thread) {
            return runner.map(|runner| Self::of_platform_thread(t, runner));
        }
        virtual_thread::status_of(t.raw(thread))?;
        let continuation = t.raw(thread).field(field_offset!(virtual_thread::CLASS, "cont")).load()?;
        let child = |parent: &Ref<'p>| parent.field(field_offset!(CONTINUATION, "child")).load();
        let children: Vec<_> = std::iter::successors(Some(continuation), child).collect();
        let mut stack = Self::of_suspended(children.into_iter().rev());
        if let Some(carrier) = runner.filter(|_| stack.parts.is_empty()) {
            stack = Self::of_runner(t, carrier);
            stack.parts.truncate(stack.parts.iter().position(Part::is_virtual_thread_entry).unwrap_or(0));
        }
        Some(stack)
    }

    /// Without the frames of a virtual thread that it carries.
    pub fn of_platform_thread(t: &'p Thread, thread: &'p Thread) -> Self {
        let mut stack = Self::of_runner(t, thread);
        stack.parts.drain(..stack.parts.iter().position(Part::is_virtual_thread_entry).unwrap_or(0));
        stack
    }

    /// All that `runner` runs. It is `t`, or stopped.
    pub fn of_runner(t: &'p Thread, runner: &'p Thread) -> Self {
        let runner = runner.while_borrowed();
        let mut parts = Vec::new();
        for frame in frames::on_stack(runner) {
            parts.extend(FrozenStack::before(t, &frame).map(Part::Frozen));
            parts.push(Part::OnStack(frame));
        }
        Self { runner: Some(runner), parts }
    }

    /// The frames of `innermost` and its parents, up to the first of `scope`. The library keeps them from running.
    pub fn of_continuation(innermost: Ref<'p>, scope: Option<Ref<'p>>) -> Self {
        let parent = |child: &Ref<'p>| {
            let is_last = scope.is_some() && child.field(field_offset!(CONTINUATION, "scope")).load() == scope;
            child.field(field_offset!(CONTINUATION, "parent")).load().filter(|_| !is_last)
        };
        Self::of_suspended(std::iter::successors(Some(innermost), parent))
    }

    fn of_suspended(continuations: impl Iterator<Item = Ref<'p>>) -> Self {
        Self { runner: None, parts: continuations.filter_map(FrozenStack::of).map(Part::Frozen).collect() }
    }

    /// Newest first.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'_>> {
        self.parts.iter().flat_map(|part| {
            let (on_stack, frozen) = match part {
                Part::OnStack(frame) => (Some(*frame), None),
                Part::Frozen(frozen) => (None, Some(frozen.frames())),
            };
            on_stack.into_iter().chain(frozen.into_iter().flatten())
        })
    }

    pub fn activations(&self) -> impl Iterator<Item = JavaFrame<'_>> {
        self.frames().filter(|frame| !frame.is_continuation_entry()).flat_map(Frame::activations)
    }

    /// The object whose monitor `thread`, which has this stack, is entering or waiting on.
    pub fn blocking_object<'t>(&self, t: &'t Thread, thread: Handle) -> Option<Ref<'t>> {
        match self.runner {
            Some(runner) if t.peek(&runner.words.current_thread) == Some(t.raw(thread)) => {
                sync::blocking_object(t, runner)
            }
            Some(_) => None,
            None => self.parts.iter().find_map(|part| match part {
                Part::Frozen(frozen) => unmounted::blocking_object(t, frozen.newest),
                Part::OnStack(_) => None,
            }),
        }
    }
}
