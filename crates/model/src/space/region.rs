//! A reserved range of addresses that is committed as it is handed out, and whose free pages go back to the system.

use std::ops::Range;

use os::address_space::{self, Frontier};

use crate::space::ranges::Ranges;

/// Free pages are given back once this much has been freed, so that a little churn causes no page faults.
const RELEASE_AFTER: usize = 4 << 20;
const MIN_RELEASE: usize = 64 << 10;
/// New pages are made resident this many bytes at a time, which costs less than a fault for each.
const RESIDENT_STEP: usize = 128 << 10;

pub struct Region {
    range: Range<usize>,
    frontier: Frontier,
    ranges: Ranges,
    freed_since_release: usize,
    /// The offset up to which pages have been made resident once.
    populated: usize,
}

impl Region {
    /// `frontier` must be that of `range`, which nothing else may use.
    pub fn new(range: Range<usize>, frontier: Frontier) -> Self {
        Self { range, frontier, ranges: Ranges::new(), freed_since_release: 0, populated: 0 }
    }

    pub fn used(&self) -> usize {
        self.ranges.used()
    }

    pub fn unused(&self) -> usize {
        self.range.len() - self.used()
    }

    /// The addresses that may be in use.
    pub fn extent(&self) -> Range<usize> {
        self.range.start..self.range.start + self.ranges.top()
    }

    /// Leaves the last `reserve` bytes of the region alone.
    pub fn take(&mut self, bytes: usize, reserve: usize) -> Option<Range<usize>> {
        let offset = self.ranges.take(bytes, self.range.len() - reserve)?;
        let start = self.range.start + offset;
        if !self.frontier.commit_to(start + bytes) {
            self.ranges.give_back(offset, bytes);
            return None;
        }
        // A program that stays small should not pay for a whole step.
        if offset + bytes > self.populated.max(RESIDENT_STEP / 4) {
            let from = self.populated.max(offset + bytes - bytes.min(RESIDENT_STEP));
            self.populated = (offset + bytes).next_multiple_of(RESIDENT_STEP);
            address_space::populate(self.range.start + from..self.range.start + self.populated);
        }
        Some(start..start + bytes)
    }

    /// # Safety
    /// The range must have been taken from this region, and nothing in it may be used again.
    pub unsafe fn give_back(&mut self, range: Range<usize>) {
        self.freed_since_release += range.len();
        self.ranges.give_back(range.start - self.range.start, range.len());
    }

    pub fn release_free_pages(&mut self) {
        if self.freed_since_release < RELEASE_AFTER {
            return;
        }
        self.freed_since_release = 0;
        let start = self.range.start;
        let gaps = self.ranges.gaps(MIN_RELEASE).map(|gap| start + gap.start..start + gap.end);
        // SAFETY: these parts of the region are free.
        gaps.chain(std::iter::once(self.extent().end..self.frontier.end()))
            .for_each(|free| unsafe { address_space::release(free) });
    }
}
