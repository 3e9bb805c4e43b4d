//! Indivisible accesses of 16 bytes, on a CPU with AVX.

use std::arch::x86_64::__m128i;
use std::mem::transmute;

/// # Safety
/// The address must be valid and aligned, and the CPU must have such accesses.
#[inline(always)]
pub unsafe fn load(address: usize) -> u128 {
    // SAFETY: the caller's promise. A volatile access of a vector is one `movdqa`.
    unsafe { transmute((address as *const __m128i).read_volatile()) }
}

/// # Safety
/// As for [`load`].
#[inline(always)]
pub unsafe fn store(address: usize, bits: u128) {
    // SAFETY: likewise.
    unsafe { (address as *mut __m128i).write_volatile(transmute::<u128, __m128i>(bits)) }
}

/// Copies a multiple of 16 bytes, as if through a temporary array.
///
/// # Safety
/// As for [`load`], for both ranges.
#[inline(always)]
pub unsafe fn copy(from: usize, to: usize, bytes: usize) {
    // SAFETY: the caller's promise. Every piece then begins and ends at a multiple of 16.
    unsafe { super::move_whole(from as *const __m128i, to as *mut __m128i, bytes / 16) }
}
