//! Java's `%` on floating-point numbers. The C library's takes a step for each bit of the quotient.

const FRACTION_BITS: u64 = 52;
const IMPLICIT_BIT: u64 = 1 << FRACTION_BITS;
/// By so many bits a significand can be shifted within a word.
const SPARE_BITS: u64 = 63 - FRACTION_BITS;

pub extern "C" fn double_remainder(dividend: f64, divisor: f64) -> f64 {
    if dividend.abs() < divisor.abs() {
        return dividend;
    }
    let parts =
        |number: f64| (number.to_bits() & (IMPLICIT_BIT - 1) | IMPLICIT_BIT, number.abs().to_bits() >> FRACTION_BITS);
    let ((mut rest, exponent), (modulus, least_exponent)) = (parts(dividend), parts(divisor));
    if !dividend.is_finite() || !divisor.is_finite() || least_exponent <= FRACTION_BITS {
        return dividend % divisor;
    }
    let mut shift = exponent - least_exponent;
    while shift > SPARE_BITS {
        let step = shift.min(63);
        (rest, shift) = (((u128::from(rest) << step) % u128::from(modulus)) as u64, shift - step);
    }
    let last_place = f64::from_bits((least_exponent - FRACTION_BITS) << FRACTION_BITS);
    (((rest << shift) % modulus) as i64 as f64 * last_place).copysign(dividend)
}

/// A remainder is exact, so the wider type gives the same.
pub extern "C" fn float_remainder(dividend: f32, divisor: f32) -> f32 {
    double_remainder(dividend.into(), divisor.into()) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_array::Random;

    #[test]
    fn remainders_equal_the_c_librarys() {
        let mut random = Random(4);
        let mut numbers = random.list(200, |bits| f64::from_bits(u64::from(bits).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
        numbers.extend(random.list(200, |bits| f64::from(bits as i32) / f64::from(1 << (bits % 30))));
        numbers.extend([
            0.0,
            -0.0,
            1.0,
            -3.0,
            6.0,
            5e-324,
            1e-300,
            f64::MIN_POSITIVE,
            f64::MAX,
            f64::INFINITY,
            f64::NAN,
        ]);
        for (x, y) in numbers.iter().flat_map(|&x| numbers.iter().map(move |&y| (x, y))) {
            assert_eq!(format!("{:?}", double_remainder(x, y)), format!("{:?}", x % y), "{x:e} % {y:e}");
            let (x, y) = (x as f32, y as f32);
            assert_eq!(format!("{:?}", float_remainder(x, y)), format!("{:?}", x % y), "{x:e} % {y:e}");
        }
    }
}
