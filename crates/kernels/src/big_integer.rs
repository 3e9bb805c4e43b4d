//! `BigInteger`'s inner loops. Its magnitudes are `int`s, most significant first; these work on 64-bit limbs, least
//! first.

use layout::kernel::Kernel;
use smallvec::{SmallVec, smallvec};

use super::{Answer, DONE, Ints, answer};

/// Room on the stack for the operands and the product of 4096 bits. Past that, the library mostly splits its operands.
type Room = SmallVec<[u64; 5 * 64]>;

/// How a CPU does one row of a long multiplication.
pub trait Rows {
    /// Adds `factor` times `limbs` to as many limbs of `sum`, and gives the carry.
    fn add_row(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64;

    /// Fills `product`, and says so, if it has a faster way than rows for these sizes. `short` is no longer than `long`.
    fn try_product(_short: &[u64], _long: &[u64], _product: &mut [u64]) -> bool {
        false
    }

    /// Likewise for what [`reduce`] makes of a product before it subtracts. The result has one limb more than the others.
    fn try_montgomery(_factors: [&[u64]; 2], _modulus: &[u64], _inverse: u64, _result: &mut [u64]) -> bool {
        false
    }
}

pub struct Portable;

impl Rows for Portable {
    #[inline(always)]
    fn add_row(sum: &mut [u64], limbs: &[u64], factor: u64) -> u64 {
        sum.iter_mut().zip(limbs).fold(0, |carry, (sum, &limb)| {
            let high;
            (*sum, high) = limb.carrying_mul_add(factor, *sum, carry);
            high
        })
    }
}

pub fn function<R: Rows>(kernel: Kernel) -> Option<*const ()> {
    Some(match kernel {
        Kernel::Multiply => multiply::<R> as _,
        Kernel::Square => square::<R> as _,
        Kernel::MontgomeryMultiply => montgomery_multiply::<R> as _,
        Kernel::MontgomerySquare => montgomery_square::<R> as _,
        _ => return None,
    })
}

fn join([high, low]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn split(limb: u64) -> [u32; 2] {
    [(limb >> 32) as u32, limb as u32]
}

fn limbs_in(ints: &[u32]) -> usize {
    ints.len().div_ceil(2)
}

/// Converts `ints` into the start of `room`, and takes that part of it.
#[inline(always)]
fn load<'a>(ints: &[u32], room: &mut &'a mut [u64]) -> Option<&'a [u64]> {
    let (limbs, (odd, pairs)) = (room.split_off_mut(..limbs_in(ints))?, ints.as_rchunks::<2>());
    limbs.iter_mut().zip(pairs.iter().rev()).for_each(|(limb, &pair)| *limb = join(pair));
    odd.iter().for_each(|&top| limbs[pairs.len()] = top.into());
    Some(limbs)
}

#[inline(always)]
fn store(limbs: &[u64], ints: &mut [u32]) {
    let (odd, pairs) = ints.as_rchunks_mut::<2>();
    pairs.iter_mut().rev().zip(limbs).for_each(|(pair, &limb)| *pair = split(limb));
    odd.iter_mut().zip(limbs.get(pairs.len())).for_each(|(top, &limb)| *top = limb as u32);
}

/// `product` is zero, and as long as both factors together.
#[inline(always)]
fn multiply_limbs<R: Rows>(x: &[u64], y: &[u64], product: &mut [u64]) {
    let (short, long) = if x.len() < y.len() { (x, y) } else { (y, x) };
    if R::try_product(short, long, product) {
        return;
    }
    for (index, &factor) in short.iter().enumerate() {
        product[index + long.len()] = R::add_row(&mut product[index..], long, factor);
    }
}

/// Likewise, with half as many multiplications.
#[inline(always)]
fn square_limbs<R: Rows>(x: &[u64], product: &mut [u64]) {
    if R::try_product(x, x, product) {
        return;
    }
    for (index, &factor) in x.iter().enumerate() {
        product[index + x.len()] = R::add_row(&mut product[2 * index + 1..], &x[index + 1..], factor);
    }
    let (mut top_bit, mut carry) = (0, false);
    for (pair, &limb) in product.as_chunks_mut::<2>().0.iter_mut().zip(x) {
        let (mixed, own) = (u128::from(pair[1]) << 64 | u128::from(pair[0]), u128::from(limb) * u128::from(limb));
        let sum;
        (sum, carry) = (mixed << 1 | top_bit).carrying_add(own, carry);
        (*pair, top_bit) = ([sum as u64, (sum >> 64) as u64], mixed >> 127);
    }
}

pub extern "C" fn multiply<R: Rows>(x: Ints, x_length: i32, y: Ints, y_length: i32, z: Ints) -> Answer {
    let (x, y) = (x.part(0, x_length)?, y.part(0, y_length)?);
    let mut room: Room = smallvec![0; 2 * (limbs_in(x) + limbs_in(y))];
    let mut product = &mut room[..];
    let (x, y) = (load(x, &mut product)?, load(y, &mut product)?);
    multiply_limbs::<R>(x, y, product);
    store(product, z.part_mut(0, x_length.checked_add(y_length)?)?);
    DONE
}

extern "C" fn square<R: Rows>(x: Ints, length: i32, z: Ints, z_length: i32) -> Answer {
    let x = x.part(0, length).filter(|x| 2 * x.len() == z_length as usize)?;
    let mut room: Room = smallvec![0; 3 * limbs_in(x)];
    let mut product = &mut room[..];
    let x = load(x, &mut product)?;
    square_limbs::<R>(x, product);
    store(product, z.part_mut(0, z_length)?);
    DONE
}

/// Adds `factor` times `input` to `output`, `offset` ints above its low end, and answers the carry.
pub extern "C" fn multiply_add(output: Ints, input: Ints, offset: i32, length: i32, factor: u32) -> Answer {
    let start = output.length()?.checked_sub(offset)?.checked_sub(length)?;
    let (output, input) = (output.apart_from(input)?.part_mut(start, length)?, input.part(0, length)?);
    combine_row(output, input, factor, u64::overflowing_add)
}

/// The step of long division: subtracts `factor` times `input` from the ints after `offset`, and answers the borrow.
pub extern "C" fn multiply_subtract(output: Ints, input: Ints, factor: u32, length: i32, offset: i32) -> Answer {
    let output = output.apart_from(input)?.part_mut(offset.checked_add(1)?, length)?;
    combine_row(output, input.part(0, length)?, factor, u64::overflowing_sub)
}

#[inline(always)]
fn combine_row(output: &mut [u32], input: &[u32], factor: u32, combine: fn(u64, u64) -> (u64, bool)) -> Answer {
    let ((odd_output, outputs), (odd_input, inputs)) = (output.as_rchunks_mut::<2>(), input.as_rchunks::<2>());
    let mut carry = 0;
    for (output, &input) in outputs.iter_mut().zip(inputs).rev() {
        // The carry comes in last, so that each step waits for as little of the one before as it can.
        let (low, high) = join(input).carrying_mul(factor.into(), 0);
        let (partial, first) = combine(join(*output), low);
        let (result, second) = combine(partial, carry);
        (*output, carry) = (split(result), high + u64::from(first) + u64::from(second));
    }
    for (output, &input) in odd_output.iter_mut().zip(odd_input) {
        let change = u64::from(input) * u64::from(factor) + carry;
        let (result, overflows) = combine(u64::from(*output) << 32, change << 32);
        (*output, carry) = ((result >> 32) as u32, (change >> 32) + u64::from(overflows));
    }
    answer(carry as i32)
}

/// Divides `product` by `2 ^ (64 * limbs)`, modulo `modulus`. `inverse` is `-1 / modulus` modulo `2 ^ 64`.
#[inline(always)]
fn reduce<'a, R: Rows>(product: &'a mut [u64], modulus: &[u64], inverse: u64) -> &'a [u64] {
    // Each row makes a limb zero, which then keeps the row's carry.
    for index in 0..modulus.len() {
        let factor = product[index].wrapping_mul(inverse);
        product[index] = R::add_row(&mut product[index..], modulus, factor);
    }
    let (carries, result) = product.split_at_mut(modulus.len());
    let mut has_top_bit = false;
    for (limb, &carry) in result.iter_mut().zip(&*carries) {
        (*limb, has_top_bit) = limb.carrying_add(carry, has_top_bit);
    }
    below(modulus, result, has_top_bit)
}

#[inline(always)]
fn below<'a>(modulus: &[u64], result: &'a mut [u64], mut has_top_bit: bool) -> &'a [u64] {
    while has_top_bit || result.iter().rev().ge(modulus.iter().rev()) {
        let mut borrow = false;
        for (limb, &subtrahend) in result.iter_mut().zip(modulus) {
            (*limb, borrow) = limb.borrowing_sub(subtrahend, borrow);
        }
        has_top_bit &= !borrow;
    }
    result
}

/// `room` is zero, and twice as long as the modulus. With one factor, it is a square.
#[inline(always)]
fn montgomery<'a, R: Rows>(
    a: &[u64],
    b: Option<&[u64]>,
    modulus: &[u64],
    inverse: u64,
    room: &'a mut [u64],
) -> &'a [u64] {
    if R::try_montgomery([a, b.unwrap_or(a)], modulus, inverse, &mut room[..=modulus.len()]) {
        let (result, top) = room.split_at_mut(modulus.len());
        return below(modulus, result, top[0] != 0);
    }
    match b {
        Some(b) => multiply_limbs::<R>(a, b, room),
        None => square_limbs::<R>(a, room),
    }
    reduce::<R>(room, modulus, inverse)
}

fn odd_modulus<'a>(modulus: Ints, length: i32) -> Option<&'a [u32]> {
    modulus.part(0, length).filter(|ints| ints.last().is_some_and(|low| low & 1 == 1) && length % 2 == 0)
}

pub extern "C" fn montgomery_multiply<R: Rows>(
    a: Ints,
    b: Ints,
    modulus: Ints,
    length: i32,
    inverse: u64,
    z: Ints,
) -> Answer {
    let modulus = odd_modulus(modulus, length)?;
    let mut room: Room = smallvec![0; 5 * limbs_in(modulus)];
    let mut product = &mut room[..];
    let (a, b) = (load(a.part(0, length)?, &mut product)?, load(b.part(0, length)?, &mut product)?);
    let modulus = load(modulus, &mut product)?;
    store(montgomery::<R>(a, Some(b), modulus, inverse, product), z.part_mut(0, length)?);
    DONE
}

extern "C" fn montgomery_square<R: Rows>(a: Ints, modulus: Ints, length: i32, inverse: u64, z: Ints) -> Answer {
    let modulus = odd_modulus(modulus, length)?;
    let mut room: Room = smallvec![0; 4 * limbs_in(modulus)];
    let mut product = &mut room[..];
    let (a, modulus) = (load(a.part(0, length)?, &mut product)?, load(modulus, &mut product)?);
    store(montgomery::<R>(a, None, modulus, inverse, product), z.part_mut(0, length)?);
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
            multiply::<Portable>(array(&x), m as i32, array(&y), n as i32, z).unwrap();
            square::<Portable>(array(&x), m as i32, zz, 2 * m as i32).unwrap();
            assert_eq!((z.all().unwrap(), zz.all().unwrap()), (&schoolbook(&x, &y)[..], &schoolbook(&x, &x)[..]));
        }
    }

    #[test]
    fn subtracting_a_row_undoes_adding_it() {
        let mut random = Random(2);
        for length in 0..12 {
            let int = |bits: u32| [bits, u32::MAX, 0][bits as usize % 3];
            let (before, input, factor) =
                (random.list(length + 1, int), random.list(length, int), random.list(1, int)[0]);
            let output = array(&before);
            let carry = multiply_add(output, array(&input), 0, length as i32, factor);
            assert_eq!(multiply_subtract(output, array(&input), factor, length as i32, 0), carry);
            assert_eq!(output.all().unwrap(), before);
        }
    }

    #[test]
    fn montgomery_products_modulo_all_ones_are_plain_products() {
        // The modulus is R - 1, so dividing by R changes nothing, and -a * -b is a * b.
        let (modulus, z) = (array(&[u32::MAX; 6]), array(&[0; 6]));
        let negated = |value: u32| array(&[!0, !0, !0, !0, !0, !value]);
        montgomery_multiply::<Portable>(negated(6), negated(7), modulus, 6, 1, z).unwrap();
        assert_eq!(z.all().unwrap(), [0, 0, 0, 0, 0, 42]);
        montgomery_square::<Portable>(negated(9), modulus, 6, 1, z).unwrap();
        assert_eq!(z.all().unwrap(), [0, 0, 0, 0, 0, 81]);
    }
}
