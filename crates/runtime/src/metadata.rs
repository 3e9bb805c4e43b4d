//! Memory below 2 GB for what generated code addresses directly: hubs, cells, tables and profiles.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};

use crate::{JResult, Thread};

const SIZE: usize = 384 << 20;

static NEXT: AtomicUsize = AtomicUsize::new(0);
static START: OnceLock<usize> = OnceLock::new();

/// The space is used up.
#[derive(Debug)]
pub struct Exhausted;

pub(crate) fn reserve() -> Result<(), String> {
    let start = heap::address_space::reserve_low(SIZE).ok_or("could not reserve addresses for class metadata")?;
    START.set(start).map_err(|_| "a VM already exists in this process")?;
    NEXT.store(start, Relaxed);
    Ok(())
}

/// The address of `bytes` zeroed bytes, aligned to 8, that are never freed.
pub fn allocate(bytes: usize) -> Result<usize, Exhausted> {
    let end = START.get().ok_or(Exhausted)? + SIZE;
    let bytes = bytes.next_multiple_of(8);
    NEXT.fetch_update(Relaxed, Relaxed, |next| next.checked_add(bytes).filter(|&new| new <= end)).map_err(|_| Exhausted)
}

/// Moves `value` into low memory, followed by `extra` zeroed bytes.
pub fn place<T>(value: T, extra: usize) -> Result<&'static mut T, Exhausted> {
    const { assert!(align_of::<T>() <= 8) };
    let pointer = allocate(size_of::<T>() + extra)? as *mut T;
    // SAFETY: the memory is fresh, large enough, aligned, and never freed.
    unsafe {
        pointer.write(value);
        Ok(&mut *pointer)
    }
}

/// `count` zeroed words.
pub fn words(count: usize) -> Result<&'static [AtomicU32], Exhausted> {
    let address = allocate(count * size_of::<AtomicU32>())?;
    // SAFETY: the memory is fresh, zeroed, large enough, aligned, and never freed.
    Ok(unsafe { std::slice::from_raw_parts(address as *const AtomicU32, count) })
}

/// The 32-bit address of something in low memory.
pub fn low_address<T: ?Sized>(item: &T) -> u32 {
    u32::try_from(std::ptr::from_ref(item).addr()).expect("an item in low memory")
}

pub fn used_bytes() -> usize {
    START.get().map_or(0, |start| NEXT.load(Relaxed) - start)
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

/// Whether a `T` at `address` would lie, aligned, in the part that is in use.
pub fn holds<T>(address: usize) -> bool {
    let is_inside = |start: &usize| (*start..=NEXT.load(Relaxed).saturating_sub(size_of::<T>())).contains(&address);
    address.is_multiple_of(align_of::<T>()) && START.get().is_some_and(is_inside)
}
