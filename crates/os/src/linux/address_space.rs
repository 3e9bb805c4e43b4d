//! Reserves address ranges, and tells the system how their pages are used.

use std::ops::Range;

use parking_lot::Mutex;

pub const HUGE_PAGE: usize = 2 << 20;

/// Leaves room for an executable that is not position-independent.
const LOW_START: usize = 32 << 20;
pub const LOW_END: usize = 2 << 30;

/// The addresses below 2 GB that lie between the latest low mapping and the heap.
static UNUSED_LOW: Mutex<Range<usize>> = Mutex::new(LOW_START..LOW_END);

/// How much [`Mapping::low`] can still be expected to find.
pub fn low_room() -> usize {
    UNUSED_LOW.lock().len()
}

pub fn end_low_memory_at(address: usize) {
    let mut unused = UNUSED_LOW.lock();
    unused.end = unused.end.min(address);
}

/// Addresses that start at a huge-page boundary and read as zero. Only the parts that a [`Frontier`] has committed can
/// be written, and only those count against `ulimit -d` or a system that does not overcommit.
pub struct Mapping {
    start: usize,
    bytes: usize,
}

impl Mapping {
    /// Lies below 2 GB.
    pub fn low(bytes: usize) -> Option<Self> {
        let mut unused = UNUSED_LOW.lock();
        let step = 16 << 20;
        let mapping = Self::within(unused.start..LOW_END, bytes, step)
            .or_else(|| Self::within(LOW_START..LOW_END, bytes, step))?;
        unused.start = mapping.range().end;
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
        let whole = padded.leak();
        let start = whole.start.next_multiple_of(HUGE_PAGE);
        drop(Self { start: whole.start, bytes: start - whole.start });
        drop(Self { start: start + bytes, bytes: whole.end - start - bytes });
        Some(Self { start, bytes })
    }

    fn map(hint: usize, bytes: usize) -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without `MAP_FIXED` the address is only a hint, so no existing mapping is replaced.
        let start = unsafe { libc::mmap(hint as *mut _, bytes, libc::PROT_READ, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self { start: start as usize, bytes })
    }

    /// Makes all of it writable.
    pub fn committed(self) -> Option<Self> {
        Frontier::new(self.range()).commit_to(self.range().end).then_some(self)
    }

    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start..self.start + self.bytes
    }

    /// Keeps the addresses for the life of the process.
    pub fn leak(self) -> Range<usize> {
        std::mem::ManuallyDrop::new(self).range()
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range was mapped for this value alone.
        unsafe { libc::munmap(self.start as *mut _, self.bytes) };
    }
}

/// Makes part of a [`Mapping`] writable from the bottom up. It never retreats, so a steady program makes no system
/// call.
pub struct Frontier {
    range: Range<usize>,
    end: usize,
    protection: i32,
    /// What the system must have left to give after each advance.
    slack: usize,
}

impl Frontier {
    /// `range` must start on a page.
    pub fn new(range: Range<usize>) -> Self {
        Self { end: range.start, range, protection: libc::PROT_READ | libc::PROT_WRITE, slack: 0 }
    }

    /// Stops short of the system's limit: running out of heap is an error that programs handle, but a failed `malloc`
    /// is not.
    pub fn for_objects(range: Range<usize>) -> Self {
        Self { slack: 64 << 20, ..Self::new(range) }
    }

    pub fn executable(range: Range<usize>) -> Self {
        Self { protection: libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC, ..Self::new(range) }
    }

    /// Where writable memory ends.
    pub fn end(&self) -> usize {
        self.end
    }

    /// Returns whether everything below `address` is writable now.
    #[inline]
    #[must_use]
    pub fn commit_to(&mut self, address: usize) -> bool {
        address <= self.end || self.advance(address)
    }

    #[cold]
    fn advance(&mut self, address: usize) -> bool {
        let held_back = (self.slack > 0).then(|| Mapping::map(0, self.slack)?.committed());
        if let Some(None) = held_back {
            return false;
        }
        let ample = address + (self.end - self.range.start) / 8;
        let ends = [ample, address].map(|end| end.next_multiple_of(HUGE_PAGE).min(self.range.end));
        // SAFETY: the range is part of a mapping, and gains rights only.
        let protect =
            |&end: &usize| unsafe { libc::mprotect(self.end as *mut _, end - self.end, self.protection) } == 0;
        self.end = ends.into_iter().find(protect).unwrap_or(self.end);
        address <= self.end
    }
}

/// Makes the pages inside `range` resident, if they are writable and the system can. What they hold stays as it is.
pub fn populate(range: Range<usize>) {
    advise(range, libc::MADV_POPULATE_WRITE);
}

/// Gives back the whole pages inside `range`. They read as zero afterwards, and stay writable.
///
/// # Safety
/// The range must be part of a [`Mapping`], and hold nothing of value.
pub unsafe fn release(range: Range<usize>) {
    advise(range, libc::MADV_DONTNEED);
}

pub fn prefer_huge_pages(range: Range<usize>) {
    advise(range, libc::MADV_HUGEPAGE);
}

fn advise(range: Range<usize>, advice: i32) {
    // SAFETY: `sysconf` has no preconditions.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let (start, end) = (range.start.next_multiple_of(page), range.end / page * page);
    if start < end {
        // SAFETY: the callers pass only parts of mappings, which no Rust value occupies.
        unsafe { libc::madvise(start as *mut _, end - start, advice) };
    }
}

/// Whether writable memory counts against a limit of the process before it is touched.
pub fn is_data_limited() -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call uses only `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_DATA, &mut limit) != 0 || limit.rlim_cur != libc::RLIM_INFINITY }
}
