//! The frames of a suspended continuation, as ordinary heap objects: the collector needs to know nothing about them.
//!
//! A `StackChunk` holds a copy of the stack in a `long[]`, and its references in an `Object[]`. In the copy, each saved
//! frame pointer is an index, and each reference slot holds the index of the next one, so resuming needs no stack maps.
//!
//! A deep stack is cut into a list of chunks, the newest first. Each but the first begins with the saved frame pointer
//! and return address of the frame that it called, as the first does with those of a stub. Each ends with its oldest
//! frame's stack arguments.

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{self, Entry, SLOT_SIZE};
use layout::{Bits, array};
use model::field_offset;

use crate::code::{CodeBlob, stubs};
use crate::frames::{CONTINUATION, Frame};
use crate::{Ref, Thread, code};

pub(crate) const CHUNK: &str = "jdk/internal/vm/StackChunk";
pub(crate) const WORD: usize = SLOT_SIZE as usize;
/// Where a frame keeps these, in words from its frame pointer.
pub(crate) const RETURN_ADDRESS: usize = (abi::RETURN_ADDRESS_OFFSET / SLOT_SIZE) as usize;
pub(crate) const ORIGINAL_PC: isize = (abi::ORIGINAL_PC_OFFSET / SLOT_SIZE) as isize;
/// Ends the chain of reference slots.
pub(crate) const NO_SLOT: u32 = u32::MAX;

/// How the newest frame of a chunk goes on.
#[derive(Clone, Copy, Default)]
pub(crate) enum Resumption {
    /// Its call returns an integer, a reference or nothing.
    #[default]
    Return,
    ReturnFloat,
    /// Its call of a saving stub returns.
    RestoreRegisters,
    /// It calls the entry again, with this argument.
    Call(Entry, u32),
}

impl Resumption {
    pub fn to_bits(self) -> u64 {
        match self {
            Self::Return => 0,
            Self::ReturnFloat => 1,
            Self::RestoreRegisters => 2,
            Self::Call(entry, argument) => u64::from(argument) << 32 | (3 + entry as u64),
        }
    }

    fn from_bits(bits: u64) -> Self {
        match bits as u32 {
            0 => Self::Return,
            1 => Self::ReturnFloat,
            2 => Self::RestoreRegisters,
            kind => Self::Call(Entry::ALL[kind as usize - 3], (bits >> 32) as u32),
        }
    }
}

/// A `StackChunk`. It is empty while its continuation runs, and keeps its arrays for the next time.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'t>(pub Ref<'t>);

/// The library takes a chunk for empty while this field is zero.
pub(crate) fn word_count_offset() -> u32 {
    field_offset!(CHUNK, "sp")
}

impl<'t> Chunk<'t> {
    pub fn of(continuation: Ref<'t>) -> Option<Self> {
        continuation.field(field_offset!(CONTINUATION, "tail")).load().map(Self)
    }

    pub fn make_newest_of(self, continuation: Ref) {
        continuation.field(field_offset!(CONTINUATION, "tail")).store(Some(self.0));
    }

    /// The chunk with the callers of this one's frames.
    pub fn older(self) -> Option<Self> {
        self.0.field(field_offset!(CHUNK, "parent")).load().map(Self)
    }

    /// Puts `older` next in the list.
    pub fn insert(self, older: Self) {
        older.0.field(field_offset!(CHUNK, "parent")).store(self.older().map(|chunk| chunk.0));
        self.0.field(field_offset!(CHUNK, "parent")).store(Some(older.0));
    }

    pub fn words(self) -> Ref<'t> {
        self.0.field(field_offset!(CHUNK, "vmwords")).load().expect("a chunk's array")
    }

    /// The thin locks, then the references of the slots from last to first, then what keeps the code.
    pub fn references(self) -> Ref<'t> {
        self.0.field(field_offset!(CHUNK, "vmreferences")).load().expect("a chunk's array")
    }

    /// The index of the oldest frame's pointer among the words.
    pub fn oldest(self) -> usize {
        self.0.get::<u32>(field_offset!(CHUNK, "vmoldest")) as usize
    }

    pub fn bytes(self) -> usize {
        self.0.get::<u32>(word_count_offset()) as usize * WORD
    }

    /// How far below the entry the frames begin. Those of older chunks keep their room on the stack, so that its limit
    /// counts them.
    pub fn depth(self) -> usize {
        self.0.get::<u32>(field_offset!(CHUNK, "vmdepth")) as usize * WORD + self.bytes()
    }

    pub fn resumption(self) -> Resumption {
        Resumption::from_bits(self.0.get(field_offset!(CHUNK, "vmresumption")))
    }

    /// Puts into `words` the frames as they would be at the address `base`, called by `entry`.
    /// Those whose code has died meanwhile are invalidated. Returns the index of the stub's frame pointer.
    pub fn copy_frames(self, words: &mut Vec<u64>, base: usize, entry: Option<&Frame>, invalidates_all: bool) -> usize {
        let references = self.references();
        words.clear();
        words.extend_from_slice(&self.words().elements()[..self.bytes() / WORD]);
        let mut slot: u32 = self.0.get(field_offset!(CHUNK, "vmchain"));
        let mut index = self.0.get::<u32>(field_offset!(CHUNK, "vmlocks"));
        while slot != NO_SLOT {
            let Bits(object) = Bits::of_object(references.element(index).load().map(Ref::address));
            slot = std::mem::replace(&mut words[slot as usize], object) as u32;
            index += 1;
        }
        let stub = self.0.get::<u32>(field_offset!(CHUNK, "vmstub")) as usize;
        let (mut frame, oldest) = (stub, self.oldest());
        while frame != oldest {
            let (caller, pc) = (words[frame] as usize, words[frame + RETURN_ADDRESS]);
            words[frame] = (base + caller * WORD) as u64;
            // SAFETY: a chunk keeps the code of its frames.
            let code = unsafe { code::at(pc as usize) };
            if code.and_then(CodeBlob::as_optimized).is_some_and(|code| invalidates_all || code.is_dead()) {
                words[caller.wrapping_add_signed(ORIGINAL_PC)] = pc;
                words[frame + RETURN_ADDRESS] = stubs().deoptimize_on_return.into();
            }
            frame = caller;
        }
        let (fp, pc) = match entry {
            None => (0, stubs().call_java_return as usize),
            Some(entry) if self.older().is_some() => (entry.fp, stubs().return_to_chunk as usize),
            Some(entry) => (entry.fp, entry.pc),
        };
        (words[frame], words[frame + RETURN_ADDRESS]) = (fp as u64, pc as u64);
        stub
    }

    /// Gives the thin locks to the thread, and empties the chunk.
    pub fn hand_over(self, t: &Thread) {
        let references = self.references();
        let locks: u32 = self.0.get(field_offset!(CHUNK, "vmlocks"));
        for (index, lock) in (0..locks).zip(&t.words.lock_stack) {
            lock.store(references.element(index).load().map(Ref::address), Relaxed);
        }
        if locks != 0 {
            t.words.lock_count.store(locks, Relaxed);
        }
        let count: u32 = self.0.get(field_offset!(CHUNK, "size"));
        let bytes = (count as usize) << references.hub().shape.element_shift;
        // SAFETY: the bytes are elements of the array, and null needs no barrier.
        unsafe { references.inside(array::BASE_OFFSET as usize, bytes).pointer::<u8>().write_bytes(0, bytes) };
        self.0.set(word_count_offset(), 0u32);
    }
}
