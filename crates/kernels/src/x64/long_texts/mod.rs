//! Kernels that take long texts in registers of 64 bytes, and leave short ones to those that all CPUs share.

mod base64;
mod strings;
#[cfg(test)]
mod tests;

use layout::kernel::{Kernel, Text};

use crate::CpuFeatures;

pub(crate) fn function(kernel: Kernel, cpu: &CpuFeatures) -> Option<*const ()> {
    // The older CPUs with AVX-512 slow their clock for it, which a pass over a text would not repay.
    if !(cpu.avx512 && cpu.avx512_vbmi && cpu.avx512_vbmi2) {
        return None;
    }
    Some(match kernel {
        Kernel::Base64Encode => base64::encode as _,
        Kernel::Base64Decode => base64::decode as _,
        Kernel::IndexOfChar(Text::Latin1) => strings::index_of_char::<u8, false> as _,
        Kernel::IndexOfChar(Text::Utf16) => strings::index_of_char::<u16, true> as _,
        Kernel::Inflate(Text::Chars) => strings::inflate::<false> as _,
        Kernel::Inflate(Text::Utf16) => strings::inflate::<true> as _,
        _ => return None,
    })
}
