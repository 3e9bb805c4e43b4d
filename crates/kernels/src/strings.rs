//! Comparing, searching and recoding the arrays inside strings.

use crate::arrays::first_difference;
use crate::cpu::lanes::{self, matches};
use crate::vector::{Plain, as_bytes, first_set, load, scan, store};
use crate::{Answer, Array, Bytes, DONE, answer};

/// A Latin-1 or UTF-16 code unit.
pub trait Unit: Plain + Into<u16> {}

impl Unit for u8 {}
impl Unit for u16 {}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn compare<T: Unit, const P: bool>(a: Array<T, P>, b: Array<T, P>) -> Answer {
    let (words, (a, b)) = ([a.words()?, b.words()?], (a.all()?, b.all()?));
    let bytes = size_of_val(a).min(size_of_val(b));
    let difference = if bytes <= 32 {
        let (mut start, mut bits) = (0, 0);
        for (a, b) in words[0].iter().zip(words[1]) {
            bits = a ^ b;
            if bits != 0 {
                break;
            }
            start += 8;
        }
        first_set(start, bits, 3).filter(|&byte| byte < bytes)
    } else {
        first_difference(as_bytes(a), as_bytes(b))
    };
    answer(match difference.map(|byte| byte / size_of::<T>()) {
        Some(index) => i32::from(a[index].into()) - i32::from(b[index].into()),
        None => a.len() as i32 - b.len() as i32,
    })
}

/// What [`matches`] gives, for `count` units from `from` on, which are less than 32 bytes.
#[inline]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
fn matches_in_few<T: Unit, const P: bool>(text: Array<T, P>, from: i32, count: usize, wanted: u16) -> Option<u32> {
    let (start, mut bits) = (text.pointer(from, count as i32)?, 0);
    for end in [count.min(16 / size_of::<T>()), count] {
        // SAFETY: `pointer` checked the range, and an array's header is 16 bytes, so these lie inside the object.
        let units = unsafe { start.add(end).cast::<u128>().sub(1).read_unaligned() };
        // Moves the bit of each byte to its place in the text. Those before the text drop out.
        bits |= u64::from(lanes::matches_in_half::<T>(units, wanted)) << (end * size_of::<T>()) >> 16;
    }
    Some(bits as u32 & if size_of::<T>() == 1 { !0 } else { 0x5555_5555 })
}

#[inline]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn index_of_char<T: Unit, const P: bool>(text: Array<T, P>, wanted: i32, from: i32, end: i32) -> Answer {
    let wanted = if size_of::<T>() == 1 { Ok(u16::from(wanted as u8)) } else { u16::try_from(wanted) };
    let (Ok(wanted), true) = (wanted, from < end) else { return answer(-1) };
    let (array, shift) = (text, size_of::<T>().ilog2());
    let (text, width) = (array.part(from, end.wrapping_sub(from))?, 32 >> shift);
    let found = if text.len() >= width {
        scan(text.len(), width, |i| first_set(i, matches(text, i, wanted).into(), shift))
    } else {
        first_set(0, matches_in_few(array, from, text.len(), wanted)?.into(), shift)
    };
    answer(found.map_or(-1, |index| from + index as i32))
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn index_of<T: Unit, const P: bool, U: Unit, const Q: bool>(
    text: Array<T, P>,
    pattern: Array<U, Q>,
) -> Answer {
    index_of_from(text, text.length()?, pattern, pattern.length()?, 0)
}

/// Compares the whole pattern only where its first and last units both match.
#[inline]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn index_of_from<T: Unit, const P: bool, U: Unit, const Q: bool>(
    array: Array<T, P>,
    end: i32,
    pattern: Array<U, Q>,
    pattern_length: i32,
    from: i32,
) -> Answer {
    let (text, units) = (array.part(from, end.wrapping_sub(from).max(0))?, pattern.part(0, pattern_length)?);
    if size_of_val(text) < 32 && (1..=text.len()).contains(&units.len()) {
        let last = units.len() - 1;
        let ends = matches_in_few(array, from, text.len(), units[last].into())? >> (last * size_of::<T>());
        let candidates = matches_in_few(array, from, text.len(), units[0].into())? & ends;
        if candidates == 0 || units.len() <= 2 {
            let start = from + (candidates.trailing_zeros() / size_of::<T>() as u32) as i32;
            return answer(if candidates == 0 { -1 } else { start });
        }
    }
    index_of_any(array, end, pattern, pattern_length, from)
}

/// Out of line, so that a short search saves no registers.
#[inline(never)]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
extern "C" fn index_of_any<T: Unit, const P: bool, U: Unit, const Q: bool>(
    array: Array<T, P>,
    end: i32,
    pattern: Array<U, Q>,
    pattern_length: i32,
    from: i32,
) -> Answer {
    let (text, pattern) = (array.part(from, end.wrapping_sub(from).max(0))?, pattern.part(0, pattern_length)?);
    let (Some(&first), Some(&last)) = (pattern.first(), pattern.last()) else { return answer(0) };
    let (starts, ends) = ((text.len() + 1).saturating_sub(pattern.len()), [first.into(), last.into()]);
    let found = if starts >= 32 / size_of::<T>() {
        find_in_long(text, pattern, ends)
    } else if starts > 0 {
        let last_from = from + pattern_length - 1;
        let candidates =
            matches_in_few(array, from, starts, ends[0])? & matches_in_few(array, last_from, starts, ends[1])?;
        if candidates == 0 { None } else { first_among(text, pattern, 0, candidates) }
    } else {
        None
    };
    answer(found.map_or(-1, |index| from + index as i32))
}

#[inline(never)]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
fn find_in_long<T: Unit, U: Unit>(text: &[T], pattern: &[U], [first, last]: [u16; 2]) -> Option<usize> {
    let last_index = pattern.len() - 1;
    scan(text.len() - last_index, 32 / size_of::<T>(), |i| {
        first_among(text, pattern, i, matches(text, i, first) & matches(text, i + last_index, last))
    })
}

/// `candidates` has a bit for each byte from the unit at `offset` on.
#[inline(always)]
fn first_among<T: Unit, U: Unit>(text: &[T], pattern: &[U], offset: usize, mut candidates: u32) -> Option<usize> {
    while let Some(start) = first_set(offset, candidates.into(), size_of::<T>().ilog2()) {
        if text[start..].iter().zip(pattern).all(|(&a, &b)| a.into() == b.into()) {
            return Some(start);
        }
        candidates &= candidates - 1;
    }
    None
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn inflate<const P: bool>(
    source: Bytes,
    from: i32,
    target: Array<u16, P>,
    to: i32,
    count: i32,
) -> Answer {
    let (source, target) = (source.part(from, count)?, target.apart_from(source)?.part_mut(to, count)?);
    let _: Option<()> = match source.len() {
        16.. => scan(source.len(), 16, |i| {
            lanes::widen(source, target, i);
            None
        }),
        4.. => scan(source.len(), 4, |i| {
            store(target, i, lanes::widen_four(load(source, i)));
            None
        }),
        _ => {
            target.iter_mut().zip(source).for_each(|(unit, &byte)| *unit = byte.into());
            None
        }
    };
    DONE
}

/// Narrows units up to the first above `MAX`, and answers how many there were.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn compress<const P: bool, const MAX: u16>(
    source: Array<u16, P>,
    from: i32,
    target: Bytes,
    to: i32,
    count: i32,
) -> Answer {
    let (source, target) = (source.part(from, count)?, target.apart_from(source)?.part_mut(to, count)?);
    let stopped = match source.len() {
        16.. => scan(source.len(), 16, |i| (!lanes::narrow::<MAX>(source, target, i)).then_some(i)),
        4.. => scan(source.len(), 4, |i| {
            let units: u64 = load(source, i);
            if units & (u64::from(!MAX) * 0x0001_0001_0001_0001) != 0 {
                return Some(i);
            }
            store(target, i, lanes::narrow_four(units));
            None
        }),
        _ => Some(0),
    };
    for index in stopped.unwrap_or(source.len())..source.len() {
        let unit = source[index];
        if unit > MAX {
            return answer(index as i32);
        }
        target[index] = unit as u8;
    }
    answer(count)
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn count_positives(bytes: Bytes, from: i32, count: i32) -> Answer {
    let bytes = bytes.part(from, count)?;
    let negative = match bytes.len() {
        32.. => scan(bytes.len(), 32, |i| first_set(i, lanes::signs(bytes, i).into(), 0)),
        8.. => scan(bytes.len(), 8, |i| first_set(i, load::<u64, _>(bytes, i) & 0x8080_8080_8080_8080, 3)),
        _ => bytes.iter().position(|byte| !byte.is_ascii()),
    };
    answer(negative.map_or(count, |index| index as i32))
}
