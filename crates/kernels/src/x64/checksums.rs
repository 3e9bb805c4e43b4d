//! CRC-32 and CRC-32C, by folding 64 bytes at a time with carry-less multiplication.

use std::arch::x86_64::*;

use super::vector::load;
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
    bytewise(bytewise(0, super::vector::as_bytes(&[sum])), tail)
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
