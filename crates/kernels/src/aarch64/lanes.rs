//! The steps of the kernels for text and arrays, with NEON.

use std::arch::aarch64::*;

use crate::vector::{Element, Plain, base64_alphabet, load, store};

/// For instructions that touch no memory.
macro_rules! neon {
    ($instructions:expr) => {
        // SAFETY: every CPU has NEON.
        unsafe { $instructions }
    };
}

/// One bit of each byte, all of whose bits are alike.
#[inline(always)]
fn top_bits([low, high]: [uint8x16_t; 2]) -> u32 {
    let weights = load(&[0x8040_2010_0804_0201u64; 2], 0);
    let pairs = neon!(vpaddq_u8(vandq_u8(low, weights), vandq_u8(high, weights)));
    let fours = neon!(vpaddq_u8(pairs, pairs));
    neon!(vgetq_lane_u32::<0>(vreinterpretq_u32_u8(vpaddq_u8(fours, fours))))
}

#[inline(always)]
fn equal_units<T>(units: uint8x16_t, wanted: u16) -> uint8x16_t {
    match size_of::<T>() {
        1 => neon!(vceqq_u8(units, vdupq_n_u8(wanted as u8))),
        _ => neon!(vreinterpretq_u8_u16(vceqq_u16(vreinterpretq_u16_u8(units), vdupq_n_u16(wanted)))),
    }
}

/// One bit for each byte of the 32 at `index`: set at the start of each unit that equals `wanted`.
#[inline(always)]
pub fn matches<T: Plain>(text: &[T], index: usize, wanted: u16) -> u32 {
    let half = |index: usize| equal_units::<T>(load(text, index), wanted);
    top_bits([half(index), half(index + 16 / size_of::<T>())])
        & if size_of::<T>() == 1 { u32::MAX } else { 0x5555_5555 }
}

/// The same for 16 bytes, but that any byte of a unit may have its bit set too.
#[inline(always)]
pub fn matches_in_half<T>(units: u128, wanted: u16) -> u32 {
    top_bits([equal_units::<T>(load(&[units], 0), wanted); 2]) & 0xffff
}

/// One bit for each of the 32 bytes at `index` that differ.
#[inline(always)]
pub fn differences(a: &[u8], b: &[u8], index: usize) -> u32 {
    let half = |index: usize| neon!(vceqq_u8(load(a, index), load(b, index)));
    !top_bits([half(index), half(index + 16)])
}

/// One bit for each of the 32 bytes at `index` that is negative.
#[inline(always)]
pub fn signs(bytes: &[u8], index: usize) -> u32 {
    let half = |index: usize| neon!(vcgtq_u8(load(bytes, index), vdupq_n_u8(0x7f)));
    top_bits([half(index), half(index + 16)])
}

/// The 16 units at `index`.
#[inline(always)]
pub fn widen(source: &[u8], target: &mut [u16], index: usize) {
    let bytes = load(source, index);
    store(target, index, neon!(vmovl_u8(vget_low_u8(bytes))));
    store(target, index + 8, neon!(vmovl_high_u8(bytes)));
}

#[inline(always)]
pub fn widen_four(bytes: u32) -> u64 {
    neon!(vgetq_lane_u64::<0>(vreinterpretq_u64_u16(vmovl_u8(vcreate_u8(bytes.into())))))
}

/// The 16 units at `index`, unless one is above `MAX`. Says whether it has.
#[inline(always)]
pub fn narrow<const MAX: u16>(source: &[u16], target: &mut [u8], index: usize) -> bool {
    let (low, high) = (load(source, index), load(source, index + 8));
    let fit = neon!(vmaxvq_u16(vorrq_u16(low, high))) <= MAX;
    if fit {
        store(target, index, neon!(vmovn_high_u16(vmovn_u16(low), high)));
    }
    fit
}

/// They must fit.
#[inline(always)]
pub fn narrow_four(units: u64) -> u32 {
    neon!(vget_lane_u32::<0>(vreinterpret_u32_u8(vmovn_u16(vreinterpretq_u16_u64(vdupq_n_u64(units))))))
}

/// Eight ints.
pub type Sums = [int32x4_t; 2];

/// For each four of the 32 bytes at `index`, the hash of their elements. Only the bits that are set in `kept` count.
#[inline(always)]
pub fn hashes<T: Element>(bytes: &[u8], index: usize, kept: &[u8]) -> Sums {
    let bits = 8 * size_of::<T>() as i32;
    [0, 16].map(|half| {
        let words = neon!(vreinterpretq_s32_u8(vandq_u8(load(bytes, index + half), load(kept, half))));
        (1..=32 / bits).fold(neon!(vdupq_n_s32(0)), |hash, place| {
            let (at_top, down) =
                (neon!(vshlq_s32(words, vdupq_n_s32(32 - place * bits))), neon!(vdupq_n_s32(bits - 32)));
            let element = match T::IS_SIGNED {
                true => neon!(vshlq_s32(at_top, down)),
                false => neon!(vreinterpretq_s32_u32(vshlq_u32(vreinterpretq_u32_s32(at_top), down))),
            };
            neon!(vmlaq_n_s32(element, hash, 31))
        })
    })
}

#[inline(always)]
pub fn times_plus(sums: Sums, factor: i32, terms: Sums) -> Sums {
    [0, 1].map(|half| neon!(vmlaq_n_s32(terms[half], sums[half], factor)))
}

#[inline(always)]
pub fn in_last_lane(number: i32) -> Sums {
    [neon!(vdupq_n_s32(0)), neon!(vsetq_lane_s32::<3>(number, vdupq_n_s32(0)))]
}

#[inline(always)]
pub fn each_sum(sums: Sums) -> [i32; 8] {
    let mut each = [0; 8];
    store(&mut each, 0, neon!(vreinterpretq_u8_s32(sums[0])));
    store(&mut each, 4, neon!(vreinterpretq_u8_s32(sums[1])));
    each
}

/// The 24 bytes that 32 characters stand for, and how many leading groups of four are in the alphabet.
#[inline(always)]
pub fn decode_base64(characters: &[u8; 32], for_urls: bool) -> ([u8; 32], usize) {
    let (mut decoded, mut all_valid) = ([0; 32], u64::MAX);
    let mut digits_of = |characters| {
        let (mut digits, mut valid) = (neon!(vdup_n_u8(0)), 0);
        for (first, length, digit) in base64_alphabet(for_urls) {
            let place = neon!(vsub_u8(characters, vdup_n_u8(first)));
            let is_inside = neon!(vclt_u8(place, vdup_n_u8(length)));
            digits = neon!(vbsl_u8(is_inside, vadd_u8(place, vdup_n_u8(digit)), digits));
            valid |= neon!(vget_lane_u64::<0>(vreinterpret_u64_u8(is_inside)));
        }
        all_valid &= valid;
        digits
    };
    // SAFETY: it reads 32 bytes.
    let uint8x8x4_t(a, b, c, d) = unsafe { vld4_u8(characters.as_ptr()) };
    let [a, b, c, d] = [digits_of(a), digits_of(b), digits_of(c), digits_of(d)];
    let bytes = neon!(uint8x8x3_t(
        vsli_n_u8::<2>(vshr_n_u8::<4>(b), a),
        vsli_n_u8::<4>(vshr_n_u8::<2>(c), b),
        vsli_n_u8::<6>(d, c)
    ));
    // SAFETY: it writes 24 bytes.
    unsafe { vst3_u8(decoded.as_mut_ptr(), bytes) };
    (decoded, all_valid.trailing_ones() as usize / 8)
}
