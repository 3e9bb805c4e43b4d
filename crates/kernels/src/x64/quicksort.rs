//! Quicksort with AVX-512: it partitions by compressing vectors, and sorts short parts in registers.

use std::arch::x86_64::*;

use crate::sort::Sorts;

/// Only for a CPU that has it.
pub enum Avx512 {}

/// Parts of up to this many vectors go through a sorting network.
const MOST_VECTORS: usize = 8;

macro_rules! quicksort {
    ($module:ident: $int:ty, $mask:ty, $splat:ident $load:ident $store:ident $less:ident $compress:ident $permute:ident
        $min:ident $max:ident $blend:ident) => {
        impl Sorts<$int> for Avx512 {
            const LONGEST: i32 = 1 << 20;

            fn sort(part: &mut [$int]) {
                let mut scratch = vec![0; if part.len() > MOST_VECTORS * $module::LANES { part.len() } else { 0 }];
                // SAFETY: this type is used only where the CPU has AVX-512.
                unsafe { $module::sort(part, &mut scratch, 2 * (part.len() + 1).ilog2()) }
            }
        }

        mod $module {
            use super::*;

            pub const LANES: usize = 64 / size_of::<$int>();

            fn first_lanes(count: usize) -> $mask {
                ((1u32 << count.min(LANES)) - 1) as $mask
            }

            /// Lanes past the end get the greatest number.
            #[inline]
            #[target_feature(enable = "avx512f")]
            fn load(from: &[$int]) -> __m512i {
                // SAFETY: the mask leaves out the lanes past the end.
                unsafe { $load($splat(<$int>::MAX), first_lanes(from.len()), from.as_ptr()) }
            }

            #[inline]
            #[target_feature(enable = "avx512f")]
            fn store(to: &mut [$int], vector: __m512i) {
                // SAFETY: the mask leaves out the lanes past the end.
                unsafe { $store(to.as_mut_ptr(), first_lanes(to.len()), vector) }
            }

            /// Orders each lane with the one whose number differs in the bits of `DISTANCE`, counting through all
            /// vectors.
            #[inline]
            #[target_feature(enable = "avx512f")]
            fn exchange<const COUNT: usize, const DISTANCE: usize>(vectors: &mut [__m512i; COUNT]) {
                if DISTANCE >= COUNT * LANES {
                    return;
                }
                let order = load(&std::array::from_fn::<$int, LANES, _>(|lane| (lane ^ DISTANCE % LANES) as $int));
                let is_upper = |lane: usize| lane > lane ^ DISTANCE;
                let upper_lanes = (0..LANES).fold(0, |mask, lane| mask | <$mask>::from(is_upper(lane)) << lane);
                let before = *vectors;
                for (index, own) in vectors.iter_mut().enumerate() {
                    let other = $permute(order, before[index ^ DISTANCE / LANES]);
                    *own = match (DISTANCE < LANES, is_upper(index * LANES)) {
                        (true, _) => $blend(upper_lanes, $min(*own, other), $max(*own, other)),
                        (false, false) => $min(*own, other),
                        (false, true) => $max(*own, other),
                    };
                }
            }

            /// A bitonic network.
            #[target_feature(enable = "avx512f")]
            fn sort_short<const COUNT: usize>(part: &mut [$int]) {
                let mut vectors = [_mm512_setzero_si512(); COUNT];
                for (index, vector) in vectors.iter_mut().enumerate() {
                    *vector = load(part.get(index * LANES..).unwrap_or_default());
                }
                network!(vectors, COUNT * LANES, 1; 3 1; 7 2 1; 15 4 2 1; 31 8 4 2 1; 63 16 8 4 2 1; 127 32 16 8 4 2 1);
                for (index, vector) in vectors.into_iter().enumerate() {
                    store(part.get_mut(index * LANES..).unwrap_or_default(), vector);
                }
            }

            /// Moves the elements below `pivot` to the front, and says how many they are.
            #[target_feature(enable = "avx512f,popcnt")]
            fn partition(part: &mut [$int], scratch: &mut [$int], pivot: $int) -> usize {
                let (mut low, mut high, length) = (0, 0, part.len());
                let mut step = |start: usize, count: usize| {
                    let vector = load(&part[start..][..count]);
                    let less = $less(vector, $splat(pivot));
                    // Neither store reaches an element that is yet to be read.
                    store(&mut part[low..][..count], $compress(less, vector));
                    store(&mut scratch[high..][..count], $compress(!less, vector));
                    low += less.count_ones() as usize;
                    high += count - less.count_ones() as usize;
                };
                (0..length / LANES).for_each(|index| step(index * LANES, LANES));
                step(length - length % LANES, length % LANES);
                part[low..].copy_from_slice(&scratch[..high]);
                low
            }

            #[target_feature(enable = "avx512f,popcnt")]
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

quicksort!(ints: i32, u16, _mm512_set1_epi32 _mm512_mask_loadu_epi32 _mm512_mask_storeu_epi32 _mm512_cmplt_epi32_mask
    _mm512_maskz_compress_epi32 _mm512_permutexvar_epi32 _mm512_min_epi32 _mm512_max_epi32 _mm512_mask_blend_epi32);
quicksort!(longs: i64, u8, _mm512_set1_epi64 _mm512_mask_loadu_epi64 _mm512_mask_storeu_epi64 _mm512_cmplt_epi64_mask
    _mm512_maskz_compress_epi64 _mm512_permutexvar_epi64 _mm512_min_epi64 _mm512_max_epi64 _mm512_mask_blend_epi64);
