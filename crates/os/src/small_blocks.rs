//! The allocator for the VM's own small values while it starts.
//!
//! On any thread but the first, the C library grows its heap by a page at a time, with a system call and a fault for
//! each. That was a third of a short run. This one cuts blocks from one bounded region that is made resident in large
//! steps. It never gives memory back, so what is large, and all that no longer fits, is left to the C library.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use crate::address_space::{self, HUGE_PAGE, Mapping};
use crate::page_supply;

/// A server with ten thousand classes fits.
const REGION_BYTES: usize = 128 << 20;
/// A thread takes this much at a time, so that the values of two threads seldom share a cache line.
const CHUNK_BYTES: usize = 8 << 10;
const RESIDENT_STEP: usize = 256 << 10;
/// The next huge page is ordered so long ahead.
const HUGE_PAGE_LEAD: usize = RESIDENT_STEP;
/// The alignment of every block, and the step between the smallest sizes.
const GRAIN: usize = 16;
/// Up to this, each multiple of the grain is a size. Above it, there are four sizes to each doubling.
const EVEN_SIZES_END: usize = 256;
const LARGEST: usize = 64 << 10;
/// Free blocks never merge, so lists that grow side by side would leave a trail of them in every size.
const LARGEST_GROWN: usize = 8 << 10;
/// Past this, a thread hands on what it frees: it may be that others make those values, and would never see them again.
const MOST_SURPLUS: usize = 128 << 10;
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

/// For each size, a list of the free blocks that threads have handed on. They change under `SHARING`.
static SHARED: [AtomicUsize; SIZES] = [const { AtomicUsize::new(0) }; SIZES];

static SHARING: Mutex<()> = Mutex::new(());

/// The unused ends of the chunks of threads that have ended. Each starts with the address of the next, and its own end.
static LEFT_CHUNKS: Mutex<usize> = Mutex::new(0);

struct Own {
    /// For each size, a list that is linked through the first words of its blocks.
    free: [Cell<usize>; SIZES],
    /// For each size, by how many bytes the thread has lately freed more than it took.
    surplus: [Cell<usize>; SIZES],
    /// Zero once the thread is ending.
    most_surplus: Cell<usize>,
    unused: Cell<(usize, usize)>,
}

thread_local! {
    static OWN: Own = const { Own { free: [const { Cell::new(0) }; SIZES], surplus: [const { Cell::new(0) }; SIZES], most_surplus: Cell::new(MOST_SURPLUS), unused: Cell::new((0, 0)) } };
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
        let soon = wanted + HUGE_PAGE_LEAD;
        if soon.is_multiple_of(HUGE_PAGE) {
            page_supply::order(soon..region.end.min(soon + HUGE_PAGE));
        }
    }
    Some(region.start + offset)
}

/// Hands the calling thread's free blocks to the others, and those that it frees from now on. It is about to end.
pub fn leave_free_blocks() {
    OWN.with(|own| {
        own.most_surplus.set(0);
        (0..SIZES).for_each(|class| own.share(class, usize::MAX));
        leave_chunk(own.unused.take());
    });
}

fn leave_chunk((start, end): (usize, usize)) {
    if let (true, Ok(mut first)) = (start < end, LEFT_CHUNKS.lock()) {
        // SAFETY: the range is unused, aligned, and a multiple of the grain, which is two words.
        unsafe { std::ptr::with_exposed_provenance_mut::<[usize; 2]>(start).write([*first, end]) };
        *first = start;
    }
}

fn take_chunk() -> Option<(usize, usize)> {
    let mut first = LEFT_CHUNKS.lock().ok()?;
    if *first == 0 {
        drop(first);
        return take_from_region(CHUNK_BYTES).map(|start| (start, start + CHUNK_BYTES));
    }
    // SAFETY: `leave_chunk` has written them.
    let [next, end] = unsafe { std::ptr::with_exposed_provenance::<[usize; 2]>(*first).read() };
    Some((std::mem::replace(&mut *first, next), end))
}

#[inline]
fn link(block: usize) -> *mut usize {
    std::ptr::with_exposed_provenance_mut(block)
}

/// Moves up to `count` blocks from the front of one list to the front of another.
fn move_blocks(from: &Cell<usize>, to: &Cell<usize>, count: usize) {
    // SAFETY: a free block starts with the address of the next, and the caller alone has these lists.
    let next = |&block: &usize| Some(unsafe { link(block).read() }).filter(|&next| next != 0);
    let first = Some(from.get()).filter(|&first| first != 0);
    if let Some(last) = std::iter::successors(first, next).take(count).last() {
        let moved = from.replace(next(&last).unwrap_or(0));
        // SAFETY: as above.
        unsafe { link(last).write(to.replace(moved)) };
    }
}

fn with_shared(class: usize, change: impl FnOnce(&Cell<usize>)) {
    let _turn = SHARING.lock();
    let list = Cell::new(SHARED[class].load(Relaxed));
    change(&list);
    SHARED[class].store(list.get(), Relaxed);
}

impl Own {
    /// Hands up to `count` free blocks to the other threads.
    #[cold]
    fn share(&self, class: usize, count: usize) {
        self.surplus[class].set(0);
        if self.free[class].get() != 0 {
            with_shared(class, |shared| move_blocks(&self.free[class], shared, count));
        }
    }

    /// A block for a thread whose list is empty.
    #[cold]
    fn replenish(&self, class: usize, bytes: usize) -> Option<usize> {
        // What a thread takes as it ends would be lost.
        if self.most_surplus.get() == 0 {
            return None;
        }
        // Only a few: if one thread took all, the next would cut new ones, and so on without end.
        if SHARED[class].load(Relaxed) != 0 {
            with_shared(class, |shared| move_blocks(shared, &self.free[class], CHUNK_BYTES.div_ceil(bytes)));
        }
        self.pop(class, bytes).or_else(|| self.cut(bytes))
    }

    #[inline]
    fn pop(&self, class: usize, bytes: usize) -> Option<usize> {
        let block = Some(self.free[class].get()).filter(|&block| block != 0)?;
        // SAFETY: a free block starts with the address of the next.
        self.free[class].set(unsafe { link(block).read() });
        self.surplus[class].set(self.surplus[class].get().saturating_sub(bytes));
        Some(block)
    }

    fn cut(&self, bytes: usize) -> Option<usize> {
        if bytes > CHUNK_BYTES / 8 {
            return take_from_region(bytes);
        }
        let (mut start, mut end) = self.unused.get();
        while end - start < bytes {
            (start, end) = take_chunk()?;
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
            own.pop(class, bytes).or_else(|| own.replenish(class, bytes))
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
            let (class, bytes) = size_class(layout.size());
            OWN.with(|own| {
                block.cast::<usize>().write(own.free[class].replace(block.expose_provenance()));
                let surplus = own.surplus[class].get() + bytes;
                own.surplus[class].set(surplus);
                if surplus > own.most_surplus.get() {
                    own.share(class, surplus / bytes);
                }
            });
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
            let wanted = Layout::from_size_align_unchecked(bytes, layout.align());
            let moved = if bytes <= LARGEST_GROWN { self.alloc(wanted) } else { System.alloc(wanted) };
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

        // So does the rest of its chunk.
        let taken = TAKEN.load(Relaxed);
        for _ in 0..20 {
            let keep_one = move || {
                // SAFETY: the layout is not empty.
                assert!(is_in_region(unsafe { SmallBlocks.alloc(layout) }));
                leave_free_blocks();
            };
            std::thread::spawn(keep_one).join().unwrap();
        }
        assert_eq!(TAKEN.load(Relaxed), taken);
    }

    fn blocks_that_one_thread_frees_serve_the_one_that_makes_them() {
        let layout = Layout::from_size_align(2000, 8).unwrap();
        let taken = TAKEN.load(Relaxed);
        let (sender, receiver) = std::sync::mpsc::sync_channel(0);
        // SAFETY: the layout is not empty.
        let make = move || unsafe { SmallBlocks.alloc(layout) }.expose_provenance();
        std::thread::spawn(move || (0..1000).for_each(|_| sender.send(make()).unwrap()));
        for block in receiver {
            // SAFETY: the block is freed once, with its layout.
            unsafe { SmallBlocks.dealloc(std::ptr::with_exposed_provenance_mut(block), layout) };
        }
        assert!(TAKEN.load(Relaxed) - taken < 2 * MOST_SURPLUS);
    }

    #[test]
    fn blocks_keep_their_contents_past_the_end_of_the_region() {
        // These need a region with room.
        the_blocks_of_a_thread_that_ends_serve_another();
        blocks_that_one_thread_frees_serve_the_one_that_makes_them();
        let layout = |bytes| Layout::from_size_align(bytes, 8).unwrap();
        let sizes = (0..REGION_BYTES / LARGEST * 4).map(|index| 1 + index * 3037 % (LARGEST + 500));
        // SAFETY: each block is used within its size, and is freed once, with the layout that it has then.
        unsafe {
            let fill = |(index, bytes): (usize, usize)| {
                let block = SmallBlocks.alloc_zeroed(layout(bytes));
                assert!(std::slice::from_raw_parts(block, bytes).iter().all(|&byte| byte == 0));
                block.write_bytes(index as u8, bytes);
                (SmallBlocks.realloc(block, layout(bytes), bytes + index % 3 * 100), bytes)
            };
            let blocks: Vec<_> = sizes.enumerate().map(fill).collect();
            assert!(is_in_region(blocks[0].0) && TAKEN.load(Relaxed) > REGION_BYTES - LARGEST);
            for (index, (block, bytes)) in blocks.into_iter().enumerate() {
                assert!(std::slice::from_raw_parts(block, bytes).iter().all(|&byte| byte == index as u8));
                SmallBlocks.dealloc(block, layout(bytes + index % 3 * 100));
            }
        }
    }
}
