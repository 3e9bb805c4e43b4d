//! Finds the free lines after marking, a piece at a time, while allocation goes on.

use std::ops::Range;

use super::{MIN_RUN, OldSpace};
use crate::buffer::Buffer;
use crate::evacuation::MAX_COMPACTED;
use crate::marks::{BLOCK, LINE, Marks};
use crate::raw;

/// Swept at once, in well under a tenth of a millisecond.
const PIECE: usize = 64 * BLOCK;

/// What a sweep found, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub live: usize,
    /// The size of the blocks that hold anything.
    pub occupied: usize,
    /// What is free in the blocks that compaction would empty.
    pub reclaimable: usize,
    /// [`OldSize::used`] when marking ended, and how much of that is still in use.
    pub used_before: usize,
    pub used_after: usize,
}

impl Census {
    /// Whether compacting would give much memory back.
    pub fn is_fragmented(self) -> bool {
        self.occupied > 2 * self.live + (8 << 20)
    }
}

#[derive(Default)]
pub(super) struct Sweep {
    unswept: Range<usize>,
    /// Where the free range began that reaches `unswept`.
    free_from: usize,
    census: Census,
    pub holes_before: usize,
    /// A block that is in a group stays in it if it has at most so many live bytes. Its free lines are then *withheld*
    /// until it has been evacuated.
    max_withheld: usize,
    poison: Option<u8>,
}

impl OldSpace {
    /// Forgets all that was free. Every line that has no object in `marks` will be.
    pub fn begin_sweep(&mut self, marks: Marks, max_withheld: usize, poison: Option<u8>) {
        (self.marks, self.marking, self.refused) = (marks, false, usize::MAX);
        self.holes.clear();
        self.runs.clear();
        self.surplus.clear();
        self.immovable_free.clear();
        self.first_fit.fill(0);
        self.idle_buffers.clear();
        self.immovable = Buffer::default();
        let holes_before = std::mem::take(&mut self.size.holes);
        self.spare = self.untouched.saturating_sub(self.top);
        self.top = self.extent().end;
        self.untouched = self.untouched.max(self.top);
        let census = Census { used_before: self.size.used, ..Census::default() };
        let (unswept, free_from) = (self.movable(), self.range.start);
        self.sweep = Sweep { unswept, free_from, census, holes_before, max_withheld, poison };

        (self.range.start..self.movable_start).step_by(BLOCK).for_each(|block| self.sweep_block(block));
        self.end_free_range(self.movable_start..self.movable_start);
        self.immovable_free.reverse();
        self.sweep_piece();
    }

    pub fn is_sweeping(&self) -> bool {
        !self.sweep.unswept.is_empty()
    }

    pub fn sweep_piece(&mut self) {
        let Range { start, end } = self.sweep.unswept;
        self.sweep.unswept.start = end.min(start + PIECE);
        (start..self.sweep.unswept.start).step_by(BLOCK).for_each(|block| self.sweep_block(block));
        if !self.is_sweeping() {
            self.end_sweep();
        }
    }

    /// Goes on until `has_enough`, for at most `bytes`.
    pub(super) fn sweep_until(&mut self, bytes: usize, has_enough: impl Fn(&mut Self) -> bool) {
        let limit = self.sweep.unswept.start.saturating_add(bytes);
        while self.is_sweeping() && self.sweep.unswept.start < limit && !has_enough(self) {
            self.sweep_piece();
        }
    }

    pub fn finish_sweep(&mut self) -> Census {
        self.sweep_until(usize::MAX, |_| false);
        self.sweep.census
    }

    fn end_sweep(&mut self) {
        let Sweep { unswept: Range { end, .. }, free_from, census, poison, .. } = self.sweep;
        if self.top == end {
            poison.inspect(|&byte| raw::fill(free_from..end, byte));
            (self.top, self.spare, self.spare_end) = (free_from, self.spare + (end - free_from), self.untouched);
        } else {
            self.end_free_range(end..end);
        }
        self.size.used = self.size.used - census.used_before + census.used_after;
    }

    fn sweep_block(&mut self, block: usize) {
        let live = self.marks.live_bytes(block);
        let is_withheld = self.marks.is_evacuating(block) && (1..=self.sweep.max_withheld).contains(&live);
        if block >= self.movable_start && live != 0 {
            let census = &mut self.sweep.census;
            census.live += live;
            census.occupied += BLOCK;
            census.reclaimable += if live <= MAX_COMPACTED { BLOCK - live } else { 0 };
        }
        if is_withheld {
            return self.withhold(block);
        }
        self.marks.set_group(block, 0);
        if live != 0 {
            self.sweep.census.used_after += self.free_lines(block);
        }
    }

    fn withhold(&mut self, block: usize) {
        let holes = self.marks.free_bytes(block);
        self.end_free_range(block..block + BLOCK);
        self.size.holes += holes;
        self.sweep.census.used_after += BLOCK - holes;
    }

    /// Returns the size of the other lines.
    fn free_lines(&mut self, block: usize) -> usize {
        let lines = self.marks.lines_of(block);
        if !lines.contains(&0) {
            self.end_free_range(block..block + BLOCK);
            return BLOCK;
        }
        let in_use = (block..).step_by(LINE).zip(lines).filter(|&(_, words)| words != 0);
        in_use.map(|(line, _)| self.end_free_range(line..line + LINE)).count() * LINE
    }

    /// What is free before `in_use` becomes a hole or a run.
    #[inline]
    fn end_free_range(&mut self, in_use: Range<usize>) {
        let free = std::mem::replace(&mut self.sweep.free_from, in_use.end)..in_use.start;
        if free.is_empty() {
            return;
        }
        if free.start < self.movable_start {
            return self.immovable_free.push(free);
        }
        if let Some(byte) = self.sweep.poison {
            raw::fill(free.clone(), byte);
        }
        if free.len() < MIN_RUN {
            self.size.holes += free.len();
            self.holes.push_back(free);
        } else {
            // It is resident, unless an earlier sweep found it too.
            (self.spare, self.spare_end) = (self.spare + free.len(), self.spare_end.max(free.end));
            self.runs.push(free);
        }
    }

    /// Sweeps withheld blocks, once nothing refers to what was evacuated from them. They come in ascending order, each
    /// with the bytes that were free in it before.
    pub fn sweep_withheld(&mut self, blocks: impl Iterator<Item = (usize, usize)>) {
        let mut end = self.sweep.free_from;
        for (block, were_free) in blocks {
            self.size.holes -= were_free;
            self.size.used -= BLOCK - were_free;
            if block != end {
                self.end_free_range(end..block);
            }
            self.size.used += self.free_lines(block);
            end = block + BLOCK;
        }
        self.end_free_range(end..end);
    }
}
