//! The old space's free memory: handed out from low addresses first, and found again from the line counts.

use std::ops::Range;

use layout::Alignment;
use parking_lot::Mutex;

use crate::OldAllocation;
use crate::buffer::Buffer;
use crate::cards::CARD;
use crate::evacuation::{Evacuation, MAX_COMPACTED, Selection};
use crate::marks::{BLOCK, LINE, Marks};
use crate::raw::{self, Backing};
use os::address_space::{self, Frontier, HUGE_PAGE};

/// Larger objects get lines of their own, and move only when free memory must be gathered.
pub const MAX_BUFFERED_OBJECT: usize = 8 << 10;
/// A free range this long has room for any buffered object, however it is aligned.
const MIN_RUN: usize = MAX_BUFFERED_OBJECT + LINE;
/// Enough for the mirrors of some 100,000 classes.
const MAX_IMMOVABLE: usize = 16 << 20;
/// Giving back less would split huge pages for little gain.
const MIN_RELEASE: usize = 256 << 10;

/// What a sweep found, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub live: usize,
    /// The size of the blocks that hold anything.
    pub occupied: usize,
    /// What is free in the blocks that compaction would empty.
    pub reclaimable: usize,
}

#[derive(Clone, Copy, Default)]
pub struct OldSize {
    /// The bytes in lines that were live at the last sweep or have been handed out since.
    pub used: usize,
    /// The bytes in free ranges so short that they may never be used, and cannot be given back.
    pub holes: usize,
}

/// No two ranges that this hands out share a card, so their owners can set start bits without atomic updates.
pub struct OldSpace {
    range: Range<usize>,
    marks: Marks,
    frontier: Frontier,
    tables: Vec<Backing>,
    /// The space and its tables are writable below this.
    committed: usize,
    /// The system has refused to commit this far since the last sweep, and is not asked again for each object.
    refused: usize,
    /// Everything from here on is free.
    top: usize,
    /// Everything from here on is zero, and not resident unless it was touched in advance.
    untouched: usize,
    /// No page below this is given back.
    resident_end: usize,
    size: OldSize,
    /// At most this many free bytes outside holes are resident, nearly all of them below `spare_end`.
    spare: usize,
    spare_end: usize,
    /// Short free ranges, the lowest last.
    holes: Vec<Range<usize>>,
    /// Long free ranges, the lowest first.
    runs: Vec<Range<usize>>,
    /// For each power of two, the first run that has not yet been too short for a request of that magnitude.
    first_fit: [usize; usize::BITS as usize],
    /// The small objects that start life here cannot move. They have the space below this to themselves, so that they
    /// do not cut up the rest.
    movable_start: usize,
    /// The free ranges there, the lowest last.
    immovable_free: Vec<Range<usize>>,
    immovable: Buffer,
    idle_buffers: Vec<OldBuffers>,
    /// The line counts are being rebuilt.
    marking: bool,
}

impl OldSpace {
    pub fn new(range: Range<usize>, marks: Marks, cards: Backing, heap_limit: usize) -> Self {
        let movable_start = range.start + (heap_limit / 64).next_multiple_of(HUGE_PAGE).min(MAX_IMMOVABLE);
        // A small program never fills the first huge page.
        address_space::prefer_huge_pages(movable_start + HUGE_PAGE..range.end);
        Self {
            top: movable_start,
            untouched: movable_start,
            movable_start,
            immovable_free: std::iter::once(range.start..movable_start).collect(),
            resident_end: range.start,
            frontier: Frontier::for_objects(range.clone()),
            tables: marks.backings(&range).into_iter().chain([cards]).collect(),
            committed: range.start,
            refused: usize::MAX,
            range,
            marks,
            size: OldSize::default(),
            spare: 0,
            spare_end: 0,
            holes: Vec::new(),
            runs: Vec::new(),
            first_fit: [0; _],
            immovable: Buffer::default(),
            idle_buffers: Vec::new(),
            marking: false,
        }
    }

    pub fn size(&self) -> OldSize {
        self.size
    }

    /// Returns whether the space is usable below `address`.
    pub fn commit_to(&mut self, address: usize) -> bool {
        if address > self.committed && address < self.refused {
            let end = self.frontier.commit_to(address).then(|| self.frontier.end());
            match end.filter(|&end| self.tables.iter_mut().all(|table| table.cover(end))) {
                Some(end) => self.committed = end,
                None => self.refused = address,
            }
        }
        address <= self.committed
    }

    /// Asks the system for `bytes` beyond the last object. Gives as many as it allows.
    pub fn commit_ahead(&mut self, bytes: usize) -> usize {
        let top = self.extent().end;
        if self.commit_to((top + bytes).min(self.range.end)) { bytes } else { self.committed.saturating_sub(top) }
    }

    /// Makes the first `bytes` of the unused space resident for good. Returns whether the system allowed that.
    pub fn pre_touch(&mut self, bytes: usize) -> bool {
        self.resident_end = (self.range.start + bytes).next_multiple_of(HUGE_PAGE).min(self.range.end);
        self.commit_to(self.resident_end).then(|| raw::touch(self.range.start..self.resident_end)).is_some()
    }

    /// The blocks that may hold objects.
    pub fn extent(&self) -> Range<usize> {
        self.range.start..self.top.next_multiple_of(BLOCK)
    }

    pub fn allocate_object(&mut self, bytes: usize, alignment: Alignment) -> Option<OldAllocation> {
        let untouched = self.untouched;
        let address = if bytes > MAX_BUFFERED_OBJECT {
            self.take_for_large_object(bytes, alignment)?
        } else if let Some(address) = self.immovable.allocate(bytes, Alignment::Sixteen) {
            address
        } else {
            self.immovable = Buffer::new(self.take_immovable(bytes).or_else(|| self.take_run(MIN_RUN, BLOCK))?);
            self.immovable.allocate(bytes, Alignment::Sixteen)?
        };
        self.marks.mark::<false>(address);
        Some(OldAllocation { address, stale_bytes: untouched.saturating_sub(address).min(bytes) })
    }

    fn take_immovable(&mut self, least: usize) -> Option<Range<usize>> {
        let index = self.immovable_free.iter().rposition(|free| free.len() >= least)?;
        let Range { start, end } = self.immovable_free[index];
        let split = end.min(start + BLOCK);
        self.immovable_free[index].start = split;
        if split == end {
            self.immovable_free.remove(index);
        }
        Some(self.hand_out(start..split))
    }

    fn take_for_large_object(&mut self, bytes: usize, alignment: Alignment) -> Option<usize> {
        // A run starts on a line.
        let padded = alignment.place(0) + bytes;
        let start = alignment.place(self.take_run(padded, padded)?.start);
        self.marks.record_cover(start..start + bytes);
        Some(start)
    }

    fn take_hole(&mut self) -> Option<Range<usize>> {
        match self.holes.pop() {
            Some(hole) => {
                self.size.holes -= hole.len();
                Some(self.hand_out(hole))
            }
            None => self.take_run(MIN_RUN, BLOCK),
        }
    }

    fn take_run(&mut self, least: usize, preferred: usize) -> Option<Range<usize>> {
        let first_fit = &mut self.first_fit[least.ilog2() as usize];
        *first_fit += self.runs[*first_fit..].iter().take_while(|run| run.len() < least).count();
        let new_top = (self.top + preferred).next_multiple_of(CARD).min(self.range.end);
        let first_fit = *first_fit;
        let index = match first_fit {
            index if index < self.runs.len() => index,
            _ if self.range.end - self.top >= least && self.commit_to(new_top) => {
                let start = std::mem::replace(&mut self.top, new_top);
                self.untouched = self.untouched.max(self.top);
                return Some(self.hand_out_of_run(start..self.top));
            }
            _ => self.runs.iter().position(|run| run.len() >= least)?,
        };
        let Range { start, end } = self.runs[index];
        let split = (start + preferred).next_multiple_of(CARD).min(end);
        self.runs[index].start = split;
        if (1..MIN_RUN).contains(&(end - split)) {
            self.size.holes += end - split;
            self.holes.push(std::mem::replace(&mut self.runs[index], end..end));
        }
        Some(self.hand_out_of_run(start..split))
    }

    fn hand_out_of_run(&mut self, range: Range<usize>) -> Range<usize> {
        self.spare = self.spare.saturating_sub((range.start..range.end.min(self.spare_end)).len());
        self.hand_out(range)
    }

    fn hand_out(&mut self, range: Range<usize>) -> Range<usize> {
        self.size.used += range.len();
        if !self.marking {
            self.marks.count_as_full(range.clone());
        }
        range
    }

    pub fn borrow_buffers(&mut self) -> OldBuffers {
        self.idle_buffers.pop().unwrap_or_default()
    }

    pub fn return_buffers(&mut self, buffers: OldBuffers) {
        self.idle_buffers.push(buffers);
    }

    /// Chooses the blocks to evacuate and clears the marks.
    pub fn start_marking(&mut self, evacuation: Evacuation) -> Selection {
        let movable = self.movable_start..self.extent().end;
        let mut selection = evacuation.select(self.marks, movable.clone());
        let in_runs: usize = self.runs.iter().map(Range::len).sum();
        if !self.commit_to((self.top + selection.live.saturating_sub(in_runs)).min(self.range.end)) {
            // Each object that finds no room takes memory to remember, which the system does not have either.
            movable.clone().step_by(BLOCK).for_each(|block| self.marks.set_evacuating(block, false));
            let budget = in_runs + self.committed - self.top;
            selection =
                Selection { gathered_to: None, ..Evacuation { budget, ..evacuation }.select(self.marks, movable) };
        }
        self.withhold_evacuating_blocks();
        self.marks.clear(self.extent());
        self.marking = true;
        selection
    }

    /// A block that received copies would not come out empty.
    fn withhold_evacuating_blocks(&mut self) {
        let marks = self.marks;
        self.holes.retain(|hole| !marks.is_evacuating(hole.start) && !marks.is_evacuating(hole.end - 1));
        for run in self.runs.iter_mut().filter(|run| run.start < run.end) {
            if marks.is_evacuating(run.start) {
                run.start = run.start.next_multiple_of(BLOCK).min(run.end);
            }
            if marks.is_evacuating(run.end - 1) {
                run.end = (run.end / BLOCK * BLOCK).max(run.start);
            }
        }
        if self.top > self.range.start && marks.is_evacuating(self.top - 1) {
            self.top = self.top.next_multiple_of(BLOCK);
            self.untouched = self.untouched.max(self.top);
        }
    }

    /// Makes every line without a marked object free.
    pub fn sweep(&mut self, poison: Option<u8>) -> Census {
        self.marking = false;
        self.refused = usize::MAX;
        self.holes.clear();
        self.runs.clear();
        self.immovable_free.clear();
        self.first_fit.fill(0);
        self.idle_buffers.clear();
        self.immovable = Buffer::default();
        self.size = OldSize::default();
        let mut census = Census::default();
        let mut free_from = self.range.start;
        for block in self.extent().step_by(BLOCK) {
            self.marks.set_evacuating(block, false);
            let live = self.marks.live_bytes(block);
            if live == 0 {
                continue;
            }
            if block >= self.movable_start {
                census.live += live;
                census.occupied += BLOCK;
                census.reclaimable += if live <= MAX_COMPACTED { BLOCK - live } else { 0 };
            }
            let lines = self.marks.lines_of(block);
            if !lines.contains(&0) {
                self.add_free(free_from..block, poison);
                free_from = block + BLOCK;
                self.size.used += BLOCK;
                continue;
            }
            for (line, _) in (block..).step_by(LINE).zip(lines).filter(|&(_, words)| words != 0) {
                self.add_free(free_from..line, poison);
                free_from = line + LINE;
                self.size.used += LINE;
            }
        }
        self.add_free(free_from..self.movable_start, poison);
        free_from = free_from.max(self.movable_start);
        if let Some(byte) = poison {
            raw::fill(free_from..self.top, byte);
        }
        self.top = free_from;
        self.holes.reverse();
        self.immovable_free.reverse();
        census
    }

    #[inline]
    fn add_free(&mut self, range: Range<usize>, poison: Option<u8>) {
        if range.is_empty() {
            return;
        }
        if range.start < self.movable_start {
            self.immovable_free.push(range.start..range.end.min(self.movable_start));
            return self.add_free(self.movable_start..range.end, poison);
        }
        if let Some(byte) = poison {
            raw::fill(range.clone(), byte);
        }
        if range.len() < MIN_RUN {
            self.size.holes += range.len();
            self.holes.push(range);
        } else {
            self.runs.push(range);
        }
    }

    /// Gives free memory back to the system, except for the `keep` bytes that will be used first, and short ranges.
    pub fn release_beyond(&mut self, keep: usize) {
        self.release(keep, MIN_RELEASE);
    }

    /// Leaves only `bytes` of free memory resident, if there is more by over `tolerance`.
    pub fn limit_spare(&mut self, bytes: usize, tolerance: usize) {
        if self.spare > bytes + tolerance + HUGE_PAGE {
            self.release(bytes, 0);
        }
    }

    fn release(&mut self, mut keep: usize, least: usize) {
        (self.spare, self.spare_end) = (0, 0);
        for run in &self.runs {
            let kept = keep.min(run.len());
            keep -= kept;
            if kept > 0 {
                self.spare_end = run.start + kept;
            }
            if run.len() - kept >= least {
                raw::release((run.start + kept).max(self.resident_end)..run.end);
                self.spare += kept;
            } else {
                self.spare += run.len();
            }
        }
        let start = (self.top + keep).next_multiple_of(HUGE_PAGE).max(self.resident_end);
        if start < self.untouched {
            raw::release(start..self.untouched.next_multiple_of(HUGE_PAGE));
            self.untouched = start;
        }
        self.spare += self.untouched.saturating_sub(self.top);
        if keep > 0 {
            self.spare_end = self.untouched;
        }
    }
}

/// Where one tracing thread puts the objects that it moves into the old space.
#[derive(Default)]
pub struct OldBuffers {
    pub hole: Buffer,
    /// Takes objects longer than a line that do not fit, so that the rest of the hole is not wasted.
    overflow: Buffer,
}

impl OldBuffers {
    /// Finds room for an object that does not fit the current hole.
    pub fn allocate_elsewhere(&mut self, space: &Mutex<OldSpace>, bytes: usize, alignment: Alignment) -> Option<usize> {
        if bytes > MAX_BUFFERED_OBJECT {
            return space.lock().take_for_large_object(bytes, alignment);
        }
        if bytes <= LINE || self.hole.unused().len() < LINE {
            self.hole = Buffer::new(space.lock().take_hole()?);
            if let Some(address) = self.hole.allocate(bytes, alignment) {
                return Some(address);
            }
        }
        self.overflow.allocate(bytes, alignment).or_else(|| {
            self.overflow = Buffer::new(space.lock().take_run(MIN_RUN, BLOCK)?);
            self.overflow.allocate(bytes, alignment)
        })
    }
}
