//! Keeps the heap's resident pages near its limit, which by itself bounds only the bytes in use.
//!
//! Pages also hold holes that are too small for what the program allocates, the copies that evacuation makes, and free
//! memory that has not been given back. Holes may take one margin beyond the limit, and the other two a second.

use crate::config::MB;
use crate::old_space::OldSize;

/// What a cycle's own lists take comes out of the two margins.
const WORKING_LISTS: usize = 12 * MB;

pub struct Footprint {
    /// The heap's limit and one margin.
    bound: usize,
    margin: usize,
    /// Holes that compaction did not remove. They do not count, since exceeding the bound beats failing to allocate.
    excused: usize,
    /// The old space is collected when its pages would pass this.
    old_limit: usize,
}

impl Footprint {
    pub fn new(max: usize) -> Self {
        let margin = (max / 16).saturating_sub(WORKING_LISTS / 2).max(4 * MB);
        let mut footprint = Self { bound: max + margin, margin, excused: 0, old_limit: 0 };
        footprint.note_sweep(OldSize::default(), true);
        footprint
    }

    pub fn margin(&self) -> usize {
        self.margin
    }

    /// How far free pages may exceed [`Self::spare`], which moves with every collection, before some are given back.
    pub fn tolerance(&self) -> usize {
        self.margin / 4
    }

    /// Only a full collection goes on to compact all that it must.
    pub fn note_sweep(&mut self, old: OldSize, was_full: bool) {
        let excess = old.holes.saturating_sub(self.bound.saturating_sub(old.used) / 4 * 3);
        self.excused = if was_full { excess } else { excess.min(self.excused) };
        self.old_limit = self.of(old) + self.room(old) / 4 * 3;
    }

    fn of(&self, old: OldSize) -> usize {
        old.used + old.holes.saturating_sub(self.excused)
    }

    /// What is left for the nursery, and for the old space to grow into.
    pub fn room(&self, old: OldSize) -> usize {
        self.bound.saturating_sub(self.of(old))
    }

    /// Whether the old space should be collected before it grows by `bytes`. `allowed` is a size that it may always
    /// reach.
    pub fn is_due(&self, old: OldSize, bytes: usize, allowed: usize) -> bool {
        self.of(old).saturating_add(bytes) > self.old_limit.max(allowed)
    }

    /// By how much it can grow before that.
    pub fn headroom(&self, old: OldSize, allowed: usize) -> usize {
        self.old_limit.max(allowed).saturating_sub(self.of(old))
    }

    /// Whether holes take so much of what is free that emptying fuller blocks than usual is worth its price.
    pub fn is_crowded(&self, old: OldSize) -> bool {
        old.holes > self.bound.saturating_sub(old.used) / 3
    }

    /// Whether holes leave too little room to go on with, or none for `bytes` more.
    pub fn is_overcrowded(&self, old: OldSize, bytes: usize) -> bool {
        self.excused > 0 || bytes > self.room(old)
    }

    /// What is left for copies and for free pages, beside a nursery with this many resident bytes.
    pub fn spare(&self, old: OldSize, nursery: usize) -> usize {
        (self.bound + self.margin).saturating_sub(old.used + old.holes + nursery)
    }
}
