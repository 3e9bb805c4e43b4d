//! The old space's free memory: handed out from low addresses first, and found again from the line counts.

use std::ops::Range;

use layout::Alignment;
use parking_lot::Mutex;

use crate::OldAllocation;
use crate::address_space::{self, HUGE_PAGE};
use crate::buffer::Buffer;
use crate::cards::CARD;
use crate::marks::{BLOCK, LINE, Marks};
use crate::raw;

/// Larger objects get lines of their own, and never move again.
pub const MAX_BUFFERED_OBJECT: usize = 8 << 10;
/// A free range this long has room for any buffered object, however it is aligned.
const MIN_RUN: usize = MAX_BUFFERED_OBJECT + LINE;
/// Giving back less would split huge pages for little gain.
const MIN_RELEASE: usize = 256 << 10;

/// Which blocks a full collection empties.
#[derive(Clone, Copy)]
pub struct Evacuation {
    /// Blocks with more live bytes than this stay.
    pub max_live: usize,
    /// The most bytes to move.
    pub budget: usize,
}

/// What a sweep found, in bytes.
#[derive(Clone, Copy, Default)]
pub struct Census {
    pub live: usize,
    /// The size of the blocks that hold anything.
    pub occupied: usize,
}

/// No two ranges that this hands out share a card, so their owners can set start bits without atomic updates.
pub struct OldSpace {
    range: Range<usize>,
    marks: Marks,
    /// Everything from here on is free.
    top: usize,
    /// Everything from here on is zero, and not resident.
    untouched: usize,
    /// The bytes in lines that were live at the last sweep or have been handed out since.
    used: usize,
    /// Short free ranges, the lowest last.
    holes: Vec<Range<usize>>,
    /// Long free ranges, the lowest first.
    runs: Vec<Range<usize>>,
    /// For each power of two, the first run that has not yet been too short for a request of that magnitude.
    first_fit: [usize; usize::BITS as usize],
    /// Keeps the small objects that start life here, which cannot move, next to each other.
    immovable: Buffer,
    idle_buffers: Vec<OldBuffers>,
    /// The line counts are being rebuilt.
    marking: bool,
}

impl OldSpace {
    pub fn new(range: Range<usize>, marks: Marks) -> Self {
        // A small program never fills the first huge page.
        address_space::prefer_huge_pages(range.start + HUGE_PAGE..range.end);
        Self {
            top: range.start,
            untouched: range.start,
            range,
            marks,
            used: 0,
            holes: Vec::new(),
            runs: Vec::new(),
            first_fit: [0; _],
            immovable: Buffer::default(),
            idle_buffers: Vec::new(),
            marking: false,
        }
    }

    pub fn used(&self) -> usize {
        self.used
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
            self.immovable = Buffer::new(self.take_run(MIN_RUN, BLOCK)?);
            self.immovable.allocate(bytes, Alignment::Sixteen)?
        };
        self.marks.mark::<false>(address);
        Some(OldAllocation { address, stale_bytes: untouched.saturating_sub(address).min(bytes) })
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
            Some(hole) => Some(self.hand_out(hole)),
            None => self.take_run(MIN_RUN, BLOCK),
        }
    }

    fn take_run(&mut self, least: usize, preferred: usize) -> Option<Range<usize>> {
        let first_fit = &mut self.first_fit[least.ilog2() as usize];
        *first_fit += self.runs[*first_fit..].iter().take_while(|run| run.len() < least).count();
        let index = match *first_fit {
            index if index < self.runs.len() => index,
            _ if self.range.end - self.top >= least => {
                let start = self.top;
                self.top = (start + preferred).next_multiple_of(CARD).min(self.range.end);
                self.untouched = self.untouched.max(self.top);
                return Some(self.hand_out(start..self.top));
            }
            _ => self.runs.iter().position(|run| run.len() >= least)?,
        };
        let Range { start, end } = self.runs[index];
        let split = (start + preferred).next_multiple_of(CARD).min(end);
        self.runs[index].start = split;
        if (1..MIN_RUN).contains(&(end - split)) {
            self.holes.push(std::mem::replace(&mut self.runs[index], end..end));
        }
        Some(self.hand_out(start..split))
    }

    fn hand_out(&mut self, range: Range<usize>) -> Range<usize> {
        self.used += range.len();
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

    /// Chooses the blocks to evacuate, from what the last sweep left in them, and clears the marks.
    pub fn start_marking(&mut self, evacuation: Evacuation) {
        let mut budget = evacuation.budget;
        // From the top down, so that the space can shrink.
        for block in self.extent().step_by(BLOCK).rev() {
            let live = self.marks.live_bytes(block);
            if live != 0 && live <= evacuation.max_live.min(budget) {
                budget -= live;
                self.marks.set_evacuating(block, true);
            }
        }
        self.holes.retain(|hole| !self.marks.is_evacuating(hole.start));
        self.marks.clear(self.extent());
        self.marking = true;
    }

    /// Makes every line without a marked object free.
    pub fn sweep(&mut self, poison: Option<u8>) -> Census {
        self.marking = false;
        self.holes.clear();
        self.runs.clear();
        self.first_fit.fill(0);
        self.idle_buffers.clear();
        self.immovable = Buffer::default();
        self.used = 0;
        let mut census = Census::default();
        let mut free_from = self.range.start;
        for block in self.extent().step_by(BLOCK) {
            self.marks.set_evacuating(block, false);
            let live = self.marks.live_bytes(block);
            if live == 0 {
                continue;
            }
            census.live += live;
            census.occupied += BLOCK;
            let lines = self.marks.lines_of(block);
            if !lines.contains(&0) {
                self.add_free(free_from..block, poison);
                free_from = block + BLOCK;
                self.used += BLOCK;
                continue;
            }
            for (line, _) in (block..).step_by(LINE).zip(lines).filter(|&(_, words)| words != 0) {
                self.add_free(free_from..line, poison);
                free_from = line + LINE;
                self.used += LINE;
            }
        }
        if let Some(byte) = poison {
            raw::fill(free_from..self.top, byte);
        }
        self.top = free_from;
        self.holes.reverse();
        census
    }

    #[inline]
    fn add_free(&mut self, range: Range<usize>, poison: Option<u8>) {
        if range.is_empty() {
            return;
        }
        if let Some(byte) = poison {
            raw::fill(range.clone(), byte);
        }
        if range.len() < MIN_RUN { self.holes.push(range) } else { self.runs.push(range) }
    }

    /// Gives free memory back to the system, except for the `keep` bytes that will be used first.
    pub fn release_beyond(&mut self, mut keep: usize) {
        for run in &self.runs {
            let kept = keep.min(run.len());
            keep -= kept;
            if run.len() - kept >= MIN_RELEASE {
                address_space::release(run.start + kept..run.end);
            }
        }
        let start = (self.top + keep).next_multiple_of(HUGE_PAGE);
        if start < self.untouched {
            address_space::release(start..self.untouched.next_multiple_of(HUGE_PAGE));
            self.untouched = start;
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
