//! Base64 encoding (RFC 4648) of whole three-byte groups.

use std::arch::x86_64::*;

use super::vector::{load, store};
use crate::{Answer, Bytes, DONE};

/// Encodes the first twelve bytes. `extra` holds the alphabet's last two characters.
#[inline]
#[target_feature(enable = "avx2")]
fn encode_twelve(bytes: __m128i, extra: [u8; 2]) -> __m128i {
    let groups = _mm_shuffle_epi8(bytes, _mm_setr_epi8(2, 1, 0, -1, 5, 4, 3, -1, 8, 7, 6, -1, 11, 10, 9, -1));
    let field = |shifted, byte: u32| _mm_and_si128(shifted, _mm_set1_epi32(0x3f << (8 * byte)));
    let front = _mm_or_si128(field(_mm_srli_epi32::<18>(groups), 0), field(_mm_srli_epi32::<4>(groups), 1));
    let back = _mm_or_si128(field(_mm_slli_epi32::<10>(groups), 2), field(_mm_slli_epi32::<24>(groups), 3));
    let digits = _mm_or_si128(front, back);

    // Each run of the alphabet lies at its own distance from its digits. Runs are numbered 0, 1, then 2 to 13 from digit 52.
    let past_capitals = _mm_cmpgt_epi8(digits, _mm_set1_epi8(25));
    let run = _mm_sub_epi8(_mm_subs_epu8(digits, _mm_set1_epi8(51)), past_capitals);
    let mut distances = [b'0'.wrapping_sub(52); 16];
    (distances[0], distances[1]) = (b'A', b'a' - 26);
    (distances[12], distances[13]) = (extra[0].wrapping_sub(62), extra[1].wrapping_sub(63));
    _mm_add_epi8(digits, _mm_shuffle_epi8(load(&distances, 0), run))
}

#[target_feature(enable = "avx2")]
pub extern "C" fn encode(source: Bytes, from: i32, end: i32, target: Bytes, to: i32, for_urls: i32) -> Answer {
    let count = end.checked_sub(from).filter(|count| count % 3 == 0)?;
    let mut target = target.apart_from(source)?.part_mut(to, (count / 3).checked_mul(4)?)?;
    let mut source = source.part(from, count)?;
    let extra = if for_urls != 0 { *b"-_" } else { *b"+/" };
    while source.len() >= 16 {
        store(target, 0, encode_twelve(load(source, 0), extra));
        (source, target) = (&source[12..], &mut target[16..]);
    }
    for (bytes, characters) in source.chunks(12).zip(target.chunks_mut(16)) {
        let mut buffer = [0u8; 16];
        buffer[..bytes.len()].copy_from_slice(bytes);
        let encoded = encode_twelve(load(&buffer, 0), extra);
        store(&mut buffer, 0, encoded);
        characters.copy_from_slice(&buffer[..characters.len()]);
    }
    DONE
}
