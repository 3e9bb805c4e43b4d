//! AArch64 has only the portable kernels. In place of the others, the library's own code runs.

pub(crate) use asm::aarch64::CpuFeatures;
use layout::kernel::Kernel;

pub(crate) fn function(_: Kernel, _: &CpuFeatures) -> Option<*const ()> {
    None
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
}
