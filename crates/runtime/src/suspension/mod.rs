//! Suspends a continuation: moves its frames from the stack into chunks in the heap.

use crate::thread::SuspensionBuffers;
use crate::thread_control::{self, transitions};

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{Entry, Resume};

use crate::frames::chunk::{Chunk, Resumption};
use crate::frames::walk::{Callee, innermost_entry, top_frame};
use crate::frames::{Frame, Jump};
use crate::java_thread::virtual_thread;
use crate::suspension::contents::Contents;
use crate::{Handle, JResult, Thread, frames};

mod contents;

/// A stack is cut where that leaves at least so many bytes on both sides. It stays whole for a debugger, which edits
/// frames only on the stack.
const CHUNK_BYTES: usize = 2048;
/// A thread that has been suspended so often with the same oldest frame leaves one to three quarters of its frames in
/// the heap next time. In the end it moves only those that it really returns to.
const PATIENCE: u32 = 16;
/// It waits longer once it has returned to frames that it had left there.
const PATIENCE_AFTER_RETURN: u32 = 128;

/// Why a continuation cannot yield, with the library's numbers.
#[derive(Clone, Copy, Debug)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
}

/// The innermost continuation, with room on the heap for its frames. Nothing may collect before [`Suspension::finish`].
pub struct Suspension<'s> {
    entry: Frame<'s>,
    chunk: Handle<'s>,
    is_new: bool,
    contents: Contents,
    /// Of a deep stack: the frames beyond `contents`, newest first.
    older: Vec<(Option<Handle<'s>>, Contents)>,
    buffers: Box<SuspensionBuffers>,
}

impl<'s> Suspension<'s> {
    /// For `doYield`.
    #[inline]
    pub fn prepare(t: &mut Thread<'s>) -> JResult<Result<Self, Pinned>> {
        match Self::unpinned_entry(t) {
            Ok(entry) => Self::new(t, entry, Resumption::Return).map(Ok),
            Err(reason) => Ok(Err(reason)),
        }
    }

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
        Self::new(t, entry, resumption).map_err(|out_of_memory| t.catch(out_of_memory)).ok()
    }

    fn unpinned_entry(t: &Thread<'s>) -> Result<Frame<'s>, Pinned> {
        if t.execution.pins != 0 {
            return Err(Pinned::CriticalSection);
        }
        innermost_entry(t).ok_or(Pinned::Native)
    }

    #[inline]
    fn new(t: &mut Thread<'s>, entry: Frame<'s>, resumption: Resumption) -> JResult<Self> {
        let (anchor, base) = (Callee::entry_stub_of(t), entry.base());
        let locks = if entry.is_virtual_thread_entry() { t.words.lock_count.load(Relaxed) as usize } else { 0 };
        let last = Chunk::of(entry.continuation(t));
        let (reused, below) = (t.handle_or_null(last.map(|chunk| chunk.0)), last.map_or(0, Chunk::bytes_below));
        // The bytes that a cut must leave before it and after it.
        let mut margins = (CHUNK_BYTES, CHUNK_BYTES);
        let is_impatient = last.is_some_and(has_lost_patience);
        let mut buffers = t.execution.suspending.take().unwrap_or_default();
        if is_impatient {
            buffers.cuts += 1;
            margins = (((entry.callee - anchor.fp()) / 4 * (1 + buffers.cuts % 3)).min(CHUNK_BYTES), 1);
        }
        buffers.slots.clear();
        buffers.kept.clear();
        let (mut contents, mut older) = (Contents::new(anchor.fp(), resumption, locks, &buffers), Vec::new());
        for frame in anchor.callers_down_to_runtime() {
            let current = older.last_mut().map_or(&mut contents, |(_, contents)| contents);
            current.add_frame(t, &frame, &mut buffers);
            if frame.fp == entry.callee {
                current.finish(&frame, base, below);
                break;
            }
            if current.bytes_up_to(&frame) >= margins.0
                && entry.callee - frame.fp >= margins.1
                && !model::is_debuggable()
            {
                current.cut(&frame, base);
                let is_float = frame.method().descriptor().result().is_some_and(|result| result.kind().is_floating());
                let resumption = if is_float { Resumption::ReturnFloat } else { Resumption::Return };
                older.push((None, Contents::new(frame.fp, resumption, 0, &buffers)));
                margins = (CHUNK_BYTES, CHUNK_BYTES);
            }
        }
        let is_ready = |&chunk: &Handle| {
            let has_tokens = buffers.kept.iter().all(|&root| contents::object_at(t, root).is_some());
            older.is_empty() && has_tokens && contents.fit(Chunk(t.raw(chunk)))
        };
        let chunk = match reused.filter(is_ready) {
            Some(chunk) => chunk,
            None => make_room(t, &entry, reused, &contents, &mut older)?,
        };
        Ok(Self { entry, chunk, is_new: reused.is_none(), contents, older, buffers })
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
    #[inline]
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
        for (older, contents) in older.iter().rev() {
            let older = older.expect("room for the frames");
            contents.copy_into(t, older, &buffers);
            Chunk(t.raw(older)).patience().set(PATIENCE_AFTER_RETURN);
            Chunk(t.raw(chunk)).insert(Chunk(t.raw(older)));
        }
        t.execution.suspending = Some(buffers);
        t.jump(Resume { pc: entry.pc, sp: entry.base(), fp: entry.fp, ..Resume::default() }, false)
    }
}

/// Allocates all that suspending takes, and returns the newest chunk.
#[inline(never)]
fn make_room<'s>(
    t: &mut Thread<'s>,
    entry: &Frame,
    reused: Option<Handle<'s>>,
    newest: &Contents,
    older: &mut [(Option<Handle<'s>>, Contents)],
) -> JResult<Handle<'s>> {
    let mut last_code = 0;
    for frame in Callee::entry_stub_of(t).callers_down_to_runtime().take_while(|frame| frame.fp != entry.fp) {
        let is_new = std::mem::replace(&mut last_code, frame.code.start) != frame.code.start;
        frame.code.as_optimized().filter(|_| is_new).map(|code| contents::hold_token(t, code)).transpose()?;
    }
    for (chunk, contents) in older {
        *chunk = Some(contents.make_room(t, None)?);
    }
    newest.make_room(t, reused)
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
