//! Cards that the marker has yet to look at again. Each is there once, however often it has been dirtied.

use std::ops::Range;

use crate::cards::{self, CARD};

const GROUP_BYTES: usize = 64 * CARD;
const STRETCHES_AT_ONCE: usize = 256;

#[derive(Default)]
pub struct CardSet {
    /// A bit for each card, from the address `first_group * GROUP_BYTES`.
    groups: Vec<u64>,
    first_group: usize,
    /// The indexes of the groups that are not zero.
    occupied: Vec<usize>,
}

impl CardSet {
    pub fn new(space_start: usize) -> Self {
        Self { first_group: space_start / GROUP_BYTES, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.occupied.is_empty()
    }

    pub fn add(&mut self, cards: Range<usize>) {
        for card in cards.step_by(CARD) {
            let index = card / GROUP_BYTES - self.first_group;
            if index >= self.groups.len() {
                self.groups.resize(index + 1, 0);
            }
            self.occupied.extend((self.groups[index] == 0).then_some(index));
            self.groups[index] |= 1 << (card / CARD % 64);
        }
    }

    pub fn take_some(&mut self) -> Vec<Range<usize>> {
        let mut stretches = Vec::new();
        while stretches.len() < STRETCHES_AT_ONCE
            && let Some(index) = self.occupied.pop()
        {
            let (start, bits) = ((self.first_group + index) * GROUP_BYTES, std::mem::take(&mut self.groups[index]));
            cards::each_stretch(start, bits, |cards| stretches.push(cards));
        }
        stretches
    }
}
