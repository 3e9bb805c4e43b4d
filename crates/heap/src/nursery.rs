//! The nursery: eden between two survivor spaces, so that eden and either of them form one range.
//!
//! An object that is pinned, or that finds no room elsewhere, is *retained* in place, and allocation steps over it.

use os::page_supply;
use std::ops::Range;

use crate::config::Plan;
use crate::raw;
use os::address_space::{self, Frontier, HUGE_PAGE};

const MOST_PAGE_LEAD: usize = 12 << 20;

pub struct Space {
    reserved: Range<usize>,
    frontier: Frontier,
    top: usize,
    limit: usize,
    /// No page from here on is resident, except for retained objects.
    touched: usize,
    /// So many bytes stay resident.
    pre_touched: usize,
    /// In order of address.
    retained: Vec<Range<usize>>,
    next_retained: usize,
}

impl Space {
    fn new(reserved: Range<usize>) -> Self {
        let (start, frontier) = (reserved.start, Frontier::for_objects(reserved.clone()));
        Self {
            reserved,
            frontier,
            top: start,
            limit: start,
            touched: start,
            pre_touched: 0,
            retained: Vec::new(),
            next_retained: 0,
        }
    }

    pub fn take(&mut self, least: usize, preferred: usize) -> Option<Range<usize>> {
        loop {
            let obstacle = self.retained.get(self.next_retained).filter(|range| range.start < self.limit);
            let end = obstacle.map_or(self.limit, |range| range.start);
            if self.top + least <= end {
                let start = self.top;
                self.top = end.min(start + preferred);
                self.keep_pages_ahead();
                return Some(start..self.top);
            }
            self.top = obstacle?.end;
            self.next_retained += 1;
        }
    }

    /// The further a space has been filled, the further it is likely to be. Many never leave their first huge page.
    fn keep_pages_ahead(&mut self) {
        let lead = (self.top - self.reserved.start).saturating_sub(HUGE_PAGE).min(MOST_PAGE_LEAD);
        self.touched = self.touched.max(self.top);
        self.order_pages_to(self.top + lead);
    }

    fn order_pages_to(&mut self, address: usize) {
        let pages = self.touched.next_multiple_of(HUGE_PAGE)..address.min(self.limit).next_multiple_of(HUGE_PAGE);
        if !pages.is_empty() {
            self.touched = pages.end.min(self.limit);
            page_supply::order(pages);
        }
    }

    /// Takes back the unused end of a range, if nothing has been taken since.
    pub fn give_back(&mut self, unused: Range<usize>) {
        if unused.end == self.top && self.retained.is_empty() {
            self.top = unused.start;
        }
    }

    pub fn used(&self) -> usize {
        self.top - self.reserved.start + self.retained[self.next_retained..].iter().map(Range::len).sum::<usize>()
    }

    pub fn capacity(&self) -> usize {
        self.limit - self.reserved.start
    }

    pub fn max_capacity(&self) -> usize {
        self.reserved.len()
    }

    pub fn retained(&self) -> impl Iterator<Item = usize> {
        self.retained.iter().map(|range| range.start)
    }

    pub fn holds(&self, object: usize) -> bool {
        (self.reserved.start..self.top).contains(&object)
            || self.retained.binary_search_by_key(&object, |range| range.start).is_ok()
    }

    /// Frees everything but those of the sorted `retained` objects that lie here.
    fn empty(&mut self, retained: &[Range<usize>], poison: Option<u8>) {
        self.retained.clear();
        self.retained.extend(retained.iter().filter(|range| self.reserved.contains(&range.start)).cloned());
        if let Some(byte) = poison.filter(|_| self.retained.is_empty()) {
            raw::fill(self.reserved.start..self.top, byte);
        }
        self.top = self.reserved.start;
        self.next_retained = 0;
    }

    fn set_capacity(&mut self, bytes: usize) {
        let wanted = self.reserved.start + (bytes & !7).min(self.reserved.len());
        self.limit = if self.frontier.commit_to(wanted) { wanted } else { self.frontier.end() };
    }

    fn resident(&self) -> usize {
        self.touched - self.reserved.start
    }

    /// Gives back the pages past the first `bytes`, unless they hold something.
    fn release_beyond(&mut self, bytes: usize) {
        let start = self.top.max(self.reserved.start + bytes.max(self.pre_touched)).next_multiple_of(HUGE_PAGE);
        if start < self.touched && self.retained.is_empty() {
            raw::release(start..self.touched.next_multiple_of(HUGE_PAGE));
            self.touched = start;
        }
    }
}

#[derive(Clone, Copy)]
pub struct NurserySizes {
    pub eden: usize,
    /// How much of it is worth keeping resident, since it may soon grow again.
    pub resident_eden: usize,
    pub survivor: usize,
    /// How much of each survivor space is worth keeping resident.
    pub resident_survivor: usize,
}

pub struct Nursery {
    pub eden: Space,
    /// Holds the survivors of the last collection.
    pub survivors: Space,
    /// Receives those of the next.
    pub reserve: Space,
}

impl Nursery {
    pub fn new(start: usize, plan: &Plan) -> Self {
        let eden = start + plan.survivor_bytes..start + plan.survivor_bytes + plan.eden_bytes;
        let (low, high) = (start..eden.start, eden.end..eden.end + plan.survivor_bytes);
        // The first huge page of a survivor space is often mostly empty.
        address_space::prefer_huge_pages(low.start + HUGE_PAGE..eden.end);
        address_space::prefer_huge_pages(high.start + HUGE_PAGE..high.end);
        Self { eden: Space::new(eden), survivors: Space::new(low), reserve: Space::new(high) }
    }

    /// Makes eden resident, and returns its size. The survivor spaces are mostly empty, so they are left.
    pub fn pre_touch(&mut self) -> usize {
        raw::touch(self.eden.reserved.start..self.eden.limit);
        (self.eden.touched, self.eden.pre_touched) = (self.eden.limit, self.eden.capacity());
        self.eden.capacity()
    }

    pub fn used(&self) -> usize {
        self.eden.used() + self.survivors.used() + self.reserve.used()
    }

    /// The bytes that are resident once eden has filled.
    pub fn resident(&self) -> usize {
        self.eden.resident().max(self.eden.capacity()) + self.survivors.resident() + self.reserve.resident()
    }

    /// What a young collection evacuates.
    pub fn condemned(&self) -> Range<usize> {
        let (eden, survivors) = (&self.eden.reserved, &self.survivors.reserved);
        eden.start.min(survivors.start)..eden.end.max(survivors.end)
    }

    pub fn retained(&self) -> impl Iterator<Item = usize> {
        self.eden.retained().chain(self.survivors.retained()).chain(self.reserve.retained())
    }

    pub fn holds(&self, object: usize) -> bool {
        self.eden.holds(object) || self.survivors.holds(object) || self.reserve.holds(object)
    }

    pub fn finish_collection(&mut self, full: bool, retained: &[Range<usize>], poison: Option<u8>) {
        self.eden.empty(retained, poison);
        self.survivors.empty(retained, poison);
        if full {
            self.reserve.empty(retained, poison);
        }
        std::mem::swap(&mut self.survivors, &mut self.reserve);
    }

    pub fn resize(&mut self, sizes: NurserySizes) {
        self.eden.set_capacity(sizes.eden);
        self.eden.release_beyond(sizes.resident_eden);
        self.reserve.set_capacity(sizes.survivor);
        self.reserve.release_beyond(sizes.resident_survivor);
        self.survivors.release_beyond(sizes.resident_survivor);
        self.reserve.order_pages_to(self.reserve.reserved.start + sizes.resident_survivor / 4 * 3);
    }

    pub fn limit_eden(&mut self, bytes: usize) {
        if bytes < self.eden.capacity() {
            self.eden.set_capacity(bytes);
            self.eden.release_beyond(bytes);
        }
    }
}
