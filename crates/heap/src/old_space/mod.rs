//! The old space's free memory: handed out from low addresses first, and found again from the line counts.

mod release;
mod sweep;

use std::collections::VecDeque;
use std::ops::Range;

use layout::Alignment;
use parking_lot::Mutex;

use crate::OldAllocation;
use crate::buffer::Buffer;
use crate::cards::CARD;
use crate::evacuation::{Evacuation, Selection};
use crate::marks::{BLOCK, LINE, Marks};
use crate::raw::{self, Backing};
use os::address_space::{self, Frontier, HUGE_PAGE};

pub use sweep::Census;

/// Larger objects get lines of their own, and move only when free memory must be gathered.
pub const MAX_BUFFERED_OBJECT: usize = 8 << 10;
/// A free range this long has room for any buffered object, however it is aligned.
const MIN_RUN: usize = MAX_BUFFERED_OBJECT + LINE;
/// In bytes.
const HOLES_AT_ONCE: usize = 16 << 10;
/// Enough for the mirrors of some 100,000 classes.
const MAX_IMMOVABLE: usize = 16 << 20;
/// A request that finds no room sweeps this much at most before it takes new memory.
const SWEPT_FOR_A_REQUEST: usize = 16 << 20;

#[derive(Clone, Copy, Default)]
pub struct OldSize {
    /// The bytes in lines that were live at the last sweep or have been handed out since.
    pub used: usize,
    /// The bytes in free ranges so short that they may never be used, and cannot be given back.
    pub holes: usize,
    /// All the bytes that have ever been handed out.
    pub taken: usize,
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
    /// Free memory that is yet to be given back.
    surplus: Vec<release::Surplus>,
    /// Short free ranges, mostly the lowest first.
    holes: VecDeque<Range<usize>>,
    /// Long free ranges, likewise.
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
    sweep: sweep::Sweep,
}

impl OldSpace {
    pub fn new(range: Range<usize>, both_marks: [Marks; 2], cards: Backing, heap_limit: usize) -> Self {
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
            tables: Marks::backings(both_marks, &range).chain([cards]).collect(),
            committed: range.start,
            refused: usize::MAX,
            range,
            marks: both_marks[0],
            size: OldSize::default(),
            spare: 0,
            spare_end: 0,
            surplus: Vec::new(),
            holes: VecDeque::new(),
            runs: Vec::new(),
            first_fit: [0; _],
            immovable: Buffer::default(),
            idle_buffers: Vec::new(),
            marking: false,
            sweep: sweep::Sweep::default(),
        }
    }

    pub fn size(&self) -> OldSize {
        // Until a sweep ends, the new holes that it has found still count as used.
        if self.is_sweeping() { OldSize { holes: self.sweep.holes_before, ..self.size } } else { self.size }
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

    /// Those of them that may be evacuated.
    pub fn movable(&self) -> Range<usize> {
        self.movable_start..self.extent().end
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

    /// Several at a time, or threads would queue for the space. The lowest comes last.
    fn take_holes(&mut self, holes: &mut Vec<Range<usize>>) {
        let mut bytes = 0;
        while bytes < HOLES_AT_ONCE
            && (bytes == 0 || !self.holes.is_empty())
            && let Some(hole) = self.take_hole()
        {
            bytes += hole.len();
            holes.push(hole);
        }
        holes.reverse();
    }

    fn take_hole(&mut self) -> Option<Range<usize>> {
        self.sweep_until(SWEPT_FOR_A_REQUEST, |space| {
            !space.holes.is_empty() || space.first_run_for(MIN_RUN).is_some()
        });
        match self.holes.pop_front() {
            Some(hole) => {
                self.size.holes -= hole.len();
                Some(self.hand_out(hole))
            }
            None => self.take_run(MIN_RUN, BLOCK),
        }
    }

    fn first_run_for(&mut self, least: usize) -> Option<usize> {
        let first_fit = &mut self.first_fit[least.ilog2() as usize];
        *first_fit += self.runs[*first_fit..].iter().take_while(|run| run.len() < least).count();
        (*first_fit < self.runs.len()).then_some(*first_fit)
    }

    fn take_run(&mut self, least: usize, preferred: usize) -> Option<Range<usize>> {
        // Sweeping costs less than touching as much new memory would.
        self.sweep_until(SWEPT_FOR_A_REQUEST.max(least.saturating_mul(64)), |space| {
            space.first_run_for(least).is_some()
        });
        let new_top = (self.top + preferred).next_multiple_of(CARD).min(self.range.end);
        let index = match self.first_run_for(least) {
            Some(index) => index,
            None if self.range.end - self.top >= least && self.commit_to(new_top) => {
                let start = std::mem::replace(&mut self.top, new_top);
                self.untouched = self.untouched.max(self.top);
                return Some(self.hand_out_of_run(start..self.top));
            }
            None if self.is_sweeping() => {
                self.finish_sweep();
                return self.take_run(least, preferred);
            }
            None => self.runs.iter().position(|run| run.len() >= least)?,
        };
        let Range { start, end } = self.runs[index];
        let split = (start + preferred).next_multiple_of(CARD).min(end);
        self.runs[index].start = split;
        if (1..MIN_RUN).contains(&(end - split)) {
            self.size.holes += end - split;
            self.holes.push_front(std::mem::replace(&mut self.runs[index], end..end));
        }
        Some(self.hand_out_of_run(start..split))
    }

    fn hand_out_of_run(&mut self, range: Range<usize>) -> Range<usize> {
        self.spare = self.spare.saturating_sub((range.start..range.end.min(self.spare_end)).len());
        self.hand_out(range)
    }

    fn hand_out(&mut self, range: Range<usize>) -> Range<usize> {
        self.size.used += range.len();
        self.size.taken += range.len();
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
        let movable = self.movable();
        let mut selection = evacuation.select(self.marks, movable.clone());
        let in_runs: usize = self.runs.iter().map(Range::len).sum();
        if !self.commit_to((self.top + selection.live.saturating_sub(in_runs)).min(self.range.end)) {
            // Each object that finds no room takes memory to remember, which the system does not have either.
            movable.clone().step_by(BLOCK).for_each(|block| self.marks.set_group(block, 0));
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
}

/// Where one tracing thread puts the objects that it moves into the old space.
#[derive(Default)]
pub struct OldBuffers {
    pub hole: Buffer,
    next_holes: Vec<Range<usize>>,
    /// How often it has gone to the space for more.
    pub refills: usize,
    /// Takes objects longer than a line that do not fit, so that the rest of the hole is not wasted.
    overflow: Buffer,
}

impl OldBuffers {
    /// Finds room for an object that does not fit the current hole.
    pub fn allocate_elsewhere(&mut self, space: &Mutex<OldSpace>, bytes: usize, alignment: Alignment) -> Option<usize> {
        if bytes > MAX_BUFFERED_OBJECT {
            self.refills += 1;
            return space.lock().take_for_large_object(bytes, alignment);
        }
        if bytes <= LINE || self.hole.unused().len() < LINE {
            if self.next_holes.is_empty() {
                self.refills += 1;
                space.lock().take_holes(&mut self.next_holes);
            }
            self.hole = Buffer::new(self.next_holes.pop()?);
            if let Some(address) = self.hole.allocate(bytes, alignment) {
                return Some(address);
            }
        }
        self.overflow.allocate(bytes, alignment).or_else(|| {
            self.refills += 1;
            self.overflow = Buffer::new(space.lock().take_run(MIN_RUN, BLOCK)?);
            self.overflow.allocate(bytes, alignment)
        })
    }
}
