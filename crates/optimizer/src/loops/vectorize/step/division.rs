//! Divides ints by a fixed number, for which vectors have no instruction.

use layout::Primitive::{Double, Float, Int};

use super::{Made, Step};
use crate::ir::*;

/// Dividends below this need only the precision of a float.
const SMALL: i64 = 1 << 21;

impl Step<'_, '_> {
    /// The quotient or the remainder, in `Int` lanes.
    pub(super) fn divide(&mut self, op: BinaryOp, x: Node, divisor: Node) -> Made {
        let (graph, (least, most)) = (&*self.e.graph, self.e.graph.range(divisor));
        let may_overflow = graph.range(x).0 == i32::MIN.into() && (least..=most).contains(&-1);
        let is_fixed = self.body.is_invariant(graph, graph.uncast(divisor));
        if graph.kind(x) != Kind::Int || !is_fixed || !matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            return Err("it divides integers, or takes a remainder");
        }
        let (divisor, dividends) = (graph.uncast(divisor), self.vector(x, Int)?);
        let mut quotients = match self.e.graph.as_constant(divisor) {
            Some(power @ 2..) if power.count_ones() == 1 => self.shift_towards_zero(dividends, power.ilog2()),
            _ => self.times_reciprocal(x, dividends, divisor),
        };
        if may_overflow {
            quotients = self.wrap_least_quotient(dividends, quotients, divisor);
        }
        if op == BinaryOp::Div {
            return Ok(quotients);
        }
        let divisors = self.broadcast(divisor, Int);
        let multiples = self.lanewise(LaneOp::Mul, Int, &[quotients, divisors]);
        Ok(self.lanewise(LaneOp::Sub, Int, &[dividends, multiples]))
    }

    fn shift_towards_zero(&mut self, dividends: Node, bits: u32) -> Node {
        let shift = |step: &mut Self, op: LaneOp, vector: Node, count: u32| {
            let count = step.e.graph.int(count as i32);
            step.op(VectorOp::ShiftAll(op, Int), Int, &[vector, count])
        };
        let signs = shift(self, LaneOp::Shr, dividends, 31);
        let bias = shift(self, LaneOp::UShr, signs, 32 - bits);
        let biased = self.lanewise(LaneOp::Add, Int, &[dividends, bias]);
        shift(self, LaneOp::Shr, biased, bits)
    }

    /// A quotient that is not whole lies at least its `1 / |x|`th part below the next whole number. The reciprocal is
    /// too large by less than that, and by more than rounding can lose, so cutting off the fraction gives Java's result.
    fn times_reciprocal(&mut self, x: Node, dividends: Node, divisor: Node) -> Node {
        let (least, most) = self.e.graph.range(x);
        let (lane, excess_bits) = if -SMALL < least && most < SMALL { (Float, 22) } else { (Double, 40) };
        let (one, divisor) =
            (self.e.graph.double(1.0 + 0.5f64.powi(excess_bits)), self.e.convert(divisor, Kind::Double));
        let reciprocal = self.e.binary(BinaryOp::Div, one, divisor);
        let reciprocal = self.e.convert(reciprocal, Kind::of_lane(lane));
        let factors = [self.convert(dividends, Int, lane), self.broadcast(reciprocal, lane)];
        let product = self.lanewise(LaneOp::Mul, lane, &factors);
        self.convert(product, lane, Int)
    }

    /// The least int divided by -1 is itself, where a conversion gives the greatest.
    fn wrap_least_quotient(&mut self, dividends: Node, quotients: Node, divisor: Node) -> Node {
        let operands = [self.broadcast(divisor, Int), self.splat(Int, -1)];
        let kind = self.e.cx.target.mask_kind(self.kind(Int));
        let is_negation = self.e.vector(VectorOp::Compare(Cond::Eq, Int), kind, &operands);
        let negated = self.lanewise(LaneOp::Neg, Int, &[dividends]);
        self.op(VectorOp::Blend(Int), Int, &[quotients, negated, is_negation])
    }
}
