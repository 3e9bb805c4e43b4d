//! Reserves address ranges, and tells the system how their pages are used.

use std::ops::Range;

use parking_lot::Mutex;

pub(crate) const HUGE_PAGE: usize = 2 << 20;
/// A multiple of the page size on every supported system.
const PAGE: usize = 64 << 10;

/// Leaves room for an executable that is not position-independent.
const LOW_START: usize = 32 << 20;
const LOW_END: usize = 2 << 30;

/// Reserves zeroed, writable memory below 2 GB for the life of the process. Only pages that are touched cost anything.
pub fn reserve_low(bytes: usize) -> Option<usize> {
    let mapping = Mapping::low(bytes)?;
    let start = mapping.start;
    std::mem::forget(mapping);
    Some(start)
}

/// Zeroed, writable memory that starts at a huge-page boundary.
pub(crate) struct Mapping {
    start: usize,
    bytes: usize,
}

impl Mapping {
    pub fn low(bytes: usize) -> Option<Self> {
        static NEXT: Mutex<usize> = Mutex::new(LOW_START);
        let mut next = NEXT.lock();
        let step = 16 << 20;
        let mapping =
            Self::within(*next..LOW_END, bytes, step).or_else(|| Self::within(LOW_START..LOW_END, bytes, step))?;
        *next = mapping.range().end;
        Some(mapping)
    }

    /// Tries one address every `step` bytes.
    pub fn within(bounds: Range<usize>, bytes: usize, step: usize) -> Option<Self> {
        let bytes = bytes.checked_next_multiple_of(HUGE_PAGE)?;
        (bounds.start..=bounds.end.checked_sub(bytes)?)
            .step_by(step)
            .find_map(|start| Self::map(start, bytes).filter(|mapping| mapping.start == start))
    }

    pub fn anywhere(bytes: usize) -> Option<Self> {
        let bytes = bytes.checked_next_multiple_of(HUGE_PAGE)?;
        let padded = Self::map(0, bytes.checked_add(HUGE_PAGE)?)?;
        let (whole, start) = (padded.range(), padded.start.next_multiple_of(HUGE_PAGE));
        std::mem::forget(padded);
        drop(Self { start: whole.start, bytes: start - whole.start });
        drop(Self { start: start + bytes, bytes: whole.end - start - bytes });
        Some(Self { start, bytes })
    }

    fn map(hint: usize, bytes: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without `MAP_FIXED` the address is only a hint, so no existing mapping is replaced.
        let start = unsafe { libc::mmap(hint as *mut _, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self { start: start as usize, bytes })
    }

    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range was mapped for this value alone.
        unsafe { libc::munmap(self.start as *mut _, self.bytes) };
    }
}

/// Gives back the whole pages inside `range`, which must hold nothing of value. They read as zero afterwards.
pub(crate) fn release(range: Range<usize>) {
    advise(range, libc::MADV_DONTNEED);
}

pub(crate) fn prefer_huge_pages(range: Range<usize>) {
    advise(range, libc::MADV_HUGEPAGE);
}

fn advise(range: Range<usize>, advice: i32) {
    let (start, end) = (range.start.next_multiple_of(PAGE), range.end / PAGE * PAGE);
    if start < end {
        // SAFETY: this crate passes only parts of its own mappings, which no Rust value occupies.
        unsafe { libc::madvise(start as *mut _, end - start, advice) };
    }
}
