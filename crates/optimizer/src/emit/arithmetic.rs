//! Algebraic simplification. Each function gives a simpler node, or `None` to keep the operation.

use super::{Emitter, Test, constants};
use crate::ir::BinaryOp::*;
use crate::ir::{BinaryOp, Cond, Kind, Node, Op, UnaryOp};

impl Emitter<'_> {
    /// The operands of `node`, if it is this operation.
    pub fn as_binary(&self, node: Node, op: BinaryOp) -> Option<(Node, Node)> {
        matches!(self.graph.op(node), Op::Binary(own) if own == op)
            .then(|| (self.graph.input(node, 0), self.graph.input(node, 1)))
    }

    /// The operands of `node`, if it is this operation with a constant on the right.
    pub fn as_binary_with(&self, node: Node, op: BinaryOp) -> Option<(Node, i64)> {
        let (x, y) = self.as_binary(node, op)?;
        Some((x, self.graph.as_constant(y)?))
    }

    pub fn as_unary(&self, node: Node, op: UnaryOp) -> Option<Node> {
        matches!(self.graph.op(node), Op::Unary(own) if own == op).then(|| self.graph.input(node, 0))
    }

    /// The `Int` that `node` sign-extends.
    pub fn as_widened(&self, node: Node) -> Option<Node> {
        let source = self.as_unary(node, UnaryOp::Convert)?;
        (self.graph.kind(source) == Kind::Int && self.graph.kind(node) == Kind::Long).then_some(source)
    }

    fn is_within(&self, node: Node, least: i64, greatest: i64) -> bool {
        let (min, max) = self.graph.range(node);
        least <= min && max <= greatest
    }

    pub(super) fn fold_unary(&mut self, op: UnaryOp, kind: Kind, x: Node) -> Option<Node> {
        use UnaryOp::*;
        let from = self.graph.kind(x);
        if let Some(bits) = self.graph.as_constant(x) {
            return constants::unary(op, from, kind, bits).map(|bits| self.graph.constant(kind, bits));
        }
        match op {
            Convert | Reinterpret if from == kind => Some(x),
            Neg | Not | ReverseBytes | Reinterpret => self.as_unary(x, op).filter(|&x| self.graph.kind(x) == kind),
            BitCount | TrailingZeros => self.fold_lowest_position(op, kind, x),
            Abs if kind.is_integer() && self.graph.range(x).0 >= 0 => Some(x),
            SignExtend8 if self.is_within(x, i8::MIN.into(), i8::MAX.into()) => Some(x),
            SignExtend16 if self.is_within(x, i16::MIN.into(), i16::MAX.into()) => Some(x),
            Convert if (from, kind) == (Kind::Long, Kind::Int) => match self.as_halves(x) {
                Some((_, low)) => Some(self.convert(low, kind)),
                None => self.as_widened(x).or(self.as_unary(x, ZeroExtend)),
            },
            Convert if (from, kind) == (Kind::Int, Kind::Long) => {
                let long = self.as_unary(x, Convert).filter(|&long| self.graph.kind(long) == Kind::Long)?;
                self.is_within(long, i32::MIN.into(), i32::MAX.into()).then_some(long)
            }
            Convert if (from, kind) == (Kind::Double, Kind::Float) => {
                // `(float) Math.sqrt(f)` rounds as the square root of a float does.
                let float = self.as_unary(self.as_unary(x, Sqrt)?, Convert)?;
                (self.graph.kind(float) == Kind::Float).then(|| self.unary(Sqrt, kind, float))
            }
            _ => None,
        }
    }

    pub(super) fn fold_binary(&mut self, op: BinaryOp, kind: Kind, x: Node, y: Node) -> Option<Node> {
        let (left, right) = (self.graph.as_constant(x), self.graph.as_constant(y));
        match (left, right) {
            (Some(x), Some(y)) => constants::binary(op, kind, x, y).map(|bits| self.graph.constant(kind, bits)),
            (Some(_), None) if op.is_commutative() => Some(self.binary(op, y, x)),
            (None, Some(bits)) if kind.is_floating() => self.fold_float_with(op, kind, x, bits),
            _ if kind.is_floating() => None,
            (None, Some(constant)) => self.fold_integer_with(op, kind, x, constant),
            (Some(0), None) if op == Sub => Some(self.unary(UnaryOp::Neg, kind, y)),
            _ => self
                .fold_integers(op, kind, x, y)
                .or_else(|| self.fold_clearing(op, x, y))
                .or_else(|| op.is_commutative().then(|| self.fold_clearing(op, y, x))?),
        }
    }

    fn fold_float_with(&mut self, op: BinaryOp, kind: Kind, x: Node, bits: i64) -> Option<Node> {
        let value = constants::to_float(kind, bits);
        let is_power_of_two = value.to_bits() << 12 == 0 && (1e-30..1e30).contains(&value.abs());
        match op {
            // `x * 1` stays: it makes a signalling NaN quiet, and tests of bits rely on that.
            Mul if value == 2.0 => Some(self.binary(Add, x, x)),
            Div if is_power_of_two => {
                let reciprocal = self.graph.constant(kind, constants::from_float(kind, 1.0 / value));
                Some(self.binary(Mul, x, reciprocal))
            }
            _ => None,
        }
    }

    fn fold_integer_with(&mut self, op: BinaryOp, kind: Kind, x: Node, constant: i64) -> Option<Node> {
        self.fold_special_constant(op, kind, x, constant)
            .or_else(|| self.fold_power_of_two(op, x, constant))
            .or_else(|| self.fold_two_constants(op, kind, x, constant))
            .or_else(|| self.fold_inner_operation(op, kind, x, constant))
    }

    /// Constants that make the operation needless, or another one.
    fn fold_special_constant(&mut self, op: BinaryOp, kind: Kind, x: Node, constant: i64) -> Option<Node> {
        let (min, max) = self.graph.range(x);
        let count_mask = i64::from(kind.bits()) - 1;
        // All the bits that a natural `x` may have.
        let possible_bits = (u64::MAX >> (max as u64 | 1).leading_zeros()) as i64;
        Some(match (op, constant) {
            (Add | Sub | Or | Xor | Shl | Shr | UShr | RotateLeft, 0) | (Mul | Div | UnsignedDiv, 1) | (And, -1) => x,
            (Mul | And, 0) | (Rem, 1 | -1) => self.graph.constant(kind, 0),
            (Or, -1) => self.graph.constant(kind, -1),
            (Mul | Div, -1) => self.unary(UnaryOp::Neg, kind, x),
            (Xor, -1) => self.unary(UnaryOp::Not, kind, x),
            (Sub, _) => self.binary_with(Add, x, constant.wrapping_neg()),
            (Shl | Shr | UShr | RotateLeft, _) if constant & count_mask != constant => {
                self.binary_with(op, x, constant & count_mask)
            }
            (Rem, _) if min >= 0 && max < constant => x,
            (And, _) if min >= 0 && possible_bits & !constant == 0 => x,
            (Min, _) if max <= constant => x,
            (Max, _) if min >= constant => x,
            _ => return None,
        })
    }

    fn fold_power_of_two(&mut self, op: BinaryOp, x: Node, constant: i64) -> Option<Node> {
        if constant <= 0 || constant.count_ones() != 1 {
            return None;
        }
        let log = i64::from(constant.trailing_zeros());
        let is_unsigned = matches!(op, UnsignedDiv | UnsignedRem) || self.graph.range(x).0 >= 0;
        match op {
            Mul => Some(self.binary_with(Shl, x, log)),
            Div | UnsignedDiv if is_unsigned => Some(self.binary_with(UShr, x, log)),
            Rem | UnsignedRem if is_unsigned => Some(self.binary_with(And, x, constant - 1)),
            _ => None,
        }
    }

    /// `(inner op first) op second`
    fn fold_two_constants(&mut self, op: BinaryOp, kind: Kind, x: Node, second: i64) -> Option<Node> {
        let (inner, first) = self.as_binary_with(x, op)?;
        let both = match op {
            Add | Mul | And | Or | Xor => constants::binary(op, kind, first, second)?,
            Shl | Shr | UShr if first + second < kind.bits().into() => first + second,
            _ => return None,
        };
        Some(self.binary_with(op, inner, both))
    }

    /// Rules for an `x` that comes from another operation.
    fn fold_inner_operation(&mut self, op: BinaryOp, kind: Kind, x: Node, constant: i64) -> Option<Node> {
        match op {
            Add => {
                let (minuend, subtrahend) = self.as_binary(x, Sub)?;
                self.graph.as_constant(minuend)?;
                let sum = self.binary_with(Add, minuend, constant);
                Some(self.binary(Sub, sum, subtrahend))
            }
            And if constant == 0xffff_ffff && kind == Kind::Long => {
                self.as_widened(x).map(|int| self.unary(UnaryOp::ZeroExtend, kind, int))
            }
            // The mask may then become part of a load.
            And if matches!(constant, 0xff | 0xffff) && self.as_widened(x).is_some() => {
                let masked = self.binary_with(And, self.graph.input(x, 0), constant);
                Some(self.convert(masked, kind))
            }
            And if self
                .as_binary_with(x, Shr)
                .is_some_and(|(_, count)| constant == kind.limits().1 >> (count - 1).max(0) && count > 0) =>
            {
                Some(self.binary(UShr, self.graph.input(x, 0), self.graph.input(x, 1)))
            }
            And => {
                let byte = self.as_unary(x, UnaryOp::SignExtend8).filter(|_| constant & !0xff == 0);
                let short = self.as_unary(x, UnaryOp::SignExtend16).filter(|_| constant & !0xffff == 0);
                byte.or(short).map(|whole| self.binary_with(And, whole, constant))
            }
            Shr | UShr if constant == 32 && self.as_halves(x).is_some() => {
                self.as_halves(x).map(|(high, _)| self.binary_with(op, high, constant))
            }
            Shr | UShr => {
                // Shifting back restores a value that lost no bits.
                let (inner, _) = self.as_binary_with(x, Shl).filter(|&(_, count)| count == constant)?;
                let (least, greatest) = kind.limits();
                let (least, greatest) =
                    if op == Shr { (least >> constant, greatest >> constant) } else { (0, greatest >> (constant - 1)) };
                self.is_within(inner, least, greatest).then_some(inner)
            }
            Xor if constant == 1 => self.as_truth(x).map(|test| self.truth(test.negated())),
            _ => None,
        }
    }

    fn fold_integers(&mut self, op: BinaryOp, kind: Kind, x: Node, y: Node) -> Option<Node> {
        let same = |a: Node, b: Node| self.graph.uncast(a) == self.graph.uncast(b);
        match op {
            Sub | Xor if same(x, y) => Some(self.graph.constant(kind, 0)),
            And | Or | Min | Max if same(x, y) => Some(x),
            Sub => match (self.as_binary(x, Add), self.as_binary(y, Add), self.as_binary(y, Sub)) {
                (Some((a, b)), ..) if same(a, y) => Some(b),
                (Some((a, b)), ..) if same(b, y) => Some(a),
                (_, Some((a, b)), _) if same(a, x) => Some(self.unary(UnaryOp::Neg, kind, b)),
                (.., Some((a, b))) if same(a, x) => Some(b),
                _ => self.as_unary(y, UnaryOp::Neg).map(|y| self.binary(Add, x, y)),
            },
            Add | Or | Xor => [(x, y), (y, x)].into_iter().find_map(|(x, y)| self.fold_sum(op, kind, x, y)),
            Shl | Shr | UShr | RotateLeft => {
                let (count, mask) = self.as_binary_with(y, And)?;
                (!mask & i64::from(kind.bits() - 1) == 0).then(|| self.binary(op, x, count))
            }
            Min | Max => {
                let (low, high) =
                    [(x, y), (y, x)].into_iter().find(|&(a, b)| self.graph.range(a).1 <= self.graph.range(b).0)?;
                Some(if op == Min { low } else { high })
            }
            _ => None,
        }
    }

    /// Rules for `Add`, `Or` and `Xor` that are tried with the operands either way round.
    fn fold_sum(&mut self, op: BinaryOp, kind: Kind, x: Node, y: Node) -> Option<Node> {
        if op == Add {
            if let Some(negated) = self.as_unary(y, UnaryOp::Neg) {
                return Some(self.binary(Sub, x, negated));
            }
            if let Some((minuend, _)) = self.as_binary(x, Sub).filter(|&(_, subtrahend)| subtrahend == y) {
                return Some(minuend);
            }
        }
        let ((value, left), (other, right)) = (self.as_binary(x, Shl)?, self.as_binary(y, UShr)?);
        let bits = i64::from(kind.bits());
        let negates = |a: Node, b: Node| {
            let is_whole_turn = |turn: Node| self.graph.as_constant(turn).is_some_and(|turn| turn % bits == 0);
            self.as_unary(a, UnaryOp::Neg) == Some(b)
                || self.as_binary(a, Sub).is_some_and(|(turn, count)| count == b && is_whole_turn(turn))
        };
        let is_rotation = match (self.graph.as_constant(left), self.graph.as_constant(right)) {
            (Some(left), Some(right)) => left + right == bits,
            // A count of zero gives `value op value`, which is `value` only for `Or`.
            _ => op == Or && (negates(left, right) || negates(right, left)),
        };
        (value == other && is_rotation).then(|| self.binary(RotateLeft, value, left))
    }

    pub(super) fn fold_compare(&mut self, unordered: i8, x: Node, y: Node) -> Option<Node> {
        let (kind, x, y) = (self.graph.kind(x), self.graph.as_constant(x)?, self.graph.as_constant(y)?);
        let order = if kind.is_floating() {
            constants::to_float(kind, x).partial_cmp(&constants::to_float(kind, y))
        } else {
            Some(x.cmp(&y))
        };
        Some(self.graph.int(order.map_or(unordered.into(), |order| order as i32)))
    }

    /// The two `long`s that `node` joins, if one has only high bits and the other only low ones.
    fn as_halves(&self, node: Node) -> Option<(Node, Node)> {
        let (x, y) = self.as_binary(node, Or).filter(|_| self.graph.kind(node) == Kind::Long)?;
        let is_high = |half| self.as_binary_with(half, Shl).is_some_and(|(_, count)| count == 32);
        [(x, y), (y, x)].into_iter().find(|&(high, low)| is_high(high) && self.is_within(low, 0, u32::MAX.into()))
    }

    /// The test whose outcome `node` gives as 1 or 0.
    fn as_truth(&self, node: Node) -> Option<Test> {
        match (self.graph.op(node), self.graph.inputs(node)) {
            (Op::Select(cond), &[x, y, Node::ONE, Node::ZERO]) => Some(Test(cond, x, y)),
            _ => None,
        }
    }

    pub(super) fn fold_select(&mut self, test: Test, then: Node, otherwise: Node) -> Option<Node> {
        if then == otherwise {
            return Some(then);
        }
        let simple = self.simplify_test(test);
        if let Some(holds) = self.decide(simple) {
            return Some(if holds { then } else { otherwise });
        }
        if simple != test {
            return Some(self.select(simple, then, otherwise));
        }
        let Test(cond, x, y) = test;
        let is_boolean_test = y == Node::ZERO && self.is_within(x, 0, 1);
        match (cond, then, otherwise) {
            (_, Node::ZERO, Node::ONE) => Some(self.truth(test.negated())),
            (Cond::Ne, Node::ONE, Node::ZERO) if is_boolean_test => Some(x),
            (Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge, ..) if [(x, y), (y, x)].contains(&(then, otherwise)) => {
                let takes_less = matches!(cond, Cond::Lt | Cond::Le) == (then == x);
                Some(self.binary(if takes_less { Min } else { Max }, x, y))
            }
            _ => None,
        }
    }
}
