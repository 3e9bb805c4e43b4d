//! Runs and resumes a `jdk.internal.vm.Continuation`.
//!
//! Its frames lie on the thread's own stack, directly on the frame of the native `enterSpecial`, its *entry*. No Rust
//! frame stands between them, so a continuation that ends simply returns or throws into its entry, and one that yields
//! jumps there.
//!
//! Only the newest chunk comes back to the stack when it resumes. The next follows when the frames of that have
//! returned, so a switch costs the same at any depth.

use crate::thread_control::{self, transitions};

use codegen::abi::{ArgumentRegisters, Entry, Resume};
use layout::Bits;

use crate::code::stubs;
use crate::frames::chunk::{Chunk, RETURN_ADDRESS, Resumption, WORD};
use crate::frames::walk::top_frame;
use crate::frames::{CONTINUATION, Frame, Jump, resume};
use crate::sync::unmounted;
use crate::sync::unmounted::Attempt;
use crate::thread::java_value::IntoBits;
use crate::{Handle, JResult, Thread, known_method};

/// `enterSpecial`. Returns `None` if it has nothing to run, because a virtual thread is still waiting for a monitor.
#[inline]
pub fn enter(t: &mut Thread, continuation: Handle, is_resuming: bool) -> JResult<Option<Jump>> {
    let entry = top_frame(t);
    debug_assert_eq!(entry.base(), entry.sp());
    entry.note_as_entry();
    if is_resuming {
        return resume(t, &entry);
    }
    let body = known_method!(t, CONTINUATION, "enter", "(Ljdk/internal/vm/Continuation;Z)V")?;
    let mut arguments = ArgumentRegisters::default();
    arguments.ints[0] = continuation.into_bits().0;
    Ok(Some(resume::call_in_place_of(t, entry.callee, body, &arguments)))
}

#[inline]
fn newest_chunk<'t>(t: &'t Thread, entry: &Frame) -> Chunk<'t> {
    Chunk::of_entry(t, entry).expect("a continuation that has yielded")
}

#[inline]
fn resume(t: &mut Thread, entry: &Frame) -> JResult<Option<Jump>> {
    let chunk = newest_chunk(t, entry);
    if !t.has_room_to_resume(entry.base() - chunk.depth()) {
        return Err(t.throw_stack_overflow());
    }
    let mut resumption = chunk.resumption();
    if !thread_control::is_active() && !unmounted::wants_monitor(chunk) {
        return Ok(Some(thaw(t, entry, resumption, Bits(0))));
    }
    // The library tells of the end of a transition only if the thread has yielded by itself.
    let ends_transition =
        thread_control::is_active() && (unmounted::wants_monitor(chunk) || matches!(resumption, Resumption::Call(..)));
    if ends_transition {
        transitions::end_mounting(t);
    }
    match unmounted::try_again(t, newest_chunk(t, entry)) {
        Some(Attempt::StillBlocked) => {
            transitions::begin_preemption(t);
            return Ok(None);
        }
        Some(Attempt::Locked(locked)) => {
            locked.report(t);
            if locked.is_interrupted {
                resumption = Resumption::Call(Entry::ThrowInterrupted, 0);
            }
        }
        None => {}
    }
    Ok(Some(thaw(t, entry, resumption, Bits(0))))
}

/// The frames on the stack have all returned, with these result registers. Reaches no safepoint, as a result may be
/// lent.
pub(crate) fn return_to_chunk(t: &mut Thread, entry: &Frame, integer: Bits, float: Bits) -> Jump {
    let chunk = next_chunk(t, entry);
    let result = if matches!(chunk.resumption(), Resumption::ReturnFloat) { float } else { integer };
    thaw(t, entry, Resumption::Return, result)
}

/// The pending exception has left all the frames on the stack.
pub(crate) fn throw_to_chunk(t: &mut Thread, entry: &Frame) -> Jump {
    next_chunk(t, entry);
    let Bits(exception) = t.take_exception_bits();
    let jump = thaw(t, entry, Resumption::Call(Entry::Throw, 0), Bits(0));
    t.execution.resume.argument = exception;
    jump
}

/// Drops the newest chunk, which is empty.
fn next_chunk<'t>(t: &'t Thread, entry: &Frame) -> Chunk<'t> {
    let next = newest_chunk(t, entry).older().expect("frames to return to");
    next.make_newest_of(entry.continuation(t));
    next
}

/// Moves the frames of the newest chunk to the stack, and continues the newest.
#[inline]
fn thaw(t: &mut Thread, entry: &Frame, resumption: Resumption, Bits(result): Bits) -> Jump {
    let chunk = newest_chunk(t, entry);
    let base = entry.base() - chunk.depth();
    let (words, stub) = chunk.take_frames(t, base, entry, thread_control::needs_baseline_frames(t));
    // How many words are left out, and the registers.
    let (skipped, pc, fp, argument) = match resumption {
        // A jump is predicted, where a return into another thread's frame is not.
        Resumption::Return | Resumption::ReturnFloat => (stub + 2, words[stub + RETURN_ADDRESS], words[stub], 0),
        Resumption::RestoreRegisters => (0, stubs().return_from_saving_entry.into(), (base + stub * WORD) as u64, 0),
        // Without the stub's frame pointer, the words begin with the return address of a call.
        Resumption::Call(entry, argument) => (1, stubs().entry(entry).into(), words[0], argument.into()),
    };
    let (pc, sp, fp, words) = (pc as usize, base + skipped * WORD, fp as usize, &words[skipped..]);
    let (frames, frame_words) = (words.as_ptr().expose_provenance(), words.len());
    t.jump_as_given(Resume { pc, sp, fp, result, argument, frames, frame_words })
}
