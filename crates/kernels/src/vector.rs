//! Checked moves between slices and vector registers, and the search in blocks that many kernels share.

/// A type for which any bits are a value.
pub trait Plain: Copy {}

macro_rules! plain {
    ($($type:ty)*) => { $(impl Plain for $type {})* };
}

plain!(u8 i8 u16 i16 u32 i32 u64 i64 u128);
#[cfg(target_arch = "x86_64")]
plain!(std::arch::x86_64::__m128i std::arch::x86_64::__m256i std::arch::x86_64::__m512i);
#[cfg(target_arch = "aarch64")]
plain!(std::arch::aarch64::uint8x16_t std::arch::aarch64::uint16x8_t);

/// What a Java array of integers of up to four bytes holds.
pub trait Element: Plain + Into<i32> {
    const IS_SIGNED: bool;
}

macro_rules! elements {
    ($($type:ty)*) => { $(impl Element for $type { const IS_SIGNED: bool = <$type>::MIN != 0; })* };
}

elements!(u8 i8 u16 i16 i32);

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
    // The counter itself is not clamped, as each round would wait for that.
    let mut start = 0;
    loop {
        let found = probe(last.min(start));
        if found.is_some() || start >= last {
            return found;
        }
        start += width;
    }
}

/// The position of the lowest set bit, counted in units of `1 << shift` bits from `start`.
#[inline(always)]
pub fn first_set(start: usize, bits: u64, shift: u32) -> Option<usize> {
    (bits != 0).then(|| start + (bits.trailing_zeros() >> shift) as usize)
}

/// The runs of Base64's alphabet: the first character, the length, and the first digit.
#[inline(always)]
pub const fn base64_alphabet(for_urls: bool) -> [(u8, u8, u8); 5] {
    let extra = if for_urls { b"-_" } else { b"+/" };
    [(b'A', 26, 0), (b'a', 26, 26), (b'0', 10, 52), (extra[0], 1, 62), (extra[1], 1, 63)]
}
