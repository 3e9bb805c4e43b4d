//! SHA-256 with the SHA extensions, and SHA-512 (FIPS 180-4).

use crate::Longs;
use std::arch::x86_64::*;

use crate::vector::{load, store};
use crate::{Answer, Bytes, DONE, Ints};

/// The fractions of the cube roots of the first primes.
#[rustfmt::skip]
const WIDE_CONSTANTS: [u64; 80] = [
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
];

const ROUND_CONSTANTS: [u32; 64] = {
    let (mut constants, mut round) = ([0; 64], 0);
    while round < 64 {
        constants[round] = (WIDE_CONSTANTS[round] >> 32) as u32;
        round += 1;
    }
    constants
};

#[target_feature(enable = "avx2,sha")]
pub extern "C" fn sha256(state: Ints, bytes: Bytes, offset: i32) -> Answer {
    compress256(state.first_mut()?, bytes.part(offset, 64)?.as_chunks().0);
    DONE
}

#[target_feature(enable = "avx2,sha")]
pub extern "C" fn sha256_blocks(state: Ints, bytes: Bytes, offset: i32, last: i32) -> Answer {
    let (blocks, end) = crate::sha::blocks_up_to(bytes, offset, last)?;
    compress256(state.first_mut()?, blocks);
    end
}

#[inline]
#[target_feature(enable = "avx2,sha")]
fn compress256(state: &mut [u32; 8], blocks: &[[u8; 64]]) {
    let big_endian = _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203);
    // The instructions keep the working variables as (a, b, e, f) and (c, d, g, h), from the highest lane down.
    let (abcd, efgh) = (_mm_shuffle_epi32::<0x1b>(load(state, 0)), _mm_shuffle_epi32::<0x1b>(load(state, 4)));
    let (mut abef, mut cdgh) = (_mm_unpackhi_epi64(efgh, abcd), _mm_unpacklo_epi64(efgh, abcd));
    for block in blocks {
        let quarter = |index| _mm_shuffle_epi8(load(block, index), big_endian);
        let (mut words, start) = ([quarter(0), quarter(16), quarter(32), quarter(48)], (abef, cdgh));
        for constants in ROUND_CONSTANTS.as_chunks::<4>().0 {
            let [w0, w1, w2, w3] = words;
            let input = _mm_add_epi32(w0, load(constants, 0));
            cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
            abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32::<0x0e>(input));
            let partial = _mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8::<4>(w3, w2));
            words = [w1, w2, w3, _mm_sha256msg2_epu32(partial, w3)];
        }
        (abef, cdgh) = (_mm_add_epi32(abef, start.0), _mm_add_epi32(cdgh, start.1));
    }
    store(state, 0, _mm_shuffle_epi32::<0x1b>(_mm_unpackhi_epi64(cdgh, abef)));
    store(state, 4, _mm_shuffle_epi32::<0x1b>(_mm_unpacklo_epi64(cdgh, abef)));
}

/// Two rotations and a shift of each lane, added without carry.
macro_rules! spread {
    ($words:expr, $first:literal $second:literal $shift:literal) => {{
        let right = _mm256_xor_si256(_mm256_srli_epi64::<$first>($words), _mm256_srli_epi64::<$second>($words));
        let left = _mm256_xor_si256(
            _mm256_slli_epi64::<{ 64 - $first }>($words),
            _mm256_slli_epi64::<{ 64 - $second }>($words),
        );
        _mm256_xor_si256(_mm256_xor_si256(right, left), _mm256_srli_epi64::<$shift>($words))
    }};
}

/// The four words of SHA-512's schedule that follow these sixteen.
#[inline]
#[target_feature(enable = "avx2")]
fn next_words([w0, w1, w2, w3]: [__m256i; 4]) -> __m256i {
    let one_later = |low, high| _mm256_alignr_epi8::<8>(_mm256_permute2x128_si256::<0x21>(low, high), low);
    let (early, last_two) = (one_later(w0, w1), _mm256_permute2x128_si256::<0x81>(w3, w3));
    let sum = _mm256_add_epi64(_mm256_add_epi64(w0, one_later(w2, w3)), spread!(early, 1 8 7));
    let sum = _mm256_add_epi64(sum, spread!(last_two, 19 61 6));
    let first_two = _mm256_permute2x128_si256::<0x08>(sum, sum);
    _mm256_add_epi64(sum, spread!(first_two, 19 61 6))
}

#[inline(always)]
fn four_rounds(variables: &mut [u64; 8], inputs: &[u64]) {
    for input in &inputs[..4] {
        let [a, b, c, d, e, f, g, h] = *variables;
        // SAFETY: it is a reference. The compiler would otherwise take the vector apart, which costs more.
        let partial = h.wrapping_add(unsafe { std::ptr::read_volatile(input) }).wrapping_add((e & f) | (!e & g));
        let first = partial.wrapping_add(e.rotate_right(14) ^ e.rotate_right(18) ^ e.rotate_right(41));
        let second = (a.rotate_right(28) ^ a.rotate_right(34) ^ a.rotate_right(39)).wrapping_add((a ^ b) & (b ^ c) ^ b);
        *variables = [first.wrapping_add(second), a, b, c, d.wrapping_add(first), e, f, g];
    }
}

/// Rounds are scalar, and the schedule for later ones is worked out in vectors meanwhile.
#[target_feature(enable = "avx2,bmi1,bmi2")]
pub extern "C" fn sha512(state: Longs, bytes: Bytes, offset: i32) -> Answer {
    let (state, block) = (state.first_mut::<8>()?, bytes.part(offset, 128)?);
    let big_endian = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0809_0a0b_0c0d_0e0f, 0x0001_0203_0405_0607));
    let quarter = |index| _mm256_shuffle_epi8(load(block, index), big_endian);
    let (mut words, mut inputs) = ([quarter(0), quarter(32), quarter(64), quarter(96)], [0u64; 16]);
    let mut variables = *state;
    (0..4)
        .for_each(|part| store(&mut inputs, 4 * part, _mm256_add_epi64(words[part], load(&WIDE_CONSTANTS, 4 * part))));
    for constants in WIDE_CONSTANTS[16..].as_chunks::<16>().0 {
        macro_rules! parts {
            ($($start:literal)*) => {$(
                words = [words[1], words[2], words[3], next_words(words)];
                four_rounds(&mut variables, &inputs[$start..]);
                store(&mut inputs, $start, _mm256_add_epi64(words[3], load(constants, $start)));
            )*};
        }
        parts!(0 4 8 12);
    }
    for inputs in inputs.as_chunks::<4>().0 {
        four_rounds(&mut variables, inputs);
    }
    state.iter_mut().zip(variables).for_each(|(word, more)| *word = word.wrapping_add(more));
    DONE
}
