//! `%` of floating-point numbers, in line while the quotient is small enough to be a whole number exactly.

use super::{Builder, Step};
use crate::emit::Test;
use crate::ir::BinaryOp::{Add, And, Div, Or, Rem};
use crate::ir::UnaryOp::{Abs, Floor, Neg, Reinterpret};
use crate::ir::{Cond, Kind, Node, Op};

impl Builder<'_> {
    pub(super) fn floating_remainder(&mut self, x: Node, y: Node) -> Step<Node> {
        let (kind, target) = (self.graph.kind(x), self.cx.target);
        if !target.has_fma || !target.has_rounding || self.graph.as_constant(x).is_some() || self.path.frequency < 0.5 {
            return Ok(self.binary(Rem, x, y));
        }
        let [dividend, divisor] = [x, y].map(|operand| self.unary(Abs, kind, operand));
        let quotient = self.binary(Div, dividend, divisor);
        let whole = self.unary(Floor, kind, quotient);
        let taken = self.unary(Neg, kind, whole);
        // This is exact. It is negative if the quotient has been rounded up to a whole number.
        let rest = self.value(Op::Fma, kind, &[taken, divisor, dividend]);

        let zero = self.graph.zero(kind);
        let limit =
            if kind == Kind::Float { self.graph.float(2f32.powi(23)) } else { self.graph.double(2f64.powi(52)) };
        let quotient_or_nan = self.value(Op::Fma, kind, &[rest, zero, quotient]);
        let in_line = |b: &mut Self| {
            let corrected = |b: &mut Self| Ok(b.binary(Add, rest, divisor));
            let magnitude = b.choose(Test(Cond::FLt, rest, zero), 0.01, corrected, |_| Ok(rest))?;
            Ok(b.with_sign_of(magnitude, x))
        };
        self.choose(Test(Cond::FLt, quotient_or_nan, limit), 0.99, in_line, |b| Ok(b.binary(Rem, x, y)))
    }

    /// `magnitude` has no sign bit.
    fn with_sign_of(&mut self, magnitude: Node, model: Node) -> Node {
        let kind = self.graph.kind(model);
        let [bits, model] = [magnitude, model].map(|number| self.unary(Reinterpret, kind.as_integer(), number));
        let sign = self.binary_with(And, model, kind.as_integer().limits().0);
        let signed = self.binary(Or, bits, sign);
        self.unary(Reinterpret, kind, signed)
    }
}
