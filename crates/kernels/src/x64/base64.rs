//! Base64 (RFC 4648) of whole three-byte groups.

use std::arch::x86_64::*;

use super::vector::{as_bytes, load, store};
use crate::{Answer, Bytes, DONE, answer};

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
