//! The frames of a suspended continuation, as ordinary heap objects: the collector needs to know nothing about them.
//!
//! A `StackChunk` holds a copy of the stack in a `long[]`, and its references in an `Object[]`. In the copy, each saved
//! frame pointer is an index, and each reference slot holds the index of the next one, so resuming needs no stack maps.
//!
//! A deep stack is cut into a list of chunks, the newest first. Each but the first begins with the saved frame pointer and
//! return address of the frame that it called, as the first does with those of a stub. Each ends with its oldest frame's
//! stack arguments.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use codegen::abi::{self, ArgumentPlacer, Entry, SLOT_SIZE};
use layout::{Primitive, array};

use super::continuation::CONTINUATION;
use super::{Frame, roots, stubs};
use crate::sync::unmounted::Ticket;
use crate::{Class, Handle, JResult, Thread, field_offset, gc, jit, loaded_class};

pub(super) const CHUNK: &str = "jdk/internal/vm/StackChunk";
pub(super) const WORD: usize = SLOT_SIZE as usize;
/// Where a frame keeps these, in words from its frame pointer.
pub(super) const RETURN_ADDRESS: usize = (abi::RETURN_ADDRESS_OFFSET / SLOT_SIZE) as usize;
pub(super) const ORIGINAL_PC: isize = (abi::ORIGINAL_PC_OFFSET / SLOT_SIZE) as isize;
/// What a saving stub keeps below its frame pointer.
const SAVED_BYTES: usize = (-abi::STACK_ARGUMENTS_OFFSET - codegen::target::saved::LOWEST) as usize;
/// Ends the chain of reference slots.
const NO_SLOT: u32 = u32::MAX;

/// How the newest frame of a chunk goes on.
#[derive(Clone, Copy, Default)]
pub(super) enum Resumption {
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

/// What is to be copied from a stack into one chunk.
#[derive(Default)]
pub(super) struct Contents {
    /// The addresses of the slots that hold an object.
    slots: Vec<usize>,
    /// The objects that keep the frames' code and classes.
    keepers: Vec<Handle>,
    /// The code of the frame that was added last.
    last_code: usize,
    start: usize,
    end: usize,
    /// The frame pointer of the stub or frame that the newest frame called. Saved registers, if any, lie below.
    stub: usize,
    /// The frame pointer of the oldest frame.
    oldest: usize,
    /// From `end` to the entry, in bytes.
    depth: usize,
    resumption: Resumption,
    /// A virtual thread takes its thin locks with it.
    locks: usize,
}

impl Contents {
    /// Begins with the caller of the stub or frame at `stub`.
    pub fn begin(&mut self, stub: usize, resumption: Resumption, locks: usize) {
        let saved = if matches!(resumption, Resumption::RestoreRegisters) { SAVED_BYTES } else { 0 };
        (self.start, self.stub, self.resumption, self.locks) = (stub - saved, stub, resumption, locks);
        self.slots.clear();
        self.keepers.clear();
        self.last_code = 0;
    }

    #[inline]
    pub fn add_frame(&mut self, t: &mut Thread, frame: &Frame) -> JResult<()> {
        frame.for_each_reference(|offset| {
            if frame.read(offset) != 0 {
                self.slots.push(frame.slot(offset).addr());
            }
        });
        if std::mem::replace(&mut self.last_code, frame.code.start) != frame.code.start {
            self.keepers.extend(frame.code.needs.iter().map(|class| class.mirror()));
            self.keepers.extend(jit::code_token(t, frame)?);
        }
        Ok(())
    }

    /// There is room for one.
    pub fn add_slot(&mut self, slot: *mut usize) {
        self.slots.push(slot.addr());
    }

    /// The size of the frames up to `oldest`.
    pub fn bytes_up_to(&self, oldest: &Frame) -> usize {
        oldest.fp - self.stub
    }

    /// `base` is the entry's stack pointer.
    pub fn finish(&mut self, oldest: &Frame, base: usize) {
        self.oldest = oldest.fp;
        self.end = oldest.fp + abi::STACK_ARGUMENTS_OFFSET as usize;
        if self.end != base {
            let mut placer = ArgumentPlacer::default();
            roots::parameters(oldest.code.method).for_each(|(kind, _)| _ = placer.place(kind.is_floating()));
            self.end += WORD * usize::from(placer.stack_slots());
        }
        self.depth = base - self.end;
    }

    fn words(&self) -> usize {
        (self.end - self.start) / WORD
    }

    fn references(&self) -> usize {
        self.locks + self.slots.len() + self.keepers.len()
    }

    fn index_of(&self, address: usize) -> usize {
        (address - self.start) / WORD
    }
}

/// A `StackChunk`. It is empty while its continuation runs, and keeps its arrays for the next time.
#[derive(Clone, Copy)]
pub(super) struct Chunk(pub Handle);

/// The library takes a chunk for empty while this field is zero.
fn word_count_offset() -> u32 {
    field_offset!(CHUNK, "sp")
}

fn element_slot(array: Handle, index: usize) -> usize {
    array.address() + array::element_offset(index as u32, array.hub().shape.element_shift)
}

impl Chunk {
    pub fn of(t: &Thread, continuation: Handle) -> Option<Self> {
        t.get_ref(continuation, field_offset!(CONTINUATION, "tail")).map(Self)
    }

    pub fn make_newest_of(self, t: &Thread, continuation: Handle) {
        t.set_ref(continuation, field_offset!(CONTINUATION, "tail"), self.0);
    }

    /// The chunk with the callers of this one's frames.
    pub fn older(self, t: &Thread) -> Option<Self> {
        t.get_ref(self.0, field_offset!(CHUNK, "parent")).map(Self)
    }

    /// Puts `older` next in the list.
    pub fn insert(self, t: &Thread, older: Self) {
        t.set_ref(older.0, field_offset!(CHUNK, "parent"), self.older(t).map(|chunk| chunk.0));
        t.set_ref(self.0, field_offset!(CHUNK, "parent"), older.0);
    }

    pub fn with_room(t: &mut Thread, reused: Option<Self>, contents: &Contents) -> JResult<Self> {
        let chunk = match reused {
            Some(chunk) => chunk.0,
            None => t.allocate_instance(loaded_class!(CHUNK))?,
        };
        let objects = loaded_class!("java/lang/Object").array_class(t)?;
        for (offset, class, length) in [
            (field_offset!(CHUNK, "vmwords"), Class::primitive_array(Primitive::Long), contents.words()),
            (field_offset!(CHUNK, "vmreferences"), objects, contents.references() + 1),
        ] {
            let fits = |array: Handle| (length..=2 * length + 64).contains(&(array.length() as usize));
            if !t.get_ref(chunk, offset).is_some_and(fits) {
                let array = t.allocate_array(class.hub, length as i32)?;
                t.set_ref(chunk, offset, array);
            }
        }
        Ok(Self(chunk))
    }

    fn arrays(self, t: &Thread) -> [Handle; 2] {
        [field_offset!(CHUNK, "vmwords"), field_offset!(CHUNK, "vmreferences")]
            .map(|offset| t.get_ref(self.0, offset).expect("a chunk's array"))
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

    /// The references are the thin locks, then those of the slots from last to first, then the keepers.
    pub fn fill(self, t: &mut Thread, contents: &Contents) {
        let [words, references] = self.arrays(t);
        assert!(contents.references() <= references.length() as usize);
        // SAFETY: the slots and the range are parts of this thread's frames, which have not changed since they were listed.
        let (objects, stack) = unsafe {
            let objects = contents.slots.iter().rev().map(|&slot| (slot as *const usize).read());
            (objects, std::slice::from_raw_parts(contents.start as *const u64, contents.words()))
        };
        let locks = t.words.lock_stack[..contents.locks].iter().map(|lock| lock.load(Relaxed));
        let keepers = contents.keepers.iter().map(|keeper| keeper.address());
        for (index, object) in locks.chain(objects).chain(keepers).enumerate() {
            // SAFETY: the array is long enough, and the addresses are current.
            unsafe { gc::store_ref(element_slot(references, index), object) };
        }
        if contents.locks != 0 {
            t.words.lock_count.store(0, Relaxed);
        }

        let copy = &mut t.elements_mut::<u64>(words)[..stack.len()];
        copy.copy_from_slice(stack);
        let mut chain = NO_SLOT;
        for index in contents.slots.iter().map(|&slot| contents.index_of(slot)) {
            copy[index] = std::mem::replace(&mut chain, index as u32).into();
        }
        let (mut frame, oldest) = (contents.index_of(contents.stub), contents.index_of(contents.oldest));
        while frame != oldest {
            let caller = contents.index_of(copy[frame] as usize);
            copy[frame] = caller as u64;
            frame = caller;
        }
        self.0.set(field_offset!(CHUNK, "vmchain"), chain);
        self.0.set(field_offset!(CHUNK, "vmstub"), contents.index_of(contents.stub) as u32);
        self.0.set(field_offset!(CHUNK, "vmoldest"), oldest as u32);
        self.0.set(field_offset!(CHUNK, "vmdepth"), (contents.depth / WORD) as u32);
        self.0.set(field_offset!(CHUNK, "vmresumption"), contents.resumption.to_bits());
        self.0.set(field_offset!(CHUNK, "vmlocks"), contents.locks as u32);
        self.0.set(field_offset!(CHUNK, "size"), contents.references() as u32);
        self.0.set(word_count_offset(), stack.len() as u32);
    }

    /// Puts into `words` the frames as they would be at the address `base`, called by `entry`.
    /// Those whose code has died meanwhile are invalidated. Returns the index of the stub's frame pointer.
    pub fn copy_frames(self, t: &Thread, words: &mut Vec<u64>, base: usize, entry: Option<&Frame>) -> usize {
        let [copy, references] = self.arrays(t);
        words.clear();
        words.extend_from_slice(&t.elements(copy)[..self.bytes() / WORD]);
        let mut slot: u32 = self.0.get(field_offset!(CHUNK, "vmchain"));
        let mut index = self.0.get::<u32>(field_offset!(CHUNK, "vmlocks")) as usize;
        while slot != NO_SLOT {
            // SAFETY: `fill` stored an element for each slot of the chain.
            let object = unsafe { gc::load_ref(element_slot(references, index)) };
            slot = std::mem::replace(&mut words[slot as usize], object as u64) as u32;
            index += 1;
        }
        let stub = self.0.get::<u32>(field_offset!(CHUNK, "vmstub")) as usize;
        let (mut frame, oldest) = (stub, self.0.get::<u32>(field_offset!(CHUNK, "vmoldest")) as usize);
        while frame != oldest {
            let (caller, pc) = (words[frame] as usize, words[frame + RETURN_ADDRESS]);
            words[frame] = (base + caller * WORD) as u64;
            if jit::is_dead_code(pc as usize) {
                words[caller.wrapping_add_signed(ORIGINAL_PC)] = pc;
                words[frame + RETURN_ADDRESS] = stubs().deoptimize_on_return.into();
            }
            frame = caller;
        }
        let (fp, pc) = match entry {
            None => (0, stubs().call_java_return as usize),
            Some(entry) if self.older(t).is_some() => (entry.fp, stubs().return_to_chunk as usize),
            Some(entry) => (entry.fp, entry.pc),
        };
        (words[frame], words[frame + RETURN_ADDRESS]) = (fp as u64, pc as u64);
        stub
    }

    /// Gives the thin locks to the thread, and empties the chunk.
    pub fn hand_over(self, t: &Thread) {
        let references = t.get_ref(self.0, field_offset!(CHUNK, "vmreferences")).expect("a chunk's array");
        let locks: u32 = self.0.get(field_offset!(CHUNK, "vmlocks"));
        for (index, lock) in t.words.lock_stack[..locks as usize].iter().enumerate() {
            // SAFETY: `fill` stored that many.
            lock.store(unsafe { gc::load_ref(element_slot(references, index)) }, Relaxed);
        }
        if locks != 0 {
            t.words.lock_count.store(locks, Relaxed);
        }
        let first = element_slot(references, 0);
        let end = element_slot(references, self.0.get::<u32>(field_offset!(CHUNK, "size")) as usize);
        // SAFETY: these are the elements that `fill` stored, and null needs no barrier.
        unsafe { std::ptr::write_bytes(first as *mut u8, 0, end - first) };
        self.0.set(word_count_offset(), 0u32);
        self.set_ticket(None);
    }

    fn ticket_pointer(self) -> Option<*const Ticket> {
        Some(self.0.get::<usize>(field_offset!(CHUNK, "vmticket")) as *const Ticket).filter(|ticket| !ticket.is_null())
    }

    pub fn ticket(self) -> Option<Arc<Ticket>> {
        // SAFETY: the field owns a count of the ticket.
        self.ticket_pointer().map(|ticket| unsafe {
            Arc::increment_strong_count(ticket);
            Arc::from_raw(ticket)
        })
    }

    /// A ticket keeps its thread alive, so the chunk is never collected with one in it.
    pub fn set_ticket(self, ticket: Option<Arc<Ticket>>) {
        // SAFETY: the field owns a count of the ticket, and is overwritten here.
        drop(self.ticket_pointer().map(|ticket| unsafe { Arc::from_raw(ticket) }));
        let address = ticket.map_or(0, |ticket| Arc::into_raw(ticket).expose_provenance());
        self.0.set(field_offset!(CHUNK, "vmticket"), address);
    }
}
