//! What is to be copied from a stack into one chunk.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use codegen::abi;
use codegen::abi::ArgumentPlacer;
use layout::{Bits, ObjectWord, Primitive};
use model::{Class, Method, loaded_class};
use smallvec::SmallVec;

use crate::code::OptimizedCode;
use crate::frames::Frame;
use crate::frames::chunk::{CHUNK, Chunk, INDEX_WORDS, Index, NO_SLOT, Resumption, WORD};
use crate::object::handle::Mirrored;
use crate::thread::{FrameNeed, SuspensionBuffers};
use crate::{Handle, JResult, Ref, Thread, code};

/// What a saving stub keeps below its frame pointer.
const SAVED_BYTES: usize = (-abi::STACK_ARGUMENTS_OFFSET - codegen::target::saved::LOWEST) as usize;

#[derive(Clone)]
pub(super) struct Contents {
    /// Its parts of the [`SuspensionBuffers`].
    slots: Range<usize>,
    kept: Range<usize>,
    /// The address of one more slot, for which there is always room.
    pub late_slot: Option<usize>,
    /// The code of the frame that was added last.
    last_code: usize,
    start: usize,
    end: usize,
    /// The frame pointer of the stub or frame that the newest frame called. Saved registers, if any, lie below.
    stub: usize,
    /// The frame pointer of the oldest frame.
    oldest: usize,
    /// From `end` to the entry, in bytes.
    below: usize,
    resumption: Resumption,
    /// A virtual thread takes its thin locks with it.
    locks: usize,
}

impl Contents {
    /// Begins with the caller of the stub or frame at `stub`.
    #[inline]
    pub fn new(stub: usize, resumption: Resumption, locks: usize, buffers: &SuspensionBuffers) -> Self {
        let saved = if matches!(resumption, Resumption::RestoreRegisters) { SAVED_BYTES } else { 0 };
        let next_of = |all: &Vec<usize>| all.len()..all.len();
        let (slots, kept, start) = (next_of(&buffers.slots), next_of(&buffers.kept), stub - saved);
        Self { slots, kept, late_slot: None, last_code: 0, start, end: 0, stub, oldest: 0, below: 0, resumption, locks }
    }

    #[inline(always)]
    pub fn add_frame(&mut self, t: &Thread, frame: &Frame, buffers: &mut SuspensionBuffers) {
        let SuspensionBuffers { slots, kept, needs, .. } = buffers;
        let is_new_code = std::mem::replace(&mut self.last_code, frame.code.start) != frame.code.start;
        let mut add = |need| match need {
            FrameNeed::Slot(offset) if frame.read(offset) != Bits(0) => slots.push(frame.slot(offset).addr()),
            FrameNeed::Root(root) if is_new_code => kept.push(root),
            _ => {}
        };
        let list_needs = move |list: &mut Vec<FrameNeed>| {
            each_need(t, *frame, &mut |need| list.push(need));
            // How many monitors a baseline frame holds does not follow from its site.
            frame.code.as_baseline().is_none_or(|code| code.frame.monitors == 0)
        };
        match needs.get(frame.pc, list_needs) {
            Some(needs) => needs.iter().for_each(|&need| add(need)),
            None => all_needs(t, *frame).into_iter().for_each(add),
        }
        (self.slots.end, self.kept.end) = (slots.len(), kept.len());
    }

    /// The size of the frames up to `oldest`.
    #[inline]
    pub fn bytes_up_to(&self, oldest: &Frame) -> usize {
        oldest.fp - self.stub
    }

    /// Ends `below` bytes from the entry's stack pointer, which is `base`.
    #[inline]
    pub fn finish(&mut self, oldest: &Frame, base: usize, below: usize) {
        (self.oldest, self.end, self.below) = (oldest.fp, base - below, below);
    }

    /// Ends after the stack arguments of `oldest`.
    #[inline(always)]
    pub fn cut(&mut self, oldest: &Frame, base: usize) {
        let end = oldest.fp + abi::STACK_ARGUMENTS_OFFSET as usize + stack_argument_bytes(oldest.method());
        self.finish(oldest, base, base - end);
    }

    /// What they need of each of [`Chunk::arrays`].
    #[inline]
    fn lengths(&self) -> [usize; 2] {
        [INDEX_WORDS + self.words(), self.references() + 1]
    }

    #[inline(always)]
    pub fn fit(&self, chunk: Chunk) -> bool {
        let ([words, references], lengths) = (chunk.capacities(), self.lengths());
        suits(words, lengths[0]) && suits(references, lengths[1])
    }

    /// A chunk that these contents fit into.
    pub fn make_room<'s>(&self, t: &mut Thread<'s>, reused: Option<Handle<'s>>) -> JResult<Handle<'s>> {
        let chunk = reused.map_or_else(|| t.allocate_instance(loaded_class!(CHUNK)), Ok)?;
        let classes = [Class::primitive_array(Primitive::Long), t.array_class(loaded_class!("java/lang/Object"))?];
        for (index, (class, length)) in classes.into_iter().zip(self.lengths()).enumerate() {
            let present = Chunk(t.raw(chunk)).capacities()[index];
            if !suits(present, length) {
                // A stack that has grown once is likely to go on.
                let spare = if (1..length).contains(&present) { length / 2 } else { 0 };
                let array = t.allocate_array(class.hub(), (length + spare) as i32)?;
                Chunk(t.raw(chunk)).arrays()[index].store(Some(t.raw(array)));
            }
        }
        Ok(chunk)
    }

    #[inline(always)]
    pub fn copy_into(&self, t: &mut Thread, chunk: Handle, buffers: &SuspensionBuffers) {
        let (chunk, slots) = (Chunk(t.raw(chunk)), &buffers.slots[self.slots.clone()]);
        let (index, words) = chunk.contents();
        // SAFETY: the range is a part of this thread's frames, which have not changed since they were listed. Nothing
        // else uses the chunk's words.
        let (stack, words) =
            unsafe { (std::slice::from_raw_parts(self.start as *const u64, self.words()), &mut *words) };
        let copy = &mut words[..stack.len()];
        copy.copy_from_slice(stack);

        let (mut references, mut chain) = (chunk.references().element_writer(0), NO_SLOT);
        for lock in &t.words.lock_stack[..self.locks] {
            references.push(t.peek(lock));
            t.words.lock_count.store(0, Relaxed);
        }
        let mut add_slot = |slot: usize| {
            references.push(object_at(t, slot));
            copy[self.index_of(slot)] = std::mem::replace(&mut chain, self.index_of(slot) as u32).into();
        };
        slots.iter().for_each(|&slot| add_slot(slot));
        self.late_slot.into_iter().for_each(add_slot);
        let slots_end = (self.locks + slots.len() + usize::from(self.late_slot.is_some())) as u32;
        buffers.kept[self.kept.clone()].iter().for_each(|&root| references.push(object_at(t, root)));
        let count = references.finish();

        let (mut frame, oldest) = (self.index_of(self.stub), self.index_of(self.oldest));
        while frame != oldest {
            let caller = self.index_of(stack[frame] as usize);
            copy[frame] = caller as u64;
            frame = caller;
        }
        let (stub, oldest, locks) = (self.index_of(self.stub) as u32, oldest as u32, self.locks as u32);
        let (resumption, deaths) = (self.resumption, code::deaths());
        // SAFETY: the array has room for it, and nothing reads that of an empty chunk.
        unsafe { index.write(Index { chain, slots_end, stub, oldest, locks, references: count, resumption, deaths }) };
        chunk.set_filled(stack.len() as u32, (self.below / WORD) as u32);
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

fn stack_argument_bytes(method: &Method) -> usize {
    let mut placer = ArgumentPlacer::default();
    method.parameter_locals().for_each(|(kind, _)| _ = placer.place(kind.is_floating()));
    WORD * usize::from(placer.stack_slots())
}

#[inline]
fn suits(capacity: usize, length: usize) -> bool {
    (length..=2 * length + 64).contains(&capacity)
}

/// `address` must come from the thread's [`SuspensionBuffers`].
#[inline]
pub(super) fn object_at<'t>(t: &'t Thread, address: usize) -> Option<Ref<'t>> {
    // SAFETY: the buffers list slots of frames that are still on the stack, and roots that those frames keep.
    t.peek(unsafe { &*(address as *const ObjectWord) })
}

#[inline(never)]
fn all_needs(t: &Thread, frame: Frame) -> SmallVec<[FrameNeed; 32]> {
    let mut needs = SmallVec::new();
    each_need(t, frame, &mut |need| needs.push(need));
    needs
}

#[inline(never)]
fn each_need(t: &Thread, frame: Frame, visit: &mut dyn FnMut(FrameNeed)) {
    frame.for_each_reference(|offset| visit(FrameNeed::Slot(offset)));
    let mirrors = frame.code.needs().map(|class| class.mirror().root());
    let version = frame.code.body().version().later.as_ref().map(|later| later.token);
    let code = frame.code.as_optimized().map(|code| code.token(t).cell());
    mirrors.chain(version).chain(code).for_each(|root| visit(FrameNeed::Root(root.as_ptr().addr())));
}

/// Makes sure that optimized code has the object that keeps it from being freed while a frame of it is in the heap,
/// until the scope ends.
pub(super) fn hold_token(t: &mut Thread, code: &OptimizedCode) -> JResult<()> {
    if code.token(t).get(t).is_none() {
        let fresh = t.allocate_instance(loaded_class!("java/lang/Object"))?;
        code.token(t).get_or_set(t, fresh);
    }
    Ok(())
}
