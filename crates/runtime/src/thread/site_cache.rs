//! A thread's memory of what it has worked out about return addresses, which spares its next walk the code's tables.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

const ENTRIES: usize = 256;
/// Entries that are displaced leave their items behind, so all is forgotten now and then.
const MOST_ITEMS: usize = 8 * ENTRIES;

/// How often code has been freed.
static GENERATION: AtomicUsize = AtomicUsize::new(0);

/// Must be called before the addresses of any code are used again.
pub(crate) fn forget_all_sites() {
    GENERATION.fetch_add(1, Release);
}

#[derive(Clone, Copy, Default)]
struct Entry {
    /// All code lies in low memory.
    pc: u32,
    start: u16,
    end: u16,
}

/// A list of `T` for each of the return addresses that were asked about lately.
pub(crate) struct SiteCache<T> {
    entries: Option<Box<[Entry; ENTRIES]>>,
    items: Vec<T>,
    generation: usize,
}

impl<T> Default for SiteCache<T> {
    fn default() -> Self {
        Self { entries: None, items: Vec::new(), generation: 0 }
    }
}

impl<T> SiteCache<T> {
    /// `pc` must have a frame. If it is not known, `work_out` appends its list, or says that it cannot have one.
    #[inline]
    pub fn get(&mut self, pc: usize, work_out: impl FnOnce(&mut Vec<T>) -> bool) -> Option<&[T]> {
        let index = (pc as u32).wrapping_mul(0x9e37_79b1) as usize >> (32 - ENTRIES.ilog2());
        let known = self.entries.as_ref().filter(|_| self.generation == GENERATION.load(Acquire));
        let known = known.map(|entries| entries[index]).filter(|entry| entry.pc as usize == pc);
        let Entry { start, end, .. } = known.unwrap_or_else(|| self.learn(index, pc, work_out));
        self.items.get(start.into()..end.into())
    }

    #[cold]
    fn learn(&mut self, index: usize, pc: usize, work_out: impl FnOnce(&mut Vec<T>) -> bool) -> Entry {
        let entries = self.entries.get_or_insert_with(|| Box::new([Entry::default(); _]));
        let generation = GENERATION.load(Acquire);
        if std::mem::replace(&mut self.generation, generation) != generation || self.items.len() > MOST_ITEMS {
            entries.fill(Entry::default());
            self.items.clear();
        }
        let start = self.items.len();
        let end = work_out(&mut self.items).then(|| u16::try_from(self.items.len()).ok()).flatten();
        self.items.truncate(end.map_or(start, usize::from));
        // A range that runs backwards stands for no list.
        let (start, end) = end.map_or((1, 0), |end| (start as u16, end));
        entries[index] = Entry { pc: pc as u32, start, end };
        entries[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(cache: &mut SiteCache<u8>, pc: usize, items: Option<&[u8]>) -> Option<Vec<u8>> {
        cache.get(pc, |all| items.inspect(|items| all.extend(*items)).is_some()).map(<[u8]>::to_vec)
    }

    #[test]
    fn remembers_until_code_is_freed() {
        let cache = &mut SiteCache::default();
        assert_eq!(list(cache, 64, Some(&[1, 2])), Some(vec![1, 2]));
        assert_eq!(list(cache, 70, None), None);
        assert_eq!(list(cache, 64, None), Some(vec![1, 2]));
        assert_eq!(list(cache, 70, Some(&[3])), None);
        forget_all_sites();
        assert_eq!(list(cache, 64, Some(&[])), Some(vec![]));
        for pc in 100..10_000 {
            assert_eq!(list(cache, pc, Some(&[pc as u8; 3])), Some(vec![pc as u8; 3]));
        }
    }
}
