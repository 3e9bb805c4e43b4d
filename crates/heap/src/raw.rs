//! Reads and writes the heap and its side tables by address.
//!
//! The crate passes only aligned addresses inside its own mappings. That follows from the contracts of its public
//! `unsafe` functions, which are the only way for an address to come in.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, AtomicUsize};

use os::address_space::{Frontier, HUGE_PAGE};

/// An atomic integer: valid for any bits, and shareable between threads.
pub trait Cell: Sync + 'static {}
impl Cell for AtomicU8 {}
impl Cell for AtomicU16 {}
impl Cell for AtomicU32 {}
impl Cell for AtomicU64 {}
impl Cell for AtomicUsize {}

#[inline(always)]
pub fn cell<T: Cell>(address: usize) -> &'static T {
    // SAFETY: see the module's comment.
    unsafe { &*(address as *const T) }
}

/// Reads memory that no other thread is writing.
#[inline(always)]
pub fn read<T: Copy>(address: usize) -> T {
    // SAFETY: see the module's comment.
    unsafe { (address as *const T).read_unaligned() }
}

#[inline(always)]
pub fn write<T: Copy>(address: usize, value: T) {
    // SAFETY: see the module's comment.
    unsafe { (address as *mut T).write_unaligned(value) }
}

pub fn fill(range: Range<usize>, byte: u8) {
    // SAFETY: see the module's comment.
    unsafe { std::ptr::write_bytes(range.start as *mut u8, byte, range.len()) }
}

/// Makes the pages of `range`, which is free and zero, resident.
pub fn touch(range: Range<usize>) {
    const SMALLEST_PAGE: usize = 4 << 10;
    // SAFETY: see the module's comment.
    range.step_by(SMALLEST_PAGE).for_each(|address| unsafe { (address as *mut u8).write_volatile(0) });
}

/// Gives back the whole pages inside `range`, which is free.
pub fn release(range: Range<usize>) {
    // SAFETY: see the module's comment.
    unsafe { os::address_space::release(range) }
}

/// Copies an object, though perhaps not its header. Most are small enough for two overlapping moves.
#[inline(always)]
pub fn copy_object(from: usize, to: usize, bytes: usize) {
    #[inline(always)]
    fn copy_ends<T: Copy>(from: usize, to: usize, bytes: usize) {
        let last = bytes - size_of::<T>();
        write(to, read::<T>(from));
        write(to + last, read::<T>(from + last));
    }
    match bytes {
        16..=32 => copy_ends::<[u64; 2]>(from, to, bytes),
        33..=64 => copy_ends::<[u64; 4]>(from, to, bytes),
        ..16 => {}
        // SAFETY: see the module's comment. An object and its copy never overlap.
        _ => unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, bytes) },
    }
}

#[inline(always)]
pub fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch has no effect that a program can see, at any address.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8)
    };
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// The memory of a side table, which is committed along with the part of the heap that it covers.
pub struct Backing {
    frontier: Frontier,
    start: usize,
    covered_start: usize,
    covered_by_byte: usize,
}

impl Backing {
    /// Returns whether the entries for the heap below `address` are writable now.
    pub fn cover(&mut self, address: usize) -> bool {
        self.frontier.commit_to(self.start + (address - self.covered_start).div_ceil(self.covered_by_byte))
    }
}

/// One `T` for every `1 << SHIFT` bytes of a part of the heap.
pub struct SideTable<T, const SHIFT: u32> {
    /// Where the entry for address zero would be.
    base: usize,
    entry: PhantomData<T>,
}

impl<T, const SHIFT: u32> Clone for SideTable<T, SHIFT> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const SHIFT: u32> Copy for SideTable<T, SHIFT> {}

impl<T: Cell, const SHIFT: u32> SideTable<T, SHIFT> {
    /// Whole huge pages, so that tables can follow each other in one mapping.
    pub fn bytes_for(covered: &Range<usize>) -> usize {
        ((covered.len() >> SHIFT) * size_of::<T>()).next_multiple_of(HUGE_PAGE)
    }

    pub fn backing(self, covered: &Range<usize>) -> Backing {
        let frontier = Frontier::new(self.entries(covered.clone()));
        Backing {
            frontier,
            covered_start: covered.start,
            covered_by_byte: (1 << SHIFT) / size_of::<T>(),
            start: self.entry_address(covered.start),
        }
    }

    pub fn new(memory: usize, covered: &Range<usize>) -> Self {
        Self { base: memory.wrapping_sub((covered.start >> SHIFT) * size_of::<T>()), entry: PhantomData }
    }

    #[inline(always)]
    pub fn entry_address(self, address: usize) -> usize {
        self.base.wrapping_add((address >> SHIFT) * size_of::<T>())
    }

    #[inline(always)]
    pub fn at(self, address: usize) -> &'static T {
        cell(self.entry_address(address))
    }

    /// The memory of every entry that covers part of `range`.
    #[inline]
    pub fn entries(self, range: Range<usize>) -> Range<usize> {
        self.entry_address(range.start)..self.entry_address(range.end.next_multiple_of(1 << SHIFT))
    }
}
