//! Lanewise arithmetic, comparisons and conversions.

use asm::aarch64::neon::*;
use asm::aarch64::*;
use layout::Primitive::{self, Byte, Double, Float, Int, Long};
use optimizer::ir::{BitwiseOp, Cond, LaneOp};

use super::{Selector, is_floating, lanes, size};
use crate::aarch64::TEMP;
use crate::backend::mir::VReg;

impl Selector<'_> {
    pub(super) fn bitwise(&mut self, op: BitwiseOp, x: VReg, y: VReg) -> VReg {
        let instruction = match op {
            BitwiseOp::And => AND,
            BitwiseOp::Or => ORR,
            BitwiseOp::Xor => EOR,
            BitwiseOp::AndNot => BIC,
        };
        self.op2(instruction, Byte, x, y)
    }

    /// Computes `Long` lanes one by one in general registers. `emit` finds them in `SCRATCH` and `TEMP`, and sets the
    /// first.
    fn by_scalars(&mut self, x: VReg, y: VReg, emit: fn(&mut Assembler)) -> VReg {
        self.step([x, y], false, move |a, dst, [x, y]| {
            for index in 0..2 {
                a.extract_lane(false, S64, SCRATCH, Vr(x), index);
                a.extract_lane(false, S64, TEMP, Vr(y), index);
                emit(a);
                a.insert(S64, dst, index, SCRATCH);
            }
        })
    }

    pub(super) fn unary(&mut self, op: LaneOp, lane: Primitive, x: VReg) -> VReg {
        let instruction = match op {
            LaneOp::Neg if is_floating(lane) => FNEG,
            LaneOp::Abs if is_floating(lane) => FABS,
            LaneOp::Neg => NEG,
            LaneOp::Abs => ABS,
            LaneOp::Sqrt => FSQRT,
            LaneOp::Floor => FRINTM,
            LaneOp::Ceil => FRINTP,
            LaneOp::Rint => FRINTN,
            LaneOp::BitCount => {
                let counts = self.op1(CNT, Byte, x);
                let narrower = (0..lane.size().ilog2()).map(|log| Primitive::integer(1 << log));
                return narrower.fold(counts, |counts, lane| self.op1(UADDLP, lane, counts));
            }
            LaneOp::LeadingZeros if lane == Long => {
                return self.by_scalars(x, x, |a| a.unary(Unary::Clz, S64, SCRATCH, SCRATCH));
            }
            LaneOp::LeadingZeros => CLZ,
            LaneOp::TrailingZeros => {
                let reversed = self.unary(LaneOp::ReverseBits, lane, x);
                return self.unary(LaneOp::LeadingZeros, lane, reversed);
            }
            LaneOp::ReverseBits => {
                let reversed = self.unary(LaneOp::ReverseBytes, lane, x);
                return self.op1(RBIT, Byte, reversed);
            }
            LaneOp::ReverseBytes if lane == Byte => return x,
            LaneOp::ReverseBytes => [REV16, REV32, REV64][size(lane) as usize - 1],
            _ => unreachable!("{op:?} of one vector"),
        };
        self.op1(instruction, lane, x)
    }

    pub(super) fn binary(&mut self, op: LaneOp, lane: Primitive, x: VReg, y: VReg) -> VReg {
        use LaneOp::*;
        let instruction = match (op, is_floating(lane)) {
            (Add, true) => FADD,
            (Sub, true) => FSUB,
            (Mul, true) => FMUL,
            (Div, true) => FDIV,
            (Min, true) => FMIN,
            (Max, true) => FMAX,
            (Mul, _) if lane == Long => {
                return self.by_scalars(x, y, |a| a.binary(Binary::Mul, S64, SCRATCH, SCRATCH, TEMP));
            }
            (Min | Max | UnsignedMin | UnsignedMax, _) if lane == Long => {
                let greater = self.op2(if matches!(op, Min | Max) { CMGT } else { CMHI }, lane, x, y);
                let (then, otherwise) = if matches!(op, Min | UnsignedMin) { (y, x) } else { (x, y) };
                return self.accumulate(BSL, Byte, greater, then, otherwise);
            }
            (Add, _) => ADD,
            (Sub, _) => SUB,
            (Mul, _) => MUL,
            (Min, _) => SMIN,
            (Max, _) => SMAX,
            (UnsignedMin, _) => UMIN,
            (UnsignedMax, _) => UMAX,
            (SaturatingAdd, _) => SQADD,
            (SaturatingSub, _) => SQSUB,
            (SaturatingUnsignedAdd, _) => UQADD,
            (SaturatingUnsignedSub, _) => UQSUB,
            // The count is the signed low byte of a lane, and a negative one shifts to the right.
            (Shl, _) => USHL,
            (Shr | UShr, _) => {
                let negated = self.op1(NEG, Byte, y);
                return self.op2(if op == Shr { SSHL } else { USHL }, lane, x, negated);
            }
            (RotateLeft | RotateRight, _) => {
                let width = self.lane_constant(Byte, |_| size(lane).bits().into());
                let rest = self.op2(SUB, Byte, width, y);
                let (left, right) = if op == RotateLeft { (y, rest) } else { (rest, y) };
                let (high, low) = (self.binary(Shl, lane, x, left), self.binary(UShr, lane, x, right));
                return self.op2(ORR, Byte, high, low);
            }
            _ => unreachable!("{op:?} of two vectors of {lane:?}"),
        };
        self.op2(instruction, lane, x, y)
    }

    pub(super) fn shift_lanes(&mut self, op: LaneOp, lane: Primitive, x: VReg, count: u32) -> VReg {
        let shift = match op {
            LaneOp::Shl => Shift::Lsl,
            LaneOp::Shr => Shift::Asr,
            _ => Shift::Lsr,
        };
        self.step([x], false, move |a, dst, [x]| a.shift_lanes(shift, lanes(lane), dst, Vr(x), count))
    }

    pub(super) fn compare_lanes(&mut self, cond: Cond, lane: Primitive, x: VReg, y: VReg) -> VReg {
        use Cond::*;
        let instruction = match cond {
            Ne | FNotLt | FNotGt | FNotLe | FNotGe => {
                let opposite = self.compare_lanes(cond.negated(), lane, x, y);
                return self.op1(MVN, Byte, opposite);
            }
            Lt | Le | Below | BelowEq | FLt | FLe => return self.compare_lanes(cond.swapped(), lane, y, x),
            Eq if is_floating(lane) => FCMEQ,
            Eq => CMEQ,
            Gt => CMGT,
            Ge => CMGE,
            Above => CMHI,
            AboveEq => CMHS,
            FGt => FCMGT,
            FGe => FCMGE,
        };
        self.op2(instruction, lane, x, y)
    }

    /// An instruction that widens the first half of a register, or narrows into it.
    pub(super) fn resize(&mut self, op: Op, size: Size, x: VReg) -> VReg {
        self.step([x], false, move |a, dst, [x]| a.neon2(op, Lanes { size, is_wide: false }, dst, Vr(x)))
    }

    pub(super) fn convert(&mut self, from: Primitive, to: Primitive, is_signed: bool, x: VReg) -> VReg {
        let (lane, converted) = match (from, to) {
            _ if from == to => return x,
            // By way of `Double` it would be rounded twice.
            (Long, Float) => {
                return self.step([x], false, |a, dst, [x]| {
                    a.extract_lane(false, S64, SCRATCH, Vr(x), 0);
                    a.extract_lane(false, S64, TEMP, Vr(x), 1);
                    a.int_to_float(S32, S64, dst, TEMP);
                    a.move_from_vector(S32, TEMP, dst);
                    a.int_to_float(S32, S64, dst, SCRATCH);
                    a.insert(S32, dst, 1, TEMP);
                });
            }
            (Float, Double | Long) => (Double, self.resize(FCVTL, S64, x)),
            (Double, Float) => (Float, self.resize(FCVTN, S64, x)),
            (Float, _) => (Int, self.op1(FCVTZS, from, x)),
            (Double, Long) => (Long, self.op1(FCVTZS, from, x)),
            (Double, _) => {
                let longs = self.op1(FCVTZS, from, x);
                (Int, self.resize(SQXTN, S32, longs))
            }
            (Int, Float) | (Long, Double) => (to, self.op1(SCVTF, to, x)),
            _ if from.size() < to.size() => {
                let wider = self.step([x], false, move |a, dst, [x]| a.widen_lanes(is_signed, size(from), dst, Vr(x)));
                (Primitive::integer(2 * from.size()), wider)
            }
            _ => {
                let half = Primitive::integer(from.size() / 2);
                (half, self.resize(XTN, size(half), x))
            }
        };
        if lane.size() == to.size() && !is_floating(lane) && !is_floating(to) {
            return converted;
        }
        self.convert(lane, to, is_signed, converted)
    }
}
