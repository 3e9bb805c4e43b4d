//! Base64 of 16 groups at a time, with the alphabet in registers. The last groups are left to [`crate::base64`].

use std::arch::x86_64::*;

use crate::vector::{base64_alphabet, load, store};
use crate::{Answer, Bytes, answer, base64, result};

/// Stands for a character that is not in the alphabet.
const NO_DIGIT: u8 = 0x80;

struct Alphabet {
    characters: [u8; 64],
    /// For each ASCII character.
    digits: [u8; 128],
}

impl Alphabet {
    const fn new(for_urls: bool) -> Self {
        let runs = base64_alphabet(for_urls);
        let (mut alphabet, mut run, mut digit) = (Self { characters: [0; 64], digits: [NO_DIGIT; 128] }, 0, 0);
        while digit < 64 {
            let (first, length, first_digit) = runs[run];
            let character = first + (digit - first_digit);
            (alphabet.characters[digit as usize], alphabet.digits[character as usize]) = (character, digit);
            digit += 1;
            run += (digit == first_digit + length) as usize;
        }
        alphabet
    }
}

static ALPHABETS: [Alphabet; 2] = [Alphabet::new(false), Alphabet::new(true)];

/// A permutation in which each group of `N` bytes takes `offsets` from a group of `stride` bytes.
const fn in_groups<const N: usize>(stride: usize, offsets: [usize; N]) -> [u8; 64] {
    let (mut places, mut index) = ([0; 64], 0);
    while index < 16 * N {
        places[index] = (index / N * stride + offsets[index % N]) as u8;
        index += 1;
    }
    places
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
pub extern "C" fn encode(source: Bytes, from: i32, end: i32, target: Bytes, to: i32, for_urls: i32) -> Answer {
    let (bytes, text) = base64::encoding_places(source, from, end, target, to)?;
    let characters = load(&ALPHABETS[usize::from(for_urls != 0)].characters, 0);
    let (spread, digit_starts) = (const { in_groups(3, [2, 1, 0, 0]) }, const { [18u8, 12, 6, 0, 50, 44, 38, 32] });
    let mut groups = 0;
    while 3 * groups + 64 <= bytes.len() {
        let numbers = _mm512_permutexvar_epi8(load(&spread, 0), load(bytes, 3 * groups));
        let digits = _mm512_multishift_epi64_epi8(_mm512_set1_epi64(i64::from_le_bytes(digit_starts)), numbers);
        store(text, 4 * groups, _mm512_permutexvar_epi8(digits, characters));
        groups += 16;
    }
    base64::encode(source, from + 3 * groups as i32, end, target, to + 4 * groups as i32, for_urls)
}

#[target_feature(enable = "avx512bw,avx512vbmi")]
pub extern "C" fn decode(source: Bytes, from: i32, end: i32, target: Bytes, to: i32, for_urls: i32) -> Answer {
    let (text, room) = base64::decoding_places(source, from, end, target, to)?;
    let (table, gather) = (&ALPHABETS[usize::from(for_urls != 0)].digits, const { in_groups(4, [2, 1, 0]) });
    let mut groups = 0;
    for (characters, bytes) in text.as_chunks::<64>().0.iter().zip(room.as_chunks_mut::<48>().0) {
        let characters = load(characters, 0);
        let digits = _mm512_permutex2var_epi8(load(table, 0), characters, load(table, 64));
        if _mm512_movepi8_mask(_mm512_or_si512(digits, characters)) != 0 {
            break;
        }
        let pairs = _mm512_maddubs_epi16(digits, _mm512_set1_epi16(1 << 8 | 64));
        let numbers = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 4096));
        let decoded = _mm512_permutexvar_epi8(load(&gather, 0), numbers);
        store(bytes, 0, _mm512_castsi512_si256(decoded));
        store(bytes, 32, _mm512_extracti32x4_epi32::<2>(decoded));
        groups += 16;
    }
    let rest = base64::decode(source, from + 4 * groups, end, target, to + 3 * groups, for_urls);
    answer(3 * groups + result(rest)?)
}
