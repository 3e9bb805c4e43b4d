//! Conversions between `float` and binary16, with no branch, so that loops of them can be vectorized.
//!
//! The CPUs' instructions give other NaNs than the library does.

use super::arguments;
use super::fallback::speculate;
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::emit::Test;
use crate::ir::BinaryOp::*;
use crate::ir::*;

const HALF_INFINITY: i64 = 0x7c00;
/// The bits that make a NaN quiet.
const HALF_QUIET: i64 = 1 << 9;
const FLOAT_QUIET: i64 = 1 << 22;

fn operand(b: &Builder, call: &Invocation) -> Step<Node> {
    let [x] = arguments(call);
    if b.cx.target.vector_bytes == 0 { Err(Stop::Decline) } else { Ok(x) }
}

pub fn widen(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let half = operand(b, call)?;
    let number = b.unary(UnaryOp::FromHalf, Kind::Float, half);
    if b.graph.op(half) == Op::Unary(UnaryOp::ToHalf) {
        return Ok(number);
    }
    let (bits, magnitude) = (b.unary(UnaryOp::Reinterpret, Kind::Int, number), b.binary_with(And, half, 0x7fff));
    let (payload, signalling) =
        (b.binary_with(Sub, magnitude, HALF_INFINITY + 1), b.binary_with(Xor, bits, FLOAT_QUIET));
    let is_signalling = Test(Cond::Below, payload, b.graph.int(HALF_QUIET as i32 - 1));
    let bits = b.select(is_signalling, signalling, bits);
    Ok(b.unary(UnaryOp::Reinterpret, Kind::Float, bits))
}

pub fn narrow(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let number = operand(b, call)?;
    speculate(b, Test(Cond::Eq, number, number))?;
    Ok(b.unary(UnaryOp::ToHalf, Kind::Int, number))
}
