//! `BigInteger`'s inner loops. Its magnitudes are `int`s, most significant first; these work on 64-bit limbs, least
//! first.

use smallvec::{SmallVec, smallvec};

use super::{Answer, DONE, Ints, answer};

/// Room on the stack for 4096 bits, and past that the library splits its operands.
type Limbs = SmallVec<[u64; 64]>;

fn to_limbs(ints: &[u32]) -> Limbs {
    let (odd, pairs) = ints.as_rchunks::<2>();
    let whole = pairs.iter().rev().map(|&[high, low]| u64::from(high) << 32 | u64::from(low));
    whole.chain(odd.iter().map(|&top| top.into())).collect()
}

fn store(limbs: impl IntoIterator<Item = u64>, ints: &mut [u32]) {
    for (pair, limb) in ints.rchunks_mut(2).zip(limbs) {
        match pair {
            [high, low] => (*high, *low) = ((limb >> 32) as u32, limb as u32),
            _ => pair[0] = limb as u32,
        }
    }
}

/// The sum of one column of a long multiplication, in 192 bits.
#[derive(Clone, Copy, Default)]
struct Column {
    low: u128,
    high: u64,
}

impl Column {
    #[inline(always)]
    fn add(&mut self, value: u128) {
        let (sum, carry) = self.low.overflowing_add(value);
        (self.low, self.high) = (sum, self.high + u64::from(carry));
    }

    /// Adds the products of `rising` with `falling` taken backwards.
    #[inline(always)]
    fn add_products(&mut self, rising: &[u64], falling: &[u64]) {
        for (&a, &b) in rising.iter().zip(falling.iter().rev()) {
            self.add(u128::from(a) * u128::from(b));
        }
    }

    /// Adds column `index` of `a * b`.
    #[inline(always)]
    fn add_column(&mut self, a: &[u64], b: &[u64], index: usize) {
        let (first, end) = ((index + 1).saturating_sub(b.len()), a.len().min(index + 1));
        if first < end {
            self.add_products(&a[first..end], &b[index + 1 - end..=index - first]);
        }
    }

    /// Adds column `index` of `a * a`, with half as many multiplications.
    #[inline(always)]
    fn add_square_column(&mut self, a: &[u64], index: usize) {
        let (first, end) = ((index + 1).saturating_sub(a.len()), index.div_ceil(2));
        if first < end {
            let mut half = Self::default();
            half.add_products(&a[first..end], &a[index + 1 - end..=index - first]);
            self.add(half.low);
            self.add(half.low);
            self.high += 2 * half.high;
        }
        if let Some(&middle) = a.get(index / 2).filter(|_| index.is_multiple_of(2)) {
            self.add(u128::from(middle) * u128::from(middle));
        }
    }

    /// Takes the finished limb, and leaves the carry for the next column.
    #[inline(always)]
    fn next(&mut self) -> u64 {
        let limb = self.low as u64;
        *self = Self { low: self.low >> 64 | u128::from(self.high) << 64, high: 0 };
        limb
    }
}

#[inline(always)]
fn product(add_column: impl Fn(&mut Column, usize)) -> impl Iterator<Item = u64> {
    let mut column = Column::default();
    (0..).map(move |index| {
        add_column(&mut column, index);
        column.next()
    })
}

pub extern "C" fn multiply(x: Ints, x_length: i32, y: Ints, y_length: i32, z: Ints) -> Answer {
    let (x, y) = (to_limbs(x.part(0, x_length)?), to_limbs(y.part(0, y_length)?));
    let (x, y) = (&x[..], &y[..]);
    store(product(|column, index| column.add_column(x, y, index)), z.part_mut(0, x_length.checked_add(y_length)?)?);
    DONE
}

pub extern "C" fn square(x: Ints, length: i32, z: Ints, z_length: i32) -> Answer {
    let x = to_limbs(x.part(0, length)?);
    let x = &x[..];
    store(product(|column, index| column.add_square_column(x, index)), z.part_mut(0, z_length)?);
    DONE
}

/// Adds `factor` times `input` to `output`, `offset` ints above its low end, and answers the carry.
pub extern "C" fn multiply_add(output: Ints, input: Ints, offset: i32, length: i32, factor: u32) -> Answer {
    let start = output.length()?.checked_sub(offset)?.checked_sub(length)?;
    let (output, input) = (output.apart_from(input)?.part_mut(start, length)?, input.part(0, length)?);
    let carry = output.iter_mut().zip(input).rev().fold(0, |carry, (sum, &int)| {
        let total = u64::from(int) * u64::from(factor) + u64::from(*sum) + carry;
        *sum = total as u32;
        total >> 32
    });
    answer(carry as i32)
}

/// A product divided by `2 ^ (64 * limbs)`, modulo `modulus`. `inverse` is `-1 / modulus` modulo `2 ^ 64`.
#[inline(always)]
fn montgomery(modulus: &[u64], inverse: u64, add_column: impl Fn(&mut Column, usize)) -> Limbs {
    let length = modulus.len();
    let mut result: Limbs = smallvec![0; length];
    // Holds the multiples of the modulus at first. Each gives way to a limb of the result once its last column is done.
    let limbs = &mut result[..];
    let mut column = Column::default();
    for index in 0..length {
        add_column(&mut column, index);
        column.add_products(&limbs[..index], &modulus[1..=index]);
        limbs[index] = (column.low as u64).wrapping_mul(inverse);
        column.add(u128::from(limbs[index]) * u128::from(modulus[0]));
        column.next();
    }
    for index in 0..length {
        add_column(&mut column, length + index);
        column.add_products(&limbs[index + 1..], &modulus[index + 1..]);
        limbs[index] = column.next();
    }
    let mut top = column.next();
    while top != 0 || limbs.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &subtrahend) in limbs.iter_mut().zip(modulus) {
            (*limb, borrow) = limb.borrowing_sub(subtrahend, borrow);
        }
        top -= u64::from(borrow);
    }
    result
}

fn odd_modulus(modulus: Ints, length: i32) -> Option<Limbs> {
    let limbs = to_limbs(modulus.part(0, length)?);
    let is_odd = limbs.first().is_some_and(|low| low & 1 == 1);
    (is_odd && length % 2 == 0).then_some(limbs)
}

pub extern "C" fn montgomery_multiply(a: Ints, b: Ints, modulus: Ints, length: i32, inverse: u64, z: Ints) -> Answer {
    let (a, b) = (to_limbs(a.part(0, length)?), to_limbs(b.part(0, length)?));
    let (a, b) = (&a[..], &b[..]);
    let result = montgomery(&odd_modulus(modulus, length)?, inverse, |column, index| column.add_column(a, b, index));
    store(result, z.part_mut(0, length)?);
    DONE
}

pub extern "C" fn montgomery_square(a: Ints, modulus: Ints, length: i32, inverse: u64, z: Ints) -> Answer {
    let a = to_limbs(a.part(0, length)?);
    let a = &a[..];
    let result =
        montgomery(&odd_modulus(modulus, length)?, inverse, |column, index| column.add_square_column(a, index));
    store(result, z.part_mut(0, length)?);
    DONE
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_array::{Random, array};

    fn schoolbook(x: &[u32], y: &[u32]) -> Vec<u32> {
        let z = array(&vec![0; x.len() + y.len()]);
        for (offset, &factor) in x.iter().rev().enumerate() {
            let carry = multiply_add(z, array(y), offset as i32, y.len() as i32, factor).unwrap().get() as u32;
            z.part_mut((x.len() - offset - 1) as i32, 1).unwrap()[0] = carry;
        }
        z.all().unwrap().to_vec()
    }

    #[test]
    fn products_and_squares_match_long_multiplication() {
        let mut random = Random(1);
        for (m, n) in (1..12).flat_map(|m| (1..12).map(move |n| (m, n))) {
            let int = |bits: u32| if (m + n) % 3 == 0 { u32::MAX } else { bits };
            let (x, y) = (random.list(m, int), random.list(n, int));
            let (z, zz) = (array(&vec![7; m + n]), array(&vec![7; 2 * m]));
            multiply(array(&x), m as i32, array(&y), n as i32, z).unwrap();
            square(array(&x), m as i32, zz, 2 * m as i32).unwrap();
            assert_eq!((z.all().unwrap(), zz.all().unwrap()), (&schoolbook(&x, &y)[..], &schoolbook(&x, &x)[..]));
        }
    }

    #[test]
    fn montgomery_products_modulo_all_ones_are_plain_products() {
        // The modulus is R - 1, so dividing by R changes nothing, and -a * -b is a * b.
        let (modulus, z) = (array(&[u32::MAX; 6]), array(&[0; 6]));
        let negated = |value: u32| array(&[!0, !0, !0, !0, !0, !value]);
        montgomery_multiply(negated(6), negated(7), modulus, 6, 1, z).unwrap();
        assert_eq!(z.all().unwrap(), [0, 0, 0, 0, 0, 42]);
        montgomery_square(negated(9), modulus, 6, 1, z).unwrap();
        assert_eq!(z.all().unwrap(), [0, 0, 0, 0, 0, 81]);
    }
}
