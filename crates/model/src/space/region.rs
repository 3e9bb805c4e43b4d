//! A reserved range of addresses that is committed as it is handed out, and whose free pages go back to the system.

use std::ops::Range;

use os::address_space::{self, Frontier, HUGE_PAGE};
use os::page_supply;

use crate::space::ranges::Ranges;

/// Free pages are given back once this much has been freed, so that a little churn causes no page faults.
const RELEASE_AFTER: usize = 4 << 20;
const MIN_RELEASE: usize = 64 << 10;
/// New pages are made resident this many bytes at a time, which costs less than a fault for each.
const RESIDENT_STEP: usize = 128 << 10;
/// The rest are huge pages, which spare the CPU's translation buffers. A small program would leave one mostly empty.
const SMALL_PAGES_END: usize = 2 * HUGE_PAGE;
/// Each huge page is ordered so long ahead.
const HUGE_PAGE_LEAD: usize = 512 << 10;

pub struct Region {
    range: Range<usize>,
    frontier: Frontier,
    ranges: Ranges,
    freed_since_release: usize,
    /// The offset up to which pages have been made resident once.
    populated: usize,
    /// That of the last huge page that has been ordered.
    ordered: usize,
}

impl Region {
    /// `frontier` must be that of `range`, which nothing else may use.
    pub fn new(range: Range<usize>, frontier: Frontier) -> Self {
        address_space::prefer_huge_pages(range.start + SMALL_PAGES_END..range.end);
        Self { range, frontier, ranges: Ranges::new(), freed_since_release: 0, populated: 0, ordered: 0 }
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
        self.populate_around(offset..offset + bytes);
        Some(start..start + bytes)
    }

    fn populate_around(&mut self, taken: Range<usize>) {
        let base = self.range.start;
        // A program that stays small should not pay for a whole step.
        if taken.end > self.populated.max(RESIDENT_STEP / 4) && taken.end <= SMALL_PAGES_END {
            let from = self.populated.max(taken.end - taken.len().min(RESIDENT_STEP));
            self.populated = taken.end.next_multiple_of(RESIDENT_STEP);
            address_space::populate(base + from..base + self.populated);
        }
        let next = (taken.end + HUGE_PAGE_LEAD) / HUGE_PAGE * HUGE_PAGE;
        if next > self.ordered && next >= SMALL_PAGES_END && self.frontier.commit_to(base + next + HUGE_PAGE) {
            self.ordered = next;
            page_supply::order(base + next..base + next + HUGE_PAGE);
        }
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
