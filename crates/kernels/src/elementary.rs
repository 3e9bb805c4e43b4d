//! Elementary functions for which the C library is slow or too far off. Each is within 0.6 ulp, but for `tanh`.

/// `sin(k * π / 64)` for a quarter of a turn: the bits of the nearest number, and of what that lacks.
#[rustfmt::skip]
const QUARTER_WAVE: [[u64; 2]; 33] = [
    [0x0000000000000000, 0x0000000000000000], [0x3fa91f65f10dd814, 0xbc2912bd0d569a90],
    [0x3fb917a6bc29b42c, 0xbc3e2718d26ed688], [0x3fc2c8106e8e613a, 0x3c513000a89a11e0],
    [0x3fc8f8b83c69a60b, 0xbc626d19b9ff8d82], [0x3fcf19f97b215f1b, 0xbc642deef11da2c4],
    [0x3fd294062ed59f06, 0xbc75d28da2c4612d], [0x3fd58f9a75ab1fdd, 0xbc1efdc0d58cf620],
    [0x3fd87de2a6aea963, 0xbc672cedd3d5a610], [0x3fdb5d1009e15cc0, 0x3c65b362cb974183],
    [0x3fde2b5d3806f63b, 0x3c5e0d891d3c6841], [0x3fe073879922ffee, 0xbc8a5a014347406c],
    [0x3fe1c73b39ae68c8, 0x3c8b25dd267f6600], [0x3fe30ff7fce17035, 0xbc6efcc626f74a6f],
    [0x3fe44cf325091dd6, 0x3c68076a2cfdc6b3], [0x3fe57d69348ceca0, 0xbc875720992bfbb2],
    [0x3fe6a09e667f3bcd, 0xbc8bdd3413b26456], [0x3fe7b5df226aafaf, 0xbc70f537acdf0ad7],
    [0x3fe8bc806b151741, 0xbc82c5e12ed1336d], [0x3fe9b3e047f38741, 0xbc830ee286712474],
    [0x3fea9b66290ea1a3, 0x3c39f630e8b6dac8], [0x3feb728345196e3e, 0xbc8bc69f324e6d61],
    [0x3fec38b2f180bdb1, 0xbc76e0b1757c8d07], [0x3feced7af43cc773, 0xbc5e7b6bb5ab58ae],
    [0x3fed906bcf328d46, 0x3c7457e610231ac2], [0x3fee212104f686e5, 0xbc8014c76c126527],
    [0x3fee9f4156c62dda, 0x3c8760b1e2e3f81e], [0x3fef0a7efb9230d7, 0x3c752c7adc6b4989],
    [0x3fef6297cff75cb0, 0x3c7562172a361fd3], [0x3fefa7557f08a517, 0xbc87a0a8ca13571f],
    [0x3fefd88da3d12526, 0xbc887df6378811c7], [0x3feff621e3796d7e, 0xbc6c57bc2e24aa15],
    [0x3ff0000000000000, 0x0000000000000000],
];

const STEPS: usize = 128;

/// The same for a whole turn.
static WAVE: [[f64; 2]; STEPS] = {
    let (mut wave, mut step) = ([[0.0; 2]; STEPS], 0);
    while step < STEPS {
        let within = step % (STEPS / 2);
        let [high, low] = QUARTER_WAVE[if within <= STEPS / 4 { within } else { STEPS / 2 - within }];
        let sign = if step < STEPS / 2 { 1.0 } else { -1.0 };
        wave[step] = [sign * f64::from_bits(high), sign * f64::from_bits(low)];
        step += 1;
    }
    wave
};

/// `π / 64` in three parts. The second has 27 bits, so that its product with a count of steps is exact.
const STEP: [f64; 3] =
    [f64::from_bits(0x3fa921fb54442d18), f64::from_bits(0x3c41a62634000000), f64::from_bits(0xba7d747f23e32ed7)];
const LARGEST_ANGLE: f64 = (1 << 20) as f64;
/// Below this, the sine is the angle.
const LEAST_ANGLE: f64 = 1.0 / (1 << 27) as f64;
/// Adding this rounds to an integer, and leaves that in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The sine of `angle` and so many quarter turns, with no branch. It needs fused multiplication and addition.
#[inline(always)]
fn shifted_sine(angle: f64, quarters: usize) -> f64 {
    let rounded = angle.mul_add(1.0 / STEP[0], ROUNDER);
    let (steps, index) = (rounded - ROUNDER, rounded.to_bits() as usize + quarters * STEPS / 4);
    let ([sine, sine_low], [cosine, cosine_low]) = (WAVE[index % STEPS], WAVE[(index + STEPS / 4) % STEPS]);
    let (rough, excess) = (steps.mul_add(-STEP[0], angle), steps * STEP[1]);
    let rest = rough - excess;
    let (rest_low, square) = (steps.mul_add(-STEP[2], (rough - rest) - excess), rest * rest);

    let odd = square.mul_add(square.mul_add(-1.0 / 5040.0, 1.0 / 120.0), -1.0 / 6.0);
    let even = square.mul_add(square.mul_add(square.mul_add(1.0 / 40320.0, -1.0 / 720.0), 1.0 / 24.0), -0.5);
    let linear = cosine.mul_add(rest, sine);
    let lost = cosine.mul_add(rest, sine - linear) + cosine_low.mul_add(rest, cosine.mul_add(rest_low, sine_low));
    linear + square.mul_add(sine.mul_add(even, cosine * rest * odd), lost)
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "fma"))]
pub extern "C" fn sine(angle: f64) -> f64 {
    if (LEAST_ANGLE..=LARGEST_ANGLE).contains(&angle.abs()) { shifted_sine(angle, 0) } else { libm::sin(angle) }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "fma"))]
pub extern "C" fn cosine(angle: f64) -> f64 {
    if angle.abs() <= LARGEST_ANGLE { shifted_sine(angle, 1) } else { libm::cos(angle) }
}

/// The highest power comes first.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: [f64; N]) -> f64 {
    coefficients[1..].iter().fold(coefficients[0], |sum, coefficient| sum * x + coefficient)
}

/// `Math` allows it 2.5 ulps.
pub extern "C" fn hyperbolic_tangent(x: f64) -> f64 {
    let magnitude = x.abs();
    let result = match magnitude {
        // Nine levels of Lambert's continued fraction.
        ..0.8 => {
            let square = x * x;
            let above = polynomial(square, [44.0, 12870.0, 810810.0, 11486475.0]);
            let below = polynomial(square, [45.0, 13860.0, 945945.0, 16216200.0, 34459425.0]);
            magnitude - magnitude * square * above / below
        }
        20.0.. => 1.0,
        _ => 1.0 - 2.0 / ((2.0 * magnitude).exp() + 1.0),
    };
    result.copysign(x)
}

pub extern "C" fn cube_root(x: f64) -> f64 {
    const FRACTION_BITS: u64 = 52;
    const BIAS: u64 = 1023;
    /// Within 2e-5 of the root, from 1 to 2.
    const GUESS: [f64; 5] = [-0.01010221, 0.08307904, -0.29395412, 0.71174239, 0.50924813];
    const ROOTS_OF_POWERS: [f64; 3] = [1.0, 1.259921, 1.587401];
    if !x.is_normal() {
        return libm::cbrt(x);
    }
    let (exponent, fraction) = (x.abs().to_bits() >> FRACTION_BITS, x.to_bits() & ((1 << FRACTION_BITS) - 1));
    let scaled = |power: u64| f64::from_bits((BIAS + power) << FRACTION_BITS | fraction);
    let (cube, guess) = (scaled(exponent % 3), polynomial(scaled(0), GUESS) * ROOTS_OF_POWERS[exponent as usize % 3]);
    // With 17 bits, its cube is exact.
    let guess = f64::from_bits((guess.to_bits() + (1 << 35)) >> 36 << 36);
    let error = (cube - guess * guess * guess) * (1.0 / cube);
    let root = guess + guess * error * polynomial(error, [14.0 / 81.0, 2.0 / 9.0, 1.0 / 3.0]);
    (root * f64::from_bits((exponent / 3 + BIAS / 3 * 2) << FRACTION_BITS)).copysign(x)
}
