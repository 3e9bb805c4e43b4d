//! Reads the frames that a continuation has in the heap.

use std::sync::Arc;

use layout::array;

use super::chunk::{CHUNK, Chunk, ORIGINAL_PC, RETURN_ADDRESS, WORD};
use super::continuation::CONTINUATION;
use super::frame::{frames_down_to_runtime, returns_to_chunk};
use super::{Frame, code_at, stubs};
use crate::sync::unmounted::Ticket;
use crate::{Handle, Thread, field_offset, gc};

/// A readable copy of the frames. The references in it are stale after a collection.
pub struct FrozenStack {
    /// The words of each chunk, and the address among them at which its walk starts.
    copies: Vec<(Vec<u64>, usize)>,
    /// For a virtual thread that is entering or waiting on a monitor.
    pub ticket: Option<Arc<Ticket>>,
}

impl FrozenStack {
    /// `None` unless the continuation is suspended. Nothing may resume it during the call.
    pub fn of(t: &Thread, continuation: Handle) -> Option<Self> {
        Chunk::of(t, continuation).filter(|chunk| chunk.bytes() != 0).map(|chunk| Self::starting_at(t, chunk))
    }

    /// The frames that belong just before `frame`, if that is the entry of a continuation that runs with only its newest.
    pub fn before(t: &Thread, frame: &Frame) -> Option<Self> {
        let continuation = returns_to_chunk(frame.callee).then(|| frame.continuation(t))?;
        Some(Self::starting_at(t, Chunk::of(t, continuation)?.older(t)?))
    }

    fn starting_at(t: &Thread, newest: Chunk) -> Self {
        let copy = |chunk: Chunk| {
            let mut words = Vec::<u64>::with_capacity(chunk.bytes() / WORD);
            let base = words.as_ptr().expose_provenance();
            let stub = base + WORD * chunk.copy_frames(t, &mut words, base, None);
            (words, stub)
        };
        let chunks = std::iter::successors(Some(newest), |chunk| chunk.older(t));
        Self { copies: chunks.map(copy).collect(), ticket: newest.ticket() }
    }

    /// Newest first. They are good for as long as `self` is.
    pub fn frames(&self) -> impl Iterator<Item = Frame> + '_ {
        self.copies.iter().flat_map(|&(_, stub)| frames_down_to_runtime(stub))
    }
}

/// The frames of [`FrozenStack::before`] where they lie, for walks that ask only for methods and may stop early.
/// Their reference slots hold no references, and nothing may collect while they are in use.
pub(super) struct OlderFrames {
    chunk: usize,
    /// The index of the next frame's callee in the chunk's words.
    callee: usize,
}

impl OlderFrames {
    pub fn of(entry: &Frame) -> Option<Self> {
        returns_to_chunk(entry.callee).then(|| {
            // SAFETY: the entry keeps its continuation, which has a newest chunk since it has older ones.
            unsafe {
                Self::after(gc::load_ref(entry.continuation_address() + field_offset!(CONTINUATION, "tail") as usize))
            }
        })
    }

    /// # Safety
    /// `chunk` must be the current address of one.
    unsafe fn after(chunk: usize) -> Self {
        // SAFETY: the caller's promise. Only the newest chunk has anything before its first frame pointer.
        Self { chunk: unsafe { gc::load_ref(chunk + field_offset!(CHUNK, "parent") as usize) }, callee: 0 }
    }
}

impl Iterator for OlderFrames {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        if self.chunk == 0 {
            return None;
        }
        // SAFETY: the chunk has not moved, and its words hold whole frames that are linked by their indices.
        unsafe {
            let words = gc::load_ref(self.chunk + field_offset!(CHUNK, "vmwords") as usize);
            let word = |index: usize| (words + array::element_offset(index as u32, 3)) as *const usize;
            let (callee, index) = (word(self.callee), word(self.callee).read());
            let mut pc = callee.add(RETURN_ADDRESS).read();
            if pc == stubs().deoptimize_on_return as usize {
                pc = word(index).offset(ORIGINAL_PC).read();
            }
            let oldest = ((self.chunk + field_offset!(CHUNK, "vmoldest") as usize) as *const u32).read();
            *self = if index == oldest as usize { Self::after(self.chunk) } else { Self { callee: index, ..*self } };
            let code = code_at(pc).expect("a chunk keeps the code of its frames");
            Some(Frame { code, pc, fp: word(index).addr(), callee: callee.addr() })
        }
    }
}
