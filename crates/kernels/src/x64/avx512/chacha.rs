//! The ChaCha20 key stream (RFC 8439), sixteen blocks at a time: each register holds one word of all sixteen.

use std::arch::x86_64::*;

use crate::cpu::chacha::{COUNTER_WORD, twenty_rounds};
use crate::vector::{load, store};
use crate::{Answer, Bytes, Ints, answer};

const BLOCKS: usize = 16;

#[inline]
#[target_feature(enable = "avx512f")]
fn mix<const LEFT: i32, const RIGHT: i32>(words: &mut [__m512i; 16], [sum, addend, target]: [usize; 3]) {
    words[sum] = _mm512_add_epi32(words[sum], words[addend]);
    words[target] = _mm512_rol_epi32::<LEFT>(_mm512_xor_si512(words[target], words[sum]));
}

/// Transposes the four words in each quarter of the registers.
#[inline]
#[target_feature(enable = "avx512f")]
fn transpose_words([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    let (a, b) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
    let (c, d) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
    [_mm512_unpacklo_epi64(a, c), _mm512_unpackhi_epi64(a, c), _mm512_unpacklo_epi64(b, d), _mm512_unpackhi_epi64(b, d)]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn transpose_quarters([a, b, c, d]: [__m512i; 4]) -> [__m512i; 4] {
    let even = |a, b| _mm512_shuffle_i32x4::<0b10_00_10_00>(a, b);
    let odd = |a, b| _mm512_shuffle_i32x4::<0b11_01_11_01>(a, b);
    let (a, b, c, d) = (even(a, b), odd(a, b), even(c, d), odd(c, d));
    [even(a, c), even(b, d), odd(a, c), odd(b, d)]
}

/// Answers how many bytes it made.
#[target_feature(enable = "avx512f")]
pub extern "C" fn key_stream(state: Ints, output: Bytes) -> Answer {
    let (state, output) = (state.part(0, 16)?, output.part_mut(0, 64 * BLOCKS as i32)?);
    let mut start: [__m512i; 16] = std::array::from_fn(|word| _mm512_set1_epi32(state[word] as i32));
    let numbers: [i32; BLOCKS] = std::array::from_fn(|block| block as i32);
    start[COUNTER_WORD] = _mm512_add_epi32(start[COUNTER_WORD], load(&numbers, 0));
    let mut words = start;
    twenty_rounds!(mix, words);
    words.iter_mut().zip(start).for_each(|(word, start)| *word = _mm512_add_epi32(*word, start));
    let rows = words.as_chunks_mut::<4>().0;
    rows.iter_mut().for_each(|row| *row = transpose_words(*row));
    for block in 0..4 {
        let blocks = transpose_quarters([words[block], words[4 + block], words[8 + block], words[12 + block]]);
        (0..4).for_each(|quarter| store(output, 64 * (4 * quarter + block), blocks[quarter]));
    }
    answer(64 * BLOCKS as i32)
}
