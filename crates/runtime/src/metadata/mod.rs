//! Memory for what the VM knows about classes and code. What generated code addresses directly (hubs, cells, tables and
//! profiles) lies below 2 GB.

mod arena;
mod ranges;
mod space;

use std::ops::Range;
use std::sync::OnceLock;

use heap::address_space::{self, Frontier, Mapping};
use parking_lot::Mutex;

pub use arena::Arena;
pub(crate) use arena::mortal_bytes;
pub(crate) use space::Space;

use crate::{JResult, Thread};

/// The space takes what the heap and the code leave below 2 GB, within these bounds.
const MIN_SIZE: usize = 128 << 20;
const MAX_SIZE: usize = 1280 << 20;

/// A multiple of every page size.
const TABLES_ALIGNMENT: usize = 2 << 20;
/// What applications cannot fill with classes. It serves the classes that exist, and the JDK's.
const RESERVE: usize = 16 << 20;

/// Free memory is zeroed.
struct Spaces {
    range: Range<usize>,
    general: Mutex<Space>,
    /// Large hash tables of hubs, and root cells. Between hubs they would spread the ids out, and so make later tables
    /// larger still.
    tables: Mutex<Space>,
    tables_start: usize,
}

static SPACES: OnceLock<Spaces> = OnceLock::new();

/// The space is used up.
#[derive(Debug)]
pub struct Exhausted;

pub(crate) fn reserve() -> Result<(), String> {
    let room = address_space::low_room().saturating_sub(crate::exec::CODE_SPACE_BYTES).clamp(MIN_SIZE, MAX_SIZE);
    // Other code in the process may lie in the way.
    let sizes = std::iter::successors(Some(room), |size| Some(size / 2));
    let mapping = sizes.take_while(|&size| size >= MIN_SIZE).find_map(Mapping::low);
    let range = mapping.ok_or("could not reserve addresses for class metadata")?.leak();
    let tables_start = (range.end - range.len() / 5) / TABLES_ALIGNMENT * TABLES_ALIGNMENT;
    let [general, tables] = [range.start..tables_start, tables_start..range.end]
        .map(|part| Mutex::new(Space::new(part.clone(), Frontier::new(part))));
    SPACES
        .set(Spaces { range, general, tables, tables_start })
        .map_err(|_| "a VM already exists in this process".to_owned())
}

fn take_chunk(bytes: usize) -> Result<Range<usize>, Exhausted> {
    SPACES.get().and_then(|spaces| spaces.general.lock().take(bytes, 0)).ok_or(Exhausted)
}

/// A table lies among the hubs only once its own part of the space is full.
fn take_table(bytes: usize) -> Result<Range<usize>, Exhausted> {
    let spaces = SPACES.get().ok_or(Exhausted)?;
    let apart = spaces.tables.lock().take(bytes, 0);
    apart.or_else(|| spaces.general.lock().take(bytes, RESERVE)).ok_or(Exhausted)
}

/// The address of zeroed low memory that is never freed.
pub(crate) fn take_for_good(bytes: usize) -> Result<usize, Exhausted> {
    Ok(take_table(bytes)?.start)
}

/// # Safety
/// The chunk must come from [`take_chunk`] or [`take_table`], and nothing in it may be used again.
unsafe fn return_chunk(chunk: Range<usize>) {
    let spaces = SPACES.get().expect("the space is reserved");
    let space = if chunk.start < spaces.tables_start { &spaces.general } else { &spaces.tables };
    // SAFETY: the caller's promise.
    unsafe {
        std::ptr::write_bytes(chunk.start as *mut u8, 0, chunk.len());
        space.lock().give_back(chunk);
    }
}

/// After unloading, which has just freed `freed_bytes` as [`mortal_bytes`] counts them.
pub(crate) fn release_free_pages(freed_bytes: usize) {
    /// More than the classes that a steady program drops between two collections.
    const WORTH_TRIMMING: usize = 16 << 20;
    for space in SPACES.get().into_iter().flat_map(|spaces| [&spaces.general, &spaces.tables]) {
        space.lock().release_free_pages();
    }
    if freed_bytes >= WORTH_TRIMMING {
        // Most of what the VM knows about a class is in the C library's heap, which keeps free pages unless it is told.
        // SAFETY: `malloc_trim` has no preconditions.
        unsafe { libc::malloc_trim(0) };
    }
}

/// The 32-bit address of something in low memory.
pub fn low_address<T: ?Sized>(item: &T) -> u32 {
    u32::try_from(std::ptr::from_ref(item).addr()).expect("an item in low memory")
}

pub fn used_bytes() -> usize {
    SPACES.get().map_or(0, |spaces| spaces.general.lock().used() + spaces.tables.lock().used())
}

/// Whether applications may define no more classes.
pub(crate) fn is_full() -> bool {
    let is_over_limit = |limit| used_bytes().max(mortal_bytes()) > limit;
    crate::vm().options.max_metaspace_size.is_some_and(is_over_limit)
        || SPACES.get().is_none_or(|spaces| spaces.general.lock().unused() < RESERVE)
}

pub trait OrThrow<T> {
    /// Turns exhaustion into an `OutOfMemoryError`.
    fn or_throw(self, t: &mut Thread) -> JResult<T>;
}

impl<T> OrThrow<T> for Result<T, Exhausted> {
    fn or_throw(self, t: &mut Thread) -> JResult<T> {
        self.map_err(|Exhausted| t.throw_out_of_memory("Metaspace"))
    }
}

/// Whether a `T` at `address` would lie, aligned, in the space.
pub fn holds<T>(address: usize) -> bool {
    let is_inside = |Spaces { range, .. }: &Spaces| (range.start..=range.end - size_of::<T>()).contains(&address);
    address.is_multiple_of(align_of::<T>()) && SPACES.get().is_some_and(is_inside)
}
