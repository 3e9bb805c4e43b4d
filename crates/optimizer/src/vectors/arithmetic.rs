//! Lanewise operations and reductions.

use layout::Primitive::{self, *};

use super::lanes::{Form, Lanes, all_bits};
use super::{Operation, Payload};
use crate::builder::{Step, Stop};
use crate::ir::*;

// The library's numbers for the operations that need more than a look in `lane_op`.
const ABS: i64 = 0;
const NEG: i64 = 1;
const ADD: i64 = 4;
const SUB: i64 = 5;
const MUL: i64 = 6;
const DIV: i64 = 7;
const MIN: i64 = 8;
const MAX: i64 = 9;
const AND: i64 = 10;
const OR: i64 = 11;
const XOR: i64 = 12;
const FMA: i64 = 13;
const SHL: i64 = 14;
const SHR: i64 = 15;
const USHR: i64 = 16;
const COMPRESS_BITS: i64 = 33;
const EXPAND_BITS: i64 = 34;

fn lane_op(number: i64) -> Step<LaneOp> {
    use LaneOp::*;
    Ok(match number {
        ABS => Abs,
        NEG => Neg,
        2 => Sqrt,
        3 => BitCount,
        ADD => Add,
        SUB => Sub,
        MUL => Mul,
        DIV => Div,
        MIN => Min,
        MAX => Max,
        FMA => Fma,
        SHL => Shl,
        SHR => Shr,
        USHR => UShr,
        24 => RotateLeft,
        25 => RotateRight,
        29 => TrailingZeros,
        30 => LeadingZeros,
        31 => ReverseBits,
        32 => ReverseBytes,
        119 => SaturatingAdd,
        120 => SaturatingSub,
        121 => SaturatingUnsignedAdd,
        122 => SaturatingUnsignedSub,
        123 => UnsignedMin,
        124 => UnsignedMax,
        _ => return Err(Stop::Decline),
    })
}

fn combination(number: i64) -> Step<Reduction> {
    Ok(match number {
        AND => Reduction::Bitwise(BitwiseOp::And),
        OR => Reduction::Bitwise(BitwiseOp::Or),
        XOR => Reduction::Bitwise(BitwiseOp::Xor),
        _ => Reduction::Lanewise(lane_op(number)?),
    })
}

impl Payload {
    pub(super) fn is_floating(self) -> bool {
        self.layout.lane.is_floating() || self.layout.is_half
    }

    /// The bits of the lane that a reduction starts from.
    fn neutral(self, reduction: Reduction) -> i64 {
        let (lane, sign) = (self.layout.lane, 1 << (8 * self.layout.lane.size() - 1));
        let (one, greatest, least) = match lane {
            Float => (1f32.to_bits().into(), f32::INFINITY.to_bits().into(), f32::NEG_INFINITY.to_bits().into()),
            Double => (1f64.to_bits() as i64, f64::INFINITY.to_bits() as i64, f64::NEG_INFINITY.to_bits() as i64),
            _ if self.layout.is_half => (0x3c00, 0x7c00, 0xfc00),
            _ => (1, !sign, sign),
        };
        match reduction {
            Reduction::Lanewise(LaneOp::Mul) => one,
            Reduction::Lanewise(LaneOp::Min) => greatest,
            Reduction::Lanewise(LaneOp::Max) => least,
            Reduction::Lanewise(LaneOp::UnsignedMin) | Reduction::Bitwise(BitwiseOp::And) => -1,
            _ => 0,
        }
    }
}

impl Operation<'_, '_> {
    /// `fromBitsCoerced(class, type, length, bits, ...)`. For a mask, broadcasting passes all bits or none.
    pub(super) fn coerce_bits(&mut self) -> Step<Node> {
        let (payload, bits) = (self.payload(0)?, self.argument(3));
        let form = payload.form();
        let lanes = if payload.is_mask() {
            self.mask_from_bits(form, bits)
        } else {
            let scalar = self.lane_from_bits(form.lane, bits);
            self.broadcast(form, scalar)
        };
        self.boxed(payload, lanes)
    }

    /// `indexVector(class, type, length, vector, step, ...)`
    pub(super) fn add_index(&mut self) -> Step<Node> {
        let payload = self.payload(0)?;
        let (x, form) = (self.unbox(3, payload)?, payload.form());
        // The library has checked that a lane holds each product exactly.
        let (iota, step) = (self.iota(form), self.broadcast_integer(form, self.argument(4)));
        let mut steps = self.lanewise(LaneOp::Mul, &[iota, step]);
        if payload.is_floating() {
            steps = self.convert(steps, if payload.layout.is_half { Float } else { form.lane });
        }
        if payload.layout.is_half {
            steps = self.round_to_half(steps);
        }
        let sum = self.compute(payload, LaneOp::Add, &[x, steps]);
        self.boxed(payload, sum)
    }

    /// For calls like `binaryOp(number, class, mask class, type, length, operands..., mask, ...)`.
    fn masked_operation(
        &mut self,
        (operands, usual): (usize, &[i64]),
        compute: fn(&mut Operation, Payload, i64, Lanes) -> Step<Lanes>,
    ) -> Step<Node> {
        let payload = self.payload(1)?;
        let (x, mask) = (self.unbox(5, payload)?, self.optional_mask(2, 5 + operands)?);
        self.with_operator(usual, &|this, number| {
            let result = compute(this, payload, number, x)?;
            let result = mask.map_or(result, |mask| this.blend(x, result, mask));
            this.boxed(payload, result)
        })
    }

    pub(super) fn unary(&mut self) -> Step<Node> {
        self.masked_operation((1, &[ABS, NEG]), |this, payload, number, x| {
            Ok(this.compute(payload, lane_op(number)?, &[x]))
        })
    }

    pub(super) fn binary(&mut self) -> Step<Node> {
        let is_floating = self.payload(1)?.is_floating();
        let usual: &[i64] =
            if is_floating { &[ADD, MUL, SUB, DIV, MIN, MAX] } else { &[ADD, AND, OR, XOR, SUB, MUL, MIN, MAX] };
        self.masked_operation((2, usual), |this, payload, number, x| {
            let y = this.unbox(6, payload)?;
            Ok(match number {
                AND if payload.is_mask() => this.both(x, y),
                COMPRESS_BITS | EXPAND_BITS => this.move_bits(x, y, number == EXPAND_BITS),
                _ => this.combine(payload, combination(number)?, x, y),
            })
        })
    }

    pub(super) fn ternary(&mut self) -> Step<Node> {
        self.masked_operation((3, &[FMA]), |this, payload, number, x| {
            let (y, z) = (this.unbox(6, payload)?, this.unbox(7, payload)?);
            Ok(this.compute(payload, lane_op(number)?, &[x, y, z]))
        })
    }

    pub(super) fn shift_all(&mut self) -> Step<Node> {
        self.masked_operation((2, &[SHL, SHR, USHR]), |this, _, number, x| {
            let (op, count, bits) = (lane_op(number)?, this.argument(6), 8 * x.form.lane.size());
            if !matches!(op, LaneOp::RotateLeft | LaneOp::RotateRight) {
                return Ok(this.shift(op, x, count));
            }
            if this.target().has_mask_registers && bits >= 32 {
                let counts = this.broadcast_integer(x.form, count);
                return Ok(this.lanewise(op, &[x, counts]));
            }
            let negated = this.builder.unary(UnaryOp::Neg, Kind::Int, count);
            let other = this.builder.binary_with(BinaryOp::And, negated, i64::from(bits) - 1);
            let (left, right) = if op == LaneOp::RotateLeft { (count, other) } else { (other, count) };
            let (high, low) = (this.shift(LaneOp::Shl, x, left), this.shift(LaneOp::UShr, x, right));
            Ok(this.bitwise(BitwiseOp::Or, high, low))
        })
    }

    fn combine(&mut self, payload: Payload, how: Reduction, x: Lanes, y: Lanes) -> Lanes {
        match how {
            Reduction::Bitwise(op) => self.bitwise(op, x, y),
            Reduction::Lanewise(op) => self.compute(payload, op, &[x, y]),
        }
    }

    fn compute(&mut self, payload: Payload, op: LaneOp, operands: &[Lanes]) -> Lanes {
        match op {
            _ if payload.layout.is_half => self.compute_half(op, operands),
            LaneOp::Div if !payload.is_floating() => self.divide(operands[0], operands[1]),
            _ => self.lanewise(op, operands),
        }
    }

    /// A `float` has enough digits that rounding twice does no harm, and so has a `double` for the fused operation.
    fn compute_half(&mut self, op: LaneOp, operands: &[Lanes]) -> Lanes {
        if let LaneOp::Neg | LaneOp::Abs = op {
            let sign = self.splat(operands[0].form, 0x8000);
            return self.bitwise(if op == LaneOp::Neg { BitwiseOp::Xor } else { BitwiseOp::AndNot }, operands[0], sign);
        }
        let widen = |&half: &Lanes| {
            let float = self.widen_half(half);
            self.convert(float, if op == LaneOp::Fma { Double } else { Float })
        };
        let operands: Vec<_> = operands.iter().map(widen).collect();
        let mut result = self.lanewise(op, &operands);
        if op == LaneOp::Fma {
            // The digits that a `float` lacks are folded into its last one, so that narrowing does not round.
            let (bits, lost) = (result.viewed_as(Long), all_bits(f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS));
            let (last, lost) = (self.and_with(bits, lost), self.splat(bits.form, lost));
            let carried = self.lanewise(LaneOp::Add, &[last, lost]);
            let sticky = self.bitwise(BitwiseOp::Or, bits, carried);
            let short = self.bitwise(BitwiseOp::AndNot, sticky, lost);
            result = self.convert(short.viewed_as(Double), Float);
        }
        self.round_to_half(result)
    }

    /// Floating point divides all integers exactly enough, but for those of 64 bits. No divisor is zero.
    fn divide(&mut self, x: Lanes, y: Lanes) -> Lanes {
        let form = x.form;
        if form.lane == Long {
            return (0..form.count).fold(x, |result, index| {
                let (x, y) = (self.extract(x, index), self.extract(y, index));
                let quotient = self.builder.binary(BinaryOp::Div, x, y);
                self.insert(result, index, quotient)
            });
        }
        let operands = [x, y].map(|operand| self.convert(operand, if form.lane == Int { Double } else { Float }));
        let quotients = self.lanewise(LaneOp::Div, &operands);
        let quotients = self.convert(quotients, form.lane);
        if form.lane != Int {
            return quotients;
        }
        // The least integer divided by -1 wraps around, where the conversion saturates.
        let (minus_one, negated) = (self.splat(form, -1), self.lanewise(LaneOp::Neg, &[x]));
        let is_negation = self.compare(Cond::Eq, y, minus_one);
        self.blend(quotients, negated, is_negation)
    }

    /// `Integer.compress` or `expand` in each lane. A selected bit moves down by the number of unselected bits below
    /// it, and round `i` moves those bits whose distance has bit `i` set. Expanding undoes the rounds.
    fn move_bits(&mut self, x: Lanes, selection: Lanes, is_reversed: bool) -> Lanes {
        let steps: Vec<u32> = (0..(8 * x.form.lane.size()).ilog2()).map(|round| 1 << round).collect();
        let ones = self.splat(x.form, -1);
        let unselected = self.bitwise(BitwiseOp::Xor, selection, ones);
        let (mut gaps, mut places) = (self.shift_by(LaneOp::Shl, unselected, 1), selection);
        let mut rounds = Vec::new();
        for &step in &steps {
            let parity = steps.iter().fold(gaps, |parity, &distance| {
                let lower = self.shift_by(LaneOp::Shl, parity, distance);
                self.bitwise(BitwiseOp::Xor, parity, lower)
            });
            let moving = self.bitwise(BitwiseOp::And, parity, places);
            (places, gaps) = (self.move_down(places, moving, step), self.bitwise(BitwiseOp::AndNot, gaps, parity));
            rounds.push((moving, step));
        }
        if !is_reversed {
            let selected = self.bitwise(BitwiseOp::And, x, selection);
            return rounds.into_iter().fold(selected, |bits, (moving, step)| self.move_down(bits, moving, step));
        }
        let spread = rounds.into_iter().rfold(x, |bits, (moving, step)| {
            let raised = self.shift_by(LaneOp::Shl, bits, step);
            let moved = self.bitwise(BitwiseOp::And, raised, moving);
            let kept = self.bitwise(BitwiseOp::AndNot, bits, moving);
            self.bitwise(BitwiseOp::Or, moved, kept)
        });
        self.bitwise(BitwiseOp::And, spread, selection)
    }

    fn move_down(&mut self, bits: Lanes, moving: Lanes, step: u32) -> Lanes {
        let (moved, kept) = (self.bitwise(BitwiseOp::And, bits, moving), self.bitwise(BitwiseOp::AndNot, bits, moving));
        let moved = self.shift_by(LaneOp::UShr, moved, step);
        self.bitwise(BitwiseOp::Or, moved, kept)
    }

    /// `reductionCoerced(number, class, mask class, type, length, vector, mask, ...)`
    pub(super) fn reduce(&mut self) -> Step<Node> {
        let payload = self.payload(1)?;
        let (x, mask) = (self.unbox(5, payload)?, self.optional_mask(2, 6)?);
        let usual: &[i64] =
            if payload.is_floating() { &[ADD, MUL, MIN, MAX] } else { &[ADD, MUL, MIN, MAX, AND, OR, XOR] };
        self.with_operator(usual, &|this, number| {
            let how = combination(number)?;
            let neutral = this.splat(x.form, payload.neutral(how));
            let mut x = mask.map_or(x, |mask| this.blend(neutral, x, mask));
            // JDK 25, which names lane types by their classes, starts these two from the signed limits.
            if let Reduction::Lanewise(op @ (LaneOp::UnsignedMin | LaneOp::UnsignedMax)) = how
                && this.builder.graph.kind(this.argument(3)) == Kind::Ref
            {
                let signed = Reduction::Lanewise(if op == LaneOp::UnsignedMin { LaneOp::Min } else { LaneOp::Max });
                let limit = this.splat(x.form, payload.neutral(signed));
                x = this.lanewise(op, &[x, limit]);
            }
            let scalar = if payload.layout.is_half {
                this.reduce_half(payload, how, x)
            } else {
                this.reduce_parts(payload, how, x)
            };
            Ok(this.bits_of_lane(x.form.lane, scalar))
        })
    }

    fn reduce_parts(&mut self, payload: Payload, how: Reduction, x: Lanes) -> Node {
        let lane: Primitive = x.form.lane;
        let form = Form { lane, count: x.form.lanes_per_part(self.target()) };
        let parts = x.parts().iter().map(|&part| Lanes::new(form, &[part]));
        let merged = parts.reduce(|x, y| self.combine(payload, how, x, y)).expect("there is a part");
        let (op, kind) = (Op::Vector(VectorOp::Reduce(how, lane)), Kind::of_lane(lane));
        let result = self.builder.stamped(op, kind, Access::from(lane).stamp(), merged.parts());
        if !lane.is_floating() || how != Reduction::Lanewise(LaneOp::Add) {
            return result;
        }
        // The library starts from +0.0, so its sums are never -0.0.
        let zero = self.builder.graph.constant(kind, 0);
        self.builder.binary(BinaryOp::Add, result, zero)
    }

    /// Rounds to 16 bits after each step.
    fn reduce_half(&mut self, payload: Payload, how: Reduction, mut x: Lanes) -> Node {
        for round in 0..x.form.count.ilog2() {
            let later = self.slide(x, x, 1 << round);
            x = self.combine(payload, how, x, later);
        }
        let neutral = self.splat(x.form, payload.neutral(how));
        let result = self.combine(payload, how, x, neutral);
        self.extract(result, 0)
    }

    /// `libraryUnaryOp(address, class, type, length, name, operands..., fallback)`. The library passes only the
    /// functions for vectors that fit one register.
    pub(super) fn call_library(&mut self) -> Step<Node> {
        let (address, payload) = (self.constant_argument(0)?, self.payload(1)?);
        let mut arguments = Vec::new();
        for number in 5..self.call.arguments.len() - 1 {
            let &[part] = self.unbox(number, payload)?.parts() else { return Err(Stop::Decline) };
            arguments.push(part);
        }
        let kind = payload.form().kind(self.target());
        let result = self.builder.call_leaf(address as u64, Alias::IMMUTABLE, kind, &arguments);
        self.boxed(payload, Lanes::new(payload.form(), &[result]))
    }
}
