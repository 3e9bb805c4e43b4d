//! Gives the old space's free pages back to the system, a piece at a time, and says which it will need next.

use std::ops::Range;
use std::time::{Duration, Instant};

use os::address_space::HUGE_PAGE;

use super::{MIN_RUN, OldSpace};
use crate::raw;

/// Giving back less would split huge pages for little gain.
const MIN_RELEASE: usize = 256 << 10;
/// Takes the system under a millisecond, even in small pages.
const PIECE: usize = 4 << 20;

/// Some of it may have been handed out since it was found.
pub(super) enum Surplus {
    InRun { index: usize, range: Range<usize> },
    AboveTop { start: usize },
}

impl OldSpace {
    /// Sets out to give back all free memory, except for the `keep` bytes that will be used first, and short ranges.
    pub fn keep_only(&mut self, keep: usize) {
        self.find_surplus(keep, MIN_RELEASE);
    }

    /// Sets out to leave only `bytes` of free memory resident, if there is more by over `tolerance`.
    pub fn limit_spare(&mut self, bytes: usize, tolerance: usize) {
        if self.spare > bytes + tolerance + HUGE_PAGE && !self.is_sweeping() {
            self.find_surplus(bytes, 0);
        }
    }

    fn find_surplus(&mut self, mut keep: usize, least: usize) {
        (self.spare, self.spare_end) = (0, 0);
        self.surplus.clear();
        for (index, run) in self.runs.iter().enumerate() {
            let kept = keep.min(run.len());
            keep -= kept;
            if kept > 0 {
                self.spare_end = self.spare_end.max(run.start + kept);
            }
            if run.len() - kept >= least.max(1) {
                self.surplus.push(Surplus::InRun { index, range: (run.start + kept).max(self.resident_end)..run.end });
                self.spare += kept;
            } else {
                self.spare += run.len();
            }
        }
        let start = (self.top + keep).next_multiple_of(HUGE_PAGE).max(self.resident_end);
        self.surplus.push(Surplus::AboveTop { start });
        self.spare += self.untouched.min(start).saturating_sub(self.top);
        if keep > 0 {
            self.spare_end = self.untouched.min(start);
        }
    }

    /// The huge pages among the next `bytes` to be handed out that are not resident. They count as resident from now
    /// on.
    pub fn pages_needed_soon(&mut self, bytes: usize) -> Range<usize> {
        if self.size.holes >= bytes || self.is_sweeping() || self.has_surplus() {
            return 0..0;
        }
        let next = self.first_run_for(MIN_RUN).map(|index| self.runs[index].clone());
        let Range { start, end } = next.clone().unwrap_or(self.top..self.committed);
        let resident_end = if next.is_some() { self.spare_end } else { self.untouched };
        let pages = start.max(resident_end).next_multiple_of(HUGE_PAGE)
            ..(start + bytes + HUGE_PAGE).min(end) / HUGE_PAGE * HUGE_PAGE;
        if !pages.is_empty() {
            self.spare += pages.len();
            self.spare_end = self.spare_end.max(pages.end);
            self.untouched = self.untouched.max(pages.end);
        }
        pages
    }

    pub fn has_surplus(&self) -> bool {
        !self.surplus.is_empty()
    }

    /// Unless it `may_take_long`, the rest is left for later.
    pub fn release_surplus(&mut self, may_take_long: bool) {
        let deadline = Instant::now() + Duration::from_millis(1);
        while self.has_surplus() && (may_take_long || Instant::now() < deadline) {
            self.release_piece();
        }
    }

    pub fn release_piece(&mut self) {
        let piece_of = |range: Range<usize>| range.start.max(range.end.saturating_sub(1) / PIECE * PIECE)..range.end;
        let piece = match self.surplus.last_mut() {
            Some(Surplus::InRun { index, range }) => {
                let piece = piece_of(range.start.max(self.runs[*index].start)..range.end);
                range.end = piece.start;
                piece
            }
            Some(Surplus::AboveTop { start }) => {
                let start = self.top.next_multiple_of(HUGE_PAGE).max(*start);
                let piece = piece_of(start..self.untouched.next_multiple_of(HUGE_PAGE));
                self.untouched = self.untouched.min(piece.start);
                piece
            }
            None => return,
        };
        if piece.is_empty() { _ = self.surplus.pop() } else { raw::release(piece) }
    }
}
