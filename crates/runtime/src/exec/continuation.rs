//! Runs, suspends and resumes a `jdk.internal.vm.Continuation`.
//!
//! Its frames lie on the thread's own stack, directly on the frame of the native `enterSpecial`, its *entry*. No Rust frame
//! stands between them, so a continuation that ends simply returns or throws into its entry, and one that yields jumps there.
//!
//! Only the newest chunk comes back to the stack when it resumes. The next follows when the frames of that have returned, so a
//! switch costs the same at any depth.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use codegen::abi::{ArgumentRegisters, BaselineFrame, Entry, Resume};

use super::chunk::{Chunk, Contents, Resumption, WORD};
use super::frame::{frames_down_to_runtime, innermost_entry, top_frame};
use super::{CodeBlob, Frame, Jump, resume, stubs};
use crate::sync::unmounted::{self, Attempt, Ticket};
use crate::threads::virtual_thread;
use crate::{Handle, JResult, Thread, known_method, threads};

pub(super) const CONTINUATION: &str = "jdk/internal/vm/Continuation";

/// The locals of an entry.
const CONTINUATION_LOCAL: u16 = 0;
const IS_VIRTUAL_THREAD_LOCAL: u16 = 2;

static ENTRY_CODE: AtomicPtr<CodeBlob> = AtomicPtr::new(std::ptr::null_mut());
/// The return address of an entry's one call.
static ENTRY_PC: AtomicUsize = AtomicUsize::new(0);

/// A stack is cut where that leaves at least so many bytes on both sides.
const CHUNK_BYTES: usize = 2048;

#[inline]
pub(super) fn entry_pc() -> usize {
    ENTRY_PC.load(Relaxed)
}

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
    pub(super) fn continuation_address(&self) -> usize {
        self.read(BaselineFrame::local(CONTINUATION_LOCAL)) as usize
    }

    /// Of an entry.
    pub(super) fn continuation(&self, t: &Thread) -> Handle {
        t.handle(self.continuation_address()).expect("a continuation")
    }

    /// Of an entry: its stack pointer, which the frame that seems to be its callee need not adjoin.
    fn base(&self) -> usize {
        self.fp - self.baseline().frame.size() as usize
    }
}

/// `enterSpecial`. Returns `None` if it has nothing to run, because a virtual thread is still waiting for a monitor.
pub fn enter(t: &mut Thread, continuation: Handle, is_resuming: bool) -> JResult<Option<Jump>> {
    let entry = top_frame(t);
    debug_assert_eq!(entry.base(), entry.sp());
    if entry_pc() != entry.pc || !entry.is_continuation_entry() {
        ENTRY_PC.store(entry.pc, Relaxed);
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
    if !threads::has_room_to_resume(t, entry.base() - chunk.depth()) {
        return Err(t.throw_stack_overflow());
    }
    let resumption = match chunk.ticket().map(|ticket| unmounted::try_again(t, &ticket)) {
        Some(Attempt::StillBlocked) => return Ok(None),
        Some(Attempt::Locked { is_interrupted: true }) => Resumption::Call(Entry::ThrowInterrupted, 0),
        _ => chunk.resumption(),
    };
    Ok(Some(thaw(t, entry, chunk, resumption, 0)))
}

/// The frames on the stack have all returned, with these result registers. Reaches no safepoint, as a result may be lent.
pub(super) fn return_to_chunk(t: &mut Thread, entry: &Frame, integer: u64, float: u64) -> Jump {
    let chunk = next_chunk(t, entry);
    let result = if matches!(chunk.resumption(), Resumption::ReturnFloat) { float } else { integer };
    thaw(t, entry, chunk, Resumption::Return, result)
}

/// The pending exception has left all the frames on the stack.
pub(super) fn throw_to_chunk(t: &mut Thread, entry: &Frame) -> Jump {
    t.scope(|t| {
        let (chunk, exception) = (next_chunk(t, entry), t.take_exception_bits());
        let jump = thaw(t, entry, chunk, Resumption::Call(Entry::Throw, 0), 0);
        t.exec.resume.argument = exception;
        jump
    })
}

fn next_chunk(t: &Thread, entry: &Frame) -> Chunk {
    let continuation = entry.continuation(t);
    let next = Chunk::of(t, continuation).and_then(|empty| empty.older(t)).expect("frames to return to");
    next.make_newest_of(t, continuation);
    next
}

/// Moves the frames of a chunk to the stack, and continues the newest.
fn thaw(t: &mut Thread, entry: &Frame, chunk: Chunk, resumption: Resumption, result: u64) -> Jump {
    let sp = entry.base() - chunk.depth();
    let mut words = std::mem::take(&mut t.exec.new_frames);
    let stub = chunk.copy_frames(t, &mut words, sp, Some(entry));
    chunk.hand_over(t);
    let in_stub = |pc: u32| Resume { pc: pc as usize, sp, fp: sp + stub * WORD, result, ..Resume::default() };
    let resume = match resumption {
        Resumption::Return | Resumption::ReturnFloat => in_stub(stubs().return_from_entry),
        Resumption::RestoreRegisters => in_stub(stubs().return_from_saving_entry),
        // Without the stub's frame pointer, the words begin with the return address of a call.
        Resumption::Call(entry, argument) => {
            let (pc, fp) = (stubs().entry(entry) as usize, words.remove(0) as usize);
            Resume { pc, sp: sp + WORD, fp, argument: argument.into(), ..Resume::default() }
        }
    };
    t.exec.new_frames = words;
    t.jump(resume, true)
}

/// The innermost continuation, with room on the heap for its frames. Nothing may collect before [`Suspension::finish`].
pub struct Suspension {
    entry: Frame,
    chunk: Chunk,
    contents: Contents,
    /// Of a deep stack: the frames beyond `contents`, newest first.
    older: Vec<(Chunk, Contents)>,
}

impl Suspension {
    /// For `doYield`.
    pub fn prepare(t: &mut Thread) -> JResult<Result<Self, Pinned>> {
        match Self::unpinned_entry(t) {
            Ok(entry) => Self::new(t, entry, Resumption::Return).map(Ok),
            Err(reason) => Ok(Err(reason)),
        }
    }

    /// For a virtual thread that must wait for a monitor. `None` if it has to keep its carrier.
    pub fn of_virtual_thread(t: &mut Thread) -> Option<Self> {
        // Optimized code comes here only from the slow path of a lock, with its registers saved.
        let is_saving = top_frame(t).code.as_baseline().is_none();
        Self::to_preempt(t, if is_saving { Resumption::RestoreRegisters } else { Resumption::Return })
    }

    /// Likewise, for one that will repeat its call of this entry, with this argument.
    pub(super) fn to_call_again(t: &mut Thread, (entry, argument): (Entry, u32)) -> Option<Self> {
        Self::to_preempt(t, Resumption::Call(entry, argument))
    }

    fn to_preempt(t: &mut Thread, resumption: Resumption) -> Option<Self> {
        let entry = Self::unpinned_entry(t).ok().filter(Frame::is_virtual_thread_entry)?;
        if !virtual_thread::is_running(t) {
            return None;
        }
        Self::new(t, entry, resumption).map_err(|out_of_memory| t.catch(out_of_memory)).ok()
    }

    fn unpinned_entry(t: &Thread) -> Result<Frame, Pinned> {
        if t.exec.continuation.pins != 0 {
            return Err(Pinned::CriticalSection);
        }
        innermost_entry(t).ok_or(Pinned::Native)
    }

    fn new(t: &mut Thread, entry: Frame, resumption: Resumption) -> JResult<Self> {
        let anchor = t.words.anchor.load(Relaxed);
        let mut contents = std::mem::take(&mut t.exec.continuation.contents);
        let locks = if entry.is_virtual_thread_entry() { t.words.lock_count.load(Relaxed) as usize } else { 0 };
        contents.begin(anchor, resumption, locks);
        let mut older = Vec::<Contents>::new();
        for frame in frames_down_to_runtime(anchor) {
            let current = older.last_mut().unwrap_or(&mut contents);
            current.add_frame(t, &frame)?;
            if frame.fp == entry.callee {
                current.finish(&frame, entry.base());
                break;
            }
            if current.bytes_up_to(&frame).min(entry.callee - frame.fp) >= CHUNK_BYTES {
                current.finish(&frame, entry.base());
                let is_float = frame.code.method.descriptor.result().is_some_and(|result| result.kind().is_floating());
                let mut callers = Contents::default();
                callers.begin(frame.fp, if is_float { Resumption::ReturnFloat } else { Resumption::Return }, 0);
                older.push(callers);
            }
        }
        let chunk = Chunk::with_room(t, Chunk::of(t, entry.continuation(t)), &contents)?;
        let with_chunk = |contents: Contents| Ok((Chunk::with_room(t, None, &contents)?, contents));
        Ok(Self { entry, chunk, contents, older: older.into_iter().map(with_chunk).collect::<JResult<_>>()? })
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
        let Self { entry, chunk, contents, older } = self;
        chunk.fill(t, &contents);
        chunk.make_newest_of(t, entry.continuation(t));
        for (older, contents) in older.into_iter().rev() {
            older.fill(t, &contents);
            chunk.insert(t, older);
        }
        t.exec.continuation.contents = contents;
        t.jump(Resume { pc: entry.pc, sp: entry.base(), fp: entry.fp, ..Resume::default() }, false)
    }
}

fn runs_continuation(t: &Thread) -> bool {
    super::frames(t).any(|frame| frame.is_continuation_entry())
}

/// Why the thread could not yield now, if it runs a continuation.
pub fn pinned_reason(t: &Thread) -> Option<Pinned> {
    let reason = match t.exec.continuation.pins {
        0 => innermost_entry(t).is_none().then_some(Pinned::Native),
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
