//! Kernels that use x86-64's vector and cryptographic instructions.

mod avx512;
mod bits;
mod chacha;
mod ghash;
pub(crate) mod lanes;
mod moves;
mod quicksort;
pub(crate) mod rounds;
mod rows;
mod sha;
mod sort_steps;
#[cfg(test)]
mod tests;
pub mod wide;

pub(crate) use asm::x64::CpuFeatures;
pub(crate) use avx512::Vaes as WideCounter;
use layout::kernel::{Checksum, Function, Kernel};
pub(crate) use moves::move_whole;

use crate::checksums::Address;
use crate::{Abilities, Bytes};

pub(crate) fn abilities(cpu: &CpuFeatures) -> Abilities {
    Abilities {
        lanes: cpu.avx2,
        rounds: cpu.avx2 && cpu.aes,
        wide_counter: cpu.avx512 && cpu.vaes,
        fma: cpu.avx2 && cpu.fma,
    }
}

pub(crate) fn function(kernel: Kernel, cpu: &CpuFeatures) -> Option<*const ()> {
    if !cpu.avx2 {
        return None;
    }
    Some(match kernel {
        Kernel::Sort(element) if cpu.avx512 => crate::sort::function::<quicksort::Avx512>(element)?,
        Kernel::Sort(element) if cpu.popcnt => crate::sort::function::<quicksort::Avx2>(element)?,
        Kernel::Sha256 if cpu.sha => sha::sha256 as _,
        Kernel::Sha256Blocks if cpu.sha => sha::sha256_blocks as _,
        Kernel::Sha512 if cpu.bmi1 && cpu.bmi2 => sha::sha512 as _,
        Kernel::Poly1305 if cpu.avx512 && cpu.avx512_ifma => crate::prime_fields::poly1305::<avx512::Ifma> as _,
        Kernel::ChaCha20 if cpu.avx512 => avx512::key_stream as _,
        Kernel::Ghash if cpu.avx512 && cpu.pclmul && cpu.vpclmul => avx512::ghash as _,
        Kernel::Checksum(Checksum::Crc32C) if cpu.avx512 && cpu.vpclmul => avx512::crc32c::<Bytes> as _,
        Kernel::ChecksumInMemory(Checksum::Crc32C) if cpu.avx512 && cpu.vpclmul => avx512::crc32c::<Address> as _,
        Kernel::ChaCha20 => chacha::key_stream as _,
        Kernel::Ghash if cpu.pclmul => ghash::ghash as _,
        Kernel::Function(Function::CompressInt) if cpu.bmi2 => bits::compress_int as _,
        Kernel::Function(Function::CompressLong) if cpu.bmi2 => bits::compress_long as _,
        Kernel::Function(Function::ExpandInt) if cpu.bmi2 => bits::expand_int as _,
        Kernel::Function(Function::ExpandLong) if cpu.bmi2 => bits::expand_long as _,
        _ if cpu.avx512 && cpu.avx512_ifma && cpu.avx512_vbmi && cpu.adx && cpu.bmi2 => {
            crate::big_integer::function::<avx512::Digits>(kernel)?
        }
        _ if cpu.adx && cpu.bmi2 => crate::big_integer::function::<rows::TwoCarries>(kernel)?,
        _ => return None,
    })
}

/// Whether the crate behind `kernel` stays within `-XX:UseAVX`, of which it knows nothing.
pub(crate) fn allows_crate(kernel: Kernel, cpu: &CpuFeatures) -> bool {
    let is_crc32 = matches!(kernel, Kernel::Checksum(Checksum::Crc32) | Kernel::ChecksumInMemory(Checksum::Crc32));
    let uses_avx512 = is_crc32 || matches!(kernel, Kernel::Keccak | Kernel::KeccakTwice | Kernel::KeccakFourTimes);
    let highest_level = if uses_avx512 { 3 } else { 2 };
    cpu.avx_level() >= highest_level.min(CpuFeatures::detect().avx_level())
}
