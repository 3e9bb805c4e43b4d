//! AArch64 has only the portable kernels. In place of the others, the library's own code runs.

pub(crate) use asm::aarch64::CpuFeatures;
use layout::kernel::Kernel;

pub(crate) fn function(_: Kernel, _: &CpuFeatures) -> Option<*const ()> {
    None
}
