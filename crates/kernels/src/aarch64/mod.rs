//! What the shared kernels need of AArch64. Its digests, GHASH and ChaCha20 are those of crates.

pub(crate) mod lanes;
pub(crate) mod rounds;

pub(crate) use asm::aarch64::CpuFeatures;
use layout::kernel::Kernel;

use crate::Abilities;

pub(crate) type WideCounter = crate::OneByOne;

pub(crate) fn abilities(_: &CpuFeatures) -> Abilities {
    Abilities { lanes: true, rounds: std::arch::is_aarch64_feature_detected!("aes"), wide_counter: false, fma: true }
}

pub(crate) fn function(_: Kernel, _: &CpuFeatures) -> Option<*const ()> {
    None
}

/// No option hides an extension that a crate would use.
pub(crate) fn allows_crate(_: Kernel, _: &CpuFeatures) -> bool {
    true
}

/// `ld1` and `st1` access each lane as a whole, which `ldr` of a vector does only at a multiple of 8.
///
/// # Safety
/// As for [`crate::moves::move_elements`].
#[inline(always)]
pub(crate) unsafe fn move_whole<T: Copy>(from: *const T, to: *mut T, count: usize) {
    const STEP: usize = 32;
    macro_rules! move_lanes {
        ($lanes:literal, $index:expr) => {
            std::arch::asm!(
                concat!("ld1 {{v0.", $lanes, ", v1.", $lanes, "}}, [{}]"),
                concat!("st1 {{v0.", $lanes, ", v1.", $lanes, "}}, [{}]"),
                in(reg) from.add($index), in(reg) to.add($index), out("v0") _, out("v1") _,
                options(nostack, preserves_flags),
            )
        };
    }
    // SAFETY: the caller's promise; every index is below `count`.
    unsafe {
        if size_of::<T>() == 1 {
            return std::ptr::copy(from, to, count);
        }
        let lanes = STEP / size_of::<T>();
        let move_step = |step: usize| match size_of::<T>() {
            2 => move_lanes!("8h", step * lanes),
            4 => move_lanes!("4s", step * lanes),
            _ => move_lanes!("2d", step * lanes),
        };
        let move_one = |index: usize| to.add(index).write_volatile(from.add(index).read_volatile());
        let (steps, rest) = (0..count / lanes, count / lanes * lanes..count);
        if to.addr() <= from.addr() {
            steps.for_each(move_step);
            rest.for_each(move_one);
        } else {
            rest.rev().for_each(move_one);
            steps.rev().for_each(move_step);
        }
    }
}

/// Indivisible accesses of 16 bytes, on a CPU with LSE2.
pub mod wide {
    use std::arch::asm;

    /// # Safety
    /// The address must be valid and aligned, and the CPU must have such accesses.
    #[inline(always)]
    pub unsafe fn load(address: usize) -> u128 {
        let (low, high): (u64, u64);
        // SAFETY: the caller's promise.
        unsafe { asm!("ldp {}, {}, [{}]", out(reg) low, out(reg) high, in(reg) address, options(nostack)) };
        u128::from(high) << 64 | u128::from(low)
    }

    /// # Safety
    /// As for [`load`].
    #[inline(always)]
    pub unsafe fn store(address: usize, bits: u128) {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        // SAFETY: the caller's promise.
        unsafe { asm!("stp {}, {}, [{}]", in(reg) low, in(reg) high, in(reg) address, options(nostack)) };
    }

    /// Copies a multiple of 16 bytes, as if through a temporary array.
    ///
    /// # Safety
    /// As for [`load`], for both ranges.
    #[inline]
    pub unsafe fn copy(from: usize, to: usize, bytes: usize) {
        // SAFETY: the caller's promise.
        let copy = |index: usize| unsafe { store(to + 16 * index, load(from + 16 * index)) };
        if to.wrapping_sub(from) < bytes {
            (0..bytes / 16).rev().for_each(copy)
        } else {
            (0..bytes / 16).for_each(copy)
        }
    }
}
