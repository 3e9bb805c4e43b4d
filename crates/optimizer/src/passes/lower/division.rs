//! Integer division without a division instruction, where the divisor is a constant.

use crate::emit::Emitter;
use crate::ir::BinaryOp::*;
use crate::ir::{BinaryOp, Kind, Node, UnaryOp};

/// `None` keeps the operation as it is.
pub fn lower(e: &mut Emitter, op: BinaryOp, x: Node, y: Node) -> Option<Node> {
    let kind = e.graph.kind(x);
    let is_signed = matches!(op, Div | Rem);
    let Some(divisor) = e.graph.as_constant(e.graph.uncast(y)) else {
        // The unsigned forms need no test for the one quotient that overflows.
        let are_natural = is_signed && e.graph.range(x).0 >= 0 && e.graph.range(y).0 >= 0;
        let unsigned = crate::ir::Op::Binary(if op == Div { UnsignedDiv } else { UnsignedRem });
        return are_natural.then(|| e.pin(unsigned, kind, crate::ir::Stamp::Any, &[x, y]));
    };
    if !is_signed || divisor.unsigned_abs() < 2 || divisor == kind.limits().0 {
        return None;
    }
    let quotient = quotient(e, kind, x, divisor.abs());
    Some(match op {
        Div if divisor < 0 => e.unary(UnaryOp::Neg, kind, quotient),
        Div => quotient,
        _ => {
            let whole = e.binary_with(Mul, quotient, divisor.abs());
            e.binary(Sub, x, whole)
        }
    })
}

/// Multiplies by `2^p / divisor`, rounded up, as Granlund and Montgomery describe.
fn quotient(e: &mut Emitter, kind: Kind, x: Node, divisor: i64) -> Node {
    let bits = i64::from(kind.bits());
    let is_natural = e.graph.range(x).0 >= 0;
    let sign = if is_natural { e.graph.constant(kind, 0) } else { e.binary_with(Shr, x, bits - 1) };
    if divisor & (divisor - 1) == 0 {
        let log = divisor.trailing_zeros().into();
        let bias = e.binary_with(UShr, sign, bits - log);
        let biased = e.binary(Add, x, bias);
        return e.binary_with(Shr, biased, log);
    }
    let wide = divisor as u128;
    // The error, times the largest magnitude, must stay below one step of the product.
    let power = (bits..2 * bits).find(|&p| (wide - (1u128 << p) % wide) <= 1 << (p - bits + 1)).expect("a multiplier");
    let multiplier = ((1u128 << power) / wide + 1) as u64 as i64;
    let floor = if kind == Kind::Int {
        let long = e.convert(x, Kind::Long);
        let product = e.binary_with(Mul, long, multiplier);
        let shifted = e.binary_with(Shr, product, power);
        e.convert(shifted, Kind::Int)
    } else {
        let high = e.binary_with(MulHigh, x, multiplier);
        let high = if multiplier < 0 { e.binary(Add, high, x) } else { high };
        e.binary_with(Shr, high, power - bits)
    };
    e.binary(Sub, floor, sign)
}
