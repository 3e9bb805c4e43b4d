//! Connects the heap to threads: allocation, roots, collections and `java.lang.ref`.

mod allocation;
mod collection;
pub mod references;
mod roots;

use heap::{Config, Heap};

pub use allocation::{ThreadState, allocate, allocate_at_hand, allocate_in_buffer, allocate_pinned};
pub(crate) use collection::collect_for_metadata;
pub use collection::{
    Statistics, collect, collect_on_request, for_each_object, instances_of, statistics, time_since_full_collection,
};
pub use roots::{Root, WeakRoot};

use crate::options::Options;
use crate::{Handle, process, vm};

const MIN_HEAP: usize = 2 << 20;
/// More tracing threads than this mostly wait for memory.
const MAX_DEFAULT_THREADS: usize = 8;

pub fn create_heap(options: &Options) -> Result<Heap, String> {
    let memory = process::memory(options);
    let (max_bytes, initial_bytes) = (options.heap_limit(memory), options.initial_heap(memory));
    if max_bytes < MIN_HEAP {
        return Err("Too small maximum heap".to_owned());
    }
    if initial_bytes > max_bytes {
        return Err("Initial heap size set to a larger value than the maximum heap size".to_owned());
    }
    let processors = process::processors(options);
    let threads = options.parallel_gc_threads.map_or(processors.min(MAX_DEFAULT_THREADS), |count| count as usize);
    collection::start_clock();
    let (compressed_references, stress) = (options.use_compressed_oops, options.stress_gc);
    let (min_nursery_bytes, max_nursery_bytes) = (options.new_size, options.max_new_size);
    Heap::new(Config {
        max_bytes,
        initial_bytes,
        min_nursery_bytes,
        max_nursery_bytes,
        compressed_references,
        stress,
        verifies: options.verify_before_gc || options.verify_after_gc,
        threads,
    })
}

/// # Safety
/// `slot` must be the current address of a reference field or element.
#[inline]
pub unsafe fn load_ref(slot: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { vm().heap.load(slot) }
}

/// A releasing store, and its card mark.
///
/// # Safety
/// As for [`load_ref`], and `value` must be zero or the current address of an object.
#[inline]
pub unsafe fn store_ref(slot: usize, value: usize) {
    // SAFETY: the caller's promise.
    unsafe { vm().heap.store(slot, value) }
}

/// Returns what the slot held, which is `expected` if it was replaced.
///
/// # Safety
/// As for [`store_ref`].
#[inline]
pub unsafe fn compare_exchange_ref(slot: usize, expected: usize, value: usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { vm().heap.compare_exchange(slot, expected, value) }
}

/// Records that references were written in bulk.
#[inline]
pub fn dirty_range(start: usize, bytes: usize) {
    vm().heap.dirty_range(start, bytes);
}

/// Keeps an object alive and at its address until as many calls of [`unpin`].
pub fn pin(object: Handle) {
    // SAFETY: a handle holds a current address.
    unsafe { vm().heap.pin(object.address()) }
}

pub fn unpin(object: Handle) {
    vm().heap.unpin(object.address());
}
