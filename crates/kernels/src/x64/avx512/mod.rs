//! Ciphers, a checksum and big numbers in registers of 64 bytes.

mod chacha;
mod counter;
mod crc;
mod digits;
mod ghash;
mod poly;
#[cfg(test)]
mod tests;

pub use chacha::key_stream;
pub use counter::Vaes;
pub use crc::crc32c;
pub use digits::Digits;
pub use ghash::ghash;
pub use poly::Ifma;

use std::arch::x86_64::*;

/// Reverses the bytes of each block of 16.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn reversed(blocks: __m512i) -> __m512i {
    _mm512_shuffle_epi8(blocks, _mm512_broadcast_i32x4(_mm_set_epi64x(0x0001_0203_0405_0607, 0x0809_0a0b_0c0d_0e0f)))
}

/// The number in each of the four blocks.
#[inline]
#[target_feature(enable = "avx512f")]
fn in_each_block(number: u128) -> __m512i {
    _mm512_broadcast_i32x4(crate::vector::load(&[number], 0))
}
