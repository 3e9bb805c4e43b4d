//! Searching and widening long texts.

use std::arch::x86_64::*;

use crate::strings::{self, Unit};
use crate::vector::{first_set, load, store};
use crate::{Answer, Array, Bytes, DONE, answer};

/// The bytes in a register, and in a cache line.
const LINE: usize = 64;
/// Fewer bytes than this are a short text.
const LONG: usize = 2 * LINE;

/// Like [`crate::vector::scan`] in blocks of one line of `units`. All blocks but the first and the last are aligned,
/// since an access that straddles two lines takes twice as long.
#[inline]
#[target_feature(enable = "avx512bw")]
fn scan_lines<T, R>(units: *const [T], mut probe: impl FnMut(usize) -> Option<R>) -> Option<R> {
    let width = LINE / size_of::<T>();
    let (mut start, last) = (width - units.addr() % LINE / size_of::<T>(), units.len() - width);
    if let found @ Some(_) = probe(0) {
        return found;
    }
    while start < last {
        if let found @ Some(_) = probe(start) {
            return found;
        }
        start += width;
    }
    probe(last)
}

#[target_feature(enable = "avx512bw")]
pub extern "C" fn index_of_char<T: Unit, const P: bool>(text: Array<T, P>, wanted: i32, from: i32, end: i32) -> Answer {
    let is_unit = (wanted as u32) >> (8 * size_of::<T>()) == 0;
    if i64::from(end) - i64::from(from) < (LONG / size_of::<T>()) as i64 || !is_unit {
        return strings::index_of_char(text, wanted, from, end);
    }
    let text = text.part(from, end.wrapping_sub(from))?;
    let matches = |index: usize| match size_of::<T>() {
        1 => _mm512_cmpeq_epi8_mask(load(text, index), _mm512_set1_epi8(wanted as i8)),
        _ => _mm512_cmpeq_epi16_mask(load(text, index), _mm512_set1_epi16(wanted as i16)).into(),
    };
    let found = scan_lines(text, |index| first_set(index, matches(index), 0));
    answer(found.map_or(-1, |index| from + index as i32))
}

#[target_feature(enable = "avx512bw")]
pub extern "C" fn inflate<const P: bool>(
    source: Bytes,
    from: i32,
    target: Array<u16, P>,
    to: i32,
    count: i32,
) -> Answer {
    if count < (LONG / 2) as i32 {
        return strings::inflate(source, from, target, to, count);
    }
    let (source, target) = (source.part(from, count)?, target.apart_from(source)?.part_mut(to, count)?);
    let _: Option<()> = scan_lines(target, |index| {
        store(target, index, _mm512_cvtepu8_epi16(load(source, index)));
        None
    });
    DONE
}
