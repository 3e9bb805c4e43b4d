//! The bounds of an integer operation's result, from the bounds of its operands.

use crate::ir::{BinaryOp, Graph, Kind, Node, Stamp, UnaryOp};

fn wide(graph: &Graph, node: Node) -> (i128, i128) {
    let (min, max) = graph.range(node);
    (min.into(), max.into())
}

/// Bounds that do not fit mean that the result may wrap.
fn fitted(kind: Kind, (min, max): (i128, i128)) -> Stamp {
    let (least, greatest) = kind.limits();
    if min >= least.into() && max <= greatest.into() { Stamp::Range(min as i64, max as i64) } else { Stamp::Any }
}

/// The least number of the form `2^n - 1` that is at least `value`.
fn ones(value: i128) -> i128 {
    ((value as u128 + 1).next_power_of_two() - 1) as i128
}

pub fn of_unary(graph: &Graph, op: UnaryOp, kind: Kind, x: Node) -> Stamp {
    let from = graph.kind(x);
    if op == UnaryOp::ToHalf {
        return Stamp::Range(i16::MIN.into(), i16::MAX.into());
    } else if !from.is_integer() {
        return Stamp::Any;
    }
    let (min, max) = wide(graph, x);
    let bounds = match op {
        UnaryOp::Neg => (-max, -min),
        UnaryOp::Not => (!max, !min),
        UnaryOp::Abs => (0, max.max(-min)),
        UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::BitCount => (0, from.bits().into()),
        UnaryOp::SignExtend8 => (i8::MIN.into(), i8::MAX.into()),
        UnaryOp::SignExtend16 => (i16::MIN.into(), i16::MAX.into()),
        UnaryOp::ZeroExtend if min < 0 => (0, u32::MAX.into()),
        UnaryOp::Convert | UnaryOp::ZeroExtend => (min, max),
        _ => return Stamp::Any,
    };
    fitted(kind, bounds)
}

pub fn of_binary(graph: &Graph, op: BinaryOp, kind: Kind, x: Node, y: Node) -> Stamp {
    use BinaryOp::*;
    let ((x_min, x_max), (y_min, y_max)) = (wide(graph, x), wide(graph, y));
    let corners = |apply: fn(i128, i128) -> i128| {
        let values = [apply(x_min, y_min), apply(x_min, y_max), apply(x_max, y_min), apply(x_max, y_max)];
        values.into_iter().fold((i128::MAX, i128::MIN), |(min, max), value| (min.min(value), max.max(value)))
    };
    let count_is_exact = y_min >= 0 && y_max < kind.bits().into();
    let bounds = match op {
        Add => (x_min + y_min, x_max + y_max),
        Sub => (x_min - y_max, x_max - y_min),
        Mul => corners(|x, y| x * y),
        Div if y_min > 0 || y_max < 0 => corners(|x, y| x / y),
        Div if y_min >= 0 => (x_min.min(0), x_max.max(0)),
        Rem => {
            let most = (y_max.max(-y_min) - 1).max(0);
            (x_min.clamp(-most, 0), x_max.clamp(0, most))
        }
        UnsignedRem if y_min > 0 => (0, y_max - 1),
        And if x_min >= 0 && y_min >= 0 => (0, x_max.min(y_max)),
        And if x_min >= 0 => (0, x_max),
        And if y_min >= 0 => (0, y_max),
        Or | Xor if x_min >= 0 && y_min >= 0 => (0, ones(x_max.max(y_max))),
        And | Or | Xor => {
            let most = ones(x_max.max(y_max).max(!x_min).max(!y_min));
            (!most, most)
        }
        Shl if count_is_exact => corners(|x, y| x << y),
        Shr | UShr if count_is_exact && (op == Shr || x_min >= 0) => corners(|x, y| x >> y),
        Shr | UShr if op == Shr || x_min >= 0 => (x_min.min(0), x_max.max(0)),
        UShr if count_is_exact => (0, ((1 << kind.bits()) - 1) >> y_min),
        Min => (x_min.min(y_min), x_max.min(y_max)),
        Max => (x_min.max(y_min), x_max.max(y_max)),
        _ => return Stamp::Any,
    };
    fitted(kind, bounds)
}
