//! Filling, comparing, hashing and shifting primitive arrays. Plain loops here are vectorized by the Rust compiler.

use std::slice;

use crate::cpu::lanes;
use crate::vector::{Plain, as_bytes, first_set, load, scan};
use crate::{Answer, Array, Bytes, DONE, Ints, answer, if_brief};

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn fill<T: Plain>(array: Array<T>, bits: u64) -> Answer {
    fill_range(array, 0, array.length()?, bits)
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn fill_range<T: Plain>(array: Array<T>, from: i32, to: i32, bits: u64) -> Answer {
    if_brief::<T>(to.checked_sub(from)?)?;
    array.part_mut(from, to.checked_sub(from)?)?.fill(load(&bits.to_le_bytes(), 0));
    DONE
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn equal<T: Plain>(a: Array<T>, b: Array<T>) -> Answer {
    if_brief::<T>(a.length()?)?;
    let (a, b) = (as_bytes(a.all()?), as_bytes(b.all()?));
    answer((a.len() == b.len() && first_difference(a, b).is_none()).into())
}

/// The index of the first byte at which the slices differ, within the shorter one.
#[inline]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    let length = a.len().min(b.len());
    let (a, b) = (&a[..length], &b[..length]);
    match length {
        32.. => scan(length, 32, |i| first_set(i, lanes::differences(a, b, i).into(), 0)),
        8.. => scan(length, 8, |i| first_set(i, load::<u64, _>(a, i) ^ load::<u64, _>(b, i), 3)),
        4.. => scan(length, 4, |i| first_set(i, (load::<u32, _>(a, i) ^ load::<u32, _>(b, i)).into(), 3)),
        _ => a.iter().zip(b).position(|(a, b)| a != b),
    }
}

/// Takes places as `Unsafe` does. Answers the index of the first differing element, or -1 with nothing left to check.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn mismatch(a: usize, a_offset: usize, b: usize, b_offset: usize, length: i32, shift: u32) -> Answer {
    let bytes =
        Some(usize::try_from(length).ok()? << shift).filter(|&bytes| bytes <= layout::kernel::MOST_BYTES_AT_ONCE)?;
    if bytes == 0 {
        return answer(-1);
    }
    // SAFETY: the class library has checked these ranges, as it must before any use of `Unsafe`.
    let range = |start: usize| unsafe { slice::from_raw_parts(start as *const u8, bytes) };
    let (a, b) = (range(a + a_offset), range(b + b_offset));
    answer(first_difference(a, b).map_or(-1, |index| (index >> shift) as i32))
}

/// `31 ^ (N - 1)` down to 1.
const fn powers<const N: usize>() -> [i32; N] {
    let mut powers = [1i32; N];
    let mut index = N - 1;
    while index > 0 {
        powers[index - 1] = powers[index].wrapping_mul(31);
        index -= 1;
    }
    powers
}

/// Folds whole blocks of `N` elements into the hash, with one partial sum in each lane, and returns what is left.
#[inline(always)]
fn hash_blocks<T: Copy + Into<i32>, const N: usize>(hash: i32, elements: &[T]) -> (i32, &[T]) {
    let (blocks, rest) = elements.as_chunks::<N>();
    if blocks.is_empty() {
        return (hash, rest);
    }
    let powers = const { powers::<N>() };
    let step = powers[0].wrapping_mul(31);
    let (mut hash, mut lanes) = (hash, [0i32; N]);
    for block in blocks {
        hash = hash.wrapping_mul(step);
        for (lane, &element) in lanes.iter_mut().zip(block) {
            *lane = lane.wrapping_mul(step).wrapping_add(element.into());
        }
    }
    (lanes.iter().zip(powers).fold(hash, |sum, (lane, power)| sum.wrapping_add(lane.wrapping_mul(power))), rest)
}

const SHORT_TEXT: usize = 16;

/// Takes the sixteen bytes that end with the text, and clears those before it, so that no branch depends on its length.
#[inline]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
fn hash_short_text(text: Bytes, from: i32, count: i32, seed: i32) -> Answer {
    const POWERS: [i32; SHORT_TEXT + 1] = powers();
    const KEPT: [[u8; SHORT_TEXT]; 2] = [[0; SHORT_TEXT], [0xff; SHORT_TEXT]];
    let (start, count) = (text.pointer(from, count)?, count as usize);
    // SAFETY: `pointer` checked the range, and an array's header is 16 bytes, so these lie inside the object.
    let bytes = unsafe { start.add(count).cast::<[u8; SHORT_TEXT]>().sub(1).read() };
    let kept = KEPT.as_flattened()[count..].first_chunk::<SHORT_TEXT>()?;
    let mut sum = 0i32;
    for index in 0..SHORT_TEXT {
        sum = sum.wrapping_add(i32::from(bytes[index] & kept[index]).wrapping_mul(POWERS[index + 1]));
    }
    answer(sum.wrapping_add(seed.wrapping_mul(POWERS[SHORT_TEXT - count])))
}

/// The element type is given as the operand of `newarray`, where that of `boolean` stands for unsigned bytes.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn hash_any(array: Bytes, from: i32, count: i32, seed: i32, element: i32) -> Answer {
    match element {
        4 if count <= SHORT_TEXT as i32 => hash_short_text(array, from, count, seed),
        4 => hash(array, from, count, seed),
        5 if array.hub()?.shape.element_shift == 0 => hash::<u16, true>(array.cast(), from, count, seed),
        5 => hash::<u16, false>(array.cast(), from, count, seed),
        8 => hash::<i8, false>(array.cast(), from, count, seed),
        9 => hash::<i16, false>(array.cast(), from, count, seed),
        10 => hash::<i32, false>(array.cast(), from, count, seed),
        _ => None,
    }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn hash<T: Copy + Into<i32>, const P: bool>(
    array: Array<T, P>,
    from: i32,
    count: i32,
    seed: i32,
) -> Answer {
    let (hash, rest) = hash_blocks::<T, 32>(seed, array.part(from, count)?);
    let (hash, rest) = hash_blocks::<T, 8>(hash, rest);
    answer(rest.iter().fold(hash, |hash, &element| hash.wrapping_mul(31).wrapping_add(element.into())))
}

/// Each of `count` ints from `to` on takes bits from two neighbours in `source`, which may be the same array.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn shift_left(target: Ints, source: Ints, to: i32, shift: u32, count: i32) -> Answer {
    let (to, from) = (target.pointer(to, count)?, source.pointer(0, count.checked_add(1)?)?);
    for index in 0..count as usize {
        // SAFETY: `pointer` checked both ranges.
        unsafe { *to.add(index) = join(*from.add(index), *from.add(index + 1), shift) };
    }
    DONE
}

/// Likewise, but from the last int to the first. `to` is 0 or 1.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn shift_right(target: Ints, source: Ints, to: i32, shift: u32, count: i32) -> Answer {
    if to > 1 {
        return None;
    }
    let to = target.pointer(to, count)?;
    let from = source.pointer(0, count.checked_add(1)?)?;
    for index in (0..count as usize).rev() {
        // SAFETY: `pointer` checked both ranges.
        unsafe { *to.add(index) = join(*from.add(index), *from.add(index + 1), shift.wrapping_neg()) };
    }
    DONE
}

#[inline(always)]
fn join(high: u32, low: u32, left: u32) -> u32 {
    high.wrapping_shl(left) | low.wrapping_shr(left.wrapping_neg())
}
