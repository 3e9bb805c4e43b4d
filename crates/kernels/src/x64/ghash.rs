//! The GHASH of GCM.

use std::arch::x86_64::*;

use crate::ciphers::join;
use crate::vector::load;
use crate::{Answer, Bytes, DONE, Longs};

#[inline]
#[target_feature(enable = "avx2")]
fn to_vector(number: u128) -> __m128i {
    _mm_set_epi64x((number >> 64) as i64, number as i64)
}

/// The sum of the pairs' products modulo `x^128 + x^7 + x^2 + x + 1`. The highest bit is the coefficient of `x^0`.
#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
fn sum_of_products(pairs: impl IntoIterator<Item = (__m128i, __m128i)>) -> __m128i {
    let [mut high, mut middle, mut low] = [_mm_setzero_si128(); 3];
    for (a, b) in pairs {
        let crossed = _mm_xor_si128(_mm_clmulepi64_si128::<0x01>(a, b), _mm_clmulepi64_si128::<0x10>(a, b));
        high = _mm_xor_si128(high, _mm_clmulepi64_si128::<0x11>(a, b));
        middle = _mm_xor_si128(middle, crossed);
        low = _mm_xor_si128(low, _mm_clmulepi64_si128::<0>(a, b));
    }
    let [high, middle, low] = [high, middle, low].map(to_number);
    let (high, low) = (high ^ middle >> 64, low ^ middle << 64);
    let (kept, excess) = (high << 1 | low >> 127, low << 1);
    let excess = excess ^ excess << 127 ^ excess << 126 ^ excess << 121;
    to_vector(kept ^ excess ^ excess >> 1 ^ excess >> 2 ^ excess >> 7)
}

#[inline(always)]
fn to_number(vector: __m128i) -> u128 {
    load(&[vector], 0)
}

#[target_feature(enable = "avx2,pclmulqdq")]
pub extern "C" fn ghash(bytes: Bytes, from: i32, blocks: i32, state: Longs, key: Longs) -> Answer {
    let (key, bytes) = (join(key.part(0, 2)?), bytes.part(from, blocks.checked_mul(16)?)?);
    let state = state.part_mut(0, 2)?;
    let reversed = _mm_set_epi64x(0x0001_0203_0405_0607, 0x0809_0a0b_0c0d_0e0f);
    let number = |block: &[u8; 16]| _mm_shuffle_epi8(load(block, 0), reversed);
    let (key, mut hash) = (to_vector(key), to_vector(join(state)));
    let (groups, rest) = bytes.as_chunks().0.as_chunks::<8>();
    if !groups.is_empty() {
        // With the key's powers, eight blocks need only one reduction.
        let mut powers = [key; 8];
        (0..7).rev().for_each(|index| powers[index] = sum_of_products([(powers[index + 1], key)]));
        for group in groups {
            let mut terms = group.each_ref().map(number);
            terms[0] = _mm_xor_si128(terms[0], hash);
            hash = sum_of_products(terms.into_iter().zip(powers).rev());
        }
    }
    for block in rest {
        hash = sum_of_products([(_mm_xor_si128(hash, number(block)), key)]);
    }
    let hash = to_number(hash);
    state.copy_from_slice(&[(hash >> 64) as u64, hash as u64]);
    DONE
}
