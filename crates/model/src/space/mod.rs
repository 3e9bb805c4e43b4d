//! Memory for what the VM knows about classes and code. What generated code addresses directly (hubs, cells, tables and
//! profiles) lies in low memory.

mod arena;
mod link;
mod ranges;
mod region;

use std::ops::Range;
use std::sync::OnceLock;

pub use arena::{Arena, mortal_bytes};
pub use link::{Link, NoUnloading};
use os::address_space::{self, Frontier, Mapping};
use parking_lot::Mutex;
pub use region::Region;

/// The space takes what the heap and the code leave below 2 GB, within these bounds.
const MIN_SIZE: usize = 128 << 20;
const MAX_SIZE: usize = 1280 << 20;

/// A multiple of every page size.
const PART_ALIGNMENT: usize = 2 << 20;
/// What applications cannot fill with classes. It serves the classes that exist, and the JDK's.
const RESERVE: usize = 16 << 20;

/// A hub's table of supertypes is the smaller the closer their ids lie, so some things are kept apart from the rest.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    General,
    /// The hubs whose ids go into those tables.
    SecondaryHubs,
    /// The large ones of those tables, and root cells.
    Tables,
}

/// Free memory is zeroed.
struct Spaces {
    /// Where each [`Part`] starts, and the last ends.
    bounds: [usize; 4],
    parts: [Mutex<Region>; 3],
}

static SPACES: OnceLock<Spaces> = OnceLock::new();

/// The space is used up.
#[derive(Debug)]
pub struct Exhausted;

/// Leaves `code_bytes` of low memory for code.
pub fn reserve(code_bytes: usize) -> Result<(), String> {
    let room = address_space::low_room().saturating_sub(code_bytes).clamp(MIN_SIZE, MAX_SIZE);
    // Other code in the process may lie in the way.
    let sizes = std::iter::successors(Some(room), |size| Some(size / 2));
    let mapping = sizes.take_while(|&size| size >= MIN_SIZE).find_map(Mapping::low);
    let range = mapping.ok_or("could not reserve addresses for class metadata")?.leak();
    let sixteenths = |count: usize| (range.start + range.len() / 16 * count) / PART_ALIGNMENT * PART_ALIGNMENT;
    let bounds = [range.start, sixteenths(13), sixteenths(14), range.end];
    let part = |index: usize| bounds[index]..bounds[index + 1];
    let parts = std::array::from_fn(|index| Mutex::new(Region::new(part(index), Frontier::new(part(index)))));
    SPACES.set(Spaces { bounds, parts }).map_err(|_| "a VM already exists in this process".to_owned())
}

fn parts() -> &'static [Mutex<Region>] {
    SPACES.get().map_or(&[], |spaces| &spaces.parts)
}

/// The general part serves the others once they are full.
fn take_chunk(part: Part, bytes: usize) -> Result<Range<usize>, Exhausted> {
    let take = |part: Part, reserve| parts().get(part as usize)?.lock().take(bytes, reserve);
    take(part, 0).or_else(|| take(Part::General, RESERVE)).ok_or(Exhausted)
}

/// The address of zeroed low memory that is never freed.
pub fn take_for_good(bytes: usize) -> Result<usize, Exhausted> {
    Ok(take_chunk(Part::Tables, bytes)?.start)
}

/// # Safety
/// The chunk must come from [`take_chunk`], and nothing in it may be used again.
unsafe fn return_chunk(chunk: Range<usize>) {
    let spaces = SPACES.get().expect("the space is reserved");
    let space = &spaces.parts[spaces.bounds.partition_point(|&bound| bound <= chunk.start) - 1];
    // SAFETY: the caller's promise.
    unsafe {
        std::ptr::write_bytes(chunk.start as *mut u8, 0, chunk.len());
        space.lock().give_back(chunk);
    }
}

/// After unloading, which has just freed `freed_bytes` as [`mortal_bytes`] counts them.
pub fn release_free_pages(freed_bytes: usize) {
    /// More than the classes that a steady program drops between two collections.
    const WORTH_TRIMMING: usize = 16 << 20;
    parts().iter().for_each(|part| part.lock().release_free_pages());
    if freed_bytes >= WORTH_TRIMMING {
        // Most of what the VM knows about a class is in the C library's heap.
        os::process::trim_native_heap();
    }
}

pub fn reserved() -> Range<usize> {
    SPACES.get().map_or(0..0, |&Spaces { bounds: [start, .., end], .. }| start..end)
}

pub fn used_bytes() -> usize {
    parts().iter().map(|part| part.lock().used()).sum()
}

/// Whether a `T` at `address` would lie, aligned, in the space.
pub fn holds<T>(address: usize) -> bool {
    let is_inside =
        |&Spaces { bounds: [start, .., end], .. }: &Spaces| (start..=end - size_of::<T>()).contains(&address);
    address.is_multiple_of(align_of::<T>()) && SPACES.get().is_some_and(is_inside)
}

/// Whether applications may define no more classes.
pub fn is_full(limit: Option<usize>) -> bool {
    let is_over_limit = limit.is_some_and(|limit| used_bytes().max(mortal_bytes()) > limit);
    is_over_limit || parts().get(Part::General as usize).is_none_or(|part| part.lock().unused() < RESERVE)
}
