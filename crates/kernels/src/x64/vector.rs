//! Checked moves between slices and vector registers, and the search for a differing byte that many kernels share.

use std::arch::x86_64::*;

/// A type for which any bits are a value.
pub trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty)*) => { $(impl Plain for $type {})* };
}

plain!(u8 i8 u16 i16 u32 i32 u64 u128 __m128i __m256i);

/// Reads a `V` from the elements that start at `index`.
#[inline(always)]
pub fn load<V: Plain, T: Plain>(elements: &[T], index: usize) -> V {
    // SAFETY: indexing checked the bounds.
    unsafe { elements[index..][..size_of::<V>() / size_of::<T>()].as_ptr().cast::<V>().read_unaligned() }
}

#[inline(always)]
pub fn store<V: Plain, T: Plain>(elements: &mut [T], index: usize, value: V) {
    // SAFETY: indexing checked the bounds.
    unsafe { elements[index..][..size_of::<V>() / size_of::<T>()].as_mut_ptr().cast::<V>().write_unaligned(value) }
}

#[inline(always)]
pub fn as_bytes<T: Plain>(elements: &[T]) -> &[u8] {
    // SAFETY: plain types have no padding.
    unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements)) }
}

/// Asks `probe` about each block of `width` in `0..length`, which must be at least one block, until it finds something.
/// The last block overlaps the one before, so that nothing is left over.
/// The probe is called in one place only, so that it is always inlined.
#[inline(always)]
pub fn scan<R>(length: usize, width: usize, mut probe: impl FnMut(usize) -> Option<R>) -> Option<R> {
    let last = length - width;
    let mut start = 0;
    loop {
        let found = probe(start);
        if found.is_some() || start == last {
            return found;
        }
        start = last.min(start + width);
    }
}

/// The position of the lowest set bit, counted in units of `1 << shift` bits from `start`.
#[inline(always)]
pub fn first_set(start: usize, bits: u64, shift: u32) -> Option<usize> {
    (bits != 0).then(|| start + (bits.trailing_zeros() >> shift) as usize)
}

/// The index of the first byte at which the slices differ, within the shorter one.
#[inline]
#[target_feature(enable = "avx2")]
pub fn first_difference(a: &[u8], b: &[u8]) -> Option<usize> {
    let length = a.len().min(b.len());
    let (a, b) = (&a[..length], &b[..length]);
    match length {
        32.. => scan(length, 32, |i| {
            let equal = _mm256_movemask_epi8(_mm256_cmpeq_epi8(load(a, i), load(b, i)));
            first_set(i, u64::from(!equal as u32), 0)
        }),
        8.. => scan(length, 8, |i| first_set(i, load::<u64, _>(a, i) ^ load::<u64, _>(b, i), 3)),
        4.. => scan(length, 4, |i| first_set(i, (load::<u32, _>(a, i) ^ load::<u32, _>(b, i)).into(), 3)),
        _ => a.iter().zip(b).position(|(a, b)| a != b),
    }
}
