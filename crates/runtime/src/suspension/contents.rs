//! What is to be copied from a stack into one chunk.

use crate::class_roots;

use std::sync::atomic::Ordering::Relaxed;

use codegen::abi;
use codegen::abi::ArgumentPlacer;
use layout::{Bits, ObjectWord, Primitive};
use model::{Class, field_offset, loaded_class};
use smallvec::SmallVec;

use crate::code::OptimizedCode;
use crate::frames::Frame;
use crate::frames::chunk::{CHUNK, Chunk, NO_SLOT, Resumption, WORD, word_count_offset};
use crate::object::handle::Mirrored;
use crate::{Handle, JResult, Thread, WeakRoot};

/// What a saving stub keeps below its frame pointer.
const SAVED_BYTES: usize = (-abi::STACK_ARGUMENTS_OFFSET - codegen::target::saved::LOWEST) as usize;

pub(super) struct Contents<'s> {
    /// The addresses of the slots that hold an object.
    slots: Vec<usize>,
    /// The objects that keep the frames' code and classes.
    kept: SmallVec<[Handle<'s>; 8]>,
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

impl<'s> Contents<'s> {
    /// Begins with the caller of the stub or frame at `stub`. `slots` is a buffer to use.
    pub fn new(stub: usize, resumption: Resumption, locks: usize, mut slots: Vec<usize>) -> Self {
        let saved = if matches!(resumption, Resumption::RestoreRegisters) { SAVED_BYTES } else { 0 };
        slots.clear();
        let (kept, start) = (SmallVec::new(), stub - saved);
        Self { slots, kept, last_code: 0, start, end: 0, stub, oldest: 0, depth: 0, resumption, locks }
    }

    pub fn into_buffer(self) -> Vec<usize> {
        self.slots
    }

    #[inline]
    pub fn add_frame(&mut self, t: &mut Thread<'s>, frame: &Frame<'s>) -> JResult<()> {
        frame.for_each_reference(|offset| {
            if frame.read(offset) != Bits(0) {
                self.slots.push(frame.slot(offset).addr());
            }
        });
        if std::mem::replace(&mut self.last_code, frame.code.start) != frame.code.start {
            self.kept.extend(frame.code.needs().map(|class| class.mirror()));
            self.kept.extend(class_roots::token_of(t, frame.code.body().version()));
            self.kept.extend(frame.code.as_optimized().map(|code| token_of(t, code)).transpose()?);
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
            oldest.method().parameter_locals().for_each(|(kind, _)| _ = placer.place(kind.is_floating()));
            self.end += WORD * usize::from(placer.stack_slots());
        }
        self.depth = base - self.end;
    }

    /// A chunk that these contents fit into.
    pub fn make_room(&self, t: &mut Thread<'s>, reused: Option<Handle<'s>>) -> JResult<Handle<'s>> {
        let chunk = match reused {
            Some(chunk) => chunk,
            None => t.allocate_instance(loaded_class!(CHUNK))?,
        };
        let objects = t.array_class(loaded_class!("java/lang/Object"))?;
        for (offset, class, length) in [
            (field_offset!(CHUNK, "vmwords"), Class::primitive_array(Primitive::Long), self.words()),
            (field_offset!(CHUNK, "vmreferences"), objects, self.references() + 1),
        ] {
            let fits = |array: Handle| (length..=2 * length + 64).contains(&(array.length() as usize));
            if !t.get_ref(chunk, offset).is_some_and(fits) {
                let array = t.allocate_array(class.hub(), length as i32)?;
                t.set_ref(chunk, offset, array);
            }
        }
        Ok(chunk)
    }

    pub fn copy_into(&self, t: &mut Thread, chunk: Handle) {
        let references = Chunk(t.raw(chunk)).references();
        // SAFETY: the slots and the range are parts of this thread's frames, which have not changed since they were
        // listed.
        let (objects, stack) = unsafe {
            let objects = self.slots.iter().rev().map(|&slot| t.peek(&*(slot as *const ObjectWord)));
            (objects, std::slice::from_raw_parts(self.start as *const u64, self.words()))
        };
        let locks = t.words.lock_stack[..self.locks].iter().map(|lock| t.peek(lock));
        let kept = self.kept.iter().map(|&object| Some(t.raw(object)));
        for (index, object) in (0..).zip(locks.chain(objects).chain(kept)) {
            references.element(index).store(object);
        }
        if self.locks != 0 {
            t.words.lock_count.store(0, Relaxed);
        }

        let words = t.handle(Chunk(t.raw(chunk)).words());
        let copy = &mut t.elements_mut::<u64>(words)[..stack.len()];
        copy.copy_from_slice(stack);
        let mut chain = NO_SLOT;
        for index in self.slots.iter().map(|&slot| self.index_of(slot)) {
            copy[index] = std::mem::replace(&mut chain, index as u32).into();
        }
        let (mut frame, oldest) = (self.index_of(self.stub), self.index_of(self.oldest));
        while frame != oldest {
            let caller = self.index_of(copy[frame] as usize);
            copy[frame] = caller as u64;
            frame = caller;
        }
        chunk.set(field_offset!(CHUNK, "vmchain"), chain);
        chunk.set(field_offset!(CHUNK, "vmstub"), self.index_of(self.stub) as u32);
        chunk.set(field_offset!(CHUNK, "vmoldest"), oldest as u32);
        chunk.set(field_offset!(CHUNK, "vmdepth"), (self.depth / WORD) as u32);
        chunk.set(field_offset!(CHUNK, "vmresumption"), self.resumption.to_bits());
        chunk.set(field_offset!(CHUNK, "vmlocks"), self.locks as u32);
        chunk.set(field_offset!(CHUNK, "size"), self.references() as u32);
        chunk.set(word_count_offset(), stack.len() as u32);
    }

    fn words(&self) -> usize {
        (self.end - self.start) / WORD
    }

    fn references(&self) -> usize {
        self.locks + self.slots.len() + self.kept.len()
    }

    fn index_of(&self, address: usize) -> usize {
        (address - self.start) / WORD
    }
}

/// The object that keeps optimized code from being freed while a frame of it is in the heap.
#[inline]
fn token_of<'s>(t: &mut Thread<'s>, code: &OptimizedCode) -> JResult<Handle<'s>> {
    code.token.get().and_then(|token| token.get(t)).map_or_else(|| new_token(t, code), Ok)
}

#[cold]
fn new_token<'s>(t: &mut Thread<'s>, code: &OptimizedCode) -> JResult<Handle<'s>> {
    let fresh = t.allocate_instance(loaded_class!("java/lang/Object"))?;
    Ok(code.token.get_or_init(|| WeakRoot::new(t, None)).get_or_set(t, fresh))
}
