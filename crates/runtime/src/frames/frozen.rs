//! Reads the frames that a continuation has in the heap.

use std::marker::PhantomData;

use crate::code::stubs;
use crate::frames::Frame;
use crate::frames::chunk::{Chunk, Index, ORIGINAL_PC, RETURN_ADDRESS, WORD};
use crate::frames::walk::Callee;
use crate::{Ref, Thread, code};

/// A readable copy of the frames. The references in it are current for as long as the thread is borrowed.
pub struct FrozenStack<'t> {
    /// The words of each chunk, and the address among them at which its walk starts.
    copies: Vec<(Vec<u64>, usize)>,
    pub(crate) newest: Chunk<'t>,
}

impl<'t> FrozenStack<'t> {
    /// `None` unless the continuation is suspended. Nothing may resume it during the call.
    pub fn of(continuation: Ref<'t>) -> Option<Self> {
        Chunk::of(continuation).filter(|chunk| chunk.bytes() != 0).map(Self::starting_at)
    }

    /// The frames that belong just before `frame`, if that is the entry of a continuation that runs with only its
    /// newest.
    pub fn before(t: &'t Thread, frame: &Frame) -> Option<Self> {
        older_chunk(t, frame).map(Self::starting_at)
    }

    fn starting_at(newest: Chunk<'t>) -> Self {
        let copy = |chunk: Chunk| {
            let words = chunk.copy_frames();
            let stub = words.as_ptr().expose_provenance() + WORD * chunk.frames().0.stub as usize;
            (words, stub)
        };
        let chunks = std::iter::successors(Some(newest), |chunk| chunk.older());
        Self { copies: chunks.map(copy).collect(), newest }
    }

    /// Newest first.
    pub fn frames(&self) -> impl Iterator<Item = Frame<'_>> {
        // SAFETY: each copy holds whole frames, the oldest of which returns to the runtime.
        self.copies.iter().flat_map(|&(_, stub)| unsafe { Callee::new(stub) }.callers_down_to_runtime())
    }
}

fn older_chunk<'t>(t: &'t Thread, entry: &Frame) -> Option<Chunk<'t>> {
    let continuation = entry.has_callees_in_heap().then(|| entry.continuation(t))?;
    Chunk::of(continuation)?.older()
}

/// The frames of [`FrozenStack::before`] where they lie, for walks that ask only for methods and may stop early.
/// Their reference slots hold no references.
pub(super) struct OlderFrames<'t, 's> {
    chunk: Option<Chunk<'t>>,
    /// The index of the next frame's callee in the chunk's words. Only the newest chunk has anything before the first.
    callee: usize,
    entry: PhantomData<Frame<'s>>,
}

impl<'t, 's> OlderFrames<'t, 's> {
    pub fn of(t: &'t Thread, entry: &Frame<'s>) -> Option<Self> {
        entry.has_callees_in_heap().then(|| Self::behind(t, entry))?
    }

    /// For an entry that is known to have callees in the heap.
    pub fn behind(t: &'t Thread, entry: &Frame<'s>) -> Option<Self> {
        Some(Self { chunk: Some(Chunk::of_entry(t, entry)?.older()?), callee: 0, entry: PhantomData })
    }
}

impl<'s> Iterator for OlderFrames<'_, 's> {
    type Item = Frame<'s>;

    fn next(&mut self) -> Option<Frame<'s>> {
        let chunk = self.chunk?;
        let ((&Index { oldest, .. }, words), callee) = (chunk.frames(), self.callee);
        let (index, mut pc) = (words[callee] as usize, words[callee + RETURN_ADDRESS] as usize);
        if pc == stubs().deoptimize_on_return as usize {
            pc = words[index.wrapping_add_signed(ORIGINAL_PC)] as usize;
        }
        (self.chunk, self.callee) = if index == oldest as usize { (chunk.older(), 0) } else { (self.chunk, index) };
        // SAFETY: the entry keeps its chunks, and a chunk keeps the code of its frames.
        let code = unsafe { code::at(pc) }.expect("compiled code");
        let address = |index: usize| std::ptr::from_ref(&words[index]).expose_provenance();
        Some(Frame { code, pc, fp: address(index), callee: address(callee) })
    }
}
