//! Kernels that use x86-64's vector and cryptographic instructions.

mod aes;
mod aes_modes;
mod arrays;
mod base64;
mod bits;
mod chacha;
mod moves;
mod quicksort;
mod rows;
mod sha;
mod strings;
#[cfg(test)]
mod tests;
mod vector;
pub mod wide;

pub(crate) use asm::x64::CpuFeatures;
use layout::kernel::{Function, Kernel, Text};
pub(crate) use moves::move_whole;

use crate::by_shift;

pub(crate) fn function(kernel: Kernel, cpu: &CpuFeatures) -> Option<*const ()> {
    use Text::{Chars, Latin1, Utf16};

    if !cpu.avx2 {
        return None;
    }
    Some(match kernel {
        Kernel::Fill { shift } => by_shift!(shift, arrays::fill),
        Kernel::FillRange { shift } => by_shift!(shift, arrays::fill_range),
        Kernel::ArraysEqual { shift } => by_shift!(shift, arrays::equal),
        Kernel::Sort(element) if cpu.avx512 => crate::sort::function::<quicksort::Avx512>(element)?,
        Kernel::Mismatch => arrays::mismatch as _,
        Kernel::HashArray => arrays::hash_any as _,
        Kernel::ShiftLeft => arrays::shift_left as _,
        Kernel::ShiftRight => arrays::shift_right as _,
        Kernel::Compare(Latin1) => strings::compare::<u8, false> as _,
        Kernel::Compare(Utf16) => strings::compare::<u16, true> as _,
        Kernel::IndexOfChar(Latin1) => strings::index_of_char::<u8, false> as _,
        Kernel::IndexOfChar(Utf16) => strings::index_of_char::<u16, true> as _,
        Kernel::IndexOf(Latin1, Latin1) => strings::index_of::<u8, false, u8, false> as _,
        Kernel::IndexOfFrom(Latin1, Latin1) => strings::index_of_from::<u8, false, u8, false> as _,
        Kernel::IndexOf(Utf16, Utf16) => strings::index_of::<u16, true, u16, true> as _,
        Kernel::IndexOfFrom(Utf16, Utf16) => strings::index_of_from::<u16, true, u16, true> as _,
        Kernel::IndexOf(Utf16, Latin1) => strings::index_of::<u16, true, u8, false> as _,
        Kernel::IndexOfFrom(Utf16, Latin1) => strings::index_of_from::<u16, true, u8, false> as _,
        Kernel::Inflate(Chars) => strings::inflate::<false> as _,
        Kernel::Inflate(Utf16) => strings::inflate::<true> as _,
        Kernel::Compress(Chars) => strings::compress::<false, 0xff> as _,
        Kernel::Compress(Utf16) => strings::compress::<true, 0xff> as _,
        Kernel::EncodeAscii => strings::compress::<false, 0x7f> as _,
        Kernel::CountPositives => strings::count_positives as _,
        Kernel::Sha256 if cpu.sha => sha::sha256 as _,
        Kernel::AesEncrypt if cpu.aes => aes::encrypt as _,
        Kernel::AesDecrypt if cpu.aes => aes::decrypt as _,
        Kernel::AesCounter if cpu.aes => aes_modes::counter_mode as _,
        Kernel::AesEncryptChained if cpu.aes => aes_modes::encrypt_chained as _,
        Kernel::AesDecryptChained if cpu.aes => aes_modes::decrypt_chained as _,
        Kernel::ChaCha20 => chacha::key_stream as _,
        Kernel::Base64Decode => base64::decode as _,
        Kernel::Ghash if cpu.pclmul => aes::ghash as _,
        Kernel::Function(Function::CompressInt) if cpu.bmi2 => bits::compress_int as _,
        Kernel::Function(Function::CompressLong) if cpu.bmi2 => bits::compress_long as _,
        Kernel::Function(Function::ExpandInt) if cpu.bmi2 => bits::expand_int as _,
        Kernel::Function(Function::ExpandLong) if cpu.bmi2 => bits::expand_long as _,
        _ if cpu.adx && cpu.bmi2 => crate::big_integer::function::<rows::TwoCarries>(kernel)?,
        _ => return None,
    })
}

/// Whether the crate behind `kernel` stays within `-XX:UseAVX`, of which it knows nothing.
pub(crate) fn allows_crate(kernel: Kernel, cpu: &CpuFeatures) -> bool {
    let highest_level = if matches!(kernel, Kernel::Crc32 | Kernel::Keccak) { 3 } else { 2 };
    cpu.avx_level() >= highest_level.min(CpuFeatures::detect().avx_level())
}
