//! What quicksort does with vectors: a module for each instruction set and type.

macro_rules! with_avx512 {
    ($module:ident: $int:ty, $mask:ty, $splat:ident $load:ident $store:ident $less:ident $compress:ident $permute:ident
        $min:ident $max:ident $blend:ident) => {
        pub mod $module {
            use std::arch::x86_64::*;
            pub use std::arch::x86_64::{__m512i as Vector, $max as max, $min as min};

            pub const LANES: usize = 64 / size_of::<$int>();

            fn first_lanes(count: usize) -> $mask {
                ((1u32 << count.min(LANES)) - 1) as $mask
            }

            /// Lanes past the end get the greatest number.
            #[inline]
            #[target_feature(enable = "avx512f")]
            pub fn load(from: &[$int]) -> Vector {
                // SAFETY: the mask leaves out the lanes past the end.
                unsafe { $load($splat(<$int>::MAX), first_lanes(from.len()), from.as_ptr()) }
            }

            #[inline]
            #[target_feature(enable = "avx512f")]
            pub fn store(to: &mut [$int], vector: Vector) {
                // SAFETY: the mask leaves out the lanes past the end.
                unsafe { $store(to.as_mut_ptr(), first_lanes(to.len()), vector) }
            }

            /// Swaps each lane with the one whose number differs in these bits.
            #[inline]
            #[target_feature(enable = "avx512f")]
            pub fn swap(vector: Vector, distance: usize) -> Vector {
                $permute(load(&std::array::from_fn::<$int, LANES, _>(|lane| (lane ^ distance) as $int)), vector)
            }

            /// `y` in the lanes that have their bit set.
            #[inline]
            #[target_feature(enable = "avx512f")]
            pub fn blend(lanes: u32, x: Vector, y: Vector) -> Vector {
                $blend(lanes as $mask, x, y)
            }

            /// Moves the elements below `pivot` to the front, and says how many they are.
            #[target_feature(enable = "avx512f,popcnt")]
            pub fn partition(part: &mut [$int], scratch: &mut [$int], pivot: $int) -> usize {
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
        }
    };
}

with_avx512!(ints_512: i32, u16, _mm512_set1_epi32 _mm512_mask_loadu_epi32 _mm512_mask_storeu_epi32
    _mm512_cmplt_epi32_mask _mm512_maskz_compress_epi32 _mm512_permutexvar_epi32 _mm512_min_epi32 _mm512_max_epi32
    _mm512_mask_blend_epi32);
with_avx512!(longs_512: i64, u8, _mm512_set1_epi64 _mm512_mask_loadu_epi64 _mm512_mask_storeu_epi64
    _mm512_cmplt_epi64_mask _mm512_maskz_compress_epi64 _mm512_permutexvar_epi64 _mm512_min_epi64 _mm512_max_epi64
    _mm512_mask_blend_epi64);

/// For each set of the eight words of a vector, the order that puts those first.
static CHOSEN_FIRST: [[u8; 8]; 256] = {
    let (mut orders, mut set) = ([[0; 8]; 256], 0usize);
    while set < 256 {
        let (mut next, mut word) = ([set.count_ones() as usize, 0], 0);
        while word < 8 {
            orders[set][next[set >> word & 1]] = word as u8;
            next[set >> word & 1] += 1;
            word += 1;
        }
        set += 1;
    }
    orders
};

/// The same functions. AVX2 can only permute words of four bytes.
macro_rules! with_avx2 {
    ($module:ident: $int:ty, $splat:ident $greater:ident, |$x:ident, $y:ident| $min:expr, $max:expr) => {
        pub mod $module {
            pub use std::arch::x86_64::__m256i as Vector;
            use std::arch::x86_64::*;

            use crate::vector;

            pub const LANES: usize = 32 / size_of::<$int>();
            const WORDS: usize = 8 / LANES;

            #[inline]
            #[target_feature(enable = "avx2")]
            fn words(of: impl Fn(usize) -> i32) -> Vector {
                vector::load(&std::array::from_fn::<i32, 8, _>(of), 0)
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            fn first_lanes(count: usize) -> Vector {
                _mm256_cmpgt_epi32(_mm256_set1_epi32(count.min(LANES) as i32), words(|word| (word / WORDS) as i32))
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            pub fn load(from: &[$int]) -> Vector {
                let mask = first_lanes(from.len());
                // SAFETY: the mask leaves out the lanes past the end.
                let loaded = unsafe { _mm256_maskload_epi32(from.as_ptr().cast(), mask) };
                _mm256_blendv_epi8($splat(<$int>::MAX), loaded, mask)
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            pub fn store(to: &mut [$int], vector: Vector) {
                match to.len() {
                    0 => {}
                    LANES.. => vector::store(to, 0, vector),
                    // SAFETY: the mask leaves out the lanes past the end.
                    count => unsafe { _mm256_maskstore_epi32(to.as_mut_ptr().cast(), first_lanes(count), vector) },
                }
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            pub fn min($x: Vector, $y: Vector) -> Vector {
                $min
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            pub fn max($x: Vector, $y: Vector) -> Vector {
                $max
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            pub fn swap(vector: Vector, distance: usize) -> Vector {
                _mm256_permutevar8x32_epi32(vector, words(|word| (word ^ (distance * WORDS)) as i32))
            }

            #[inline]
            #[target_feature(enable = "avx2")]
            pub fn blend(lanes: u32, x: Vector, y: Vector) -> Vector {
                let mask = _mm256_castsi256_ps(words(|word| -((lanes >> (word / WORDS) & 1) as i32)));
                _mm256_castps_si256(_mm256_blendv_ps(_mm256_castsi256_ps(x), _mm256_castsi256_ps(y), mask))
            }

            #[target_feature(enable = "avx2,popcnt")]
            pub fn partition(part: &mut [$int], scratch: &mut [$int], pivot: $int) -> usize {
                let (length, pivots) = (part.len(), $splat(pivot));
                let (mut low, mut high, whole) = (0, length, length - length % LANES);
                for start in (0..whole).step_by(LANES) {
                    let lanes: Vector = vector::load(part, start);
                    let less = _mm256_movemask_ps(_mm256_castsi256_ps($greater(pivots, lanes))) as u8;
                    let order = _mm_cvtsi64_si128(i64::from_le_bytes(super::CHOSEN_FIRST[usize::from(less)]));
                    let lanes = _mm256_permutevar8x32_epi32(lanes, _mm256_cvtepu8_epi32(order));
                    // Neither store reaches an element that is yet to be read, or one that is in its place.
                    vector::store(part, low, lanes);
                    vector::store(scratch, high - LANES, lanes);
                    let count = less.count_ones() as usize / WORDS;
                    (low, high) = (low + count, high + count - LANES);
                }
                for index in whole..length {
                    let element = part[index];
                    (part[low], scratch[high - 1]) = (element, element);
                    (low, high) = (low + usize::from(element < pivot), high - usize::from(element >= pivot));
                }
                part[low..].copy_from_slice(&scratch[high..length]);
                low
            }
        }
    };
}

with_avx2!(ints_256: i32, _mm256_set1_epi32 _mm256_cmpgt_epi32, |x, y| _mm256_min_epi32(x, y), _mm256_max_epi32(x, y));
with_avx2!(longs_256: i64, _mm256_set1_epi64x _mm256_cmpgt_epi64,
    |x, y| _mm256_blendv_epi8(x, y, _mm256_cmpgt_epi64(x, y)), _mm256_blendv_epi8(y, x, _mm256_cmpgt_epi64(x, y)));
