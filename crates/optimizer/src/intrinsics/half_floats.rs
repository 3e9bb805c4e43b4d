//! Conversions between `float` and binary16, with no branch, so that loops of them can be vectorized.
//!
//! They are plain arithmetic, since the CPUs' own instructions give other NaNs than the library does.

use super::arguments;
use super::fallback::speculate;
use crate::builder::{Builder, Invocation, Step};
use crate::emit::Test;
use crate::ir::BinaryOp::*;
use crate::ir::*;

/// A `float` has so many more bits of fraction.
const WIDER: i64 = 13;
/// The difference of the biases, as bits of a `float`.
const REBIAS: i64 = 112 << 23;
const HALF_INFINITY: i64 = 0x7c00;
const FLOAT_INFINITY: i64 = 0x7f80_0000;
/// The least normal binary16 number, and the least that rounds to infinity.
const LEAST_NORMAL: f32 = 1.0 / 16384.0;
const TOO_LARGE: f32 = 65520.0;

fn if_below(b: &mut Builder, (number, bound): (Node, i64), then: Node, otherwise: Node) -> Node {
    let bound = b.graph.int(bound as i32);
    b.select(Test(Cond::Lt, number, bound), then, otherwise)
}

/// Applies `op` to the `float` with these bits, and gives the bits of the result.
fn as_float(b: &mut Builder, op: BinaryOp, bits: Node, operand: f32) -> Node {
    let (number, operand) = (b.unary(UnaryOp::Reinterpret, Kind::Float, bits), b.graph.float(operand));
    let result = b.binary(op, number, operand);
    b.unary(UnaryOp::Reinterpret, Kind::Int, result)
}

pub fn widen(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [half] = arguments(call);
    let magnitude = b.binary_with(And, half, 0x7fff);
    let shifted = b.binary_with(Shl, magnitude, WIDER);
    let (normal, not_finite) = (b.binary_with(Add, shifted, REBIAS), b.binary_with(Or, shifted, FLOAT_INFINITY));
    let with_leading_one = b.binary_with(Or, shifted, LEAST_NORMAL.to_bits().into());
    let subnormal = as_float(b, Sub, with_leading_one, LEAST_NORMAL);
    let finite = if_below(b, (magnitude, 1 << 10), subnormal, normal);
    let (bits, sign) =
        (if_below(b, (magnitude, HALF_INFINITY), finite, not_finite), b.binary_with(And, half, i32::MIN.into()));
    let signed = b.binary(Or, bits, sign);
    Ok(b.unary(UnaryOp::Reinterpret, Kind::Float, signed))
}

pub fn narrow(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let bits = b.unary(UnaryOp::Reinterpret, Kind::Int, call.arguments[0]);
    let magnitude = b.binary_with(And, bits, i32::MAX.into());
    let is_number = Test(Cond::Le, magnitude, b.graph.int(FLOAT_INFINITY as i32));
    speculate(b, is_number)?;
    // The last place of a half is that of the subnormal numbers, so adding one rounds as they do.
    let rounded = as_float(b, Add, magnitude, 0.5);
    let subnormal = b.binary_with(Sub, rounded, 0.5f32.to_bits().into());
    let kept = b.binary_with(UShr, magnitude, WIDER);
    let (is_odd, almost_half_up) =
        (b.binary_with(And, kept, 1), b.binary_with(Add, magnitude, (1 << (WIDER - 1)) - 1 - REBIAS));
    let to_even = b.binary(Add, almost_half_up, is_odd);
    let normal = b.binary_with(UShr, to_even, WIDER);
    let (finite, infinity) =
        (if_below(b, (magnitude, LEAST_NORMAL.to_bits().into()), subnormal, normal), b.graph.int(HALF_INFINITY as i32));
    let (half, top) =
        (if_below(b, (magnitude, TOO_LARGE.to_bits().into()), finite, infinity), b.binary_with(Shr, bits, 16));
    let sign = b.binary_with(And, top, i16::MIN.into());
    Ok(b.binary(Or, half, sign))
}
