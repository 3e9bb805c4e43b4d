//! Decodes Base64 (RFC 4648).

use std::arch::x86_64::*;

use super::vector::{as_bytes, load};
use crate::{Answer, Bytes, answer};

/// The twelve bytes that sixteen characters stand for, and how many leading characters are in the alphabet.
#[inline]
#[target_feature(enable = "avx2")]
fn decode_sixteen(characters: __m128i, extra: [u8; 2]) -> (__m128i, usize) {
    let (mut digits, mut valid) = (_mm_setzero_si128(), _mm_setzero_si128());
    for (first, length, digit) in [(b'A', 26, 0), (b'a', 26, 26), (b'0', 10, 52), (extra[0], 1, 62), (extra[1], 1, 63)]
    {
        let place = _mm_sub_epi8(characters, _mm_set1_epi8(first as i8));
        let is_inside = _mm_cmpeq_epi8(_mm_min_epu8(place, _mm_set1_epi8(length - 1)), place);
        digits = _mm_or_si128(digits, _mm_and_si128(is_inside, _mm_add_epi8(place, _mm_set1_epi8(digit))));
        valid = _mm_or_si128(valid, is_inside);
    }
    let groups = _mm_madd_epi16(_mm_maddubs_epi16(digits, _mm_set1_epi16(0x0140)), _mm_set1_epi32(0x0001_1000));
    let bytes = _mm_shuffle_epi8(groups, _mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
    (bytes, _mm_movemask_epi8(valid).trailing_ones() as usize)
}

/// Decodes whole groups up to the first character outside the alphabet, and answers how many bytes they gave.
#[target_feature(enable = "avx2")]
pub extern "C" fn decode(source: Bytes, from: i32, end: i32, target: Bytes, to: i32, for_urls: i32) -> Answer {
    let target = target.apart_from(source)?.part_mut(to, target.length()?.checked_sub(to)?)?;
    let (whole, rest) = source.part(from, end.checked_sub(from)?)?.as_chunks::<16>();
    let extra = if for_urls != 0 { *b"-_" } else { *b"+/" };
    let (mut written, mut last) = (0, [0u8; 16]);
    last[..rest.len()].copy_from_slice(rest);
    for characters in whole.iter().chain([&last]) {
        let (bytes, valid) = decode_sixteen(load(characters, 0), extra);
        let (bytes, room) = (as_bytes(std::slice::from_ref(&bytes)), &mut target[written..]);
        if valid < 16 || room.len() < 12 {
            let count = 3 * (valid / 4).min(room.len() / 3);
            room[..count].copy_from_slice(&bytes[..count]);
            return answer((written + count) as i32);
        }
        room[..12].copy_from_slice(&bytes[..12]);
        written += 12;
    }
    unreachable!("the last characters end in a zero")
}
