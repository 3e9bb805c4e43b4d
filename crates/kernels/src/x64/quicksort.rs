//! Quicksort that partitions a vector at a time, and sorts short parts in registers.

use crate::sort::Sorts;

/// Only for a CPU that has it.
pub enum Avx512 {}
/// Likewise.
pub enum Avx2 {}

/// Parts of up to this many vectors go through a sorting network.
const MOST_VECTORS: usize = 8;

macro_rules! quicksort {
    ($set:ident $features:literal, $module:ident: $int:ty) => {
        impl Sorts<$int> for $set {
            const LONGEST: i32 = 1 << 20;

            fn sort(part: &mut [$int]) {
                let mut scratch = vec![0; if part.len() > MOST_VECTORS * super::sort_steps::$module::LANES { part.len() } else { 0 }];
                // SAFETY: this type is used only where the CPU has the instructions.
                unsafe { $module::sort(part, &mut scratch, 2 * (part.len() + 1).ilog2()) }
            }
        }

        mod $module {
            use super::MOST_VECTORS;
            use crate::cpu::sort_steps::$module::*;

            /// Orders each lane with the one whose number differs in the bits of `DISTANCE`, counting through all
            /// vectors.
            #[inline]
            #[target_feature(enable = $features)]
            fn exchange<const COUNT: usize, const DISTANCE: usize>(vectors: &mut [Vector; COUNT]) {
                if DISTANCE >= COUNT * LANES {
                    return;
                }
                let is_upper = |lane: usize| lane > lane ^ DISTANCE;
                let upper_lanes = (0..LANES).fold(0, |mask, lane| mask | u32::from(is_upper(lane)) << lane);
                let before = *vectors;
                for (index, own) in vectors.iter_mut().enumerate() {
                    let other = swap(before[index ^ DISTANCE / LANES], DISTANCE % LANES);
                    *own = match (DISTANCE < LANES, is_upper(index * LANES)) {
                        (true, _) => blend(upper_lanes, min(*own, other), max(*own, other)),
                        (false, false) => min(*own, other),
                        (false, true) => max(*own, other),
                    };
                }
            }

            /// A bitonic network.
            #[target_feature(enable = $features)]
            fn sort_short<const COUNT: usize>(part: &mut [$int]) {
                // Even an empty slice must lie in the part: a masked access of an unmapped page takes very long.
                let (mut vectors, length) = ([load(&part[..0]); COUNT], part.len());
                for (index, vector) in vectors.iter_mut().enumerate() {
                    *vector = load(&part[length.min(index * LANES)..]);
                }
                network!(vectors, COUNT * LANES, 1; 3 1; 7 2 1; 15 4 2 1; 31 8 4 2 1; 63 16 8 4 2 1; 127 32 16 8 4 2 1);
                for (index, vector) in vectors.into_iter().enumerate() {
                    store(&mut part[length.min(index * LANES)..], vector);
                }
            }

            #[target_feature(enable = $features)]
            pub fn sort(part: &mut [$int], scratch: &mut [$int], depth_left: u32) {
                match part.len().div_ceil(LANES) {
                    0..=1 => return sort_short::<1>(part),
                    2 => return sort_short::<2>(part),
                    3..=4 => return sort_short::<4>(part),
                    5..=MOST_VECTORS => return sort_short::<MOST_VECTORS>(part),
                    _ if depth_left == 0 => return part.sort_unstable(),
                    _ => {}
                }
                let stride = part.len() / LANES;
                let mut sample: [$int; LANES] = std::array::from_fn(|index| part[index * stride + stride / 2]);
                sort_short::<1>(&mut sample);
                let pivot = sample[LANES / 2];
                let mut middle = partition(part, scratch, pivot);
                if middle == 0 {
                    // The pivot is the least element, so all that equal it are in place once they are at the front.
                    middle = pivot.checked_add(1).map_or(part.len(), |next| partition(part, scratch, next));
                } else {
                    sort(&mut part[..middle], scratch, depth_left - 1);
                }
                sort(&mut part[middle..], scratch, depth_left - 1);
            }
        }
    };
}

/// Each group of distances merges sorted runs into runs that are one longer than its first distance.
macro_rules! network {
    ($vectors:ident, $lanes:expr, $($first:literal $($distance:literal)*);*) => {$(
        if $first < $lanes {
            exchange::<_, $first>(&mut $vectors);
            $(exchange::<_, $distance>(&mut $vectors);)*
        }
    )*};
}

quicksort!(Avx512 "avx512f,popcnt", ints_512: i32);
quicksort!(Avx512 "avx512f,popcnt", longs_512: i64);
quicksort!(Avx2 "avx2,popcnt", ints_256: i32);
quicksort!(Avx2 "avx2,popcnt", longs_256: i64);
