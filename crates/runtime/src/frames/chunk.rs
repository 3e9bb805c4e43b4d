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

/// A `StackChunk`. It is empty while its continuation runs, and keeps its arrays for the next time.
#[derive(Clone, Copy)]
pub(crate) struct Chunk<'t>(pub Ref<'t>);

/// Where things are among a chunk's words and references. It lies in the `long[]`, before the words.
pub(crate) struct Index {
    /// The last of the slots that hold references.
    pub chain: u32,
    /// The index of its reference, plus one.
    pub slots_end: u32,
    /// The frame pointers of the stub, and of the oldest frame.
    pub stub: u32,
    pub oldest: u32,
    pub locks: u32,
    pub references: u32,
    pub resumption: Resumption,
    /// [`code::deaths`], when the frames were copied.
    pub deaths: usize,
}

pub(crate) const INDEX_WORDS: usize = size_of::<Index>().div_ceil(WORD);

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
    pub fn of(continuation: Ref<'t>) -> Option<Self> {
        continuation.field(field_offset!(CONTINUATION, "tail")).load().map(Self)
    }

    /// As [`Self::of`] for the continuation of an entry, whose class needs no check.
    #[inline]
    pub fn of_entry(t: &'t Thread, entry: &Frame) -> Option<Self> {
        let tail = entry.continuation(t).address().slot(field_offset!(CONTINUATION, "tail") as usize);
        // SAFETY: an entry's argument is a `Continuation`, whose field of that name holds a reference.
        unsafe { Slot::new(tail) }.load().map(Self)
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

    /// The fields for [`Self::contents`] and [`Self::references`].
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

    /// The index, which is written only if the chunk is not empty, and the room for words.
    #[inline(always)]
    pub fn contents(self) -> (*mut Index, *mut [u64]) {
        let all = field!(self, "vmwords").load().expect("a chunk's array").contents::<u64>();
        let words = all.cast::<u64>().wrapping_add(INDEX_WORDS);
        (all.cast(), std::ptr::slice_from_raw_parts_mut(words, all.len() - INDEX_WORDS))
    }

    /// The index and the words of a chunk that is not empty.
    #[inline]
    pub fn frames(self) -> (&'t Index, &'t [u64]) {
        let ((index, words), count) = (self.contents(), self.bytes() / WORD);
        assert!(count != 0, "the chunk is empty");
        // SAFETY: the index was written with the words, and neither changes until the chunk is empty.
        unsafe { (&*index, &(&*words)[..count]) }
    }

    /// The thin locks, then the references of the slots from first to last, then what keeps the code.
    #[inline]
    pub fn references(self) -> Ref<'t> {
        field!(self, "vmreferences").load().expect("a chunk's array")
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
        self.frames().0.resumption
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

    /// Says that its contents have been written. `below` is as for [`Self::bytes_below`]. Both are in words.
    #[inline]
    pub fn set_filled(self, words: u32, below: u32) {
        field!(self, "vmdepth" as u32).set(below);
        field!(self, "sp" as u32).set(words);
    }

    /// The frames, as they must be where the vector holds them. The oldest returns to the runtime.
    pub fn copy_frames(self) -> Vec<u64> {
        let (index, words) = self.frames();
        let mut copy = words.to_vec();
        let base = copy.as_ptr().expose_provenance();
        index.restore(&mut copy, self.references(), base, [0, stubs().call_java_return as usize], false);
        copy
    }

    /// Empties the chunk, and gives its thin locks to the thread. Returns the frames as they must be at the address
    /// `base`, called by `entry`, and the index of the stub's frame pointer among them.
    #[inline]
    pub fn take_frames(self, t: &Thread, base: usize, entry: &Frame, invalidates_all: bool) -> (&'t [u64], usize) {
        let ((index, words), count, references) = (self.contents(), self.bytes() / WORD, self.references());
        assert!(count != 0, "the chunk is empty");
        field!(self, "sp" as u32).set(0);
        // SAFETY: the index was written with the words, which nothing else reads now that the chunk is empty.
        let (index, words) = unsafe { (&*index, &mut (&mut *words)[..count]) };
        let pc = if self.older().is_some() { stubs().return_to_chunk as usize } else { entry.pc };
        index.restore(words, references, base, [entry.fp, pc], invalidates_all);
        if index.locks != 0 {
            for (index, lock) in (0..index.locks).zip(&t.words.lock_stack) {
                lock.store(references.element(index).load().map(Ref::address), Relaxed);
            }
            t.words.lock_count.store(index.locks, Relaxed);
        }
        let bytes = (index.references as usize) << references.hub().shape.element_shift;
        // SAFETY: the bytes are elements of the array, and null needs no barrier.
        unsafe { references.inside(array::BASE_OFFSET as usize, bytes).pointer::<u8>().write_bytes(0, bytes) };
        (words, index.stub as usize)
    }
}

impl Index {
    /// Turns `words` into frames for the address `base`, whose oldest has this frame pointer and pc as its caller's.
    /// Those whose code has died meanwhile are invalidated.
    #[inline(always)]
    fn restore(&self, words: &mut [u64], references: Ref, base: usize, [fp, pc]: [usize; 2], invalidates_all: bool) {
        let (references, mut slot, mut index) = (references.element_reader(), self.chain, self.slots_end);
        while slot != NO_SLOT {
            index -= 1;
            let Bits(object) = Bits::of_object(references(index).map(Ref::address));
            slot = std::mem::replace(&mut words[slot as usize], object) as u32;
        }
        let (mut frame, may_have_died) = (self.stub as usize, invalidates_all || self.deaths != code::deaths());
        while frame != self.oldest as usize {
            let caller = words[frame] as usize;
            words[frame] = (base + caller * WORD) as u64;
            if may_have_died {
                invalidate_if_dead(words, frame, caller, invalidates_all);
            }
            frame = caller;
        }
        (words[frame], words[frame + RETURN_ADDRESS]) = (fp as u64, pc as u64);
    }
}

/// `callee` and `frame` are the indexes of frame pointers.
#[inline(never)]
fn invalidate_if_dead(words: &mut [u64], callee: usize, frame: usize, even_if_alive: bool) {
    let pc = words[callee + RETURN_ADDRESS];
    // SAFETY: a chunk keeps the code of its frames.
    let code = unsafe { code::at(pc as usize) };
    if code.and_then(CodeBlob::as_optimized).is_some_and(|code| even_if_alive || code.is_dead()) {
        words[frame.wrapping_add_signed(ORIGINAL_PC)] = pc;
        words[callee + RETURN_ADDRESS] = stubs().deoptimize_on_return.into();
    }
}
