//! One block of SHA-256 (FIPS 180-4), with the SHA extensions.

use std::arch::x86_64::*;

use super::vector::{load, store};
use crate::{Answer, Bytes, DONE, Ints};

#[rustfmt::skip]
const ROUND_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];

#[target_feature(enable = "avx2,sha")]
pub extern "C" fn sha256(state: Ints, bytes: Bytes, offset: i32) -> Answer {
    let (state, block) = (state.part_mut(0, 8)?, bytes.part(offset, 64)?);
    let big_endian = _mm_set_epi64x(0x0c0d_0e0f_0809_0a0b, 0x0405_0607_0001_0203);
    let quarter = |index| _mm_shuffle_epi8(load(block, index), big_endian);
    let mut words = [quarter(0), quarter(16), quarter(32), quarter(48)];

    // The instructions keep the working variables as (a, b, e, f) and (c, d, g, h), from the highest lane down.
    let (abcd, efgh) = (_mm_shuffle_epi32::<0x1b>(load(state, 0)), _mm_shuffle_epi32::<0x1b>(load(state, 4)));
    let start = (_mm_unpackhi_epi64(efgh, abcd), _mm_unpacklo_epi64(efgh, abcd));
    let (mut abef, mut cdgh) = start;
    for constants in ROUND_CONSTANTS.as_chunks::<4>().0 {
        let [w0, w1, w2, w3] = words;
        let input = _mm_add_epi32(w0, load(constants, 0));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, input);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_shuffle_epi32::<0x0e>(input));
        let partial = _mm_add_epi32(_mm_sha256msg1_epu32(w0, w1), _mm_alignr_epi8::<4>(w3, w2));
        words = [w1, w2, w3, _mm_sha256msg2_epu32(partial, w3)];
    }
    let (abef, cdgh) = (_mm_add_epi32(abef, start.0), _mm_add_epi32(cdgh, start.1));
    store(state, 0, _mm_shuffle_epi32::<0x1b>(_mm_unpackhi_epi64(cdgh, abef)));
    store(state, 4, _mm_shuffle_epi32::<0x1b>(_mm_unpacklo_epi64(cdgh, abef)));
    DONE
}
