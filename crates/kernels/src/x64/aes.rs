//! One block of AES with the library's round keys, and the GHASH of GCM.

use std::arch::x86_64::*;

use super::vector::{load, store};
use crate::{Answer, Array, Bytes, DONE, Ints};

/// The library keeps a round key as four big-endian words.
#[inline]
#[target_feature(enable = "avx2")]
fn round_key(words: &[u32; 4]) -> __m128i {
    _mm_shuffle_epi8(load(words, 0), _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203))
}

#[target_feature(enable = "avx2,aes")]
pub extern "C" fn encrypt(keys: Ints, input: Bytes, from: i32, output: Bytes, to: i32) -> Answer {
    let [first, middle @ .., last] = keys.all()?.as_chunks().0 else { return None };
    let block = _mm_xor_si128(load(input.part(from, 16)?, 0), round_key(first));
    let block = middle.iter().fold(block, |block, key| _mm_aesenc_si128(block, round_key(key)));
    store(output.part_mut(to, 16)?, 0, _mm_aesenclast_si128(block, round_key(last)));
    DONE
}

/// The library's decryption keys start with the one for the last round.
#[target_feature(enable = "avx2,aes")]
pub extern "C" fn decrypt(keys: Ints, input: Bytes, from: i32, output: Bytes, to: i32) -> Answer {
    let [last, first, middle @ ..] = keys.all()?.as_chunks().0 else { return None };
    let block = _mm_xor_si128(load(input.part(from, 16)?, 0), round_key(first));
    let block = middle.iter().fold(block, |block, key| _mm_aesdec_si128(block, round_key(key)));
    store(output.part_mut(to, 16)?, 0, _mm_aesdeclast_si128(block, round_key(last)));
    DONE
}

#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
fn carryless_product(a: u64, b: u64) -> u128 {
    let product = _mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(a as i64), _mm_cvtsi64_si128(b as i64));
    u128::from(_mm_extract_epi64::<1>(product) as u64) << 64 | u128::from(_mm_cvtsi128_si64(product) as u64)
}

/// Multiplies modulo `x^128 + x^7 + x^2 + x + 1`. The highest bit is the coefficient of `x^0`.
#[inline]
#[target_feature(enable = "avx2,pclmulqdq")]
fn field_product(a: u128, b: u128) -> u128 {
    let [a_high, a_low, b_high, b_low] = [a >> 64, a, b >> 64, b].map(|half| half as u64);
    let middle = carryless_product(a_high, b_low) ^ carryless_product(a_low, b_high);
    let (high, low) =
        (carryless_product(a_high, b_high) ^ middle >> 64, carryless_product(a_low, b_low) ^ middle << 64);
    let (kept, excess) = (high << 1 | low >> 127, low << 1);
    let excess = excess ^ excess << 127 ^ excess << 126 ^ excess << 121;
    kept ^ excess ^ excess >> 1 ^ excess >> 2 ^ excess >> 7
}

#[target_feature(enable = "avx2,pclmulqdq")]
pub extern "C" fn ghash(bytes: Bytes, from: i32, blocks: i32, state: Array<u64>, key: Array<u64>) -> Answer {
    let join = |halves: &[u64]| u128::from(halves[0]) << 64 | u128::from(halves[1]);
    let (key, bytes) = (join(key.part(0, 2)?), bytes.part(from, blocks.checked_mul(16)?)?);
    let state = state.part_mut(0, 2)?;
    let blocks = bytes.as_chunks().0.iter();
    let hash = blocks.fold(join(state), |hash, &block| field_product(hash ^ u128::from_be_bytes(block), key));
    state.copy_from_slice(&[(hash >> 64) as u64, hash as u64]);
    DONE
}
