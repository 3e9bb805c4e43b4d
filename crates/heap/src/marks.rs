//! The old space's side tables: where objects start, and how full each line and block is.

use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU64, AtomicUsize};

use layout::reference::CARD_SHIFT;

use crate::cards::CARD;
use crate::object;
use crate::raw::{self, Backing, SideTable};
use os::address_space::Mapping;

const CACHE_LINE: usize = 64;
const LINE_SHIFT: u32 = 8;
/// Space is reclaimed in whole lines.
pub const LINE: usize = 1 << LINE_SHIFT;
const LINE_WORDS: u8 = (LINE / 8) as u8;

const BLOCK_SHIFT: u32 = 15;
/// Space is evacuated in whole blocks.
pub const BLOCK: usize = 1 << BLOCK_SHIFT;

/// So much of the heap has whole pages, of any size up to 64 KB, in the tables of starts and lines.
pub const TABLE_STRIDE: usize = 16 << 20;

type Starts = SideTable<AtomicU64, CARD_SHIFT>;
type Lines = SideTable<AtomicU8, LINE_SHIFT>;
type Groups = SideTable<AtomicU16, BLOCK_SHIFT>;
type Covers = SideTable<AtomicUsize, BLOCK_SHIFT>;

/// There are two. A cycle marks in the spare one while the other is in use, and then they change places. They share
/// `groups` and `covers`.
#[derive(Clone, Copy)]
pub struct Marks {
    /// A bit for each object: the mark bit while marking, and the way into a dirty card at other times.
    starts: Starts,
    /// The words in use. Threads that race may lose a count, but never bring it back to zero.
    lines: Lines,
    /// Zero, or the number of the group of blocks with which it is to be evacuated.
    groups: Groups,
    /// The last object longer than a block that covered the block's first byte. It may have died since.
    covers: Covers,
}

#[inline(always)]
fn bit(object: usize) -> u64 {
    1 << (object / 8 % 64)
}

impl Marks {
    pub fn new(old: &Range<usize>) -> Option<([Self; 2], Mapping)> {
        let (starts, lines) = (Starts::bytes_for(old), Lines::bytes_for(old));
        let sizes = [Groups::bytes_for(old), Covers::bytes_for(old), starts, starts, lines, lines];
        let mapping = Mapping::anywhere(sizes.iter().sum())?;
        let table = |index: usize| mapping.range().start + sizes[..index].iter().sum::<usize>();
        let both = [0, 1].map(|index| Self {
            groups: Groups::new(table(0), old),
            covers: Covers::new(table(1), old),
            starts: Starts::new(table(2 + index), old),
            lines: Lines::new(table(4 + index), old),
        });
        Some((both, mapping))
    }

    pub fn backings(both: [Self; 2], old: &Range<usize>) -> impl Iterator<Item = Backing> {
        let own = both.map(|marks| [marks.starts.backing(old), marks.lines.backing(old)]);
        own.into_iter().flatten().chain([both[0].covers.backing(old), both[0].groups.backing(old)])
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

    /// Fetches what [`Self::each_object`] and its visitor will read for a card.
    #[inline]
    pub fn prefetch_card(&self, card: usize) {
        raw::prefetch(self.starts.entry_address(card - CARD));
        raw::prefetch(self.starts.entry_address(card));
        raw::prefetch(self.covers.entry_address(card));
        (card - 2 * CACHE_LINE..card + CARD).step_by(CACHE_LINE).for_each(raw::prefetch);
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

    /// Clears [`TABLE_STRIDE`] bytes' worth by giving the pages back. `start` lies a multiple of that into the old
    /// space.
    pub fn release(&self, start: usize) {
        raw::release(self.starts.entries(start..start + TABLE_STRIDE));
        raw::release(self.lines.entries(start..start + TABLE_STRIDE));
    }

    /// Counts the lines of a block anew, from the objects that are marked. The old space starts at `floor`.
    pub fn recount(&self, block: usize, floor: usize) {
        raw::fill(self.lines.entries(block..block + BLOCK), 0);
        self.each_object(block..block + BLOCK, floor, |object| {
            let (start, end) = (object.max(block), object + object::size(object, object::shape_of(object)));
            self.count_live(start, end.min(block + BLOCK) - start);
        });
    }

    #[inline(always)]
    pub fn group(&self, address: usize) -> u16 {
        self.groups.at(address).load(Relaxed)
    }

    #[inline(always)]
    pub fn is_evacuating(&self, address: usize) -> bool {
        self.group(address) != 0
    }

    pub fn set_group(&self, block: usize, group: u16) {
        self.groups.at(block).store(group, Relaxed);
    }

    /// The words in use in each line of a block.
    #[inline]
    pub fn lines_of(&self, block: usize) -> [u8; BLOCK / LINE] {
        raw::read(self.lines.entry_address(block))
    }

    /// In whole lines.
    pub fn free_bytes(&self, block: usize) -> usize {
        LINE * self.lines_of(block).iter().filter(|&&words| words == 0).count()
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
