//! The ChaCha20 key stream (RFC 8439), eight blocks at a time: each register holds one word of all eight.

use std::arch::x86_64::*;

use crate::vector::store;
use crate::{Answer, Bytes, Ints, answer};

const BLOCKS: usize = 8;
pub const COUNTER_WORD: usize = 12;

/// `$mix` adds one word to another, and rotates a third with that sum mixed in.
macro_rules! twenty_rounds {
    ($mix:ident, $words:ident) => {
        for _ in 0..10 {
            twenty_rounds!($mix, $words, (0 4 8 12) (1 5 9 13) (2 6 10 14) (3 7 11 15));
            twenty_rounds!($mix, $words, (0 5 10 15) (1 6 11 12) (2 7 8 13) (3 4 9 14));
        }
    };
    ($mix:ident, $words:ident, $(($a:literal $b:literal $c:literal $d:literal))*) => {
        $($mix::<16, 16>(&mut $words, [$a, $b, $d]);)*
        $($mix::<12, 20>(&mut $words, [$c, $d, $b]);)*
        $($mix::<8, 24>(&mut $words, [$a, $b, $d]);)*
        $($mix::<7, 25>(&mut $words, [$c, $d, $b]);)*
    };
}

pub(super) use twenty_rounds;

#[inline]
#[target_feature(enable = "avx2")]
fn mix<const LEFT: i32, const RIGHT: i32>(words: &mut [__m256i; 16], [sum, addend, target]: [usize; 3]) {
    words[sum] = _mm256_add_epi32(words[sum], words[addend]);
    let mixed = _mm256_xor_si256(words[target], words[sum]);
    words[target] = _mm256_or_si256(_mm256_slli_epi32::<LEFT>(mixed), _mm256_srli_epi32::<RIGHT>(mixed));
}

/// Answers how many bytes it made.
#[target_feature(enable = "avx2")]
pub extern "C" fn key_stream(state: Ints, output: Bytes) -> Answer {
    let (state, output) = (state.part(0, 16)?, output.part_mut(0, 64 * BLOCKS as i32)?);
    let mut start: [__m256i; 16] = std::array::from_fn(|word| _mm256_set1_epi32(state[word] as i32));
    start[COUNTER_WORD] = _mm256_add_epi32(start[COUNTER_WORD], _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    let mut words = start;
    twenty_rounds!(mix, words);
    // Transposes four words at a time. A register's upper half is four blocks after its lower half.
    for row in 0..4 {
        let [a, b, c, d] =
            std::array::from_fn(|column| _mm256_add_epi32(words[4 * row + column], start[4 * row + column]));
        let pairs = [
            (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)),
            (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)),
        ];
        for block in 0..4 {
            let (front, back) = pairs[block / 2];
            let both =
                if block % 2 == 0 { _mm256_unpacklo_epi64(front, back) } else { _mm256_unpackhi_epi64(front, back) };
            store(output, 64 * block + 16 * row, _mm256_castsi256_si128(both));
            store(output, 64 * (block + 4) + 16 * row, _mm256_extracti128_si256::<1>(both));
        }
    }
    answer(64 * BLOCKS as i32)
}
