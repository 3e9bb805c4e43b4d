//! `Math`, and the arithmetic in the box classes.

use super::fallback::speculate;
use super::{Intrinsic, Signature, arguments, boxes, half_floats, kernels};
use crate::builder::{Builder, Invocation, Step, Stop};
use crate::emit::Test;
use crate::ir::*;

pub fn find_in_math(signature: Signature) -> Option<Intrinsic> {
    Some(match signature.name {
        b"abs" => |b, call| unary(b, call, UnaryOp::Abs, true),
        b"sqrt" => |b, call| unary(b, call, UnaryOp::Sqrt, true),
        b"floor" => |b, call| unary(b, call, UnaryOp::Floor, b.cx.target.has_rounding),
        b"ceil" => |b, call| unary(b, call, UnaryOp::Ceil, b.cx.target.has_rounding),
        b"rint" => |b, call| unary(b, call, UnaryOp::Rint, b.cx.target.has_rounding),
        b"min" => |b, call| binary(b, call, BinaryOp::Min),
        b"max" => |b, call| binary(b, call, BinaryOp::Max),
        b"multiplyHigh" => |b, call| binary(b, call, BinaryOp::MulHigh),
        b"unsignedMultiplyHigh" => |b, call| binary(b, call, BinaryOp::UnsignedMulHigh),
        b"multiplyExact" if signature.descriptor == b"(JJ)J" => multiply_exact,
        b"fma" => fused_multiply_add,
        b"round" => round,
        b"signum" => sign,
        b"pow" if signature.class == b"java/lang/Math" => power,
        _ => return None,
    })
}

pub fn find_in_box(signature: Signature) -> Option<Intrinsic> {
    Some(match (signature.name, signature.descriptor) {
        (b"numberOfLeadingZeros", _) => |b, call| unary(b, call, UnaryOp::LeadingZeros, b.cx.target.has_bit_counts),
        (b"numberOfTrailingZeros", _) => |b, call| unary(b, call, UnaryOp::TrailingZeros, b.cx.target.has_bit_counts),
        (b"bitCount", _) => |b, call| unary(b, call, UnaryOp::BitCount, b.cx.target.has_bit_counts),
        (b"reverseBytes", b"(I)I" | b"(J)J") => |b, call| unary(b, call, UnaryOp::ReverseBytes, true),
        (b"reverse", b"(I)I" | b"(J)J") => |b, call| unary(b, call, UnaryOp::ReverseBits, true),
        (b"reverseBytes", b"(S)S") => |b, call| reverse_two_bytes(b, call, BinaryOp::Shr),
        (b"reverseBytes", b"(C)C") => |b, call| reverse_two_bytes(b, call, BinaryOp::UShr),
        (b"floatToRawIntBits" | b"intBitsToFloat" | b"doubleToRawLongBits" | b"longBitsToDouble", _) => {
            |b, call| unary(b, call, UnaryOp::Reinterpret, true)
        }
        (b"valueOf", [b'(', b'I' | b'J' | b'S' | b'C', b')', ..]) => boxes::value_of,
        (b"float16ToFloat", _) => half_floats::widen,
        (b"floatToFloat16", _) => half_floats::narrow,
        (b"divideUnsigned", _) => |b, call| unsigned_division(b, call, BinaryOp::UnsignedDiv),
        (b"remainderUnsigned", _) => |b, call| unsigned_division(b, call, BinaryOp::UnsignedRem),
        (b"compare", b"(II)I" | b"(JJ)I") => |b, call| {
            let operands = arguments::<2>(call).map(|operand| b.convert(operand, Kind::Long));
            Ok(b.value(Op::Compare(0), Kind::Int, &operands))
        },
        (b"compare", b"(FF)I" | b"(DD)I") => compare_floating,
        _ => return None,
    })
}

/// Only numbers that are equal or unordered need their bits. The rest take no branch that depends on which is greater.
fn compare_floating(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [x, y] = arguments(call);
    let kind = b.graph.kind(x);
    let difference = b.binary(BinaryOp::Sub, x, y);
    let are_apart = Test(Cond::FGt, b.unary(UnaryOp::Abs, kind, difference), b.graph.constant(kind, 0));
    let by_bits = |b: &mut Builder| {
        let nan = if kind == Kind::Float { f32::NAN.to_bits().into() } else { f64::NAN.to_bits() as i64 };
        let bits = [x, y].map(|number| {
            let (raw, nan) =
                (b.unary(UnaryOp::Reinterpret, kind.as_integer(), number), b.graph.constant(kind.as_integer(), nan));
            b.select(Test(Cond::Eq, number, number), raw, nan)
        });
        Ok(b.value(Op::Compare(0), Kind::Int, &bits))
    };
    b.choose(are_apart, 0.95, |b| Ok(b.value(Op::Compare(1), Kind::Int, &[x, y])), by_bits)
}

fn unary(b: &mut Builder, call: &Invocation, op: UnaryOp, is_supported: bool) -> Step<Node> {
    let kind = b.env.method(call.method).descriptor.result().expect("a result").kind().into();
    if is_supported { Ok(b.unary(op, kind, call.arguments[0])) } else { Err(Stop::Decline) }
}

fn binary(b: &mut Builder, call: &Invocation, op: BinaryOp) -> Step<Node> {
    let [x, y] = arguments(call);
    Ok(b.binary(op, x, y))
}

fn fused_multiply_add(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let kind = b.graph.kind(call.arguments[0]);
    if b.cx.target.has_fma { Ok(b.value(Op::Fma, kind, &call.arguments)) } else { Err(Stop::Decline) }
}

fn reverse_two_bytes(b: &mut Builder, call: &Invocation, shift: BinaryOp) -> Step<Node> {
    let reversed = b.unary(UnaryOp::ReverseBytes, Kind::Int, call.arguments[0]);
    Ok(b.binary_with(shift, reversed, 16))
}

fn unsigned_division(b: &mut Builder, call: &Invocation, op: BinaryOp) -> Step<Node> {
    let kind = b.graph.kind(call.arguments[1]);
    let test = Test(Cond::Ne, call.arguments[1], b.graph.constant(kind, 0));
    speculate(b, test)?;
    binary(b, call, op)
}

fn multiply_exact(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [x, y] = arguments(call).map(|operand| b.graph.range(operand)).map(|(min, max)| [min, max]);
    let low = binary(b, call, BinaryOp::Mul)?;
    if x.iter().all(|x| y.iter().all(|&y| x.checked_mul(y).is_some())) {
        return Ok(low);
    }
    let high = binary(b, call, BinaryOp::MulHigh)?;
    let sign = b.binary_with(BinaryOp::Shr, low, 63);
    speculate(b, Test(Cond::Eq, high, sign))?;
    Ok(low)
}

/// Adding a half first would round twice. The distance from the floor is exact wherever it is near a half.
fn round(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [x] = arguments(call);
    let (kind, result, half) = match b.graph.kind(x) {
        _ if !b.cx.target.has_rounding => return Err(Stop::Decline),
        Kind::Float => (Kind::Float, Kind::Int, b.graph.float(0.5)),
        _ => (Kind::Double, Kind::Long, b.graph.double(0.5)),
    };
    let floor = b.unary(UnaryOp::Floor, kind, x);
    let fraction = b.binary(BinaryOp::Sub, x, floor);
    let carry = b.truth(Test(Cond::FGe, fraction, half));
    let (floor, carry) = (b.convert(floor, result), b.convert(carry, result));
    Ok(b.binary(BinaryOp::Add, floor, carry))
}

/// With no branch, so that a loop can be vectorized whatever its profile.
fn sign(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [x] = arguments(call);
    let [zero, one, minus_one] = [0.0, 1.0, -1.0].map(|number| {
        if b.graph.kind(x) == Kind::Float { b.graph.float(number) } else { b.graph.double(number.into()) }
    });
    let unless_positive = b.select(Test(Cond::FLt, x, zero), minus_one, x);
    Ok(b.select(Test(Cond::FGt, x, zero), one, unless_positive))
}

fn power(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let [base, exponent] = arguments(call);
    if exponent == b.graph.double(2.0) {
        Ok(b.binary(BinaryOp::Mul, base, base))
    } else {
        kernels::call_kernel(b, call)
    }
}
