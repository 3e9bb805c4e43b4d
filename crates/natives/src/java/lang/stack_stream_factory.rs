//! Feeds frames to `StackWalker`, a batch at a time.

use std::cell::Cell;

use model::{Class, loaded_class};
use runtime::call_stack::CallStack;
use runtime::frames::JavaFrame;
use runtime::{Handle, JResult, Thread, backtrace, frames, known_method};

use crate::java::lang::stack_frame_info;

const WALKER: &str = "java/lang/StackStreamFactory$AbstractStackWalker";

const CLASS_INFO_ONLY: i32 = 0x2;
const SHOW_HIDDEN_FRAMES: i32 = 0x20;
const FILL_LIVE_STACK_FRAMES: i32 = 0x100;

/// The part of the library's array of frame objects to fill.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub mode: i32,
    pub frames: Handle<'a>,
    pub start: i32,
    pub end: i32,
}

/// The frames that a walk has yet to deliver, each after its height. The library knows it by its address, as the
/// "anchor".
type Remaining<'a> = Cell<&'a [(usize, JavaFrame<'a>)]>;

fn is_walker_class(class: &Class) -> bool {
    let walker = loaded_class!(WALKER);
    class == walker || class.superclass() == Some(walker) || class == loaded_class!("java/lang/StackWalker")
}

/// Delivers the first batch, and has `stream` consume the walk. It is of the current thread, or of a suspended
/// continuation.
pub fn walk<'s>(
    t: &mut Thread<'s>,
    stream: Handle,
    continuation: Option<Handle>,
    scope: Option<Handle>,
    skip: i32,
    batch: Batch,
) -> JResult<Option<Handle<'s>>> {
    if batch.mode & FILL_LIVE_STACK_FRAMES != 0 && continuation.is_some() {
        return Err(t.throw(
            "java/lang/UnsupportedOperationException",
            "Sleipnir has no LiveStackFrame of a suspended continuation",
        ));
    }
    let all: Vec<_> = match continuation {
        None => frames::java_frames(t).collect(),
        Some(continuation) => {
            let stack = CallStack::of_continuation(t.raw(continuation), t.raw_or_null(scope));
            stack.activations().map(|frame| frame.held_by(t)).collect()
        }
    };
    let frames: Vec<_> = (1..=all.len())
        .rev()
        .zip(all)
        .skip_while(|(_, frame)| is_walker_class(frame.class()))
        .skip(skip as usize)
        .filter(|(_, frame)| batch.mode & SHOW_HIDDEN_FRAMES != 0 || backtrace::is_shown(frame))
        .collect();
    let remaining: Remaining = Cell::new(&frames);
    let count = deliver(t, &remaining, batch)?;
    let anchor = std::ptr::from_ref(&remaining).expose_provenance() as i64;
    let consume = known_method!(t, WALKER, "doStackWalk", "(JIIII)Ljava/lang/Object;")?;
    t.call(
        consume,
        &[stream.into(), anchor.into(), skip.into(), count.into(), batch.start.into(), (batch.start + count).into()],
    )
}

/// Delivers another batch, and returns its size.
///
/// # Safety
/// `anchor` must come from a call of [`walk`] on this thread that has not returned.
pub unsafe fn fetch(t: &mut Thread, anchor: i64, batch: Batch) -> JResult<i32> {
    // SAFETY: the caller vouches that the walk's Rust frame, which holds the cell, is still there.
    deliver(t, unsafe { &*(anchor as usize as *const Remaining) }, batch)
}

fn deliver(t: &mut Thread, remaining: &Remaining, batch: Batch) -> JResult<i32> {
    let room = (batch.end - batch.start).max(0) as usize;
    let (frames, rest) = remaining.get().split_at(room.min(remaining.get().len()));
    remaining.set(rest);
    for (index, &(height, frame)) in (batch.start as u32..).zip(frames) {
        t.scope(|t| {
            let info = t.get_element(batch.frames, index).ok_or_else(|| t.throw_null_pointer())?;
            if batch.mode & FILL_LIVE_STACK_FRAMES != 0 {
                super::live_stack_frame_info::fill(t, info, height)?;
            }
            stack_frame_info::fill(t, info, frame, batch.mode & CLASS_INFO_ONLY != 0)
        })?;
    }
    Ok(frames.len() as i32)
}
