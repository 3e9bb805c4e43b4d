//! Poly1305 with products of 52 bits. Each of eight lanes sums every eighth block, with the key's eighth power.

use std::arch::x86_64::*;

use crate::prime_fields::{PolyRuns, Residue};
use crate::vector::{load, store};

const LANES: usize = 8;
/// The key's powers would cost more than they save for fewer blocks.
const LEAST_BLOCKS: usize = 3 * LANES;
/// Of the two lower limbs. The third has the 42 that are left.
const BITS: u32 = 44;
const MASK: u64 = (1 << BITS) - 1;

/// Only for a CPU with AVX-512 and IFMA.
pub enum Ifma {}

impl PolyRuns for Ifma {
    fn take(sum: Residue, key: u128, blocks: &mut &[[u8; 16]]) -> Residue {
        if blocks.len() < LEAST_BLOCKS {
            return sum;
        }
        let groups;
        (groups, *blocks) = blocks.as_chunks();
        // SAFETY: this type is used only where the CPU has the instructions.
        unsafe { take_groups(sum, key, groups) }
    }
}

/// A residue in each lane, as three limbs. Each may be a few bits too long.
type Limbs = [__m512i; 3];

fn limbs_of(Residue(low, top): Residue) -> [u64; 3] {
    [low as u64 & MASK, (low >> BITS) as u64 & MASK, (low >> (2 * BITS)) as u64 | top << (128 - 2 * BITS)]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn in_lanes(residues: [Residue; LANES]) -> Limbs {
    let mut limbs = [[0; LANES]; 3];
    for (lane, residue) in residues.into_iter().enumerate() {
        [limbs[0][lane], limbs[1][lane], limbs[2][lane]] = limbs_of(residue);
    }
    [load(&limbs[0], 0), load(&limbs[1], 0), load(&limbs[2], 0)]
}

/// Adds a block to each lane, with the bit that marks its end.
#[inline]
#[target_feature(enable = "avx512f")]
fn plus([a, b, c]: Limbs, group: &[[u8; 16]; LANES]) -> Limbs {
    let (front, back) = (load(group.as_flattened(), 0), load(group.as_flattened(), 64));
    let low = _mm512_permutex2var_epi64(front, _mm512_setr_epi64(0, 2, 4, 6, 8, 10, 12, 14), back);
    let high = _mm512_permutex2var_epi64(front, _mm512_setr_epi64(1, 3, 5, 7, 9, 11, 13, 15), back);
    let middle = _mm512_or_si512(_mm512_srli_epi64::<BITS>(low), _mm512_slli_epi64::<{ 64 - BITS }>(high));
    let top = _mm512_or_si512(_mm512_srli_epi64::<{ 2 * BITS - 64 }>(high), _mm512_set1_epi64(1 << (128 - 2 * BITS)));
    let masked = |limb| _mm512_and_si512(limb, _mm512_set1_epi64(MASK as i64));
    [_mm512_add_epi64(a, masked(low)), _mm512_add_epi64(b, masked(middle)), _mm512_add_epi64(c, top)]
}

#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
fn times(a: Limbs, b: Limbs) -> Limbs {
    let (zero, add) = (_mm512_setzero_si512(), |a, b| _mm512_add_epi64(a, b));
    // Three limbs further on is `2 ^ 132`, which is 20 modulo the prime.
    let wrapped = |limb| add(_mm512_slli_epi64::<4>(limb), _mm512_slli_epi64::<2>(limb));
    let column = |b: Limbs| {
        let low = (0..3).fold(zero, |sum, index| _mm512_madd52lo_epu64(sum, a[index], b[index]));
        (low, (0..3).fold(zero, |sum, index| _mm512_madd52hi_epu64(sum, a[index], b[index])))
    };
    let first = column([b[0], wrapped(b[2]), wrapped(b[1])]);
    let second = column([b[1], b[0], wrapped(b[2])]);
    let third = column([b[2], b[1], b[0]]);
    // All columns hand on their excess at once, and then the few bits that are too many after that.
    let carry = |(low, high)| add(_mm512_srli_epi64::<BITS>(low), _mm512_slli_epi64::<{ 52 - BITS }>(high));
    let kept = |low, bits: u32| _mm512_and_si512(low, _mm512_set1_epi64((1 << bits) - 1));
    let excess = add(_mm512_srli_epi64::<42>(third.0), _mm512_slli_epi64::<10>(third.1));
    let limbs = [
        add(kept(first.0, BITS), add(excess, _mm512_slli_epi64::<2>(excess))),
        add(kept(second.0, BITS), carry(first)),
        add(kept(third.0, 42), carry(second)),
    ];
    let excess = _mm512_srli_epi64::<42>(limbs[2]);
    [
        add(kept(limbs[0], BITS), add(excess, _mm512_slli_epi64::<2>(excess))),
        add(kept(limbs[1], BITS), _mm512_srli_epi64::<BITS>(limbs[0])),
        add(kept(limbs[2], 42), _mm512_srli_epi64::<BITS>(limbs[1])),
    ]
}

#[target_feature(enable = "avx512f,avx512ifma")]
fn take_groups(sum: Residue, key: u128, groups: &[[[u8; 16]; LANES]]) -> Residue {
    let Some((last, groups)) = groups.split_last() else { return sum };
    let mut powers = [Residue(key, 0); LANES];
    (0..LANES - 1).rev().for_each(|lane| powers[lane] = powers[lane + 1].times(key));
    let step = in_lanes([powers[0]; LANES]);
    let mut sums = in_lanes(std::array::from_fn(|lane| if lane == 0 { sum } else { Residue(0, 0) }));
    for group in groups {
        sums = times(plus(sums, group), step);
    }
    let mut limbs = [[0u64; LANES]; 3];
    limbs.iter_mut().zip(times(plus(sums, last), in_lanes(powers))).for_each(|(lanes, limb)| store(lanes, 0, limb));
    let [low, middle, high] = limbs.map(|lanes| lanes.iter().sum::<u64>());
    let top = Residue(u128::from(high) << (2 * BITS), high >> (128 - 2 * BITS));
    top.plus(u128::from(low) + (u128::from(middle) << BITS)).folded()
}
