//! Memory for what the VM knows about classes and code. What generated code addresses directly (hubs, cells, tables and
//! profiles) lies below 2 GB.

mod arena;
mod ranges;

use std::ops::Range;
use std::sync::OnceLock;

use parking_lot::Mutex;

pub use arena::Arena;
pub(crate) use arena::mortal_bytes;
pub(crate) use ranges::Ranges;

use crate::{JResult, Thread};

const SIZE: usize = 384 << 20;

static START: OnceLock<usize> = OnceLock::new();
/// Offsets from `START`. Free memory is zeroed.
static SPACE: Mutex<Ranges> = Mutex::new(Ranges::new());
/// Large hash tables of hubs have the end of the space. Between hubs they would spread the ids out, and so make later
/// tables larger still.
const TABLES_OFFSET: usize = 256 << 20;
static TABLES: Mutex<Ranges> = Mutex::new(Ranges::new());

/// The space is used up.
#[derive(Debug)]
pub struct Exhausted;

pub(crate) fn reserve() -> Result<(), String> {
    let start = heap::address_space::reserve_low(SIZE).ok_or("could not reserve addresses for class metadata")?;
    START.set(start).map_err(|_| "a VM already exists in this process".to_owned())
}

fn take_chunk(bytes: usize) -> Result<Range<usize>, Exhausted> {
    let start = START.get().ok_or(Exhausted)? + SPACE.lock().take(bytes, TABLES_OFFSET).ok_or(Exhausted)?;
    Ok(start..start + bytes)
}

fn take_table(bytes: usize) -> Result<Range<usize>, Exhausted> {
    let offset = TABLES_OFFSET + TABLES.lock().take(bytes, SIZE - TABLES_OFFSET).ok_or(Exhausted)?;
    let start = START.get().ok_or(Exhausted)? + offset;
    Ok(start..start + bytes)
}

/// # Safety
/// The chunk must come from [`take_chunk`] or [`take_table`], and nothing in it may be used again.
unsafe fn return_chunk(chunk: Range<usize>) {
    // SAFETY: the caller's promise.
    unsafe { std::ptr::write_bytes(chunk.start as *mut u8, 0, chunk.len()) };
    match chunk.start - START.get().expect("the space is reserved") {
        offset @ ..TABLES_OFFSET => SPACE.lock().give_back(offset, chunk.len()),
        offset => TABLES.lock().give_back(offset - TABLES_OFFSET, chunk.len()),
    }
}

/// The 32-bit address of something in low memory.
pub fn low_address<T: ?Sized>(item: &T) -> u32 {
    u32::try_from(std::ptr::from_ref(item).addr()).expect("an item in low memory")
}

pub fn used_bytes() -> usize {
    SPACE.lock().used() + TABLES.lock().used()
}

/// Whether applications may define no more classes. What is left serves the classes that exist, and the JDK's.
pub(crate) fn is_full() -> bool {
    const RESERVE: usize = 16 << 20;
    let is_over_limit = |limit| used_bytes().max(mortal_bytes()) > limit;
    crate::vm().options.max_metaspace_size.is_some_and(is_over_limit) || SPACE.lock().used() > TABLES_OFFSET - RESERVE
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
    let is_inside = |&start: &usize| (start..=start + SIZE - size_of::<T>()).contains(&address);
    address.is_multiple_of(align_of::<T>()) && START.get().is_some_and(is_inside)
}
