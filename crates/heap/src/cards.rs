//! The card table: which parts of the old space may refer to the nursery.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use layout::reference::{CARD_SHIFT, DIRTY_CARD};

use crate::raw::{self, Backing, SideTable};
use os::address_space::Mapping;

pub const CARD: usize = 1 << CARD_SHIFT;

/// Clean cards are skipped this many at a time.
const GROUP: usize = 64;

type Table = SideTable<AtomicU8, CARD_SHIFT>;

#[derive(Clone, Copy)]
pub struct Cards(Table);

impl Cards {
    pub fn new(heap: &Range<usize>) -> Option<(Self, Mapping)> {
        // Generated code works out a card's address in 32 bits.
        let mapping = Mapping::low(Table::bytes_for(heap))?;
        Some((Self(Table::new(mapping.range().start, heap)), mapping))
    }

    pub fn backing(self, heap: &Range<usize>) -> Backing {
        self.0.backing(heap)
    }

    pub fn base(self) -> i64 {
        self.0.entry_address(0) as i64
    }

    #[inline(always)]
    pub fn dirty(self, slot: usize) {
        self.0.at(slot).store(DIRTY_CARD, Relaxed);
    }

    pub fn is_dirty(self, slot: usize) -> bool {
        self.0.at(slot).load(Relaxed) != 0
    }

    /// The range must not be empty.
    #[inline(always)]
    pub fn dirty_range(self, range: Range<usize>) {
        if range.len() <= CARD {
            // Two stores cost less than a call.
            self.dirty(range.start);
            self.dirty(range.end - 1);
        } else {
            raw::fill(self.0.entries(range), DIRTY_CARD);
        }
    }

    /// Cleans the cards of `range`, which starts at a block, and reports each short stretch that was dirty.
    pub fn take_dirty(self, range: Range<usize>, mut report: impl FnMut(Range<usize>)) {
        for group in range.step_by(GROUP * CARD) {
            let entries = self.0.entry_address(group);
            let words = raw::read::<[u64; GROUP / 8]>(entries);
            if words.iter().fold(0, |any, word| any | word) == 0 {
                continue;
            }
            raw::write(entries, [0u64; GROUP / 8]);
            // The multiplication gathers the lowest bit of each of eight bytes.
            let gather = |word: &u64| word.wrapping_mul(0x0102_0408_1020_4080) >> 56;
            each_stretch(group, words.iter().rev().fold(0, |bits, word| bits << 8 | gather(word)), &mut report);
        }
    }
}

/// Reports each run of the cards from `start` that have their bit set.
#[inline(always)]
pub fn each_stretch(start: usize, mut bits: u64, mut report: impl FnMut(Range<usize>)) {
    while bits != 0 {
        let first = bits.trailing_zeros() as usize;
        let count = (bits >> first).trailing_ones() as usize;
        report(start + first * CARD..start + (first + count) * CARD);
        bits &= bits.wrapping_add(1 << first);
    }
}
