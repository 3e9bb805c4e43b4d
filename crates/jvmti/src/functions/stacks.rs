//! Stack traces.

use std::ptr::NonNull;

use jni::Reference;
use runtime::call_stack::CallStack;
use runtime::debugging::visible_activations;
use runtime::frames::JavaFrame;
use runtime::{Handle, Thread, lifecycle, thread};

use super::threads::state_of;
use crate::entry::{Alive, AnyThread, Call, Count, Out, c_structures, functions};
use crate::error::{Error, Result};
use crate::memory;
use crate::method_id::MethodId;

c_structures! {
    struct FrameInfo { method: MethodId, location: i64 }

    struct StackInfo { thread: Reference, state: i32, frames: *mut FrameInfo, frame_count: i32 }
}

fn frame_info(activation: JavaFrame) -> FrameInfo {
    FrameInfo { method: MethodId::of_body(activation.body), location: activation.location().bci.map_or(-1, i64::from) }
}

pub(super) fn activation_at<'s>(t: &mut Thread<'s>, thread: Handle, depth: usize) -> Result<JavaFrame<'s>> {
    let find = |t: &Thread<'s>, stack: &CallStack| {
        visible_activations(stack).nth(depth).map(|activation| activation.held_by(t))
    };
    CallStack::inspect(t, thread, find).ok_or(Error::ThreadNotAlive)?.ok_or(Error::NoMoreFrames)
}

/// The address of one block that holds a [`StackInfo`] for each thread, all as of one moment, and then their frames.
fn traces_of(t: &mut Thread, call: &Call, threads: &[Handle], Count(limit): Count) -> Result<usize> {
    let trace = |t: &Thread, thread, stack: Option<&CallStack>| -> (i32, Vec<FrameInfo>) {
        (
            state_of(t, thread, stack),
            stack.into_iter().flat_map(visible_activations).take(limit).map(frame_info).collect(),
        )
    };
    let traces: Vec<_> = match *threads {
        [only] => vec![
            CallStack::inspect(t, only, |t, stack| trace(t, only, Some(stack))).unwrap_or_else(|| trace(t, only, None)),
        ],
        _ => thread::at_safepoint(t, |stopped| {
            threads
                .iter()
                .map(|&thread| trace(stopped.caller, thread, CallStack::of(stopped, thread).as_ref()))
                .collect()
        }),
    };
    let frame_bytes: usize = traces.iter().map(|(_, frames)| size_of_val(&**frames)).sum();
    let infos = memory::allocate(threads.len() * size_of::<StackInfo>() + frame_bytes)?.cast::<StackInfo>();
    let mut next_frame = infos.wrapping_add(threads.len()).cast::<FrameInfo>();
    for (index, (&thread, (state, frames))) in threads.iter().zip(traces).enumerate() {
        let info = StackInfo { thread: call.give(thread), state, frames: next_frame, frame_count: frames.len() as i32 };
        // SAFETY: the block has room for all that is written here.
        unsafe {
            infos.add(index).write(info);
            next_frame.copy_from_nonoverlapping(frames.as_ptr(), frames.len());
        }
        next_frame = next_frame.wrapping_add(frames.len());
    }
    Ok(infos.expose_provenance())
}

functions! {
    // A negative `start` counts from the oldest frame.
    #[in_vm(LIVE)]
    fn GetStackTrace(t, _, thread: Alive, start: i32, limit: Count, buffer: Out<FrameInfo>) -> i32 {
        let frames = CallStack::inspect(t, thread.0, |_, stack| {
            let depth = || visible_activations(stack).count();
            let skipped = match usize::try_from(start) {
                Ok(start) => Some(start).filter(|&start| start == 0 || start < depth()),
                Err(_) => depth().checked_sub(start.unsigned_abs() as usize),
            };
            Some(visible_activations(stack).skip(skipped?).take(limit.0).map(frame_info).collect::<Vec<_>>())
        });
        let frames = frames.ok_or(Error::ThreadNotAlive)?.ok_or(Error::IllegalArgument)?;
        let count = frames.len() as i32;
        // SAFETY: the agent has room for `limit` frames.
        unsafe { buffer.fill(frames) }.map(|()| count)
    }

    #[in_vm(LIVE)]
    fn GetAllStackTraces(t, call, limit: Count, traces: Out<usize>) -> i32 {
        let threads = lifecycle::all_java_threads(t);
        traces.set(traces_of(t, call, &threads, limit)?)?;
        Ok(threads.len() as i32)
    }

    #[in_vm(LIVE)]
    fn GetThreadListStackTraces(t, call, count: Count, list: NonNull<Reference>, limit: Count) -> usize {
        // SAFETY: the agent vouches for the array.
        let given = unsafe { call.each::<Option<Handle>>(list.as_ptr(), count) };
        let threads: Result<Vec<_>> = given.into_iter().map(|object| Ok(AnyThread::of(object?)?.0)).collect();
        traces_of(t, call, &threads?, limit)
    }

    #[in_vm(LIVE)]
    fn GetFrameCount(t, _, thread: Alive) -> i32 {
        CallStack::inspect(t, thread.0, |_, stack| visible_activations(stack).count() as i32)
            .ok_or(Error::ThreadNotAlive)
    }

    #[in_vm(LIVE)]
    fn GetFrameLocation(t, _, thread: Alive, depth: Count, method: Out<MethodId>) -> i64 {
        let info = frame_info(activation_at(t, thread.0, depth.0)?);
        method.set(info.method).map(|()| info.location)
    }
}
