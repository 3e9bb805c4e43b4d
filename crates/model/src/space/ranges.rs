//! Hands out ranges of offsets, best fit first, and joins those that come back.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub(crate) struct Ranges {
    /// Everything from here on is free.
    top: usize,
    used: usize,
    /// The free ranges below `top`, as start and length, and the other way round.
    by_start: BTreeMap<usize, usize>,
    by_length: BTreeSet<(usize, usize)>,
}

impl Ranges {
    pub const fn new() -> Self {
        Self { top: 0, used: 0, by_start: BTreeMap::new(), by_length: BTreeSet::new() }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn top(&self) -> usize {
        self.top
    }

    /// The free ranges below the top that have at least this length.
    pub fn gaps(&self, least: usize) -> impl Iterator<Item = Range<usize>> {
        self.by_length.range((least, 0)..).map(|&(length, start)| start..start + length)
    }

    /// Fails rather than move the top past `limit`.
    pub fn take(&mut self, bytes: usize, limit: usize) -> Option<usize> {
        let start = match self.by_length.range((bytes, 0)..).next() {
            Some(&(length, start)) => {
                self.remove(start);
                if length > bytes {
                    self.insert(start + bytes, length - bytes);
                }
                start
            }
            None => {
                let end = self.top.checked_add(bytes).filter(|&end| end <= limit)?;
                std::mem::replace(&mut self.top, end)
            }
        };
        self.used += bytes;
        Some(start)
    }

    pub fn give_back(&mut self, mut start: usize, bytes: usize) {
        self.used -= bytes;
        let end = start + bytes + self.remove(start + bytes);
        if let Some((&before, &length)) = self.by_start.range(..start).next_back()
            && before + length == start
        {
            start -= self.remove(before);
        }
        if end == self.top { self.top = start } else { self.insert(start, end - start) }
    }

    fn insert(&mut self, start: usize, length: usize) {
        self.by_start.insert(start, length);
        self.by_length.insert((length, start));
    }

    /// Returns the length of the free range at `start`, or zero.
    fn remove(&mut self, start: usize) -> usize {
        self.by_start.remove(&start).inspect(|&length| _ = self.by_length.remove(&(length, start))).unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::Ranges;

    #[test]
    fn neighbours_join_and_are_used_again() {
        let mut ranges = Ranges::new();
        let starts = [10, 20, 30, 40].map(|bytes| ranges.take(bytes, 100).unwrap());
        assert_eq!((starts, ranges.take(1, 100)), ([0, 10, 30, 60], None));
        ranges.give_back(0, 10);
        ranges.give_back(30, 30);
        assert_eq!(ranges.take(31, 100), None);
        ranges.give_back(10, 20);
        assert_eq!(ranges.take(55, 100), Some(0));
        ranges.give_back(60, 40);
        assert_eq!((ranges.top(), ranges.used()), (55, 55));
    }
}
