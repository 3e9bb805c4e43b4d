//! The allocator for the VM's own small values while it starts.
//!
//! On any thread but the first, the C library grows its heap by a page at a time, with a system call and a fault for
//! each. That was a third of a short run. This one cuts blocks from one bounded region that is made resident in large
//! steps. It never gives memory back, so what is large, and all that no longer fits, is left to the C library.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::address_space::{self, HUGE_PAGE, Mapping};
use crate::page_supply;

const REGION_BYTES: usize = 64 << 20;
/// A thread takes this much at a time, so that the values of two threads seldom share a cache line.
const CHUNK_BYTES: usize = 8 << 10;
const RESIDENT_STEP: usize = 256 << 10;
/// The alignment of every block, and the step between the smallest sizes.
const GRAIN: usize = 16;
/// Up to this, each multiple of the grain is a size. Above it, there are four sizes to each doubling.
const EVEN_SIZES_END: usize = 256;
const LARGEST: usize = 64 << 10;
const SIZES: usize = size_class(LARGEST).0 + 1;

/// The number and the size of the smallest block that holds `bytes`, which is not zero.
#[inline]
const fn size_class(bytes: usize) -> (usize, usize) {
    if bytes <= EVEN_SIZES_END {
        return ((bytes - 1) / GRAIN, bytes.next_multiple_of(GRAIN));
    }
    let doubling = (bytes - 1).ilog2();
    let quarters = (bytes - 1) >> (doubling - 2);
    let earlier = EVEN_SIZES_END / GRAIN + 4 * (doubling - EVEN_SIZES_END.ilog2()) as usize;
    (earlier + quarters - 4, (quarters + 1) << (doubling - 2))
}

/// Empty if the system has refused it.
static REGION: OnceLock<Range<usize>> = OnceLock::new();
static TAKEN: AtomicUsize = AtomicUsize::new(0);

/// For each size, a list of the free blocks of threads that have ended. Whoever needs one takes them all.
static LEFT_BEHIND: [AtomicUsize; SIZES] = [const { AtomicUsize::new(0) }; SIZES];

struct Own {
    /// For each size, a list that is linked through the first words of its blocks.
    free: [Cell<usize>; SIZES],
    unused: Cell<(usize, usize)>,
}

thread_local! {
    static OWN: Own = const { Own { free: [const { Cell::new(0) }; SIZES], unused: Cell::new((0, 0)) } };
}

fn reserve() -> Range<usize> {
    // The heap has more need of what is allowed.
    if address_space::is_data_limited() {
        return 0..0;
    }
    let region = Mapping::anywhere(REGION_BYTES).and_then(Mapping::committed).map_or(0..0, Mapping::leak);
    address_space::prefer_huge_pages(region.clone());
    region
}

fn take_from_region(bytes: usize) -> Option<usize> {
    let region = REGION.get_or_init(reserve);
    let after = |taken| Some(taken + bytes).filter(|&end| end <= region.len());
    let offset = TAKEN.fetch_update(Relaxed, Relaxed, after).ok()?;
    let [resident, wanted] = [offset, offset + bytes].map(|end| region.start + end.next_multiple_of(RESIDENT_STEP));
    if resident != wanted {
        address_space::populate(resident..wanted);
        if (wanted + HUGE_PAGE / 2).is_multiple_of(HUGE_PAGE) {
            page_supply::order(wanted + HUGE_PAGE / 2..region.end.min(wanted + HUGE_PAGE / 2 * 3));
        }
    }
    Some(region.start + offset)
}

/// Hands the calling thread's free blocks to the others. It is about to end.
pub fn leave_free_blocks() {
    let link = |block: usize| std::ptr::with_exposed_provenance_mut::<usize>(block);
    OWN.with(|own| {
        for (first, shared) in own.free.iter().map(Cell::take).zip(&LEFT_BEHIND).filter(|&(first, _)| first != 0) {
            // SAFETY: a free block starts with the address of the next, and these are still this thread's alone.
            let next = |&block: &usize| Some(unsafe { link(block).read() }).filter(|&next| next != 0);
            let last = std::iter::successors(Some(first), next).last().unwrap_or(first);
            _ = shared.fetch_update(Release, Relaxed, |rest| {
                // SAFETY: as above.
                unsafe { link(last).write(rest) };
                Some(first)
            });
        }
    });
}

impl Own {
    fn cut(&self, bytes: usize) -> Option<usize> {
        if bytes > CHUNK_BYTES / 8 {
            return take_from_region(bytes);
        }
        let (mut start, mut end) = self.unused.get();
        if end - start < bytes {
            start = take_from_region(CHUNK_BYTES)?;
            end = start + CHUNK_BYTES;
        }
        self.unused.set((start + bytes, end));
        Some(start)
    }
}

#[inline]
fn is_small(layout: Layout) -> bool {
    layout.size() <= LARGEST && layout.align() <= GRAIN
}

#[inline]
fn is_in_region(block: *mut u8) -> bool {
    REGION.get().is_some_and(|region| region.contains(&block.addr()))
}

pub struct SmallBlocks;

// SAFETY: a block of the region is cut once, is aligned to the grain, and has the size of its class. While it is free,
// it is in just one list. Its address tells it from the C library's blocks.
unsafe impl GlobalAlloc for SmallBlocks {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let take = |own: &Own| {
            let (class, bytes) = size_class(layout.size());
            let mut block = own.free[class].get();
            if block == 0 && LEFT_BEHIND[class].load(Relaxed) != 0 {
                block = LEFT_BEHIND[class].swap(0, Acquire);
            }
            if block == 0 {
                return own.cut(bytes);
            }
            // SAFETY: a free block starts with the address of the next.
            own.free[class].set(unsafe { std::ptr::with_exposed_provenance::<usize>(block).read() });
            Some(block)
        };
        match is_small(layout).then(|| OWN.with(take)).flatten() {
            Some(block) => std::ptr::with_exposed_provenance_mut(block),
            // SAFETY: the caller's promise.
            None => unsafe { System.alloc(layout) },
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives the block up, and `alloc` has taken it from where its address says.
        unsafe {
            if !is_in_region(block) {
                return System.dealloc(block, layout);
            }
            let next = OWN.with(|own| own.free[size_class(layout.size()).0].replace(block.expose_provenance()));
            block.cast::<usize>().write(next);
        }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promise, and a block that is not null has room for the layout.
        unsafe {
            if !is_small(layout) {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: the caller's promise, which covers the new size too.
        unsafe {
            if !is_in_region(block) {
                return System.realloc(block, layout, bytes);
            }
            if bytes <= LARGEST && size_class(bytes) == size_class(layout.size()) {
                return block;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(bytes, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, bytes.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_numbered_in_order_and_waste_little() {
        let mut last = (0, GRAIN);
        for bytes in 1..=LARGEST {
            let (class, size) = size_class(bytes);
            assert!(size >= bytes && size % GRAIN == 0 && size < bytes + GRAIN.max(bytes / 4 + 1));
            assert!((class, size) == last || class == last.0 + 1 && size > last.1);
            last = (class, size);
        }
        assert_eq!(last, (SIZES - 1, LARGEST));
    }

    fn the_blocks_of_a_thread_that_ends_serve_another() {
        let layout = Layout::from_size_align(GRAIN * 3, 8).unwrap();
        let in_thread = move || {
            // SAFETY: the block is freed once, with its layout.
            let block = unsafe { SmallBlocks.alloc(layout) };
            // SAFETY: as above.
            unsafe { SmallBlocks.dealloc(block, layout) };
            leave_free_blocks();
            is_in_region(block).then_some(block.addr()).expect("a block of the region")
        };
        let [first, second] = [(); 2].map(|()| std::thread::spawn(in_thread).join().unwrap());
        assert_eq!(first, second);
    }

    #[test]
    fn blocks_keep_their_contents_past_the_end_of_the_region() {
        // That needs a region with room.
        the_blocks_of_a_thread_that_ends_serve_another();
        let layout = |bytes| Layout::from_size_align(bytes, 8).unwrap();
        let sizes = (0..REGION_BYTES / LARGEST * 3).map(|index| 1 + index * 3037 % (LARGEST + 500));
        // SAFETY: each block is used within its size, and is freed once, with the layout that it has then.
        unsafe {
            let fill = |(index, bytes): (usize, usize)| {
                let block = SmallBlocks.alloc_zeroed(layout(bytes));
                assert!(std::slice::from_raw_parts(block, bytes).iter().all(|&byte| byte == 0));
                block.write_bytes(index as u8, bytes);
                (SmallBlocks.realloc(block, layout(bytes), bytes + index % 300), bytes)
            };
            let blocks: Vec<_> = sizes.enumerate().map(fill).collect();
            assert!(is_in_region(blocks[0].0) && TAKEN.load(Relaxed) > REGION_BYTES - LARGEST);
            for (index, (block, bytes)) in blocks.into_iter().enumerate() {
                assert!(std::slice::from_raw_parts(block, bytes).iter().all(|&byte| byte == index as u8));
                SmallBlocks.dealloc(block, layout(bytes + index % 300));
            }
        }
    }
}
