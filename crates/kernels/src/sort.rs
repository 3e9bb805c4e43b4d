//! Sorts parts of primitive arrays for `DualPivotQuicksort`.

use std::ops::{BitAnd, BitXorAssign, Shr};
use std::panic::{AssertUnwindSafe, catch_unwind};

use layout::Primitive;

use crate::{Answer, Array, DONE};

pub trait Sorts<T> {
    /// A kernel holds up safepoints, so the library splits longer parts first.
    const LONGEST: i32;

    fn sort(part: &mut [T]);
}

/// The standard library's branch-free sort.
pub enum Scalar {}

impl<T: Ord> Sorts<T> for Scalar {
    const LONGEST: i32 = 1 << 16;

    fn sort(part: &mut [T]) {
        part.sort_unstable();
    }
}

pub fn function<S: Sorts<i32> + Sorts<i64>>(element: Primitive) -> Option<*const ()> {
    Some(match element {
        Primitive::Int => sort::<S, i32, false> as _,
        Primitive::Long => sort::<S, i64, false> as _,
        Primitive::Float => sort::<S, i32, true> as _,
        Primitive::Double => sort::<S, i64, true> as _,
        _ => return None,
    })
}

trait Bits: Copy + Shr<usize, Output = Self> + BitAnd<Output = Self> + BitXorAssign {
    const MAX: Self;
}

impl Bits for i32 {
    const MAX: Self = Self::MAX;
}

impl Bits for i64 {
    const MAX: Self = Self::MAX;
}

extern "C" fn sort<S: Sorts<T>, T: Bits, const IS_FLOATING: bool>(
    _sorter: usize,
    array: Array<T>,
    _depth: i32,
    from: i32,
    end: i32,
) -> Answer {
    let part = array.part_mut(from, end.checked_sub(from).filter(|&count| count <= S::LONGEST)?)?;
    // Flipping the other bits of negative floats orders them as integers, and flipping again restores them.
    // The library has already taken out NaNs.
    let flip = |part: &mut [T]| {
        if IS_FLOATING {
            part.iter_mut().for_each(|bits| *bits ^= *bits >> (8 * size_of::<T>() - 1) & T::MAX);
        }
    };
    flip(part);
    // The sort may panic if another thread changes the elements, and then no order is promised.
    let _ = catch_unwind(AssertUnwindSafe(|| S::sort(part)));
    flip(part);
    DONE
}
