//! The GHASH of GCM, four blocks to a register.
//!
//! The highest bit of a block is the coefficient of `x^0`, so a carry-less product comes out one bit short. The key is
//! shifted once to make up for that, and its powers then are too.

use std::arch::x86_64::*;

use super::{in_each_block, reversed};
use crate::ciphers::join;
use crate::vector::load;
use crate::{Answer, Bytes, DONE, Longs};

/// So many share one reduction.
const REGISTERS: usize = 8;
/// The key's powers would cost more than they save for fewer blocks.
const LEAST_BLOCKS: i32 = 8;
/// `x^128 + x^7 + x^2 + x + 1`, reflected and shifted like the key.
const MODULUS: u128 = 0xc2 << 120 | 1;

/// For each of the four blocks, the sum of the pairs' products.
#[inline]
#[target_feature(enable = "avx512f,vpclmulqdq")]
fn sum_of_products(pairs: impl IntoIterator<Item = (__m512i, __m512i)>) -> __m512i {
    let [mut high, mut middle, mut low] = [_mm512_setzero_si512(); 3];
    for (a, b) in pairs {
        let crossed = _mm512_xor_si512(_mm512_clmulepi64_epi128::<0x01>(a, b), _mm512_clmulepi64_epi128::<0x10>(a, b));
        high = _mm512_xor_si512(high, _mm512_clmulepi64_epi128::<0x11>(a, b));
        middle = _mm512_xor_si512(middle, crossed);
        low = _mm512_xor_si512(low, _mm512_clmulepi64_epi128::<0>(a, b));
    }
    // Clears the lowest 64 bits by adding a multiple of the modulus.
    let fold = |lower: __m512i, upper: __m512i| {
        let multiple = _mm512_clmulepi64_epi128::<0x10>(lower, in_each_block(MODULUS));
        _mm512_xor_si512(_mm512_xor_si512(upper, _mm512_shuffle_epi32::<_MM_PERM_BADC>(lower)), multiple)
    };
    fold(fold(low, middle), high)
}

/// The sum of the four blocks, in the first. The others are zero.
#[inline]
#[target_feature(enable = "avx512f")]
fn sum_of_blocks(blocks: __m512i) -> __m512i {
    let halves = _mm256_xor_si256(_mm512_castsi512_si256(blocks), _mm512_extracti64x4_epi64::<1>(blocks));
    _mm512_zextsi128_si512(_mm_xor_si128(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves)))
}

/// The key's powers, from the highest down to the first. Only the last `count` registers are filled.
#[inline]
#[target_feature(enable = "avx512f,vpclmulqdq")]
fn powers_of(key: u128, count: usize) -> [__m512i; REGISTERS] {
    let key = in_each_block(key << 1 ^ (key as i128 >> 127) as u128 & MODULUS);
    let square = sum_of_products([(key, key)]);
    let lowest_two = _mm512_mask_blend_epi64(0b0011_0011, key, square);
    let mut powers = [_mm512_mask_blend_epi64(0b1111, lowest_two, sum_of_products([(lowest_two, square)])); REGISTERS];
    let mut known = 1;
    while known < count {
        let highest = _mm512_broadcast_i32x4(_mm512_castsi512_si128(powers[REGISTERS - known]));
        for index in REGISTERS - known..REGISTERS {
            powers[index - known] = sum_of_products([(powers[index], highest)]);
        }
        known *= 2;
    }
    powers
}

#[target_feature(enable = "avx512f,avx512bw,pclmulqdq,vpclmulqdq")]
pub extern "C" fn ghash(bytes: Bytes, from: i32, blocks: i32, state: Longs, key: Longs) -> Answer {
    if blocks < LEAST_BLOCKS {
        return crate::cpu::ghash::ghash(bytes, from, blocks, state, key);
    }
    let (key, (registers, last_blocks)) =
        (join(key.part(0, 2)?), bytes.part(from, blocks.checked_mul(16)?)?.as_chunks());
    let (state, powers) = (state.part_mut(0, 2)?, powers_of(key, registers.len().min(REGISTERS)));
    // The first register comes last, since only it waits for the hash so far.
    let take = |hash: __m512i, group: &[[u8; 64]]| {
        let powers = &powers[REGISTERS - group.len()..];
        let later = (1..group.len()).map(|index| (reversed(load(&group[index], 0)), powers[index]));
        sum_of_blocks(sum_of_products(later.chain([(_mm512_xor_si512(hash, reversed(load(&group[0], 0))), powers[0])])))
    };
    let (groups, rest) = registers.as_chunks::<REGISTERS>();
    let mut hash = _mm512_zextsi128_si512(load(&[join(state)], 0));
    for group in groups {
        hash = take(hash, group);
    }
    if !rest.is_empty() {
        hash = take(hash, rest);
    }
    let key = _mm512_zextsi128_si512(_mm512_extracti32x4_epi32::<3>(powers[REGISTERS - 1]));
    for block in last_blocks.as_chunks::<16>().0 {
        hash = sum_of_products([(_mm512_xor_si512(hash, reversed(_mm512_zextsi128_si512(load(block, 0)))), key)]);
    }
    let hash: u128 = load(&[_mm512_castsi512_si128(hash)], 0);
    state.copy_from_slice(&[(hash >> 64) as u64, hash as u64]);
    DONE
}
