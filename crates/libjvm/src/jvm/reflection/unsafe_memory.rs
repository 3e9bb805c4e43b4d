//! The natives of `jdk.internal.misc.Unsafe` that read, write and allocate raw memory.
//!
//! Java code vouches for every address. Nothing here can collect, so an object stays where it is during an access.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicI64, fence};

use runtime::handle::address_of;
use runtime::native::{Natives, Parameter};
use runtime::{Handle, IntoBits, JResult, Thread};

pub(super) const UNSAFE: &str = "jdk/internal/misc/Unsafe";

/// With no base, the offset is an address.
pub(super) fn address(base: Option<Handle>, offset: i64) -> usize {
    address_of(base).wrapping_add(offset as usize)
}

/// A type that `Unsafe` has accessors for.
trait Accessed: Parameter + IntoBits + 'static {
    /// # Safety
    /// `address` must hold a value of this type.
    unsafe fn load(address: usize) -> Self;

    /// # Safety
    /// `address` must have room for a value of this type.
    unsafe fn store(self, address: usize);
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Accessed for $type {
            unsafe fn load(address: usize) -> Self {
                let pointer = address as *const Self;
                // SAFETY: the caller vouches for the address.
                unsafe { if pointer.is_aligned() { pointer.read_volatile() } else { pointer.read_unaligned() } }
            }

            unsafe fn store(self, address: usize) {
                let pointer = address as *mut Self;
                // SAFETY: the caller vouches for the address.
                unsafe { if pointer.is_aligned() { pointer.write_volatile(self) } else { pointer.write_unaligned(self) } }
            }
        }
    )*};
}
numbers!(i8, u16, i16, i32, i64, f32, f64);

impl Accessed for bool {
    unsafe fn load(address: usize) -> Self {
        // SAFETY: a boolean is a byte.
        unsafe { i8::load(address) != 0 }
    }

    unsafe fn store(self, address: usize) {
        // SAFETY: a boolean is a byte.
        unsafe { i8::from(self).store(address) }
    }
}

fn get<T: Accessed, const VOLATILE: bool>(_: &mut Thread, _: Handle, base: Option<Handle>, offset: i64) -> JResult<T> {
    if VOLATILE {
        runtime::ordering::before_volatile_load();
    }
    // SAFETY: Java code vouches for the address.
    let value = unsafe { T::load(address(base, offset)) };
    if VOLATILE {
        fence(std::sync::atomic::Ordering::Acquire);
    }
    Ok(value)
}

fn put<T: Accessed, const VOLATILE: bool>(
    _: &mut Thread,
    _: Handle,
    base: Option<Handle>,
    offset: i64,
    value: T,
) -> JResult<()> {
    if VOLATILE {
        fence(std::sync::atomic::Ordering::Release);
    }
    // SAFETY: Java code vouches for the address.
    unsafe { value.store(address(base, offset)) };
    if VOLATILE {
        fence(SeqCst);
    }
    Ok(())
}

macro_rules! register_accessors {
    ($natives:ident, $($name:literal: $type:ty),*) => {$(
        $natives.add(UNSAFE, concat!("get", $name), get::<$type, false>);
        $natives.add(UNSAFE, concat!("put", $name), put::<$type, false>);
        $natives.add(UNSAFE, concat!("get", $name, "Volatile"), get::<$type, true>);
        $natives.add(UNSAFE, concat!("put", $name, "Volatile"), put::<$type, true>);
    )*};
}

macro_rules! register_exchanges {
    ($natives:ident, $($name:literal: $type:ty, $atomic:ty);*) => {$({
        fn exchange(base: Option<Handle>, offset: i64, expected: $type, new: $type) -> Result<$type, $type> {
            // SAFETY: Java code vouches for the address and its alignment.
            unsafe { <$atomic>::from_ptr(address(base, offset) as *mut $type) }.compare_exchange(expected, new, SeqCst, SeqCst)
        }
        $natives.add(UNSAFE, concat!("compareAndSet", $name), |_: &mut Thread, _: Handle, base, offset, expected, new| {
            Ok(exchange(base, offset, expected, new).is_ok())
        });
        $natives.add(UNSAFE, concat!("compareAndExchange", $name), |_: &mut Thread, _: Handle, base, offset, expected, new| {
            Ok(exchange(base, offset, expected, new).unwrap_or_else(|found| found))
        });
    })*};
}

pub(super) fn register(natives: &mut Natives) {
    register_accessors!(natives, "Boolean": bool, "Byte": i8, "Char": u16, "Short": i16, "Int": i32, "Long": i64);
    register_accessors!(natives, "Float": f32, "Double": f64);
    register_exchanges!(natives, "Int": i32, AtomicI32; "Long": i64, AtomicI64);
    natives.add(UNSAFE, "fullFence", |_: &mut Thread| {
        fence(SeqCst);
        Ok(())
    });
    natives.add(UNSAFE, "allocateMemory0", |t: &mut Thread, this: Handle, bytes: i64| reallocate(t, this, 0, bytes));
    natives.add(UNSAFE, "reallocateMemory0", reallocate);
    natives.add(UNSAFE, "freeMemory0", free);
    natives.add(UNSAFE, "setMemory0", set_memory);
    natives.add(UNSAFE, "copyMemory0", copy_memory);
    natives.add(UNSAFE, "copySwapMemory0", copy_swap_memory);
}

fn reallocate(_: &mut Thread, _: Handle, old: i64, bytes: i64) -> JResult<i64> {
    // SAFETY: Java code vouches that the old address is null or came from here.
    Ok(unsafe { libc::realloc(old as *mut _, bytes as usize) } as i64)
}

fn free(_: &mut Thread, _: Handle, address: i64) -> JResult<()> {
    // SAFETY: Java code vouches that the address came from `reallocate`.
    unsafe { libc::free(address as *mut _) };
    Ok(())
}

fn set_memory(_: &mut Thread, _: Handle, base: Option<Handle>, offset: i64, bytes: i64, value: i8) -> JResult<()> {
    // SAFETY: Java code vouches for the range.
    unsafe { (address(base, offset) as *mut u8).write_bytes(value as u8, bytes as usize) };
    Ok(())
}

fn copy_memory(
    _: &mut Thread,
    _: Handle,
    from: Option<Handle>,
    from_offset: i64,
    to: Option<Handle>,
    to_offset: i64,
    bytes: i64,
) -> JResult<()> {
    // SAFETY: Java code vouches for both ranges.
    unsafe { runtime::move_aligned(address(from, from_offset), address(to, to_offset), bytes as usize) };
    Ok(())
}

#[allow(clippy::too_many_arguments)]
fn copy_swap_memory(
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
    let copied = unsafe { std::slice::from_raw_parts_mut(address(to, to_offset) as *mut u8, bytes as usize) };
    match element_size {
        2 => reverse_each::<2>(copied),
        4 => reverse_each::<4>(copied),
        _ => reverse_each::<8>(copied),
    }
    Ok(())
}
