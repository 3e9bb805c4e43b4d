//! Adler-32, and CRC-32 and CRC-32C by folding 64 bytes at a time with carry-less multiplication.

use std::arch::x86_64::*;

use super::vector::{as_bytes, load};
use crate::{Answer, Bytes, answer};

/// Polynomials with their bits reversed, as the checksums are.
const IEEE: u32 = 0xedb8_8320;
const CASTAGNOLI: u32 = 0x82f6_3b78;

/// `value * x ^ power`, modulo the polynomial.
const fn times_x(mut value: u32, mut power: u32, polynomial: u32) -> u32 {
    while power > 0 {
        value = value >> 1 ^ if value & 1 == 1 { polynomial } else { 0 };
        power -= 1;
    }
    value
}

/// The factors that move the two halves of a block `bits` further along the message.
const fn fold_factors(bits: u32, polynomial: u32) -> [u64; 2] {
    const ONE: u32 = 1 << 31;
    [(times_x(ONE, bits + 32, polynomial) as u64) << 1, (times_x(ONE, bits - 32, polynomial) as u64) << 1]
}

const fn byte_table(polynomial: u32) -> [u32; 256] {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < 256 {
        table[byte] = times_x(byte as u32, 8, polynomial);
        byte += 1;
    }
    table
}

#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
fn fold(block: __m128i, factors: [u64; 2], onto: __m128i) -> __m128i {
    let factors = load(&factors, 0);
    let moved = _mm_xor_si128(_mm_clmulepi64_si128::<0>(block, factors), _mm_clmulepi64_si128::<0x11>(block, factors));
    _mm_xor_si128(moved, onto)
}

#[target_feature(enable = "avx2,pclmulqdq")]
fn update<const POLYNOMIAL: u32>(crc: u32, bytes: &[u8]) -> u32 {
    let table = &const { byte_table(POLYNOMIAL) };
    let bytewise =
        |crc: u32, bytes: &[u8]| bytes.iter().fold(crc, |crc, &byte| crc >> 8 ^ table[usize::from(crc as u8 ^ byte)]);
    let (blocks, tail) = bytes.as_chunks::<16>();
    let Some((first, mut blocks)) = blocks.split_first() else { return bytewise(crc, bytes) };
    let (by_one, by_four) = const { (fold_factors(128, POLYNOMIAL), fold_factors(512, POLYNOMIAL)) };

    let mut sum = _mm_xor_si128(load(first, 0), _mm_cvtsi32_si128(crc as i32));
    if let [a, b, c, rest @ ..] = blocks {
        let mut sums = [sum, load(a, 0), load(b, 0), load(c, 0)];
        let (groups, rest) = rest.as_chunks::<4>();
        for group in groups {
            for (sum, block) in sums.iter_mut().zip(group) {
                *sum = fold(*sum, by_four, load(block, 0));
            }
        }
        sum = sums[1..].iter().fold(sums[0], |sum, &next| fold(sum, by_one, next));
        blocks = rest;
    }
    sum = blocks.iter().fold(sum, |sum, block| fold(sum, by_one, load(block, 0)));
    bytewise(bytewise(0, as_bytes(&[sum])), tail)
}

#[target_feature(enable = "avx2,pclmulqdq")]
pub extern "C" fn crc32(crc: u32, bytes: Bytes, from: i32, count: i32) -> Answer {
    answer(!update::<IEEE>(!crc, bytes.part(from, count)?) as i32)
}

/// Unlike `CRC32`, the library keeps this checksum inverted between calls.
#[target_feature(enable = "avx2,pclmulqdq")]
pub extern "C" fn crc32c(crc: u32, bytes: Bytes, from: i32, end: i32) -> Answer {
    answer(update::<CASTAGNOLI>(crc, bytes.part(from, end.checked_sub(from)?)?) as i32)
}

/// Adler-32 (RFC 1950): a sum of the bytes, and a sum of those sums.
#[target_feature(enable = "avx2")]
pub extern "C" fn adler32(checksum: u32, bytes: Bytes, from: i32, count: i32) -> Answer {
    const MODULUS: u64 = 65521;
    /// No 32-bit lane overflows within this many bytes.
    const RUN: usize = 4096;
    let weights: __m256i = load(&std::array::from_fn::<u8, 32, _>(|index| 32 - index as u8), 0);
    let total =
        |lanes: __m256i| (0..8).map(|lane| u64::from(load::<u32, u8>(as_bytes(&[lanes]), 4 * lane))).sum::<u64>();
    let (mut low, mut high) = (u64::from(checksum & 0xffff), u64::from(checksum >> 16));
    for run in bytes.part(from, count)?.chunks(RUN) {
        let (blocks, tail) = run.as_chunks::<32>();
        let [mut sums, mut earlier_sums, mut weighted] = [_mm256_setzero_si256(); 3];
        for block in blocks {
            let block = load(block, 0);
            earlier_sums = _mm256_add_epi32(earlier_sums, sums);
            sums = _mm256_add_epi32(sums, _mm256_sad_epu8(block, _mm256_setzero_si256()));
            weighted = _mm256_add_epi32(
                weighted,
                _mm256_madd_epi16(_mm256_maddubs_epi16(block, weights), _mm256_set1_epi16(1)),
            );
        }
        high += 32 * (blocks.len() as u64 * low + total(earlier_sums)) + total(weighted);
        low += total(sums);
        for &byte in tail {
            low += u64::from(byte);
            high += low;
        }
        (low, high) = (low % MODULUS, high % MODULUS);
    }
    answer((high << 16 | low) as i32)
}
