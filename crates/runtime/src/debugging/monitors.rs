//! The monitors that a thread owns, also those that optimized code has never really locked.

use super::stack::visible_activations;
use super::{Position, Refusal, contents_at};
use crate::call_stack::CallStack;
use crate::frames::Frame;
use crate::sync::{self, monitor_list};
use crate::{Handle, Thread, java_thread};

/// Each once, the newest first, with the depth of the newest frame that has locked it. That is `None` if only JNI has.
pub fn owned_monitors<'s>(t: &mut Thread<'s>, thread: Handle) -> Result<Vec<(Handle<'s>, Option<usize>)>, Refusal> {
    let look = |t: &Thread<'s>, stack: &CallStack| {
        (really_locked(t, thread, stack), t.handle_or_null(stack.blocking_object(t, thread)))
    };
    let ((mut owned, elided), awaited) = CallStack::inspect(t, thread, look).ok_or(Refusal::NotAlive)?;
    for depth in elided {
        // A thread that is running may have left the frame.
        let monitors = contents_at(t, thread, Position::Depth(depth)).map(|contents| contents.monitors);
        owned.extend(monitors.unwrap_or_default().into_iter().rev().map(|object| (object, Some(depth))));
    }
    owned.sort_by_key(|&(_, depth)| depth.unwrap_or(usize::MAX));
    // Its frames list the monitor that it is entering or waiting on, too.
    let mut seen: std::collections::HashSet<_> = awaited.iter().map(|&object| t.raw(object).address()).collect();
    owned.retain(|&(object, _)| seen.insert(t.raw(object).address()));
    Ok(owned)
}

/// For each activation, the innermost first.
fn has_elided_locks(frame: Frame) -> Vec<bool> {
    let state = frame.optimized_site().filter(|site| site.holds_locks()).map(|site| site.state());
    let frames = state.iter().flat_map(|state| state.frames.iter().rev());
    frames.map(|frame| frame.locks.iter().any(|lock| lock.elided)).collect()
}

/// Also gives the depths at which locks were elided.
fn really_locked<'s>(
    t: &Thread<'s>,
    thread: Handle,
    stack: &CallStack,
) -> (Vec<(Handle<'s>, Option<usize>)>, Vec<usize>) {
    let hidden = stack.activations().count() - visible_activations(stack).count();
    let activations = stack.frames().filter(|frame| !frame.is_continuation_entry()).flat_map(|frame| {
        frame.activations_with_locks(t).zip(has_elided_locks(frame).into_iter().chain(std::iter::repeat(false)))
    });
    let (mut owned, mut elided) = (Vec::new(), Vec::new());
    for (depth, ((_, locks), has_elided)) in activations.skip(hidden).enumerate() {
        let objects = locks.into_iter().rev().flat_map(|content| monitor_list::locked_objects(t, t.handle(content)));
        owned.extend(objects.map(|object| (object, Some(depth))));
        elided.extend(has_elided.then_some(depth));
    }
    if let Some(runner) = stack.runner.filter(|runner| java_thread::is_current_of(t, runner, thread)) {
        owned.extend(sync::locked_by(t, runner).into_iter().map(|object| (object, None)));
    }
    (owned, elided)
}
