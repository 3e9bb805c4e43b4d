//! Points slots at the copies of evacuated objects, and finds those that must be remembered for later groups.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use layout::{Shape, ShapeKind};

use super::Pause;
use crate::encoding::Encoding;
use crate::marks::{BLOCK, Marks};
use crate::old_space::MAX_BUFFERED_OBJECT;
use crate::work::CARDS_AHEAD;
use crate::{Heap, RootSet, object, raw};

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

/// Several may meet the same object at once, since they all write the same.
pub struct Updater<'a, E> {
    heap: &'a Heap,
    marks: Marks,
    /// So many groups have had their turn.
    pub done: usize,
    /// Slots that refer to later groups, with those groups.
    pub remembered: Vec<(usize, u16)>,
    encoding: PhantomData<E>,
}

impl<'a, E: Encoding> Updater<'a, E> {
    pub fn new(heap: &'a Heap, done: usize) -> Self {
        Self { heap, marks: heap.marks(), done, remembered: Vec::new(), encoding: PhantomData }
    }

    pub fn update_cards(&mut self, stretches: &[Range<usize>]) {
        let (marks, floor) = (self.marks, self.heap.young.end);
        for (index, cards) in stretches.iter().enumerate() {
            stretches.get(index + CARDS_AHEAD).inspect(|later| marks.prefetch_card(later.start));
            marks.each_object(cards.clone(), floor, |object| self.update_object(object, cards));
        }
    }

    /// `None` unless the object, which may be null or young, has been evacuated.
    #[inline(always)]
    fn new_address(&self, object: usize) -> Option<usize> {
        let has_had_turn = || usize::from(self.marks.group(object)).wrapping_sub(1) < self.done;
        if object < self.heap.young.end || !has_had_turn() {
            return None;
        }
        object::forwarding_address(object::header_of(object).load(Relaxed))
    }

    #[inline(always)]
    pub fn update_slot(&self, slot: usize) {
        if let Some(moved) = self.new_address(E::load(slot)) {
            E::store(slot, moved);
        }
    }

    /// Updates its slots near `window`, and remembers those that a later group or young collection must update.
    pub fn update_object(&mut self, object: usize, window: &Range<usize>) {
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
                    self.remembered
                        .extend(group.filter(|&group| usize::from(group) > self.done).map(|group| (slot, group)));
                }
            }
        });
    }

    pub fn update_roots(&self, pause: &mut Pause) {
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
