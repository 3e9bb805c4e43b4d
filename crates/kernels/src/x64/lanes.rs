//! The steps of the kernels for text and arrays, with AVX2.

use std::arch::x86_64::*;

use crate::vector::{Element, Plain, load, store};

/// One bit for each byte of the 32 at `index`: set at the start of each unit that equals `wanted`.
#[inline]
#[target_feature(enable = "avx2")]
pub fn matches<T: Plain>(text: &[T], index: usize, wanted: u16) -> u32 {
    if size_of::<T>() == 1 {
        _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(text, index), _mm256_set1_epi8(wanted as i8))) as u32
    } else {
        _mm256_movemask_epi8(_mm256_cmpeq_epi16(load(text, index), _mm256_set1_epi16(wanted as i16))) as u32
            & 0x5555_5555
    }
}

/// The same for 16 bytes, but that any byte of a unit may have its bit set too.
#[inline]
#[target_feature(enable = "avx2")]
pub fn matches_in_half<T>(units: u128, wanted: u16) -> u32 {
    let units = load(&[units], 0);
    let equal = match size_of::<T>() {
        1 => _mm_cmpeq_epi8(units, _mm_set1_epi8(wanted as i8)),
        _ => _mm_cmpeq_epi16(units, _mm_set1_epi16(wanted as i16)),
    };
    _mm_movemask_epi8(equal) as u32
}

/// One bit for each of the 32 bytes at `index` that differ.
#[inline]
#[target_feature(enable = "avx2")]
pub fn differences(a: &[u8], b: &[u8], index: usize) -> u32 {
    !_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(a, index), load(b, index))) as u32
}

/// One bit for each of the 32 bytes at `index` that is negative.
#[inline]
#[target_feature(enable = "avx2")]
pub fn signs(bytes: &[u8], index: usize) -> u32 {
    _mm256_movemask_epi8(load(bytes, index)) as u32
}

/// The 16 units at `index`.
#[inline]
#[target_feature(enable = "avx2")]
pub fn widen(source: &[u8], target: &mut [u16], index: usize) {
    store(target, index, _mm256_cvtepu8_epi16(load(source, index)));
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn widen_four(bytes: u32) -> u64 {
    _mm_cvtsi128_si64(_mm_cvtepu8_epi16(_mm_cvtsi32_si128(bytes as i32))) as u64
}

/// The 16 units at `index`, unless one is above `MAX`. Says whether it has.
#[inline]
#[target_feature(enable = "avx2")]
pub fn narrow<const MAX: u16>(source: &[u16], target: &mut [u8], index: usize) -> bool {
    let units = load(source, index);
    let fit = _mm256_testz_si256(units, _mm256_set1_epi16(!MAX as i16)) != 0;
    if fit {
        store(target, index, _mm_packus_epi16(_mm256_castsi256_si128(units), _mm256_extracti128_si256::<1>(units)));
    }
    fit
}

/// They must fit.
#[inline]
#[target_feature(enable = "avx2")]
pub fn narrow_four(units: u64) -> u32 {
    let units = _mm_cvtsi64_si128(units as i64);
    _mm_cvtsi128_si32(_mm_packus_epi16(units, units)) as u32
}

/// Eight ints.
pub type Sums = __m256i;

/// For each four of the 32 bytes at `index`, the hash of their elements. Only the bits that are set in `kept` count.
#[inline]
#[target_feature(enable = "avx2")]
pub fn hashes<T: Element>(bytes: &[u8], index: usize, kept: &[u8]) -> Sums {
    let elements = _mm256_and_si256(load(bytes, index), load(kept, 0));
    let of_shorts = |shorts: Sums, factor: i32| _mm256_madd_epi16(shorts, _mm256_set1_epi32(1 << 16 | factor));
    let byte_factors = _mm256_set1_epi16(1 << 8 | 31);
    match (size_of::<T>(), T::IS_SIGNED) {
        (1, false) => of_shorts(_mm256_maddubs_epi16(elements, byte_factors), 31 * 31),
        (1, true) => of_shorts(_mm256_maddubs_epi16(byte_factors, elements), 31 * 31),
        (2, true) => of_shorts(elements, 31),
        (2, false) => {
            let lowered = _mm256_xor_si256(elements, _mm256_set1_epi16(i16::MIN));
            _mm256_add_epi32(of_shorts(lowered, 31), _mm256_set1_epi32((31 + 1) << 15))
        }
        _ => elements,
    }
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn times_plus(sums: Sums, factor: i32, terms: Sums) -> Sums {
    _mm256_add_epi32(_mm256_mullo_epi32(sums, _mm256_set1_epi32(factor)), terms)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn in_last_lane(number: i32) -> Sums {
    _mm256_setr_epi32(0, 0, 0, 0, 0, 0, 0, number)
}

#[inline(always)]
pub fn each_sum(sums: Sums) -> [i32; 8] {
    let mut each = [0; 8];
    store(&mut each, 0, sums);
    each
}

/// The 24 bytes that 32 characters stand for, and how many leading groups of four are in the alphabet.
#[inline]
#[target_feature(enable = "avx2")]
pub fn decode_base64(characters: &[u8; 32], for_urls: bool) -> ([u8; 32], usize) {
    let characters = load(characters, 0);
    let (mut digits, mut valid) = (_mm256_setzero_si256(), _mm256_setzero_si256());
    for (first, length, digit) in crate::vector::base64_alphabet(for_urls) {
        let place = _mm256_sub_epi8(characters, _mm256_set1_epi8(first as i8));
        let is_inside = _mm256_cmpeq_epi8(_mm256_min_epu8(place, _mm256_set1_epi8(length as i8 - 1)), place);
        digits =
            _mm256_or_si256(digits, _mm256_and_si256(is_inside, _mm256_add_epi8(place, _mm256_set1_epi8(digit as i8))));
        valid = _mm256_or_si256(valid, is_inside);
    }
    let groups =
        _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x0140)), _mm256_set1_epi32(0x0001_1000));
    let order = _mm256_broadcastsi128_si256(_mm_setr_epi8(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1));
    let bytes =
        _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(groups, order), _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7));
    let mut decoded = [0; 32];
    store(&mut decoded, 0, bytes);
    (decoded, _mm256_movemask_epi8(valid).trailing_ones() as usize / 4)
}
