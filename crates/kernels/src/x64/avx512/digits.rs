//! Products of big numbers in digits of 52 bits, eight to a register.
//!
//! One factor lies in registers, and the other comes a digit at a time. After each, the sums move down one lane. They
//! have twelve bits to spare, so carries are passed on only as the sums leave the registers.

use std::arch::x86_64::*;

use crate::big_integer::Rows;
use crate::cpu::rows::TwoCarries;
use crate::vector::{as_bytes, load};

const BITS: usize = 52;
const MASK: u64 = (1 << BITS) - 1;
const LANES: usize = 8;

/// Only for a CPU with AVX-512, IFMA, VBMI, BMI2 and ADX.
pub enum Digits {}

/// Calls the instance of a function for the registers that so many limbs need, if it is among these, and says so.
macro_rules! with_registers {
    ($limbs:expr, $($count:literal)*, $function:ident $arguments:tt) => {
        match digits_in($limbs).div_ceil(LANES) {
            // SAFETY: `Digits` is used only where the CPU has the instructions.
            $($count => unsafe { $function::<$count> $arguments; true },)*
            _ => false,
        }
    };
}

impl Rows for Digits {
    #[inline(always)]
    fn add_row(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
        TwoCarries::add_row(sum, limbs, factor)
    }

    fn try_product(short: &[u64], long: &[u64], product: &mut [u64]) -> bool {
        with_registers!(short, 3 4 5 6 7, multiply(short, long, product))
    }

    fn try_montgomery(factors: [&[u64]; 2], modulus: &[u64], inverse: u64, result: &mut [u64]) -> bool {
        with_registers!(modulus, 2 3 4 5 6 8 10, montgomery(factors, modulus, inverse, result))
    }
}

fn digits_in(limbs: &[u64]) -> usize {
    (64 * limbs.len()).div_ceil(BITS)
}

/// The digits of a number, after it is shifted left by less than one. Zeros follow them.
#[inline(always)]
fn digits_of(limbs: &[u64], shift: usize) -> impl FnMut() -> u64 {
    let mut end = BITS - shift;
    move || {
        let limb = |index: usize| u128::from(limbs.get(index).copied().unwrap_or(0));
        let window = limb(end / 64) << 64 | limb((end / 64).wrapping_sub(1));
        let digit = (window >> (end % 64 + 64 - BITS)) as u64 & MASK;
        end += BITS;
        digit
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
fn in_registers<const N: usize>(limbs: &[u64]) -> [__m512i; N] {
    let order: [u8; 64] = std::array::from_fn(|byte| (byte / 8 * BITS / 8 + byte % 8) as u8);
    let (bytes, mut registers) = (as_bytes(limbs), [_mm512_setzero_si512(); N]);
    for (register, bytes) in registers.iter_mut().zip(bytes.chunks(BITS)) {
        // SAFETY: the mask leaves out the bytes past the end.
        let packed = unsafe { _mm512_maskz_loadu_epi8((1 << bytes.len()) - 1, bytes.as_ptr().cast()) };
        let spread = _mm512_permutexvar_epi8(load(&order, 0), packed);
        let aligned = _mm512_srlv_epi64(spread, _mm512_setr_epi64(0, 4, 0, 4, 0, 4, 0, 4));
        *register = _mm512_and_si512(aligned, _mm512_set1_epi64(MASK as i64));
    }
    registers
}

/// Turns sums, lowest first, into limbs. Those that it has no room for must be zero.
struct Packer<'a> {
    limbs: std::slice::IterMut<'a, u64>,
    pending: u128,
    /// Where the next sum belongs in `pending`.
    position: usize,
}

impl<'a> Packer<'a> {
    fn new(limbs: &'a mut [u64]) -> Self {
        Self { limbs: limbs.iter_mut(), pending: 0, position: 0 }
    }

    #[inline(always)]
    fn push(&mut self, sum: u64) {
        self.pending += u128::from(sum) << (self.position % 64);
        self.position += BITS;
        if self.position >= 64 {
            self.limbs.next().into_iter().for_each(|limb| *limb = self.pending as u64);
            (self.pending, self.position) = (self.pending >> 64, self.position - 64);
        }
    }

    #[inline(always)]
    fn finish(mut self, sums: &[u64]) {
        sums.iter().for_each(|&sum| self.push(sum));
        for limb in self.limbs {
            (*limb, self.pending) = (self.pending as u64, self.pending >> 64);
        }
    }
}

fn lanes_of<const N: usize>(registers: &[__m512i; N]) -> &[u64] {
    // SAFETY: a register is eight such numbers.
    unsafe { std::slice::from_raw_parts(registers.as_ptr().cast(), N * LANES) }
}

/// Drops the lowest lane of `sums`, and adds `addends`.
#[inline]
#[target_feature(enable = "avx512f")]
fn move_down<const N: usize>(sums: &mut [__m512i; N], addends: impl Fn(usize) -> __m512i) {
    for index in 0..N {
        let above = if index + 1 < N { sums[index + 1] } else { _mm512_setzero_si512() };
        sums[index] = _mm512_add_epi64(_mm512_alignr_epi64::<1>(above, sums[index]), addends(index));
    }
}

#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512ifma,bmi2")]
fn multiply<const N: usize>(short: &[u64], long: &[u64], product: &mut [u64]) {
    let (held, zero, mut next) = (in_registers::<N>(short), _mm512_setzero_si512(), digits_of(long, 0));
    let (mut sums, mut packer, mut previous) = ([zero; N], Packer::new(product), zero);
    for _ in 0..=digits_in(long) {
        let digit = _mm512_set1_epi64(next() as i64);
        move_down(&mut sums, |at| {
            _mm512_madd52lo_epu64(_mm512_madd52hi_epu64(zero, held[at], previous), held[at], digit)
        });
        packer.push(_mm_cvtsi128_si64(_mm512_castsi512_si128(sums[0])) as u64);
        previous = digit;
    }
    let sums = sums;
    packer.finish(&lanes_of(&sums)[1..digits_in(short)]);
}

/// The lowest sum is kept in ordinary registers too, as the next multiple of the modulus has to wait for it.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512ifma,bmi2")]
fn montgomery<const N: usize>([a, b]: [&[u64]; 2], modulus: &[u64], inverse: u64, result: &mut [u64]) {
    let (held, multiples, zero) = (in_registers::<N>(a), in_registers::<N>(modulus), _mm512_setzero_si512());
    let (lowest_of_a, mut of_modulus, count) = (a[0] & MASK, digits_of(modulus, 0), digits_in(modulus));
    let (lowest_of_modulus, second_of_modulus) = (of_modulus(), of_modulus());
    // The steps divide by a little more than is wanted, which this makes up for.
    let mut next = digits_of(b, BITS * count - 64 * modulus.len());
    let (mut digit, mut lowest, mut sums) = (next(), 0, [zero; N]);
    move_down(&mut sums, |at| _mm512_madd52lo_epu64(zero, held[at], _mm512_set1_epi64(digit as i64)));
    for _ in 0..count {
        let second = _mm_extract_epi64::<1>(_mm512_castsi512_si128(sums[0])) as u64;
        let uncleared = u128::from(lowest_of_a) * u128::from(digit) + u128::from(lowest);
        let factor = (uncleared as u64).wrapping_mul(inverse) & MASK;
        let carry = ((uncleared + u128::from(lowest_of_modulus) * u128::from(factor)) >> BITS) as u64;
        lowest = second + (second_of_modulus.wrapping_mul(factor) & MASK) + carry;

        let (factor, this) = (_mm512_set1_epi64(factor as i64), _mm512_set1_epi64(digit as i64));
        digit = next();
        (0..N).for_each(|at| sums[at] = _mm512_madd52lo_epu64(sums[at], multiples[at], factor));
        move_down(&mut sums, |at| {
            let of_a = _mm512_madd52hi_epu64(zero, held[at], this);
            _mm512_madd52hi_epu64(
                _mm512_madd52lo_epu64(of_a, held[at], _mm512_set1_epi64(digit as i64)),
                multiples[at],
                factor,
            )
        });
    }
    let (mut packer, sums) = (Packer::new(result), sums);
    packer.push(lowest);
    packer.finish(&lanes_of(&sums)[1..count]);
}
