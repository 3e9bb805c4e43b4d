//! The polynomials of ML-KEM (FIPS 203, 4.3). The loops are plain, and the compiler turns each row into vectors.
//!
//! Any `short` may come in, and results are from 0 to `Q - 1`. They are secrets, so no branch or address depends on one.

use crate::{Answer, Shorts, answer};

const Q: i16 = 3329;
/// The inverse of `Q` modulo `2 ^ 16`.
const Q_INVERSE: i16 = -3327;
const SIDE: usize = 16;
const COEFFICIENTS: usize = SIDE * SIDE;

type Row = [i16; SIDE];
/// A polynomial. The first four layers of the transform pair whole rows, and the last three do once it is transposed.
type Square = [Row; SIDE];

/// `number` times `2 ^ 16`, as near to zero as it goes: what [`times`] takes in order to multiply by `number`.
const fn factor(number: i32) -> i16 {
    let half = Q as i32 / 2;
    (((number << 16) + half).rem_euclid(Q as i32) - half) as i16
}

/// The root of unity, 17, to the power of `index` with its seven bits reversed.
const fn zeta(index: usize) -> i32 {
    let (mut power, mut exponent) = (1, (index as u8).reverse_bits() >> 1);
    while exponent > 0 {
        (power, exponent) = (power * 17 % Q as i32, exponent - 1);
    }
    power
}

const ZETAS: [i16; COEFFICIENTS / 2] = {
    let (mut zetas, mut index) = ([0; _], 0);
    while index < zetas.len() {
        zetas[index] = factor(zeta(index));
        index += 1;
    }
    zetas
};

/// For each pair of coefficients, the constant that `x ^ 2` stands for.
const GAMMAS: [i16; COEFFICIENTS / 2] = {
    let (mut gammas, mut index) = ([0; _], 0);
    while index < gammas.len() {
        gammas[index] = factor(zeta(index) * zeta(index) * 17 % Q as i32);
        index += 1;
    }
    gammas
};

/// The Montgomery product. It is between `-Q` and `Q` if `b` is.
#[inline(always)]
fn times(a: i16, b: i16) -> i16 {
    let high = |a: i16, b: i16| ((i32::from(a) * i32::from(b)) >> 16) as i16;
    high(a, b) - high(a.wrapping_mul(b.wrapping_mul(Q_INVERSE)), Q)
}

#[inline(always)]
fn reduced(a: i16) -> i16 {
    times(a, const { factor(1) })
}

#[inline(always)]
fn positive(a: i16) -> i16 {
    a + (a >> 15 & Q)
}

/// Inlined, it would have the compiler take the rows around it apart.
#[inline(never)]
fn transposed(square: &Square) -> Square {
    let mut result = [[0; SIDE]; SIDE];
    for (index, row) in square.iter().enumerate() {
        result.iter_mut().zip(row).for_each(|(column, &coefficient)| column[index] = coefficient);
    }
    result
}

/// The factors of the layer that pairs coefficients `distance` apart, for each group of rows.
const fn factors(distance: usize, is_inverse: bool) -> [Row; SIDE / 2] {
    let (mut rows, mut index, groups) = ([[0; SIDE]; _], 0, COEFFICIENTS / 2 / distance);
    while index < SIDE * SIDE / 2 {
        let (row, lane) = (index / SIDE, index % SIDE);
        let group = if distance >= SIDE { row } else { lane * groups / SIDE + row } % groups;
        rows[row][lane] = ZETAS[if is_inverse { 2 * groups - 1 - group } else { groups + group }];
        index += 1;
    }
    rows
}

#[inline(always)]
fn layer<const DISTANCE: usize, const IS_INVERSE: bool>(square: &mut Square) {
    let rows = if DISTANCE >= SIDE { DISTANCE / SIDE } else { DISTANCE };
    for (group, zetas) in square.chunks_exact_mut(2 * rows).zip(&const { factors(DISTANCE, IS_INVERSE) }) {
        let (front, back) = group.split_at_mut(rows);
        for (front, back) in front.iter_mut().zip(back) {
            let (a, b) = (*front, *back);
            for lane in 0..SIDE {
                (front[lane], back[lane]) = if IS_INVERSE {
                    (reduced(a[lane] + b[lane]), times(b[lane] - a[lane], zetas[lane]))
                } else {
                    // Each of the seven layers adds less than `Q`, so nothing overflows.
                    let product = times(b[lane], zetas[lane]);
                    (a[lane] + product, a[lane] - product)
                };
            }
        }
    }
}

#[inline(always)]
fn read(polynomial: &[i16; COEFFICIENTS]) -> Square {
    let mut square = [[0; SIDE]; SIDE];
    square.as_flattened_mut().iter_mut().zip(polynomial).for_each(|(copy, &coefficient)| *copy = reduced(coefficient));
    square
}

#[inline(always)]
fn write_times(polynomial: &mut [i16; COEFFICIENTS], square: &Square, factor: i16) -> Answer {
    let coefficients = polynomial.iter_mut().zip(square.as_flattened());
    coefficients.for_each(|(result, &coefficient)| *result = positive(times(coefficient, factor)));
    answer(1)
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn transform(polynomial: Shorts, _factors: Shorts) -> Answer {
    let polynomial = polynomial.first_mut()?;
    let mut square = read(polynomial);
    layer::<128, false>(&mut square);
    layer::<64, false>(&mut square);
    layer::<32, false>(&mut square);
    layer::<16, false>(&mut square);
    square = transposed(&square);
    layer::<8, false>(&mut square);
    layer::<4, false>(&mut square);
    layer::<2, false>(&mut square);
    write_times(polynomial, &transposed(&square), const { factor(1) })
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn inverse(polynomial: Shorts, _factors: Shorts) -> Answer {
    const INVERSE_OF_128: i32 = 3303;
    let polynomial = polynomial.first_mut()?;
    let mut square = transposed(&read(polynomial));
    layer::<2, true>(&mut square);
    layer::<4, true>(&mut square);
    layer::<8, true>(&mut square);
    square = transposed(&square);
    layer::<16, true>(&mut square);
    layer::<32, true>(&mut square);
    layer::<64, true>(&mut square);
    layer::<128, true>(&mut square);
    write_times(polynomial, &square, const { factor(INVERSE_OF_128) })
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub extern "C" fn product(result: Shorts, a: Shorts, b: Shorts, _factors: Shorts) -> Answer {
    let (a, b) = (read(a.all()?.first_chunk()?), read(b.all()?.first_chunk()?));
    let (a, b) = (a.as_flattened().as_chunks::<2>().0, b.as_flattened().as_chunks::<2>().0);
    let mut square = [[0; SIDE]; SIDE];
    for (index, pair) in square.as_flattened_mut().as_chunks_mut::<2>().0.iter_mut().enumerate() {
        let ([a0, a1], [b0, b1]) = (a[index], b[index]);
        *pair = [times(a0, b0) + times(times(a1, b1), GAMMAS[index]), times(a0, b1) + times(a1, b0)];
    }
    // Neither `a` nor `b` is a factor, so their product lacks one `2 ^ 16`.
    write_times(result.first_mut()?, &square, const { factor((1 << 16) % Q as i32) })
}
