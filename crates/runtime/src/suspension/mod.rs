//! Suspends a continuation: moves its frames from the stack into chunks in the heap.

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
    contents: Contents<'s>,
    /// Of a deep stack: the frames beyond `contents`, newest first.
    older: Vec<(Handle<'s>, Contents<'s>)>,
}

impl<'s> Suspension<'s> {
    /// For `doYield`.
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

    fn new(t: &mut Thread<'s>, entry: Frame<'s>, resumption: Resumption) -> JResult<Self> {
        let anchor = Callee::entry_stub_of(t);

        let locks = if entry.is_virtual_thread_entry() { t.words.lock_count.load(Relaxed) as usize } else { 0 };
        let mut contents = Contents::new(anchor.fp(), resumption, locks, std::mem::take(&mut t.execution.spare_slots));
        let mut older = Vec::<Contents>::new();
        for frame in anchor.callers_down_to_runtime() {
            let current = older.last_mut().unwrap_or(&mut contents);
            current.add_frame(t, &frame)?;
            if frame.fp == entry.callee {
                current.finish(&frame, entry.base());
                break;
            }
            if current.bytes_up_to(&frame).min(entry.callee - frame.fp) >= CHUNK_BYTES && !model::is_debuggable() {
                current.finish(&frame, entry.base());
                let is_float = frame.method().descriptor().result().is_some_and(|result| result.kind().is_floating());
                let resumption = if is_float { Resumption::ReturnFloat } else { Resumption::Return };
                older.push(Contents::new(frame.fp, resumption, 0, Vec::new()));
            }
        }
        let reused = t.handle_or_null(Chunk::of(entry.continuation(t)).map(|chunk| chunk.0));
        let chunk = contents.make_room(t, reused)?;
        let with_chunk = |contents: Contents<'s>| Ok((contents.make_room(t, None)?, contents));
        Ok(Self { entry, chunk, contents, older: older.into_iter().map(with_chunk).collect::<JResult<_>>()? })
    }

    /// The one that will resume first.
    pub(crate) fn chunk<'t>(&self, t: &'t Thread) -> Chunk<'t> {
        Chunk(t.raw(self.chunk))
    }

    /// Adds a slot that has come to hold a reference since the frames were looked at.
    pub(crate) fn keep(&mut self, slot: *mut usize) {
        self.contents.add_slot(slot);
    }

    /// Moves the frames to the heap, and returns from the entry.
    pub fn finish(self, t: &mut Thread<'s>) -> Jump {
        let Self { entry, chunk, contents, older } = self;
        if thread_control::is_active() && entry.is_virtual_thread_entry() {
            transitions::begin_preemption(t);
        }
        contents.copy_into(t, chunk);
        Chunk(t.raw(chunk)).make_newest_of(entry.continuation(t));
        for (older, contents) in older.into_iter().rev() {
            contents.copy_into(t, older);
            Chunk(t.raw(chunk)).insert(Chunk(t.raw(older)));
        }
        t.execution.spare_slots = contents.into_buffer();
        t.jump(Resume { pc: entry.pc, sp: entry.base(), fp: entry.fp, ..Resume::default() }, false)
    }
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
