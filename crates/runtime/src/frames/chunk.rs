//! The frames of a suspended continuation, as ordinary heap objects: the collector needs to know nothing about them.
//!
//! A `StackChunk` holds a copy of the stack in a `long[]`, and its references in an `Object[]`. In the copy, each saved
//! frame pointer is an index, and each reference slot holds the index of the one before, so resuming needs no stack maps.
//!
//! A deep stack is cut into a list of chunks, the newest first. Each but the first begins with the saved frame pointer
//! and return address of the frame that it called, as the first does with those of a stub. Each ends with its oldest
//! frame's stack arguments.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{self, Entry, SLOT_SIZE};
use layout::{Bits, array};
use model::field_offset;

use crate::code::{CodeBlob, stubs};
use crate::frames::{CONTINUATION, Frame};
use crate::{Ref, Slot, Thread, code};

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
    fn to_bits(self) -> u64 {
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

/// Where things are among a chunk's words and references.
pub(crate) struct Index {
    /// The last of the slots that hold references.
    pub chain: u32,
    /// The index of its reference, plus one.
    pub slots_end: u32,
    /// The frame pointers of the stub, and of the oldest frame.
    pub stub: u32,
    pub oldest: u32,
    pub words: u32,
    /// The words that older chunks take on the stack.
    pub below: u32,
    pub locks: u32,
    pub references: u32,
    pub resumption: Resumption,
}

/// A field of a chunk. A switch between threads reads dozens, and would spend most of its time on checking them.
macro_rules! field {
    ($chunk:expr, $name:literal as $type:ty) => {
        // SAFETY: a `Chunk` is a `StackChunk`, whose field of that name has this type. One thread at a time uses it.
        unsafe { &*$chunk.0.address().slot(field_offset!(CHUNK, $name) as usize).pointer::<Cell<$type>>() }
    };
    ($chunk:expr, $name:literal) => {
        // SAFETY: a `Chunk` is a `StackChunk`, whose field of that name holds a reference.
        unsafe { Slot::new($chunk.0.address().slot(field_offset!(CHUNK, $name) as usize)) }
    };
}

impl<'t> Chunk<'t> {
    #[inline]
    pub fn of(continuation: Ref<'t>) -> Option<Self> {
        continuation.field(field_offset!(CONTINUATION, "tail")).load().map(Self)
    }

    pub fn make_newest_of(self, continuation: Ref) {
        continuation.field(field_offset!(CONTINUATION, "tail")).store(Some(self.0));
    }

    /// The chunk with the callers of this one's frames.
    #[inline]
    pub fn older(self) -> Option<Self> {
        field!(self, "parent").load().map(Self)
    }

    /// Puts `older` next in the list.
    pub fn insert(self, older: Self) {
        field!(older, "parent").store(self.older().map(|chunk| chunk.0));
        field!(self, "parent").store(Some(older.0));
    }

    /// The fields for [`Self::words`] and [`Self::references`].
    #[inline]
    pub fn arrays(self) -> [Slot<'t>; 2] {
        [field!(self, "vmwords"), field!(self, "vmreferences")]
    }

    /// Their lengths.
    #[inline]
    pub fn capacities(self) -> [usize; 2] {
        let length = |array: Slot| array.load().map_or(0, |array| array.length() as usize);
        [length(field!(self, "vmwords")), length(field!(self, "vmreferences"))]
    }

    #[inline]
    pub fn words(self) -> Ref<'t> {
        field!(self, "vmwords").load().expect("a chunk's array")
    }

    /// The thin locks, then the references of the slots from first to last, then what keeps the code.
    #[inline]
    pub fn references(self) -> Ref<'t> {
        field!(self, "vmreferences").load().expect("a chunk's array")
    }

    /// The index of the oldest frame's pointer among the words.
    #[inline]
    pub fn oldest(self) -> usize {
        field!(self, "vmoldest" as u32).get() as usize
    }

    /// The library takes a chunk for empty while this is zero.
    #[inline]
    pub fn bytes(self) -> usize {
        field!(self, "sp" as u32).get() as usize * WORD
    }

    /// What older chunks take of the stack. They keep their room, so that its limit counts them.
    #[inline]
    pub fn bytes_below(self) -> usize {
        field!(self, "vmdepth" as u32).get() as usize * WORD
    }

    /// How far below the entry the frames begin.
    #[inline]
    pub fn depth(self) -> usize {
        self.bytes_below() + self.bytes()
    }

    #[inline]
    pub fn resumption(self) -> Resumption {
        Resumption::from_bits(field!(self, "vmresumption" as u64).get())
    }

    /// What the chunk's thread is waiting for. Only monitors know what that means.
    #[inline]
    pub fn ticket(self) -> &'t Cell<usize> {
        field!(self, "vmticket" as usize)
    }

    /// How often it will be filled again before its older frames are tried in a chunk of their own.
    #[inline]
    pub fn patience(self) -> &'t Cell<u32> {
        field!(self, "vmpatience" as u32)
    }

    #[inline]
    pub fn set_index(self, index: Index) {
        field!(self, "vmchain" as u32).set(index.chain);
        field!(self, "vmslots" as u32).set(index.slots_end);
        field!(self, "vmstub" as u32).set(index.stub);
        field!(self, "vmoldest" as u32).set(index.oldest);
        field!(self, "vmdepth" as u32).set(index.below);
        field!(self, "vmresumption" as u64).set(index.resumption.to_bits());
        field!(self, "vmlocks" as u32).set(index.locks);
        field!(self, "size" as u32).set(index.references);
        field!(self, "sp" as u32).set(index.words);
        field!(self, "vmdeaths" as usize).set(code::deaths());
    }

    /// Puts into `words` the frames as they would be at the address `base`, called by `entry`.
    /// Those whose code has died meanwhile are invalidated. Returns the index of the stub's frame pointer.
    pub fn copy_frames(self, words: &mut Vec<u64>, base: usize, entry: Option<&Frame>, invalidates_all: bool) -> usize {
        let references = self.references().element_reader();
        words.clear();
        words.extend_from_slice(&self.words().elements()[..self.bytes() / WORD]);
        let mut slot = field!(self, "vmchain" as u32).get();
        let mut index = field!(self, "vmslots" as u32).get();
        while slot != NO_SLOT {
            index -= 1;
            let Bits(object) = Bits::of_object(references(index).map(Ref::address));
            slot = std::mem::replace(&mut words[slot as usize], object) as u32;
        }
        let stub = field!(self, "vmstub" as u32).get() as usize;
        let (mut frame, oldest) = (stub, self.oldest());
        let may_have_died = invalidates_all || field!(self, "vmdeaths" as usize).get() != code::deaths();
        while frame != oldest {
            let (caller, pc) = (words[frame] as usize, words[frame + RETURN_ADDRESS]);
            words[frame] = (base + caller * WORD) as u64;
            // SAFETY: a chunk keeps the code of its frames.
            let code = may_have_died.then(|| unsafe { code::at(pc as usize) }).flatten();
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
        let locks = field!(self, "vmlocks" as u32).get();
        for (index, lock) in (0..locks).zip(&t.words.lock_stack) {
            lock.store(references.element(index).load().map(Ref::address), Relaxed);
        }
        if locks != 0 {
            t.words.lock_count.store(locks, Relaxed);
        }
        let count = field!(self, "size" as u32).get();
        let bytes = (count as usize) << references.hub().shape.element_shift;
        // SAFETY: the bytes are elements of the array, and null needs no barrier.
        unsafe { references.inside(array::BASE_OFFSET as usize, bytes).pointer::<u8>().write_bytes(0, bytes) };
        field!(self, "sp" as u32).set(0);
    }
}
