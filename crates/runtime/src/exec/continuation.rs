//! Runs, suspends and resumes a `jdk.internal.vm.Continuation`.
//!
//! Its frames lie on the thread's own stack, directly on the frame of the native `enterSpecial`, its *entry*. No Rust frame
//! stands between them, so a continuation that ends simply returns or throws into its entry, and one that yields jumps there.

use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{ArgumentRegisters, BaselineFrame, Resume};

use super::chunk::{Chunk, Contents};
use super::frame::{frames_down_to_runtime, top_frame};
use super::{CodeBlob, Frame, Jump, resume, stubs};
use crate::sync::unmounted::{self, Attempt, Ticket};
use crate::{Handle, JResult, Thread, known_method, threads};

pub(super) const CONTINUATION: &str = "jdk/internal/vm/Continuation";

/// The locals of an entry.
const CONTINUATION_LOCAL: u16 = 0;
const IS_VIRTUAL_THREAD_LOCAL: u16 = 2;

static ENTRY_CODE: AtomicPtr<CodeBlob> = AtomicPtr::new(std::ptr::null_mut());

#[derive(Default)]
pub(super) struct ThreadState {
    /// Calls of `Continuation.pin` that have not been undone.
    pins: u32,
    /// Kept for its buffers.
    contents: Contents,
}

/// Why a continuation cannot yield, with the library's numbers.
#[derive(Clone, Copy, Debug)]
pub enum Pinned {
    CriticalSection = 2,
    Native = 3,
}

impl Frame {
    #[inline]
    pub fn is_continuation_entry(&self) -> bool {
        std::ptr::eq(self.code, ENTRY_CODE.load(Relaxed))
    }

    /// Newer frames than this are a virtual thread's, and older ones its carrier's.
    #[inline]
    pub fn is_virtual_thread_entry(&self) -> bool {
        self.is_continuation_entry() && self.read(BaselineFrame::local(IS_VIRTUAL_THREAD_LOCAL)) as u8 != 0
    }

    /// Of an entry.
    fn continuation(&self, t: &Thread) -> Handle {
        t.handle(self.read(BaselineFrame::local(CONTINUATION_LOCAL)) as usize).expect("a continuation")
    }
}

/// `enterSpecial`. Returns `None` if it has nothing to run, because a virtual thread is still waiting for a monitor.
pub fn enter(t: &mut Thread, continuation: Handle, is_resuming: bool) -> JResult<Option<Jump>> {
    let entry = top_frame(t);
    if !entry.is_continuation_entry() {
        ENTRY_CODE.store(std::ptr::from_ref(entry.code).cast_mut(), Relaxed);
    }
    if is_resuming {
        return resume(t, &entry, Chunk::of(t, continuation).expect("a continuation that has yielded"));
    }
    let body = known_method!(t, CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V")?;
    let mut arguments = ArgumentRegisters::default();
    arguments.ints[0] = continuation.address() as u64;
    Ok(Some(resume::call_in_place_of(t, entry.callee, body, &arguments)))
}

fn resume(t: &mut Thread, entry: &Frame, chunk: Chunk) -> JResult<Option<Jump>> {
    let sp = entry.sp() - chunk.bytes();
    if !threads::has_room_to_resume(t, sp) {
        return Err(t.throw_stack_overflow());
    }
    let is_interrupted = match chunk.ticket().map(|ticket| unmounted::try_again(t, &ticket)) {
        Some(Attempt::StillBlocked) => return Ok(None),
        Some(Attempt::Locked { is_interrupted }) => is_interrupted,
        None => false,
    };
    let mut words = std::mem::take(&mut t.exec.new_frames);
    let stub = chunk.copy_frames(t, &mut words, sp, Some(entry));
    chunk.hand_over(t);
    let pc = match (stub, is_interrupted) {
        (0, false) => stubs().return_from_entry,
        (0, true) => stubs().throw_interrupted,
        _ => stubs().return_from_saving_entry,
    };
    let resume = Resume { pc: pc as usize, sp, fp: sp + size_of_val(&words[..stub]), ..Resume::default() };
    t.exec.new_frames = words;
    Ok(Some(t.jump(resume, true)))
}

/// The innermost continuation, with room on the heap for its frames. Nothing may collect before [`Suspension::finish`].
pub struct Suspension {
    entry: Frame,
    chunk: Chunk,
    contents: Contents,
}

impl Suspension {
    /// For `doYield`.
    pub fn prepare(t: &mut Thread) -> JResult<Result<Self, Pinned>> {
        if t.exec.continuation.pins != 0 {
            return Ok(Err(Pinned::CriticalSection));
        }
        let mut contents = std::mem::take(&mut t.exec.continuation.contents);
        contents.clear();
        let mut frames = frames_down_to_runtime(t.words.anchor.load(Relaxed));
        let entry = loop {
            match frames.next() {
                None => return Ok(Err(Pinned::Native)),
                Some(frame) if frame.is_continuation_entry() => break frame,
                Some(frame) => contents.add_frame(t, &frame)?,
            }
        };
        contents.finish(t, &top_frame(t), &entry);
        let chunk = Chunk::with_room(t, entry.continuation(t), &contents)?;
        Ok(Ok(Self { entry, chunk, contents }))
    }

    /// For a virtual thread that must wait for a monitor. `None` if it has to keep its carrier.
    pub fn of_virtual_thread(t: &mut Thread) -> Option<Self> {
        let prepared = Self::prepare(t).map_err(|out_of_memory| t.catch(out_of_memory));
        prepared.ok()?.ok().filter(|suspension| suspension.entry.is_virtual_thread_entry())
    }

    /// Has the thread lock a monitor before it resumes.
    pub(crate) fn wait_for(&self, ticket: Arc<Ticket>) {
        self.chunk.set_ticket(Some(ticket));
    }

    /// Adds a slot that has come to hold a reference since the frames were looked at.
    pub(super) fn keep(&mut self, slot: *mut usize) {
        self.contents.add_slot(slot);
    }

    /// Moves the frames to the heap, and returns from the entry.
    pub fn finish(self, t: &mut Thread) -> Jump {
        let Self { entry, chunk, contents } = self;
        chunk.fill(t, &contents);
        t.exec.continuation.contents = contents;
        t.jump(Resume { pc: entry.pc, sp: entry.sp(), fp: entry.fp, ..Resume::default() }, false)
    }
}

fn runs_continuation(t: &Thread) -> bool {
    super::frames(t).any(|frame| frame.is_continuation_entry())
}

/// Why the thread could not yield now, if it runs a continuation.
pub fn pinned_reason(t: &Thread) -> Option<Pinned> {
    let is_free = frames_down_to_runtime(t.words.anchor.load(Relaxed)).any(|frame| frame.is_continuation_entry());
    let reason = match t.exec.continuation.pins {
        0 => (!is_free).then_some(Pinned::Native),
        _ => Some(Pinned::CriticalSection),
    };
    reason.filter(|_| runs_continuation(t))
}

pub fn pin(t: &mut Thread) {
    t.exec.continuation.pins += 1;
}

pub fn unpin(t: &mut Thread) -> JResult<()> {
    match t.exec.continuation.pins.checked_sub(1) {
        Some(pins) => t.exec.continuation.pins = pins,
        None if !runs_continuation(t) => {}
        None => return Err(t.throw("java/lang/IllegalStateException", "Not pinned")),
    }
    Ok(())
}
