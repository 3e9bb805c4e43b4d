//! Kernels that use x86-64's vector and cryptographic instructions.

mod aes;
mod arrays;
mod base64;
mod checksums;
mod sha;
mod strings;
#[cfg(test)]
mod tests;
mod vector;

use asm::x64::CpuFeatures;
use layout::Primitive;
use optimizer::intrinsics::{Kernel, Text};

pub(crate) fn function(kernel: Kernel, cpu: &CpuFeatures) -> Option<*const ()> {
    use Text::{Chars, Latin1, Utf16};

    if !cpu.avx2 {
        return None;
    }
    Some(match kernel {
        Kernel::Fill { shift: 0 } => arrays::fill::<u8> as *const (),
        Kernel::Fill { shift: 1 } => arrays::fill::<u16> as _,
        Kernel::Fill { shift: 2 } => arrays::fill::<u32> as _,
        Kernel::Fill { shift: 3 } => arrays::fill::<u64> as _,
        Kernel::ArraysEqual { shift: 0 } => arrays::equal::<u8> as _,
        Kernel::ArraysEqual { shift: 1 } => arrays::equal::<u16> as _,
        Kernel::Mismatch => arrays::mismatch as _,
        Kernel::HashArray(Primitive::Boolean) => arrays::hash::<u8, false> as _,
        Kernel::HashArray(Primitive::Byte) => arrays::hash::<i8, false> as _,
        Kernel::HashArray(Primitive::Char) => arrays::hash::<u16, false> as _,
        Kernel::HashArray(Primitive::Short) => arrays::hash::<i16, false> as _,
        Kernel::HashArray(Primitive::Int) => arrays::hash::<i32, false> as _,
        Kernel::HashUtf16 => arrays::hash::<u16, true> as _,
        Kernel::ShiftLeft => arrays::shift_left as _,
        Kernel::ShiftRight => arrays::shift_right as _,
        Kernel::Compare(Latin1, Latin1) => strings::compare::<u8, false> as _,
        Kernel::Compare(Utf16, Utf16) => strings::compare::<u16, true> as _,
        Kernel::IndexOfChar(Latin1) => strings::index_of_char::<u8, false> as _,
        Kernel::IndexOfChar(Utf16) => strings::index_of_char::<u16, true> as _,
        Kernel::IndexOf(Latin1, Latin1) => strings::index_of::<u8, false, u8, false> as _,
        Kernel::IndexOf(Utf16, Utf16) => strings::index_of::<u16, true, u16, true> as _,
        Kernel::IndexOf(Utf16, Latin1) => strings::index_of::<u16, true, u8, false> as _,
        Kernel::Inflate(Chars) => strings::inflate::<false> as _,
        Kernel::Inflate(Utf16) => strings::inflate::<true> as _,
        Kernel::Compress(Chars) => strings::compress::<false, 0xff> as _,
        Kernel::Compress(Utf16) => strings::compress::<true, 0xff> as _,
        Kernel::EncodeAscii => strings::compress::<false, 0x7f> as _,
        Kernel::CountPositives => strings::count_positives as _,
        Kernel::Base64Encode => base64::encode as _,
        Kernel::Crc32 if cpu.pclmul => checksums::crc32 as _,
        Kernel::Crc32C if cpu.pclmul => checksums::crc32c as _,
        Kernel::Sha1 if cpu.sha => sha::sha1 as _,
        Kernel::Sha256 if cpu.sha => sha::sha256 as _,
        Kernel::AesEncrypt if cpu.aes => aes::encrypt as _,
        Kernel::AesDecrypt if cpu.aes => aes::decrypt as _,
        Kernel::Ghash if cpu.pclmul => aes::ghash as _,
        _ => return None,
    })
}
