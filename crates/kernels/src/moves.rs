//! Moves elements that other threads may be reading or writing, and so must never be moved in pieces.
//!
//! `memmove` promises only bytes, and the compiler turns a plain loop into a call of it. So each CPU has a loop of its
//! own.

use crate::cpu::move_whole;

/// Like `ptr::copy`, but each element is read and written in one access. `T` is an integer.
///
/// # Safety
/// Both ranges must be valid and aligned.
#[inline(always)]
pub unsafe fn move_elements<T: Copy>(from: *const T, to: *mut T, count: usize) {
    // SAFETY: the caller's promise.
    unsafe { move_whole(from, to, count) }
}

/// As [`move_elements`], for the widest elements, up to 8 bytes, to which both ranges are aligned.
///
/// # Safety
/// Both ranges must be valid.
#[inline]
pub unsafe fn move_aligned(from: usize, to: usize, bytes: usize) {
    // SAFETY: the caller's promise, and the alignment has been checked.
    unsafe {
        match (from | to | bytes).trailing_zeros() {
            0 => move_elements(from as *const u8, to as *mut u8, bytes),
            1 => move_elements(from as *const u16, to as *mut u16, bytes / 2),
            2 => move_elements(from as *const u32, to as *mut u32, bytes / 4),
            _ => move_elements(from as *const u64, to as *mut u64, bytes / 8),
        }
    }
}

#[cfg(test)]
pub(crate) mod tests {
    /// Tries every overlap and alignment up to a few cache lines, for lengths on both sides of each threshold.
    pub fn check<T: Copy + PartialEq + From<u16>>(least: usize, moving: impl Fn(*const T, *mut T, usize)) {
        let original: Vec<T> = (0..1400).map(T::from).collect();
        for count in (least..300).chain([511, 512, 513, 1000]) {
            for (from, to) in (0..33).flat_map(|low| [0, 1, 7, 16, 65, 350].map(|distance| (low, low + distance))) {
                for (from, to) in [(from, to), (to, from)] {
                    let (mut ours, mut expected) = (original.clone(), original.clone());
                    expected.copy_within(from..from + count, to);
                    let start = ours.as_mut_ptr();
                    moving(start.wrapping_add(from), start.wrapping_add(to), count);
                    assert!(ours == expected, "{count} elements from {from} to {to}");
                }
            }
        }
    }

    #[test]
    fn overlapping_moves_of_each_width_are_right() {
        // SAFETY: `check` passes ranges of one vector.
        unsafe {
            check::<u16>(0, |from, to, count| super::move_elements(from, to, count));
            check::<u32>(0, |from, to, count| super::move_elements(from, to, count));
            check::<u64>(0, |from, to, count| super::move_aligned(from.addr(), to.addr(), 8 * count));
        }
    }
}
