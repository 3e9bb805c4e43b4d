//! Makes, tests and applies masks.

use super::Operation;
use super::lanes::{Form, Lanes, all_bits};
use crate::builder::{Step, Stop};
use crate::emit::Test;
use crate::ir::*;

// The library's numbers.
const EQ: i64 = 0;
const GT: i64 = 1;
const ALL_TRUE: i64 = 2;
const LT: i64 = 3;
const NE: i64 = 4;
const LE: i64 = 5;
const GE: i64 = 7;
const UNSIGNED: i64 = 16;
const TRUE_COUNT: i64 = 20;
const FIRST_TRUE: i64 = 21;
const LAST_TRUE: i64 = 22;
const TO_LONG: i64 = 23;

fn condition(number: i64, is_floating: bool) -> Step<Cond> {
    use Cond::*;
    let [signed, unsigned, floating] = match number & !UNSIGNED {
        EQ => [Eq; 3],
        NE => [Ne; 3],
        LT => [Lt, Below, FLt],
        LE => [Le, BelowEq, FLe],
        GT => [Gt, Above, FGt],
        GE => [Ge, AboveEq, FGe],
        _ => return Err(Stop::Decline),
    };
    Ok(if is_floating {
        floating
    } else if number & UNSIGNED != 0 {
        unsigned
    } else {
        signed
    })
}

impl Operation<'_, '_> {
    /// A `Long` with one bit for each lane.
    pub(super) fn mask_bits(&mut self, mask: Lanes) -> Node {
        let step = mask.form.lanes_per_part(self.target());
        let is_short = mask.form.bytes() < MIN_VECTOR_BYTES;
        let stamp = if step < 64 && !is_short { Stamp::Range(0, all_bits(step)) } else { Stamp::Any };
        let mut bits = self.builder.graph.long(0);
        for (index, &part) in (0..).zip(mask.parts()) {
            let own = self.builder.stamped(Op::Vector(VectorOp::MaskBits(mask.form.lane)), Kind::Long, stamp, &[part]);
            let placed = self.builder.binary_with(BinaryOp::Shl, own, (index * step).into());
            bits = self.builder.binary(BinaryOp::Or, bits, placed);
        }
        if is_short { self.builder.binary_with(BinaryOp::And, bits, all_bits(step)) } else { bits }
    }

    /// Bits beyond the last lane do not count.
    pub(super) fn mask_from_bits(&mut self, form: Form, bits: Node) -> Lanes {
        let step = form.lanes_per_part(self.target());
        self.build(form, |this, index, kind| {
            let lowered = this.builder.binary_with(BinaryOp::UShr, bits, (index as u32 * step).into());
            let own = this.builder.binary_with(BinaryOp::And, lowered, all_bits(step));
            let kind = this.target().mask_kind(kind);
            this.builder.vector(VectorOp::MaskFromBits(form.lane), kind, &[own])
        })
    }

    pub(super) fn full_mask(&mut self, form: Form) -> Lanes {
        let bits = self.builder.graph.long(-1);
        self.mask_from_bits(form, bits)
    }

    pub(super) fn is_full(&self, mask: Lanes) -> bool {
        let all = all_bits(mask.form.lanes_per_part(self.target()));
        mask.parts().iter().all(|&part| self.builder.as_mask_bits(part, mask.form.lane) == Some(all))
    }

    pub(super) fn both(&mut self, x: Lanes, y: Lanes) -> Lanes {
        match (self.is_full(x), self.is_full(y)) {
            (true, _) => y,
            (_, true) => x,
            _ => self.bitwise(BitwiseOp::And, x, y),
        }
    }

    /// The same truth values for lanes of another type.
    pub(super) fn cast_mask(&mut self, mask: Lanes, lane: layout::Primitive) -> Lanes {
        let form = mask.form.with(lane);
        if !self.target().has_mask_registers {
            return self.convert(mask.viewed_as(mask.form.lane.as_integer()), lane.as_integer());
        }
        if mask.parts().len() == 1 && form.part_count(self.target()) == 1 && mask.form.bytes() >= MIN_VECTOR_BYTES {
            return Lanes::new(form, mask.parts());
        }
        let bits = self.mask_bits(mask);
        self.mask_from_bits(form, bits)
    }

    /// A mask of the first `count` lanes.
    pub(super) fn first_lanes(&mut self, form: Form, count: Node) -> Lanes {
        let (iota, limit) = (self.iota(form), self.broadcast_integer(form, count));
        self.compare(Cond::Lt, iota, limit)
    }

    /// `indexPartiallyInUpperRange(class, type, length, offset, limit, ...)`, which are less than a vector apart.
    pub(super) fn mask_below_limit(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let count = self.builder.binary(BinaryOp::Sub, self.call.arguments[4], self.call.arguments[3]);
        let mask = self.first_lanes(payload.form(), count);
        self.boxed(payload, mask)
    }

    /// `maskReductionCoerced(number, class, type, length, mask, ...)`
    pub(super) fn reduce_mask(&mut self) -> Step<Node> {
        let (number, mask) = (self.constant_argument(0)?, self.unbox(4, self.payload(1)?)?);
        let (bits, count) = (self.mask_bits(mask), mask.form.count);
        let builder = &mut *self.builder;
        let (result, least) = match number {
            TO_LONG => return Ok(bits),
            TRUE_COUNT => (builder.unary(UnaryOp::BitCount, Kind::Int, bits), 0),
            FIRST_TRUE => {
                let bounded = builder.binary_with(BinaryOp::Or, bits, 1i64.unbounded_shl(count));
                (builder.unary(UnaryOp::TrailingZeros, Kind::Int, bounded), 0)
            }
            LAST_TRUE => {
                let (last, zeros) = (builder.graph.int(63), builder.unary(UnaryOp::LeadingZeros, Kind::Int, bits));
                (builder.binary(BinaryOp::Sub, last, zeros), -1)
            }
            _ => return Err(Stop::Decline),
        };
        Ok(builder.stamped(Op::Unary(UnaryOp::Convert), Kind::Long, Stamp::Range(least, count.into()), &[result]))
    }

    /// `test(condition, class, type, length, mask, ...)`: `allTrue` or `anyTrue`.
    pub(super) fn test_mask(&mut self) -> Step<Node> {
        let (wants_all, mask) = (self.constant_argument(0)? == ALL_TRUE, self.unbox(4, self.payload(1)?)?);
        let form = Form { count: mask.form.lanes_per_part(self.target()), ..mask.form };
        let op = if wants_all { BitwiseOp::And } else { BitwiseOp::Or };
        let parts = mask.parts().iter().map(|&part| Lanes::new(form, &[part]));
        let merged = parts.reduce(|x, y| self.bitwise(op, x, y)).expect("there is a part");
        let bits = self.mask_bits(merged);
        let expected = self.builder.graph.long(if wants_all { all_bits(form.count) } else { 0 });
        Ok(self.builder.truth(Test(if wants_all { Cond::Eq } else { Cond::Ne }, bits, expected)))
    }

    /// `compare(condition, class, mask class, type, length, x, y, mask, ...)`
    pub(super) fn compare_vectors(&mut self) -> Step<Node> {
        let (payload, result) = (self.payload(1)?, self.payload(2)?);
        let (mut x, mut y, within) = (self.unbox(5, payload)?, self.unbox(6, payload)?, self.optional_mask(2, 7)?);
        if payload.layout.is_half {
            (x, y) = (self.widen_half(x), self.widen_half(y));
        }
        self.with_operator(&[EQ, LT, GT, NE, LE, GE], &|this, number| {
            let mask = this.compare(condition(number, payload.is_floating())?, x, y);
            let mask = this.cast_mask(mask, result.layout.lane);
            let mask = within.map_or(mask, |within| this.both(within, mask));
            this.boxed(result, mask)
        })
    }

    /// `blend(class, mask class, type, length, x, y, mask, ...)`
    pub(super) fn blend_vectors(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let (x, y, mask) = (self.unbox(4, payload)?, self.unbox(5, payload)?, self.unbox(6, self.payload(1)?)?);
        let result = self.blend(x, y, mask);
        self.boxed(payload, result)
    }
}
