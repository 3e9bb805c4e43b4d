//! The old space's side tables: where objects start, and how full each line and block is.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU64, AtomicUsize};

use layout::reference::CARD_SHIFT;

use crate::cards::CARD;
use crate::object;
use crate::raw::{self, Backing, SideTable};
use os::address_space::Mapping;

const LINE_SHIFT: u32 = 8;
/// Space is reclaimed in whole lines.
pub const LINE: usize = 1 << LINE_SHIFT;
const LINE_WORDS: u8 = (LINE / 8) as u8;

const BLOCK_SHIFT: u32 = 15;
/// Space is evacuated in whole blocks.
pub const BLOCK: usize = 1 << BLOCK_SHIFT;

type Starts = SideTable<AtomicU64, CARD_SHIFT>;
type Lines = SideTable<AtomicU8, LINE_SHIFT>;
type Evacuating = SideTable<AtomicU8, BLOCK_SHIFT>;
type Covers = SideTable<AtomicUsize, BLOCK_SHIFT>;

#[derive(Clone, Copy)]
pub struct Marks {
    /// A bit for each object: the mark bit during a full collection, and the way into a dirty card at other times.
    starts: Starts,
    /// The words in use. Threads that race may lose a count, but never bring it back to zero.
    lines: Lines,
    evacuating: Evacuating,
    /// The last object longer than a block that covered the block's first byte. It may have died since.
    covers: Covers,
}

#[inline(always)]
fn bit(object: usize) -> u64 {
    1 << (object / 8 % 64)
}

impl Marks {
    pub fn new(old: &Range<usize>) -> Option<(Self, Mapping)> {
        let sizes = [Starts::bytes_for(old), Covers::bytes_for(old), Lines::bytes_for(old), Evacuating::bytes_for(old)];
        let mapping = Mapping::anywhere(sizes.iter().sum())?;
        let table = |index: usize| mapping.range().start + sizes[..index].iter().sum::<usize>();
        let marks = Self {
            starts: Starts::new(table(0), old),
            covers: Covers::new(table(1), old),
            lines: Lines::new(table(2), old),
            evacuating: Evacuating::new(table(3), old),
        };
        Some((marks, mapping))
    }

    pub fn backings(&self, old: &Range<usize>) -> [Backing; 4] {
        [self.starts.backing(old), self.covers.backing(old), self.lines.backing(old), self.evacuating.backing(old)]
    }

    #[inline(always)]
    pub fn is_marked(&self, object: usize) -> bool {
        self.starts.at(object).load(Relaxed) & bit(object) != 0
    }

    /// `object` may lie outside the old space.
    #[inline(always)]
    pub fn prefetch(&self, object: usize) {
        raw::prefetch(self.starts.entry_address(object));
        raw::prefetch(self.lines.entry_address(object));
    }

    /// Returns whether the object was unmarked. `SHARED` says that other threads may be marking in the same card.
    #[inline(always)]
    pub fn mark<const SHARED: bool>(&self, object: usize) -> bool {
        let (word, bit) = (self.starts.at(object), bit(object));
        let bits = word.load(Relaxed);
        if bits & bit != 0 {
            return false;
        }
        if SHARED {
            return word.fetch_or(bit, Relaxed) & bit == 0;
        }
        word.store(bits | bit, Release);
        true
    }

    pub fn unmark(&self, object: usize) {
        self.starts.at(object).fetch_and(!bit(object), Relaxed);
    }

    #[inline(always)]
    pub fn count_live(&self, object: usize, bytes: usize) {
        if object % LINE + bytes <= LINE {
            self.add_to_line(object, bytes);
        } else {
            self.count_across_lines(object, object + bytes);
        }
    }

    #[inline(always)]
    fn add_to_line(&self, address: usize, bytes: usize) {
        let line = self.lines.at(address);
        line.store(line.load(Relaxed).wrapping_add((bytes / 8) as u8), Relaxed);
    }

    #[inline]
    fn count_across_lines(&self, start: usize, end: usize) {
        let (second, last) = (start / LINE * LINE + LINE, (end - 1) / LINE * LINE);
        self.add_to_line(start, second - start);
        self.add_to_line(last, end - last);
        if second < last {
            self.count_as_full(second..last);
        }
    }

    pub fn count_as_full(&self, lines: Range<usize>) {
        raw::fill(self.lines.entries(lines), LINE_WORDS);
    }

    pub fn record_cover(&self, object: Range<usize>) {
        for block in (object.start.next_multiple_of(BLOCK)..object.end).step_by(BLOCK) {
            self.covers.at(block).store(object.start, Relaxed);
        }
    }

    pub fn clear(&self, range: Range<usize>) {
        raw::fill(self.starts.entries(range.clone()), 0);
        raw::fill(self.lines.entries(range), 0);
    }

    #[inline(always)]
    pub fn is_evacuating(&self, address: usize) -> bool {
        self.evacuating.at(address).load(Relaxed) != 0
    }

    pub fn set_evacuating(&self, block: usize, evacuating: bool) {
        self.evacuating.at(block).store(evacuating as u8, Relaxed);
    }

    /// The words in use in each line of a block.
    #[inline]
    pub fn lines_of(&self, block: usize) -> [u8; BLOCK / LINE] {
        raw::read(self.lines.entry_address(block))
    }

    pub fn live_bytes(&self, block: usize) -> usize {
        self.lines_of(block).iter().map(|&words| words as u32).sum::<u32>() as usize * 8
    }

    /// Visits the objects that overlap `cards`. The old space starts at `floor`.
    #[inline(always)]
    pub fn each_object(&self, cards: Range<usize>, floor: usize, mut visit: impl FnMut(usize)) {
        let (mut base, mut bits) = match self.object_reaching(cards.start, floor) {
            Some(object) => (object, 1),
            None => (0, 0),
        };
        let mut next_card = cards.start;
        loop {
            while bits != 0 {
                visit(base + u64::trailing_zeros(bits) as usize * 8);
                bits &= bits - 1;
            }
            if next_card >= cards.end {
                return;
            }
            (base, bits) = (next_card, self.starts.at(next_card).load(Acquire));
            next_card += CARD;
        }
    }

    /// The object that starts before `card` and extends into it.
    fn object_reaching(&self, card: usize, floor: usize) -> Option<usize> {
        let reaches = |&object: &usize| object + object::size(object, object::shape_of(object)) > card;
        let cover = self.covers.at(card).load(Relaxed);
        if cover != 0 && cover < card && self.starts.at(cover).load(Acquire) & bit(cover) != 0 && reaches(&cover) {
            return Some(cover);
        }
        let nearby = (floor.max(card - BLOCK)..card).step_by(CARD).rev().find_map(|card| {
            let bits = self.starts.at(card).load(Acquire);
            (bits != 0).then(|| card + bits.ilog2() as usize * 8)
        });
        nearby.filter(reaches)
    }
}
