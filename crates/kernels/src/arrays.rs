//! Filling, comparing and shifting primitive arrays. Plain loops here are vectorized by the Rust compiler.

use std::slice;

use crate::cpu::lanes;
use crate::vector::{Plain, as_bytes, first_set, load, scan};
use crate::{Answer, Array, DONE, Ints, answer, if_brief};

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
