//! Sorts parts of primitive arrays for `DualPivotQuicksort`, with the standard library's branch-free sort.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Answer, Array, DONE};

/// A kernel holds up safepoints, so the library splits longer parts first.
const LONGEST: i32 = 1 << 16;

fn sort_part<T: Copy>(array: Array<T>, from: i32, end: i32, sort: impl FnOnce(&mut [T])) -> Answer {
    let part = array.part_mut(from, end.checked_sub(from).filter(|&count| count <= LONGEST)?)?;
    // The sort may panic if another thread changes the elements, and then no order is promised.
    let _ = catch_unwind(AssertUnwindSafe(|| sort(part)));
    DONE
}

pub extern "C" fn integers<T: Copy + Ord>(_sorter: usize, array: Array<T>, _depth: i32, from: i32, end: i32) -> Answer {
    sort_part(array, from, end, <[T]>::sort_unstable)
}

/// Flipping the other bits of negative numbers orders them as integers, and flipping again restores them.
/// The library has already taken out NaNs.
macro_rules! floating {
    ($($name:ident: $bits:ty),*) => {$(
        pub extern "C" fn $name(_sorter: usize, array: Array<$bits>, _depth: i32, from: i32, end: i32) -> Answer {
            let flip = |part: &mut [$bits]| {
                part.iter_mut().for_each(|bits| *bits ^= *bits >> (<$bits>::BITS - 1) & <$bits>::MAX);
            };
            sort_part(array, from, end, |part| {
                flip(part);
                part.sort_unstable();
                flip(part);
            })
        }
    )*};
}
floating!(floats: i32, doubles: i64);
