//! Arithmetic modulo the primes of Poly1305, P-256 and Curve25519, on the five limbs in which the library holds a number.
//!
//! The numbers are secrets, so no branch and no address depends on one.

use std::hint::black_box;

use crate::{Answer, Bytes, DONE, Longs, OneByOne, if_brief};

const LIMBS: usize = 5;

fn limbs_of(number: Longs) -> Option<[u64; LIMBS]> {
    number.all()?.try_into().ok()
}

fn wide(a: u64, b: u64) -> u128 {
    u128::from(a) * u128::from(b)
}

/// A number modulo `2 ^ 130 - 5`: its low 128 bits, and the few above.
#[derive(Clone, Copy)]
pub struct Residue(pub u128, pub u64);

impl Residue {
    const LIMB_BITS: usize = 26;
    const LIMB_MASK: u64 = (1 << Self::LIMB_BITS) - 1;

    /// The limbs have a sign, and less than 28 bits.
    fn from_limbs(limbs: [u64; LIMBS]) -> Self {
        // Four times the prime makes each positive.
        let positive = |index: usize| limbs[index].wrapping_add(4 * Self::LIMB_MASK - if index == 0 { 16 } else { 0 });
        let low: u128 = (0..4).map(|index| u128::from(positive(index)) << (Self::LIMB_BITS * index)).sum();
        Self(u128::from(positive(4)) << 104, positive(4) >> 24).plus(low).folded()
    }

    fn to_limbs(self) -> [u64; LIMBS] {
        let limb = |index: usize| (self.0 >> (Self::LIMB_BITS * index)) as u64;
        std::array::from_fn(|index| if index < 4 { limb(index) & Self::LIMB_MASK } else { limb(4) | self.1 << 24 })
    }

    pub fn plus(self, addend: u128) -> Self {
        let (sum, carry) = self.0.overflowing_add(addend);
        Self(sum, self.1 + u64::from(carry))
    }

    /// Leaves at most 4 in the top.
    pub fn folded(self) -> Self {
        Self(self.0, self.1 & 3).plus(((self.1 >> 2) + (self.1 & !3)).into())
    }

    /// `key` is clamped (RFC 8439, 2.5): its upper half is a multiple of 4, so that half times `2 ^ 128` is 5/4 of it.
    pub fn times(self, key: u128) -> Self {
        let ([low, high], [key_low, key_high]) = (halves(self.0), halves(key));
        let wrapped = key_high + (key_high >> 2);
        let first = wide(low, key_low) + wide(high, wrapped);
        let second = wide(low, key_high) + wide(high, key_low) + u128::from(self.1 * wrapped) + (first >> 64);
        Self(second << 64 | u128::from(first as u64), self.1 * key_low + (second >> 64) as u64).folded()
    }
}

fn halves(number: u128) -> [u64; 2] {
    [number as u64, (number >> 64) as u64]
}

/// A faster way through long runs of blocks in Poly1305.
pub trait PolyRuns {
    /// Takes as many blocks from the front as it likes, and returns the new sum.
    fn take(sum: Residue, _key: u128, _blocks: &mut &[[u8; 16]]) -> Residue {
        sum
    }
}

impl PolyRuns for OneByOne {}

/// Takes whole blocks into `sum`.
pub extern "C" fn poly1305<R: PolyRuns>(input: Bytes, offset: i32, length: i32, sum: Longs, key: Longs) -> Answer {
    if_brief::<u8>(length)?;
    let (mut blocks, key) = (input.part(offset, length)?.as_chunks::<16>().0, limbs_of(key)?);
    let key = key.iter().rev().fold(0i128, |key, &limb| (key << Residue::LIMB_BITS) + i128::from(limb as i64)) as u128;
    let take = |sum: Residue, block: &[u8; 16]| Residue(sum.0, sum.1 + 1).plus(u128::from_le_bytes(*block)).times(key);
    let after_runs = R::take(Residue::from_limbs(limbs_of(sum)?), key, &mut blocks);
    *sum.first_mut::<LIMBS>()? = blocks.iter().fold(after_runs, take).to_limbs();
    DONE
}

/// The Montgomery product, for limbs of 52 bits.
pub extern "C" fn multiply_p256(a: Longs, b: Longs, result: Longs) -> Answer {
    const BITS: u32 = 52;
    const MASK: u64 = (1 << BITS) - 1;
    const PRIME: [u64; LIMBS] = [MASK, (1 << 44) - 1, 0, 1 << 36, 0xffff_ffff << 16];
    let (a, b) = (limbs_of(a)?, limbs_of(b)?);
    let mut columns = [0u128; 2 * LIMBS];
    for (i, a) in a.into_iter().enumerate() {
        (0..LIMBS).for_each(|j| columns[i + j] += wide(a, b[j]));
        // The prime is -1 modulo a limb, so this many times the prime clears one.
        let factor = columns[i] as u64 & MASK;
        (1..LIMBS).for_each(|j| columns[i + j] += wide(factor, PRIME[j]));
        columns[i + 1] += (columns[i] >> BITS) + u128::from(factor);
    }
    let (mut product, mut less_prime, mut carry, mut borrow) = ([0; LIMBS], [0; LIMBS], 0, 0);
    for index in 0..LIMBS {
        let column = columns[LIMBS + index] + carry;
        (product[index], carry) =
            (if index < LIMBS - 1 { column as u64 & MASK } else { column as u64 }, column >> BITS);
        let difference = product[index] as i64 - PRIME[index] as i64 + borrow;
        (less_prime[index], borrow) =
            (if index < LIMBS - 1 { difference as u64 & MASK } else { difference as u64 }, difference >> BITS);
    }
    // The compiler must not see that this is a choice, or it may branch.
    let is_small = black_box((borrow >> 63) as u64);
    *result.first_mut::<LIMBS>()? =
        std::array::from_fn(|index| product[index] & is_small | less_prime[index] & !is_small);
    DONE
}

/// For limbs of 51 bits and a sign.
#[inline(always)]
fn product_25519(a: [u64; LIMBS], b: [u64; LIMBS]) -> [u64; LIMBS] {
    const BITS: u32 = 51;
    /// `2 ^ 255` is this, modulo the prime.
    const WRAP: i64 = 19;
    let term = |column: usize, i: usize| {
        let other = if i <= column { b[column - i] as i64 } else { (b[LIMBS + column - i] as i64).wrapping_mul(WRAP) };
        i128::from(a[i] as i64) * i128::from(other)
    };
    // The remainder that is nearest to zero, and the carry.
    let split =
        |sum: i128| (((sum as i64) << (64 - BITS) >> (64 - BITS)) as u64, ((sum + (1 << (BITS - 1))) >> BITS) as i64);
    let (mut limbs, mut carry) = ([0; LIMBS], 0);
    for (column, limb) in limbs.iter_mut().enumerate() {
        (*limb, carry) = split((0..LIMBS).map(|i| term(column, i)).sum::<i128>() + i128::from(carry));
    }
    (limbs[0], carry) = split(i128::from(limbs[0] as i64) + i128::from(carry) * i128::from(WRAP));
    limbs[1] = limbs[1].wrapping_add_signed(carry);
    limbs
}

pub extern "C" fn multiply_25519(a: Longs, b: Longs, result: Longs) -> Answer {
    *result.first_mut::<LIMBS>()? = product_25519(limbs_of(a)?, limbs_of(b)?);
    DONE
}

pub extern "C" fn square_25519(a: Longs, result: Longs) -> Answer {
    multiply_25519(a, a, result)
}
