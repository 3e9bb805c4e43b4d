//! Empties thinly used blocks, a few in each pause.
//!
//! The blocks are chosen before marking, and put into *groups*. The marker remembers the slots that refer to each
//! group. From the end of marking, each pause adds those that the program has written, which it knows from the dirty
//! cards and the objects that it has copied. A group's blocks are used again as soon as its pause has
//! ended.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use layout::{Alignment, Shape, ShapeKind};

use super::Pause;
use crate::encoding::{Encoding, with_encoding};
use crate::evacuation::Quota;
use crate::marks::{BLOCK, Marks};
use crate::old_space::{MAX_BUFFERED_OBJECT, OldBuffers};
use crate::work::CARDS_AHEAD;
use crate::{Heap, RootSet, object, raw};

/// A group takes well under a millisecond.
const BLOCKS_IN_GROUP: usize = 8;
/// A group that more slots refer to has a popular object, and stays where it is.
const MAX_SLOTS: usize = 1 << 15;
/// A slot is remembered again whenever its card is dirtied. Groups are given up before all their slots together pass one
/// for so many bytes of the quota, which bounds the memory that they take.
const BYTES_FOR_A_SLOT: usize = 48;
/// Blocks that are looked at at once.
const PIECE: usize = 256;
/// Blocks are sorted by their live bytes into so many classes.
const CLASSES: usize = 32;
const PREFETCH_DISTANCE: usize = 16;

#[derive(Default)]
pub struct Compaction {
    quota: Quota,
    /// A first pass over the blocks adds up the live bytes of each class.
    uncounted: Range<usize>,
    classes: [usize; CLASSES],
    /// The second chooses the emptiest. The highest come first, so that the space can shrink.
    unseen: Range<usize>,
    /// The first has the number one.
    groups: Vec<Group>,
    /// Those of all groups.
    slots: usize,
    /// So many have had their turn.
    done: usize,
    /// The rest stay where they are.
    pub gives_up: bool,
}

#[derive(Default)]
struct Group {
    /// Descending.
    blocks: Vec<usize>,
    slots: Vec<Remembered>,
    is_popular: bool,
}

/// The address of a slot. The top bits say how many groups had had their turn when it was found.
#[derive(Clone, Copy)]
struct Remembered(usize);

impl Remembered {
    const ADDRESS_BITS: u32 = 48;

    fn slot(self) -> usize {
        self.0 & ((1 << Self::ADDRESS_BITS) - 1)
    }

    /// Whether its own block has been evacuated since, and may hold anything by now. What stayed there has been
    /// remembered again.
    fn is_stale(self, marks: Marks, done: usize) -> bool {
        ((self.0 >> Self::ADDRESS_BITS) + 1..=done).contains(&marks.group(self.slot()).into())
    }
}

/// The object, if it is sure to be looked at when its own block is evacuated, and otherwise zero.
#[inline(always)]
pub fn as_holder(object: usize, shape: &Shape) -> usize {
    if shape.kind != ShapeKind::Mirror && object::size(object, shape) <= MAX_BUFFERED_OBJECT { object } else { 0 }
}

/// The group of the old `object`, if a slot of `holder` that refers to it must be remembered.
#[inline(always)]
pub fn group_to_remember(marks: Marks, holder: usize, object: usize) -> Option<u16> {
    if holder ^ object < BLOCK { None } else { Some(marks.group(object)).filter(|&group| group != 0) }
}

impl Compaction {
    pub fn new(movable: Range<usize>, quota: Quota) -> Self {
        Self { quota, uncounted: movable.clone(), unseen: movable, ..Self::default() }
    }

    /// Goes by what the last marking left in the blocks. Returns whether there is more to do.
    pub fn choose_some(&mut self, heap: &Heap) -> bool {
        let (marks, _lines_are_not_changing) = (heap.marks(), heap.old.lock());
        let class_of = |live: usize| (live - 1) * CLASSES / BLOCK;
        let max_live = self.quota.max_live;
        let next_piece = |rest: &mut Range<usize>| {
            let piece = rest.start.max(rest.end.saturating_sub(PIECE * BLOCK))..rest.end;
            rest.end = piece.start;
            let blocks = piece.step_by(BLOCK).rev().map(move |block| (block, marks.live_bytes(block)));
            blocks.filter(move |(_, live)| (1..=max_live).contains(live))
        };
        if !self.uncounted.is_empty() {
            next_piece(&mut self.uncounted).for_each(|(_, live)| self.classes[class_of(live)] += live);
            if self.uncounted.is_empty() {
                self.share_out_budget();
            }
            return true;
        }
        for (block, live) in next_piece(&mut self.unseen) {
            if let Some(rest) =
                self.classes[class_of(live)].checked_sub(live).filter(|_| self.groups.len() < u16::MAX.into())
            {
                self.classes[class_of(live)] = rest;
                self.add_block(marks, block);
            }
        }
        !self.unseen.is_empty()
    }

    fn share_out_budget(&mut self) {
        let mut budget = self.quota.budget;
        for bytes in &mut self.classes {
            *bytes = budget.min(*bytes);
            budget -= *bytes;
        }
    }

    fn add_block(&mut self, marks: Marks, block: usize) {
        match self.groups.last_mut().filter(|group| group.blocks.len() < BLOCKS_IN_GROUP) {
            Some(group) => group.blocks.push(block),
            None => self.groups.push(Group { blocks: vec![block], ..Group::default() }),
        }
        marks.set_group(block, self.groups.len() as u16);
    }

    #[inline]
    fn remember(&mut self, slot: usize, number: u16) {
        let group = &mut self.groups[usize::from(number) - 1];
        if group.slots.len() == MAX_SLOTS || self.slots > (self.quota.budget / BYTES_FOR_A_SLOT).max(8 * MAX_SLOTS) {
            self.slots -= group.slots.len();
            (group.is_popular, group.slots) = (true, Vec::new());
        } else if !group.is_popular {
            self.slots += 1;
            group.slots.push(Remembered(slot | self.done << Remembered::ADDRESS_BITS));
        }
    }

    pub fn remember_all(&mut self, slots: &mut Vec<(usize, u16)>) {
        slots.drain(..).for_each(|(slot, group)| self.remember(slot, group));
    }

    /// Gives the most live bytes that a block may turn out to have, and still be evacuated.
    pub fn end_marking(&mut self, marks: Marks) -> usize {
        let popular = self.groups.iter().filter(|group| group.is_popular);
        popular.flat_map(|group| &group.blocks).for_each(|&block| marks.set_group(block, 0));
        self.quota.max_live
    }

    /// After the sweep.
    pub fn forget_blocks_let_go(&mut self, marks: Marks) {
        self.groups.iter_mut().for_each(|group| group.blocks.retain(|&block| marks.is_evacuating(block)));
        self.skip_empty_groups();
    }

    fn skip_empty_groups(&mut self) {
        self.done += self.groups[self.done..].iter().take_while(|group| group.blocks.is_empty()).count();
    }

    pub fn is_done(&self) -> bool {
        self.done == self.groups.len()
    }

    pub fn disband(&mut self, marks: Marks) {
        self.groups.iter().flat_map(|group| &group.blocks).for_each(|&block| marks.set_group(block, 0));
    }

    /// Catches up with the program. With a deadline, it also evacuates groups until then, and at least one. Returns
    /// whether it has.
    pub fn step(&mut self, pause: &mut Pause, deadline: Option<Instant>) -> bool {
        let heap = pause.heap;
        with_encoding!(heap.geometry.references, E => {
            let mut mover = Mover::<E> { heap, marks: heap.marks(), compaction: self, emptied: Vec::new(), encoding: PhantomData };
            deadline.inspect(|&deadline| mover.evacuate_until(deadline));
            mover.catch_up(pause);
            if deadline.is_some() {
                mover.update_roots(pause);
                heap.old.lock().sweep_withheld(mover.emptied.into_iter().rev());
            }
        });
        deadline.is_some()
    }
}

struct Mover<'a, E> {
    heap: &'a Heap,
    marks: Marks,
    compaction: &'a mut Compaction,
    /// The blocks whose turn has come in this pause, descending, with the bytes that were free in each.
    emptied: Vec<(usize, usize)>,
    encoding: PhantomData<E>,
}

impl<E: Encoding> Mover<'_, E> {
    fn evacuate_until(&mut self, deadline: Instant) {
        let mut buffers = self.heap.old.lock().borrow_buffers();
        while !self.compaction.is_done() {
            self.evacuate_next_group(&mut buffers);
            self.compaction.skip_empty_groups();
            // Leaving a group costs next to nothing, and the next cycle waits for the last.
            if !self.compaction.gives_up && Instant::now() >= deadline {
                break;
            }
        }
        self.heap.old.lock().return_buffers(buffers);
    }

    fn evacuate_next_group(&mut self, buffers: &mut OldBuffers) {
        self.compaction.done += 1;
        let group = &mut self.compaction.groups[self.compaction.done - 1];
        self.emptied.extend(group.blocks.iter().map(|&block| (block, self.marks.free_bytes(block))));
        if group.is_popular || self.compaction.gives_up {
            return self.leave_group();
        }
        let (blocks, slots, floor) = (group.blocks.clone(), std::mem::take(&mut group.slots), self.heap.young.end);
        self.compaction.slots -= slots.len();
        let mut objects = Vec::new();
        for &block in blocks.iter().rev() {
            self.marks
                .each_object(block..block + BLOCK, floor, |object| objects.extend((object >= block).then_some(object)));
        }
        objects.retain(|&object| as_holder(object, object::shape_of(object)) != 0);
        let pins = self.heap.pins.lock();
        for object in objects.iter_mut().filter(|object| !pins.contains_key(object)) {
            *object = self.copy(*object, buffers).unwrap_or(*object);
        }
        objects.into_iter().for_each(|object| self.update_object(object, &object::WHOLE));
        for (index, remembered) in slots.iter().enumerate() {
            slots.get(index + PREFETCH_DISTANCE).inspect(|later| raw::prefetch(later.slot()));
            if !remembered.is_stale(self.marks, self.compaction.done) {
                self.update_slot(remembered.slot());
            }
        }
        for block in blocks {
            let (marks, whole) = (self.marks, block..block + BLOCK);
            marks.each_object(whole.clone(), floor, |stayed| self.update_object(stayed, &whole));
            marks.recount(block, floor);
        }
    }

    /// Without a number, its blocks are like any others.
    fn leave_group(&mut self) {
        let blocks = std::mem::take(&mut self.compaction.groups[self.compaction.done - 1].blocks);
        blocks.into_iter().for_each(|block| self.marks.set_group(block, 0));
    }

    fn copy(&self, object: usize, buffers: &mut OldBuffers) -> Option<usize> {
        let (header, shape) = (raw::read::<u64>(object), object::shape_of(object));
        let bytes = object::size(object, shape);
        let alignment = Alignment::of(shape, bytes);
        let at_hand = buffers.hole.allocate(bytes, alignment);
        let copy = at_hand.or_else(|| buffers.allocate_elsewhere(&self.heap.old, bytes, alignment))?;
        raw::copy_object(object, copy, bytes);
        raw::write(copy, header);
        raw::write(object, object::forwarding_header(copy));
        self.marks.mark::<false>(copy);
        self.marks.unmark(object);
        Some(copy)
    }

    /// `None` unless the object, which may be null or young, has been evacuated.
    #[inline(always)]
    fn new_address(&self, object: usize) -> Option<usize> {
        let has_had_turn = || usize::from(self.marks.group(object)).wrapping_sub(1) < self.compaction.done;
        if object < self.heap.young.end || !has_had_turn() {
            return None;
        }
        object::forwarding_address(object::header_of(object).load(Relaxed))
    }

    #[inline(always)]
    fn update_slot(&self, slot: usize) {
        if let Some(moved) = self.new_address(E::load(slot)) {
            E::store(slot, moved);
        }
    }

    /// Updates its slots near `window`, and remembers those that a later group or young collection must update.
    fn update_object(&mut self, object: usize, window: &Range<usize>) {
        let (shape, old_start) = (object::shape_of(object), self.heap.young.end);
        let holder = as_holder(object, shape);
        object::each_slot_even_weak::<E>(object, shape, window, |slot| {
            self.update_slot(slot);
            match E::load(slot) {
                // Young objects are looked at in every pause.
                target if target == 0 || slot < old_start => {}
                target if target < old_start => self.heap.cards.dirty(slot),
                target => {
                    let group = group_to_remember(self.marks, holder, target);
                    if let Some(group) = group.filter(|&group| usize::from(group) > self.compaction.done) {
                        self.compaction.remember(slot, group);
                    }
                }
            }
        });
    }

    fn catch_up(&mut self, pause: &Pause) {
        let (marks, floor) = (self.marks, self.heap.young.end);
        for (index, cards) in pause.dirty_cards.iter().enumerate() {
            pause.dirty_cards.get(index + CARDS_AHEAD).inspect(|later| marks.prefetch_card(later.start));
            marks.each_object(cards.clone(), floor, |object| self.update_object(object, cards));
        }
        let retained: Vec<_> = self.heap.nursery.lock().retained().collect();
        pause.copies.iter().chain(&retained).for_each(|&object| self.update_object(object, &object::WHOLE));
    }

    fn update_roots(&self, pause: &mut Pause) {
        let mut update = |root: *mut usize| {
            if let Some(moved) = self.new_address(raw::read(root as usize)) {
                raw::write(root as usize, moved);
            }
        };
        pause.host.visit_roots(RootSet::All, &mut update);
        pause.host.visit_weak_roots(true, &mut update);
        pause.pending.iter_mut().for_each(|(reference, _)| update(reference));
    }
}
