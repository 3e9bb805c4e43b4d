//! Feeds frames to `StackWalker`, a batch at a time.

use std::cell::{Cell, RefCell};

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

/// Most walks end after a few frames, so only so many are listed until more are asked for.
const FIRST_FRAMES: usize = 40;

/// The frames that a walk has yet to deliver. The library knows it by its address, as the "anchor".
struct Remaining<'a> {
    /// Each after its height, which is right only if all have been listed at once.
    listed: RefCell<std::vec::IntoIter<(usize, JavaFrame<'a>)>>,
    /// If there may be more: the frame pointer where the walk began. The walk pins a virtual thread, so that stays.
    start: Cell<Option<usize>>,
}

fn is_wanted(frame: &JavaFrame, mode: i32) -> bool {
    mode & SHOW_HIDDEN_FRAMES != 0 || backtrace::is_shown(frame)
}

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
    let (mut start, is_lazy) = (None, batch.mode & FILL_LIVE_STACK_FRAMES == 0);
    let all: Vec<_> = match continuation {
        None => {
            let mut first = Vec::with_capacity(FIRST_FRAMES);
            frames::visit_java_frames(t, false, |frame| {
                first.push(frame);
                first.len() < FIRST_FRAMES
            });
            let skipped = first.iter().take_while(|frame| is_walker_class(frame.class())).count() + skip as usize;
            match first.len() {
                ..FIRST_FRAMES => first,
                _ if is_lazy && skipped < FIRST_FRAMES => {
                    start = frames::own_frames(t).next().map(|frame| frame.fp);
                    first
                }
                _ => frames::java_frames(t).collect(),
            }
        }
        Some(continuation) => {
            let stack = CallStack::of_continuation(t.raw(continuation), t.raw_or_null(scope));
            stack.activations().map(|frame| frame.held_by(t)).collect()
        }
    };
    let skipped = all.iter().take_while(|frame| is_walker_class(frame.class())).count() + skip as usize;
    let mut frames = Vec::with_capacity(all.len());
    for (index, &frame) in all.iter().enumerate().skip(skipped) {
        if is_wanted(&frame, batch.mode) {
            frames.push((all.len() - index, frame));
        }
    }
    let remaining = Remaining { listed: RefCell::new(frames.into_iter()), start: Cell::new(start) };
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

fn deliver<'s>(t: &mut Thread<'s>, remaining: &Remaining<'s>, batch: Batch) -> JResult<i32> {
    let room = (batch.end - batch.start).max(0) as usize;
    if let Some(start) = remaining.start.get().filter(|_| remaining.listed.borrow().len() < room) {
        let own = frames::own_frames(t).skip_while(|frame| frame.fp != start).flat_map(|frame| frame.activations());
        let rest = own.skip(FIRST_FRAMES).filter(|frame| is_wanted(frame, batch.mode)).map(|frame| (0, frame));
        remaining.listed.replace_with(|listed| listed.chain(rest).collect::<Vec<_>>().into_iter());
        remaining.start.set(None);
    }
    let count = room.min(remaining.listed.borrow().len());
    for index in (batch.start as u32..).take(count) {
        let (height, frame) = remaining.listed.borrow_mut().next().expect("so many are left");
        t.scope(|t| {
            let info = t.get_element(batch.frames, index).ok_or_else(|| t.throw_null_pointer())?;
            if batch.mode & FILL_LIVE_STACK_FRAMES != 0 {
                super::live_stack_frame_info::fill(t, info, height)?;
            }
            stack_frame_info::fill(t, info, frame, batch.mode & CLASS_INFO_ONLY != 0)
        })?;
    }
    Ok(count as i32)
}
