//! Empties thinly used blocks, a few in each pause.
//!
//! The blocks are chosen before marking, and put into *groups*. The marker remembers the slots that refer to each
//! group. From the end of marking, each pause adds those that the program has written, which it knows from the dirty
//! cards and the objects that it has copied. A group's blocks are used again as soon as its pause has
//! ended.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use layout::Alignment;
use parking_lot::Mutex;

use super::Pause;
use super::updater::{Updater, as_holder};
use crate::encoding::{Encoding, with_encoding};
use crate::evacuation::Quota;
use crate::marks::{BLOCK, Marks};
use crate::old_space::OldBuffers;
use crate::{Heap, object, raw};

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
/// Groups that are given up at once, in well under a tenth of a millisecond.
const LEFT_AT_ONCE: usize = 8;
/// A thread takes so many stretches of dirty cards at a time, or sixteen times as many copies.
const SHARE: usize = 64;
/// Fewer shares are done before a helper would wake.
const WORTH_HELP: usize = 16;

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

    /// Returns the free lines of the lowest groups to the space. This needs no pause.
    pub fn leave_some(&mut self, heap: &Heap) {
        let (marks, mut old) = (heap.marks(), heap.old.lock());
        let left = self.groups.split_off(self.groups.len().saturating_sub(LEFT_AT_ONCE).max(self.done));
        let blocks = left.into_iter().flat_map(|group| group.blocks).rev().inspect(|&block| marks.set_group(block, 0));
        old.sweep_withheld(blocks.map(|block| (block, marks.free_bytes(block))));
    }

    /// Catches up with the program. With a deadline, it also evacuates groups until then, and at least one.
    pub fn step(&mut self, pause: &mut Pause, deadline: Option<Instant>) {
        let heap = pause.heap;
        with_encoding!(heap.geometry.references, E => {
            let updater = Updater::<E>::new(heap, self.done);
            let mut mover = Mover { heap, marks: heap.marks(), compaction: self, emptied: Vec::new(), updater };
            deadline.inspect(|&deadline| mover.evacuate_until(deadline));
            mover.catch_up(pause);
            if deadline.is_some() {
                mover.updater.update_roots(pause);
                heap.old.lock().sweep_withheld(mover.emptied.into_iter().rev());
            }
        });
    }
}

struct Mover<'a, E> {
    heap: &'a Heap,
    marks: Marks,
    compaction: &'a mut Compaction,
    /// The blocks whose turn has come in this pause, descending, with the bytes that were free in each.
    emptied: Vec<(usize, usize)>,
    updater: Updater<'a, E>,
}

impl<E: Encoding> Mover<'_, E> {
    fn evacuate_until(&mut self, deadline: Instant) {
        let mut buffers = self.heap.old.lock().borrow_buffers();
        while !self.compaction.is_done() {
            self.evacuate_next_group(&mut buffers);
            self.compaction.skip_empty_groups();
            if Instant::now() >= deadline {
                break;
            }
        }
        self.heap.old.lock().return_buffers(buffers);
    }

    fn evacuate_next_group(&mut self, buffers: &mut OldBuffers) {
        self.compaction.done += 1;
        self.updater.done = self.compaction.done;
        let group = &mut self.compaction.groups[self.compaction.done - 1];
        self.emptied.extend(group.blocks.iter().map(|&block| (block, self.marks.free_bytes(block))));
        if group.is_popular {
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
        objects.into_iter().for_each(|object| self.updater.update_object(object, &object::WHOLE));
        for (index, remembered) in slots.iter().enumerate() {
            slots.get(index + PREFETCH_DISTANCE).inspect(|later| raw::prefetch(later.slot()));
            if !remembered.is_stale(self.marks, self.compaction.done) {
                self.updater.update_slot(remembered.slot());
            }
        }
        for block in blocks {
            let (marks, whole) = (self.marks, block..block + BLOCK);
            marks.each_object(whole.clone(), floor, |stayed| self.updater.update_object(stayed, &whole));
            marks.recount(block, floor);
        }
        self.compaction.remember_all(&mut self.updater.remembered);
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

    /// Goes through what the program has written since the last pause.
    fn catch_up(&mut self, pause: &Pause) {
        let (heap, done, next) = (self.heap, self.compaction.done, AtomicUsize::new(0));
        let retained: Vec<_> = heap.nursery.lock().retained().collect();
        let cards = pause.dirty_cards.chunks(SHARE).map(|cards| (cards, &[][..]));
        let objects = pause.copies.chunks(16 * SHARE).chain([&retained[..]]).map(|objects| (&[][..], objects));
        let (shares, compaction) = (cards.chain(objects).collect::<Vec<_>>(), Mutex::new(&mut *self.compaction));
        let work = || {
            let mut updater = Updater::<E>::new(heap, done);
            while let Some(&(cards, objects)) = shares.get(next.fetch_add(1, Relaxed)) {
                updater.update_cards(cards);
                objects.iter().for_each(|&object| updater.update_object(object, &object::WHOLE));
                compaction.lock().remember_all(&mut updater.remembered);
            }
        };
        if shares.len() < WORTH_HELP { work() } else { heap.workers.run(&work, work) }
    }
}
