//! Reads, writes and allocates raw memory.
//!
//! Java code vouches for every address. Nothing here can collect, so an object stays where it is during an access.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use layout::SlotAddress;
use runtime::{Handle, JResult, Thread};

/// With no base, the offset is an address.
#[inline]
pub(super) fn address(t: &Thread, base: Option<Handle>, offset: i64) -> SlotAddress {
    match t.raw_or_null(base) {
        Some(base) => base.address().slot(offset as usize),
        None => SlotAddress::outside_heap(offset as usize),
    }
}

/// A type that `Unsafe` has accessors for.
pub(super) trait Accessed {
    /// # Safety
    /// `address` must hold a value of this type.
    unsafe fn load(address: SlotAddress) -> Self;

    /// # Safety
    /// `address` must have room for a value of this type.
    unsafe fn store(self, address: SlotAddress);
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Accessed for $type {
            unsafe fn load(address: SlotAddress) -> Self {
                let pointer = address.pointer::<Self>();
                // SAFETY: the caller vouches for the address.
                unsafe { if pointer.is_aligned() { pointer.read_volatile() } else { pointer.read_unaligned() } }
            }

            unsafe fn store(self, address: SlotAddress) {
                let pointer = address.pointer::<Self>();
                // SAFETY: the caller vouches for the address.
                unsafe { if pointer.is_aligned() { pointer.write_volatile(self) } else { pointer.write_unaligned(self) } }
            }
        }
    )*};
}
numbers!(i8, u16, i16, i32, i64, f32, f64);

impl Accessed for bool {
    unsafe fn load(address: SlotAddress) -> Self {
        // SAFETY: a boolean is a byte.
        unsafe { i8::load(address) != 0 }
    }

    unsafe fn store(self, address: SlotAddress) {
        // SAFETY: a boolean is a byte.
        unsafe { i8::from(self).store(address) }
    }
}

pub(super) fn get<T: Accessed, const VOLATILE: bool>(
    t: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
) -> JResult<T> {
    if VOLATILE {
        runtime::fields::before_volatile_load();
    }
    // SAFETY: Java code vouches for the address.
    let value = unsafe { T::load(address(t, base, offset)) };
    if VOLATILE {
        fence(std::sync::atomic::Ordering::Acquire);
    }
    Ok(value)
}

pub(super) fn put<T: Accessed, const VOLATILE: bool>(
    t: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
    value: T,
) -> JResult<()> {
    if VOLATILE {
        fence(std::sync::atomic::Ordering::Release);
    }
    // SAFETY: Java code vouches for the address.
    unsafe { value.store(address(t, base, offset)) };
    if VOLATILE {
        fence(SeqCst);
    }
    Ok(())
}

pub(super) fn reallocate(_: &mut Thread, _: Handle, old: i64, bytes: i64) -> JResult<i64> {
    // SAFETY: Java code vouches that the old address is null or came from here.
    Ok(unsafe { libc::realloc(old as *mut _, bytes as usize) } as i64)
}

pub(super) fn free(_: &mut Thread, _: Handle, address: i64) -> JResult<()> {
    // SAFETY: Java code vouches that the address came from `reallocate`.
    unsafe { libc::free(address as *mut _) };
    Ok(())
}

pub(super) fn set_memory(
    t: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
    bytes: i64,
    value: i8,
) -> JResult<()> {
    // SAFETY: Java code vouches for the range.
    unsafe { address(t, base, offset).pointer::<u8>().write_bytes(value as u8, bytes as usize) };
    Ok(())
}

pub(super) fn copy_memory(
    t: &mut Thread,
    _: Handle,
    from: Option<Handle>,
    from_offset: i64,
    to: Option<Handle>,
    to_offset: i64,
    bytes: i64,
) -> JResult<()> {
    // SAFETY: Java code vouches for both ranges.
    unsafe {
        kernels::move_aligned(address(t, from, from_offset).get(), address(t, to, to_offset).get(), bytes as usize)
    };
    Ok(())
}

#[allow(clippy::too_many_arguments)]
pub(super) fn copy_swap_memory(
    t: &mut Thread,
    this: Handle,
    from: Option<Handle>,
    from_offset: i64,
    to: Option<Handle>,
    to_offset: i64,
    bytes: i64,
    element_size: i64,
) -> JResult<()> {
    fn reverse_each<const SIZE: usize>(bytes: &mut [u8]) {
        bytes.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|element| element.reverse());
    }
    copy_memory(t, this, from, from_offset, to, to_offset, bytes)?;
    // SAFETY: Java code vouches for the range.
    let copied = unsafe { std::slice::from_raw_parts_mut(address(t, to, to_offset).pointer::<u8>(), bytes as usize) };
    match element_size {
        2 => reverse_each::<2>(copied),
        4 => reverse_each::<4>(copied),
        _ => reverse_each::<8>(copied),
    }
    Ok(())
}

/// A type that `Unsafe` can compare and exchange.
pub(super) trait Exchanged: Copy + PartialEq {
    /// Returns what was there.
    ///
    /// # Safety
    /// `address` must hold an aligned value of this type.
    unsafe fn exchange(address: SlotAddress, expected: Self, new: Self) -> Self;
}

macro_rules! exchanged {
    ($($type:ty: $atomic:ty),*) => {$(
        impl Exchanged for $type {
            unsafe fn exchange(address: SlotAddress, expected: Self, new: Self) -> Self {
                // SAFETY: the caller vouches for the address.
                let atomic = unsafe { <$atomic>::from_ptr(address.pointer()) };
                atomic.compare_exchange(expected, new, SeqCst, SeqCst).unwrap_or_else(|found| found)
            }
        }
    )*};
}

exchanged!(i32: AtomicI32, i64: AtomicI64);

pub(super) fn exchange<T: Exchanged>(
    t: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
    expected: T,
    new: T,
) -> T {
    // SAFETY: Java code vouches for the address and its alignment.
    unsafe { T::exchange(address(t, base, offset), expected, new) }
}

pub(super) fn compare_and_set<T: Exchanged>(
    t: &mut Thread,
    this: Handle,
    base: Option<Handle>,
    offset: i64,
    expected: T,
    new: T,
) -> bool {
    exchange(t, this, base, offset, expected, new) == expected
}
