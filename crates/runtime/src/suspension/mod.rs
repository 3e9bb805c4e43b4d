//! Suspends a continuation: moves its frames from the stack into chunks in the heap.

use crate::thread::SuspensionBuffers;
use crate::thread_control::{self, transitions};

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::Entry;
use layout::Bits;

use crate::frames::chunk::{Chunk, Resumption};
use crate::frames::walk::{Callee, Caller, innermost_entry, top_frame};
use crate::frames::{Frame, Jump, resume};
use crate::java_thread::virtual_thread;
use crate::suspension::contents::Contents;
use crate::{Handle, JResult, Thread, frames};

mod contents;

/// A stack is cut where that leaves at least so many bytes on both sides. It stays whole for a debugger, which edits
/// frames only on the stack.
const CHUNK_BYTES: usize = 1024;
/// The bytes that a cut must leave before it and after it.
type Margins = (usize, usize);
const WIDE_MARGINS: Margins = (CHUNK_BYTES, CHUNK_BYTES);
/// A thread that has been suspended so often with the same oldest frame leaves one to three quarters of its frames in
/// the heap next time. In the end it moves only those that it really returns to.
const PATIENCE: u32 = 8;
/// It waits longer once it has returned to frames that it had left there.
const PATIENCE_AFTER_RETURN: u32 = 128;

/// Why a continuation cannot yield, with the library's numbers.
#[derive(Clone, Copy, Debug)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
}

type Older<'s> = Vec<(Handle<'s>, Contents)>;

/// The innermost continuation, with room on the heap for its frames. Nothing may collect before [`Suspension::finish`].
pub struct Suspension<'s> {
    entry: Frame<'s>,
    chunk: Handle<'s>,
    is_new: bool,
    contents: Contents,
    /// Of a deep stack: the frames beyond `contents`, newest first.
    older: Older<'s>,
    buffers: Box<SuspensionBuffers>,
}

/// `doYield`. That native's own frame is left out, so the thread resumes in its caller, with a result of zero.
#[inline]
pub fn suspend(t: &mut Thread) -> JResult<Result<Jump, Pinned>> {
    let entry = match Suspension::unpinned_entry(t) {
        Ok(entry) => entry,
        Err(reason) => return Ok(Err(reason)),
    };
    let native = Callee::of(&top_frame(t));
    Suspension::begin(t, entry, native, Resumption::Return, |t, suspension| Ok(suspension.finish(t)))
}

impl<'s> Suspension<'s> {
    /// For a virtual thread that must wait for a monitor. `None` if it has to keep its carrier.
    pub fn of_virtual_thread(t: &mut Thread<'s>) -> Option<Self> {
        // Optimized code comes here only from the slow path of a lock, with its registers saved.
        let is_saving = top_frame(t).code.as_baseline().is_none();
        Self::to_preempt(t, if is_saving { Resumption::RestoreRegisters } else { Resumption::Return })
    }

    /// Likewise, for one that will repeat its call of this entry, with this argument.
    pub(crate) fn to_call_again(t: &mut Thread<'s>, (entry, argument): (Entry, u32)) -> Option<Self> {
        Self::to_preempt(t, Resumption::Call(entry, argument))
    }

    fn to_preempt(t: &mut Thread<'s>, resumption: Resumption) -> Option<Self> {
        let entry = Self::unpinned_entry(t).ok().filter(Frame::is_virtual_thread_entry)?;
        if !virtual_thread::is_running(t) {
            return None;
        }
        let suspension = Self::begin(t, entry, Callee::entry_stub_of(t), resumption, |_, suspension| suspension);
        suspension.map_err(|out_of_memory| t.catch(out_of_memory)).ok()
    }

    #[inline(always)]
    fn unpinned_entry(t: &Thread<'s>) -> Result<Frame<'s>, Pinned> {
        if t.execution.pins != 0 {
            return Err(Pinned::CriticalSection);
        }
        innermost_entry(t).ok_or(Pinned::Native)
    }

    /// Prepares to move the callers of `anchor`. The suspension is handed on, as returning it would mean copying it.
    #[inline(always)]
    fn begin<R>(
        t: &mut Thread<'s>,
        entry: Frame<'s>,
        anchor: Callee<'s>,
        resumption: Resumption,
        go_on: impl FnOnce(&mut Thread<'s>, Self) -> R,
    ) -> JResult<R> {
        let locks = if entry.is_virtual_thread_entry() { t.words.lock_count.load(Relaxed) as usize } else { 0 };
        let last = Chunk::of_entry(t, &entry);
        let (reused, below) = (t.handle_or_null(last.map(|chunk| chunk.0)), last.map_or(0, Chunk::bytes_below));
        let is_impatient = last.is_some_and(has_lost_patience);
        let mut buffers = t.execution.suspending.take().unwrap_or_default();
        let mut margins = WIDE_MARGINS;
        if is_impatient {
            buffers.cuts += 1;
            margins = (((entry.callee - anchor.fp()) / 4 * (1 + buffers.cuts % 3)).min(CHUNK_BYTES), 1);
        }
        buffers.slots.clear();
        buffers.kept.clear();
        let mut contents = Contents::new(anchor.fp(), resumption, locks, &buffers);
        let cut = add_frames(t, &mut contents, anchor, (&entry, below), margins, &mut buffers);
        let is_ready = |&chunk: &Handle| {
            let has_tokens = buffers.kept.iter().all(|&root| contents::object_at(t, root).is_some());
            cut.is_none() && has_tokens && contents.fit(Chunk(t.raw(chunk)))
        };
        let (chunk, older) = match reused.filter(is_ready) {
            Some(chunk) => (chunk, Vec::new()),
            None => make_room(t, (entry, below), reused, contents.clone(), cut, &mut buffers)?,
        };
        Ok(go_on(t, Self { entry, chunk, is_new: reused.is_none(), contents, older, buffers }))
    }

    /// The one that will resume first.
    pub(crate) fn chunk<'t>(&self, t: &'t Thread) -> Chunk<'t> {
        Chunk(t.raw(self.chunk))
    }

    /// Adds a slot that has come to hold a reference since the frames were looked at.
    pub(crate) fn keep(&mut self, slot: *mut usize) {
        assert!(self.contents.late_slot.replace(slot.addr()).is_none(), "there is room for one");
    }

    /// Moves the frames to the heap, and returns from the entry.
    #[inline(always)]
    pub fn finish(self, t: &mut Thread<'s>) -> Jump {
        let Self { entry, chunk, is_new, contents, older, buffers } = self;
        if thread_control::is_active() && entry.is_virtual_thread_entry() {
            transitions::begin_preemption(t);
        }
        contents.copy_into(t, chunk, &buffers);
        if is_new {
            Chunk(t.raw(chunk)).patience().set(PATIENCE);
            Chunk(t.raw(chunk)).make_newest_of(entry.continuation(t));
        }
        if !older.is_empty() {
            fill_older(t, chunk, older, &buffers);
        }
        t.execution.suspending = Some(buffers);
        resume::return_from(t, &entry, Bits(0))
    }
}

/// Adds the callers of `callee`, down to an entry and the bytes that older chunks take above that, or to a cut.
/// Returns the last frame before the cut, if there is one.
#[inline(always)]
fn add_frames<'s>(
    t: &Thread,
    contents: &mut Contents,
    mut callee: Callee<'s>,
    (entry, below): (&Frame, usize),
    margins: Margins,
    buffers: &mut SuspensionBuffers,
) -> Option<Frame<'s>> {
    loop {
        let Caller::Java(frame) = callee.caller() else { unreachable!("the entry comes first") };
        contents.add_frame(t, &frame, buffers);
        if frame.fp == entry.callee {
            contents.finish(&frame, entry.base(), below);
            return None;
        }
        if contents.bytes_up_to(&frame) >= margins.0 && entry.callee - frame.fp >= margins.1 && !model::is_debuggable()
        {
            contents.cut(&frame, entry.base());
            return Some(frame);
        }
        callee = Callee::of(&frame);
    }
}

/// Allocates all that suspending takes. Returns the newest chunk, and those for the frames beyond `cut`.
#[inline(never)]
fn make_room<'s>(
    t: &mut Thread<'s>,
    (entry, below): (Frame, usize),
    reused: Option<Handle<'s>>,
    newest: Contents,
    mut cut: Option<Frame>,
    buffers: &mut SuspensionBuffers,
) -> JResult<(Handle<'s>, Older<'s>)> {
    let mut older = Vec::new();
    while let Some(frame) = cut {
        let is_float = frame.method().descriptor().result().is_some_and(|result| result.kind().is_floating());
        let resumption = if is_float { Resumption::ReturnFloat } else { Resumption::Return };
        let mut contents = Contents::new(frame.fp, resumption, 0, buffers);
        cut = add_frames(t, &mut contents, Callee::of(&frame), (&entry, below), WIDE_MARGINS, buffers);
        older.push(contents);
    }
    let mut last_code = 0;
    for frame in Callee::entry_stub_of(t).callers_down_to_runtime().take_while(|frame| frame.fp != entry.fp) {
        let is_new = std::mem::replace(&mut last_code, frame.code.start) != frame.code.start;
        frame.code.as_optimized().filter(|_| is_new).map(|code| contents::hold_token(t, code)).transpose()?;
    }
    let older =
        older.into_iter().map(|contents| Ok((contents.make_room(t, None)?, contents))).collect::<JResult<_>>()?;
    Ok((newest.make_room(t, reused)?, older))
}

#[inline(never)]
fn fill_older(t: &mut Thread, newest: Handle, older: Older, buffers: &SuspensionBuffers) {
    for &(chunk, ref contents) in older.iter().rev() {
        contents.copy_into(t, chunk, buffers);
        Chunk(t.raw(chunk)).patience().set(PATIENCE_AFTER_RETURN);
        Chunk(t.raw(newest)).insert(Chunk(t.raw(chunk)));
    }
}

#[inline]
fn has_lost_patience(chunk: Chunk) -> bool {
    let left = chunk.patience().get().checked_sub(1);
    chunk.patience().set(left.unwrap_or(PATIENCE));
    left.is_none()
}

fn runs_continuation(t: &Thread) -> bool {
    frames::on_stack(t).any(|frame| frame.is_continuation_entry())
}

/// Why the thread could not yield now, if it runs a continuation.
pub fn pinned_reason(t: &Thread) -> Option<Pinned> {
    let reason = match t.execution.pins {
        0 => innermost_entry(t).is_none().then_some(Pinned::Native),
        _ => Some(Pinned::CriticalSection),
    };
    reason.filter(|_| runs_continuation(t))
}

pub fn pin(t: &mut Thread) {
    t.execution.pins += 1;
}

pub fn unpin(t: &mut Thread) -> JResult<()> {
    match t.execution.pins.checked_sub(1) {
        Some(pins) => t.execution.pins = pins,
        None if !runs_continuation(t) => {}
        None => return Err(t.throw("java/lang/IllegalStateException", "Not pinned")),
    }
    Ok(())
}
