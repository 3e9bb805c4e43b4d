//! Evaluates operations on constants, given as the bits of [`Op::Const`](crate::ir::Op::Const).

use crate::ir::{BinaryOp, Kind, UnaryOp};

/// Every `float` is a `double` too.
pub fn to_float(kind: Kind, bits: i64) -> f64 {
    if kind == Kind::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// A `double` is so much wider than a `float` that rounding the basic operations twice does no harm.
pub fn from_float(kind: Kind, value: f64) -> i64 {
    if kind == Kind::Float { (value as f32).to_bits().into() } else { value.to_bits() as i64 }
}

fn unsigned(kind: Kind, value: i64) -> u64 {
    value as u64 & u64::MAX >> (64 - kind.bits())
}

pub fn unary(op: UnaryOp, from: Kind, to: Kind, x: i64) -> Option<i64> {
    use UnaryOp::*;
    if from.is_floating() {
        let (value, sign) = (to_float(from, x), 1 << (from.bits() - 1));
        return Some(match (op, to) {
            (Reinterpret, _) => to.wrap(x),
            (Neg, _) => x ^ sign,
            (Abs, _) => x & !sign,
            (Convert, Kind::Int) => (value as i32).into(),
            (Convert, Kind::Long) => value as i64,
            // Which NaN comes out is up to the CPU.
            _ if value.is_nan() || op == Sqrt && value < 0.0 => return None,
            (Convert, _) => from_float(to, value),
            (Sqrt, _) => from_float(to, value.sqrt()),
            (Floor, _) => from_float(to, value.floor()),
            (Ceil, _) => from_float(to, value.ceil()),
            (Rint, _) => from_float(to, value.round_ties_even()),
            _ => return None,
        });
    }
    let (bits, spare) = (unsigned(from, x), 64 - from.bits());
    Some(to.wrap(match (op, to) {
        (Convert, Kind::Float) => (x as f32).to_bits().into(),
        (Convert, Kind::Double) => (x as f64).to_bits() as i64,
        (Convert | Encode | Decode, _) => x,
        (ZeroExtend | Reinterpret, _) => bits as i64,
        (Neg, _) => x.wrapping_neg(),
        (Not, _) => !x,
        (Abs, _) => x.wrapping_abs(),
        (LeadingZeros, _) => (bits.leading_zeros() - spare).into(),
        (TrailingZeros, _) => bits.trailing_zeros().min(from.bits()).into(),
        (BitCount, _) => bits.count_ones().into(),
        (ReverseBytes, _) => (bits.swap_bytes() >> spare) as i64,
        (ReverseBits, _) => (bits.reverse_bits() >> spare) as i64,
        (SignExtend8, _) => (x as i8).into(),
        (SignExtend16, _) => (x as i16).into(),
        _ => return None,
    }))
}

pub fn binary(op: BinaryOp, kind: Kind, x: i64, y: i64) -> Option<i64> {
    use BinaryOp::*;
    if kind.is_floating() {
        let (x, y) = (to_float(kind, x), to_float(kind, y));
        let result = match op {
            Add => x + y,
            Sub => x - y,
            Mul => x * y,
            Div => x / y,
            Rem => x % y,
            _ => return None,
        };
        return (!result.is_nan()).then(|| from_float(kind, result));
    }
    if op.is_division() && y == 0 {
        return None;
    }
    let count = y as u32 & (kind.bits() - 1);
    Some(kind.wrap(match op {
        Add => x.wrapping_add(y),
        Sub => x.wrapping_sub(y),
        Mul => x.wrapping_mul(y),
        Div => x.wrapping_div(y),
        Rem => x.wrapping_rem(y),
        UnsignedDiv => (unsigned(kind, x) / unsigned(kind, y)) as i64,
        UnsignedRem => (unsigned(kind, x) % unsigned(kind, y)) as i64,
        MulHigh => ((i128::from(x) * i128::from(y)) >> 64) as i64,
        UnsignedMulHigh => ((u128::from(x as u64) * u128::from(y as u64)) >> 64) as i64,
        And => x & y,
        Or => x | y,
        Xor => x ^ y,
        Shl => x << count,
        Shr => x >> count,
        UShr => (unsigned(kind, x) >> count) as i64,
        RotateLeft if kind == Kind::Int => (x as u32).rotate_left(count).into(),
        RotateLeft => x.rotate_left(count),
        Min => x.min(y),
        Max => x.max(y),
    }))
}
