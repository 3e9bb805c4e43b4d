//! A Java array as a kernel's argument.

use std::marker::PhantomData;
use std::slice;

use layout::array::{BASE_OFFSET, LENGTH_OFFSET};

/// Null, or an array of `T`. With `PAIRS`, it is a `byte[]` read as 16-bit units.
///
/// Only compiled code makes one, by calling a kernel. No collection runs during that call, so the array stays put.
/// Another Java thread may write it meanwhile; no kernel's bounds depend on elements.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Array<T, const PAIRS: bool = false>(pub(super) *mut u8, pub(super) PhantomData<T>);

pub type Bytes = Array<u8>;
pub type Shorts = Array<i16>;
pub type Chars = Array<u16>;
pub type Utf16 = Array<u16, true>;
pub type Ints = Array<u32>;
pub type Longs = Array<u64>;

impl<T: Copy, const PAIRS: bool> Array<T, PAIRS> {
    #[inline(always)]
    pub fn length(self) -> Option<i32> {
        if self.0.is_null() {
            return None;
        }
        // SAFETY: a non-null pointer leads to an array.
        let length = unsafe { self.0.add(LENGTH_OFFSET as usize).cast::<i32>().read() };
        Some(length >> PAIRS as u32)
    }

    /// The first of `count` elements, if they all exist.
    #[inline(always)]
    pub fn pointer(self, start: i32, count: i32) -> Option<*mut T> {
        let fits = u64::from(start as u32) + u64::from(count as u32) <= u64::from(self.length()? as u32);
        fits.then(|| self.0.wrapping_add(BASE_OFFSET as usize).cast::<T>().wrapping_add(start as u32 as usize))
    }

    #[inline(always)]
    pub fn part<'a>(self, start: i32, count: i32) -> Option<&'a [T]> {
        // SAFETY: `pointer` checked the bounds.
        Some(unsafe { slice::from_raw_parts(self.pointer(start, count)?, count as usize) })
    }

    #[inline(always)]
    pub fn all<'a>(self) -> Option<&'a [T]> {
        self.part(0, self.length()?)
    }

    /// The elements, and the padding after them.
    #[inline(always)]
    pub fn words<'a>(self) -> Option<&'a [u64]> {
        let elements = self.all()?;
        // SAFETY: elements start at a multiple of 8, and an object's size is one too.
        Some(unsafe { slice::from_raw_parts(elements.as_ptr().cast(), size_of_val(elements).div_ceil(8)) })
    }

    /// The caller must be done with any other slice of the same elements.
    #[inline(always)]
    pub fn part_mut<'a>(self, start: i32, count: i32) -> Option<&'a mut [T]> {
        // SAFETY: `pointer` checked the bounds.
        Some(unsafe { slice::from_raw_parts_mut(self.pointer(start, count)?, count as usize) })
    }

    /// The first `N` elements, as for [`Self::part_mut`].
    #[inline(always)]
    pub fn first_mut<'a, const N: usize>(self) -> Option<&'a mut [T; N]> {
        self.part_mut(0, N as i32)?.first_chunk_mut()
    }

    /// This array, unless it is also `source`, whose elements are about to be borrowed alongside.
    #[inline(always)]
    pub fn apart_from<S, const P: bool>(self, source: Array<S, P>) -> Option<Self> {
        (self.0 != source.0).then_some(self)
    }

    #[inline(always)]
    pub fn hub(self) -> Option<&'static layout::Hub> {
        crate::hubs::hub_of(self.0 as u64)
    }

    pub fn cast<U, const P: bool>(self) -> Array<U, P> {
        Array(self.0, PhantomData)
    }
}
