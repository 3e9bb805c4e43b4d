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
