//! Unary and binary operations of a step, each in the narrowest lanes that give the bits which its user needs.

use layout::Primitive::{self, Byte, Int, Long, Short};

use super::{Made, Step, UNSUPPORTED, as_reduction, lane_of};
use crate::edit::copier::Values;
use crate::ir::*;
use crate::loops::vectorize::Refusal;

impl Step<'_, '_> {
    /// The narrowest lanes from `least` on that hold all of these integers: as signed numbers, or else, if
    /// `or_unsigned`, as unsigned ones. Says whether it is the latter.
    pub(super) fn exact_lane(&self, nodes: &[Node], least: Primitive, or_unsigned: bool) -> (Primitive, bool) {
        let ranges = nodes.iter().map(|&node| self.e.graph.range(node));
        let (min, max) = ranges.fold((0, 0), |(min, max), own| (own.0.min(min), own.1.max(max)));
        let fitting = |lane: Primitive| {
            let half = 1i64 << (8 * lane.size() - 1);
            let is_signed = -half <= min && max < half;
            (is_signed || or_unsigned && min >= 0 && max < 2 * half).then_some((lane, !is_signed))
        };
        [Byte, Short, Int]
            .into_iter()
            .filter(|lane| lane.size() >= least.size())
            .find_map(fitting)
            .unwrap_or((Long, false))
    }

    /// `op` of the inputs, in the lanes `own`, and then made to fit `lane`.
    fn whole(&mut self, op: LaneOp, inputs: &[Node], own: Primitive, lane: Primitive) -> Made {
        let inputs: Values = inputs.iter().map(|&input| self.vector(input, own)).collect::<Result<_, _>>()?;
        let result = self.lanewise(op, own, &inputs);
        Ok(self.convert(result, own, lane))
    }

    /// The low bits of `x` that fit the lanes `own`, extended by `how` if `lane` is wider.
    fn extend(&mut self, x: Node, own: Primitive, lane: Primitive, how: fn(Primitive, Primitive) -> VectorOp) -> Made {
        if lane.size() <= own.size() {
            return self.vector(x, lane);
        }
        let narrow = self.vector(x, own)?;
        Ok(self.op(how(own, lane), lane, &[narrow]))
    }

    /// The lanes that `x & 0xff` or `x & 0xffff` keeps whole, if extending those is cheaper than masking.
    fn masked_lane(&self, op: BinaryOp, x: Node, mask: Node, lane: Primitive) -> Option<Primitive> {
        let own = match (op, self.e.graph.as_constant(mask)?) {
            (BinaryOp::And, 0xff) => Byte,
            (BinaryOp::And, 0xffff) => Short,
            _ => return None,
        };
        let is_at_hand = self.vectors.contains_key(&(self.e.graph.uncast(x), own.size()));
        (own.size() >= lane.size() || is_at_hand).then_some(own)
    }

    pub(super) fn unary(&mut self, op: UnaryOp, node: Node, x: Node, lane: Primitive) -> Made {
        let (from, to) = (lane_of(self.e.graph.kind(x))?, lane_of(self.e.graph.kind(node))?);
        match op {
            UnaryOp::SignExtend8 => self.extend(x, Byte, lane, VectorOp::Convert),
            UnaryOp::SignExtend16 => self.extend(x, Short, lane, VectorOp::Convert),
            UnaryOp::ZeroExtend => self.extend(x, Int, lane, VectorOp::ZeroExtend),
            UnaryOp::Convert if !from.is_floating() && !to.is_floating() => {
                self.extend(x, Int, lane, VectorOp::Convert)
            }
            UnaryOp::Convert | UnaryOp::Reinterpret => {
                let source = self.vector(x, from)?;
                let whole = if op == UnaryOp::Convert { self.convert(source, from, to) } else { source };
                Ok(self.convert(whole, to, lane))
            }
            UnaryOp::FromHalf => {
                let halves = self.vector(x, Short)?;
                Ok(self.op(VectorOp::FromHalf, to, &[halves]))
            }
            UnaryOp::ToHalf => {
                let floats = self.vector(x, from)?;
                let halves = self.op(VectorOp::ToHalf, Short, &[floats]);
                Ok(self.convert(halves, Short, lane))
            }
            UnaryOp::Not => {
                let inputs = [self.vector(x, lane)?, self.splat(lane, -1)];
                Ok(self.op(VectorOp::Bitwise(BitwiseOp::Xor), lane, &inputs))
            }
            UnaryOp::Neg => self.whole(LaneOp::Neg, &[x], lane, lane),
            UnaryOp::Abs if !lane.is_floating() => {
                self.whole(LaneOp::Abs, &[x], self.exact_lane(&[x], lane, false).0, lane)
            }
            UnaryOp::Abs => self.whole(LaneOp::Abs, &[x], from, lane),
            UnaryOp::Sqrt => self.whole(LaneOp::Sqrt, &[x], from, lane),
            UnaryOp::Floor => self.whole(LaneOp::Floor, &[x], from, lane),
            UnaryOp::Ceil => self.whole(LaneOp::Ceil, &[x], from, lane),
            UnaryOp::Rint => self.whole(LaneOp::Rint, &[x], from, lane),
            UnaryOp::BitCount => self.whole(LaneOp::BitCount, &[x], from, lane),
            UnaryOp::LeadingZeros => self.whole(LaneOp::LeadingZeros, &[x], from, lane),
            UnaryOp::TrailingZeros => self.whole(LaneOp::TrailingZeros, &[x], from, lane),
            UnaryOp::ReverseBits => self.whole(LaneOp::ReverseBits, &[x], from, lane),
            UnaryOp::ReverseBytes => self.whole(LaneOp::ReverseBytes, &[x], from, lane),
            _ => Err(UNSUPPORTED),
        }
    }

    pub(super) fn binary(&mut self, op: BinaryOp, x: Node, y: Node, lane: Primitive) -> Made {
        use BinaryOp::*;
        match op {
            Add => self.whole(LaneOp::Add, &[x, y], lane, lane),
            Sub => self.whole(LaneOp::Sub, &[x, y], lane, lane),
            Mul => self.whole(LaneOp::Mul, &[x, y], lane, lane),
            Div if lane.is_floating() => self.whole(LaneOp::Div, &[x, y], lane, lane),
            Min | Max => {
                let own = if lane.is_floating() { lane } else { self.exact_lane(&[x, y], lane, false).0 };
                self.whole(if op == Min { LaneOp::Min } else { LaneOp::Max }, &[x, y], own, lane)
            }
            And | Or | Xor => {
                if let Some(own) = self.masked_lane(op, x, y, lane) {
                    return self.extend(x, own, lane, VectorOp::ZeroExtend);
                }
                let Reduction::Bitwise(op) = as_reduction(op) else { unreachable!("a bitwise operation") };
                let inputs = [self.vector(x, lane)?, self.vector(y, lane)?];
                Ok(self.op(VectorOp::Bitwise(op), lane, &inputs))
            }
            Shl | Shr | UShr | RotateLeft => self.shift(op, x, y, lane),
            Div | Rem | UnsignedDiv | UnsignedRem => {
                let whole = self.divide(op, x, y)?;
                Ok(self.convert(whole, Int, lane))
            }
            _ => Err(UNSUPPORTED),
        }
    }

    /// The narrowest lanes in which a shift of `x` gives the right bits for `lane`, and the shift to use in them.
    fn lanes_for_shift(
        &self,
        op: BinaryOp,
        x: Node,
        count: Node,
        lane: Primitive,
    ) -> Result<(Primitive, LaneOp), Refusal> {
        let full = lane_of(self.e.graph.kind(x))?;
        let (min, max) = self.e.graph.range(count);
        let longest = if min >= 0 && max < bits(full) { max } else { bits(full) - 1 };
        let holding = |needed: i64| {
            let mut narrower = [Byte, Short, Int].into_iter().filter(|&own| bits(own) < bits(full));
            narrower.find(|&own| needed <= bits(own)).unwrap_or(full)
        };
        // A count must be less than the width of its lanes.
        let least = holding(bits(lane).max(longest + 1));
        let (wide, own_op) = match op {
            BinaryOp::Shl => return Ok((least, LaneOp::Shl)),
            BinaryOp::RotateLeft => return Ok((full, LaneOp::RotateLeft)),
            BinaryOp::Shr => (holding(bits(lane) + longest), LaneOp::Shr),
            _ => (holding(bits(lane) + longest), LaneOp::UShr),
        };
        // The bits that come in from above a narrow lane are known if the number fits it.
        let is_natural = self.e.graph.range(x).0 >= 0;
        if op == BinaryOp::Shr || is_natural {
            let (exact, _) = self.exact_lane(&[x], least, true);
            if exact.size() < wide.size() {
                return Ok((exact, if is_natural { LaneOp::UShr } else { LaneOp::Shr }));
            }
        }
        Ok((wide, own_op))
    }

    fn shift(&mut self, op: BinaryOp, x: Node, count: Node, lane: Primitive) -> Made {
        let (own, lane_op) = self.lanes_for_shift(op, x, count, lane)?;
        let count_mask = i64::from(self.e.graph.kind(x).bits()) - 1;
        let vector = self.vector(x, own)?;
        let is_fixed = self.body.is_invariant(self.e.graph, self.e.graph.uncast(count));
        let shifted = if is_fixed && op != BinaryOp::RotateLeft {
            let count = self.e.binary_with(BinaryOp::And, self.e.graph.uncast(count), count_mask);
            self.op(VectorOp::ShiftAll(lane_op, own), own, &[vector, count])
        } else {
            let counts = self.shift_counts(count, own, count_mask)?;
            self.lanewise(lane_op, own, &[vector, counts])
        };
        Ok(self.convert(shifted, own, lane))
    }

    /// `count & mask` in each trip.
    fn shift_counts(&mut self, count: Node, lane: Primitive, mask: i64) -> Made {
        if let Some(count) = self.e.graph.as_constant(count) {
            return Ok(self.splat(lane, count & mask));
        }
        let own = if lane == Long { Int } else { lane };
        let counts = self.vector(count, own)?;
        let inputs = [self.convert(counts, own, lane), self.splat(lane, mask)];
        Ok(self.op(VectorOp::Bitwise(BitwiseOp::And), lane, &inputs))
    }
}

fn bits(lane: Primitive) -> i64 {
    i64::from(8 * lane.size())
}
