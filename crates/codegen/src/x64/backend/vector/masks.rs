//! Comparisons, blends, and masks as bits.

use asm::x64::ops::*;
use asm::x64::{S32, VecLen};
use layout::Primitive::{self, *};
use optimizer::ir::{BitwiseOp, Cond, LaneOp, Node};

use super::sequence::{In, Instruction, Sequence};
use super::{sign_bit, sized};
use crate::backend::mir::{Rep, Role, VReg};

const UNORDERED: u8 = 3;

fn floating_predicate(cond: Cond) -> u8 {
    match cond {
        Cond::Eq => 0,
        Cond::FLt => 1,
        Cond::FLe => 2,
        Cond::Ne => 4,
        Cond::FNotLt => 5,
        Cond::FNotLe => 6,
        Cond::FNotGe => 9,
        Cond::FNotGt => 10,
        Cond::FGe => 13,
        Cond::FGt => 14,
        _ => unreachable!("{cond:?} is for integers"),
    }
}

fn integer_predicate(cond: Cond) -> u8 {
    match cond {
        Cond::Eq => 0,
        Cond::Lt | Cond::Below => 1,
        Cond::Le | Cond::BelowEq => 2,
        Cond::Ne => 4,
        Cond::Ge | Cond::AboveEq => 5,
        Cond::Gt | Cond::Above => 6,
        _ => unreachable!("{cond:?} is for floating point"),
    }
}

fn is_unsigned(cond: Cond) -> bool {
    matches!(cond, Cond::Below | Cond::BelowEq | Cond::Above | Cond::AboveEq)
}

impl Sequence<'_, '_> {
    pub(super) fn combine_masks(&mut self, op: BitwiseOp, x: In, y: In) -> VReg {
        let (op, x, y) = match op {
            BitwiseOp::And => (KANDQ, x, y),
            BitwiseOp::Or => (KORQ, x, y),
            BitwiseOp::Xor => (KXORQ, x, y),
            BitwiseOp::AndNot => (KANDNQ, y, x),
        };
        let [x, y] = [x, y].map(|mask| self.operand(op, mask, Role::Use));
        self.finish((op, Rep::Mask, Role::Def), move |e, dst| {
            e.asm.vop3(op, VecLen::L256, e.mask(dst), e.mask(x), e.mask(y));
        })
    }

    fn floating_compare(&mut self, predicate: u8, lane: Primitive, x: In, y: In, mask: Option<VReg>) -> VReg {
        let op = if lane == Float { CMPPS } else { CMPPD };
        let (op, rep) = if self.is_avx512 { (op.evex_only(), Rep::Mask) } else { (op, self.rep()) };
        self.emit_as(rep, Instruction { mask, ..Instruction::binary(op, x, y).imm(predicate) })
    }

    pub(super) fn unordered(&mut self, lane: Primitive, x: VReg, y: VReg) -> VReg {
        self.floating_compare(UNORDERED, lane, x.into(), y.into(), None)
    }

    /// A mask that may have bits beyond the last lane.
    pub(super) fn compare(&mut self, cond: Cond, lane: Primitive, x: impl Into<In>, y: impl Into<In>) -> VReg {
        self.compare_within(cond, lane, x.into(), y.into(), None)
    }

    /// A mask that has no bits beyond the last lane, or outside the mask register `within`.
    pub(super) fn exact_compare(&mut self, cond: Cond, lane: Primitive, x: In, y: In, within: Option<VReg>) -> VReg {
        let has_spare_lanes = self.is_avx512 && self.bytes == 8;
        let within = match within {
            None if has_spare_lanes => Some(self.scalar_constant(Rep::Mask, self.all_bits(lane))),
            _ => within,
        };
        self.compare_within(cond, lane, x, y, within)
    }

    /// One bit for each lane.
    pub(super) fn all_bits(&self, lane: Primitive) -> i64 {
        (u64::MAX >> (64 - self.bytes / lane.size())) as i64
    }

    fn compare_within(&mut self, cond: Cond, lane: Primitive, x: In, y: In, mask: Option<VReg>) -> VReg {
        let (cond, x, y) =
            if self.is_in_memory(x) && !self.is_in_memory(y) { (cond.swapped(), y, x) } else { (cond, x, y) };
        if lane.is_floating() {
            return self.floating_compare(floating_predicate(cond), lane, x, y, mask);
        }
        if self.is_avx512 {
            let ops = if is_unsigned(cond) { [PCMPUB, PCMPUW, PCMPUD, PCMPUQ] } else { [PCMPB, PCMPW, PCMPD, PCMPQ] };
            let instruction = Instruction::binary(sized(lane, ops), x, y).imm(integer_predicate(cond));
            return self.emit_as(Rep::Mask, Instruction { mask, ..instruction });
        }
        let (equal, greater) =
            (sized(lane, [PCMPEQB, PCMPEQW, PCMPEQD, PCMPEQQ]), sized(lane, [PCMPGTB, PCMPGTW, PCMPGTD, PCMPGTQ]));
        match cond {
            Cond::Eq => self.op2(equal, x, y),
            Cond::Gt => self.op2(greater, x, y),
            Cond::Lt => self.op2(greater, y, x),
            Cond::Above | Cond::Below => {
                let [x, y] = [x, y].map(|operand| self.op_with(PXOR, operand, (lane, sign_bit(lane))));
                if cond == Cond::Above { self.op2(greater, x, y) } else { self.op2(greater, y, x) }
            }
            Cond::AboveEq | Cond::BelowEq if lane != Long => {
                let op = if cond == Cond::AboveEq { LaneOp::UnsignedMax } else { LaneOp::UnsignedMin };
                let x = self.register(x);
                let extreme = self.binary(op, lane, x, y);
                self.op2(equal, extreme, x)
            }
            _ => {
                let opposite = self.compare(cond.negated(), lane, x, y);
                self.not(opposite)
            }
        }
    }

    /// `y` where the mask is set, else `x`.
    pub(super) fn blend(&mut self, lane: Primitive, x: impl Into<In>, y: impl Into<In>, mask: impl Into<In>) -> VReg {
        let mask = self.register(mask);
        if !self.is_avx512 {
            return self.blend_by_sign(lane, x, y, mask);
        }
        let op = sized(lane, [PBLENDMB, PBLENDMW, PBLENDMD, PBLENDMQ]);
        self.emit(Instruction { mask: Some(mask), ..Instruction::binary(op, x, y) })
    }

    /// `y` where `signs` is negative, else `x`. Both bytes of a `Short` lane must agree.
    pub(super) fn blend_by_sign(&mut self, lane: Primitive, x: impl Into<In>, y: impl Into<In>, signs: VReg) -> VReg {
        if self.is_avx512 {
            let zero = self.zero();
            let is_negative = self.compare(Cond::Lt, lane.as_integer(), signs, zero);
            return self.blend(lane, x, y, is_negative);
        }
        let op = sized(lane, [PBLENDVB, PBLENDVB, BLENDVPS, BLENDVPD]);
        let (x, y) = (self.operand(op, x, Role::Use), self.source(op, y.into(), Role::Use));
        let (signs, len, rep) = (self.operand(op, signs, Role::Use), self.len(), self.rep());
        self.finish((op, rep, Role::Def), move |e, dst| {
            e.asm.vop4(op, len, e.xmm(dst), e.xmm(x), e.source(y), e.xmm(signs));
        })
    }

    /// `x` where the mask is set, else zero.
    pub(super) fn keep(&mut self, lane: Primitive, x: impl Into<In>, mask: VReg) -> VReg {
        if !self.is_avx512 {
            return self.op2(PAND, mask, x);
        }
        self.emit(Instruction::unary(sized(lane, [MOVDQU8, MOVDQU16, MOVDQU, MOVDQU64]), x).zeroing(mask))
    }

    pub(super) fn mask_bits(&mut self, lane: Primitive, mask: In) -> VReg {
        if self.is_avx512 {
            return self.at(8).of_register(Rep::Int64, KMOVQ_TO_GPR, mask);
        }
        let mask = self.register(mask);
        let bits = if lane == Short {
            let upper = if self.bytes == 32 { self.upper(mask) } else { self.at(16).zero() };
            let bytes = self.at(16).op2(PACKSSWB, mask, upper);
            self.at(16).of_register(Rep::Int64, PMOVMSKB, bytes)
        } else {
            self.of_register(Rep::Int64, sized(lane, [PMOVMSKB, PMOVMSKB, MOVMSKPS, MOVMSKPD]), mask)
        };
        if self.bytes > 8 {
            return bits;
        }
        let count = self.scalar_constant(Rep::Int32, (8 / lane.size()).into());
        self.general(Rep::Int64, [bits, count], |a, dst, bits, count| a.bzhi(S32, dst, bits, count))
    }

    pub(super) fn mask_from_bits(&mut self, lane: Primitive, bits: Node) -> VReg {
        if self.is_avx512 {
            return self.at(8).of_register(Rep::Mask, KMOVQ_FROM_GPR, bits);
        }
        let (lane, bits) = (lane.as_integer(), self.at(16).scalar_in_lane(Long, bits));
        let mut spread = self.op1(sized(lane, [PBROADCASTD, PBROADCASTW, PBROADCASTD, PBROADCASTQ]), bits);
        if lane == Byte {
            let byte_of_bit = self.lanes(Byte, |at| (at / 8).into());
            spread = self.op2(PSHUFB, spread, byte_of_bit);
        }
        let own_bit = self.lanes(lane, |at| 1 << (at % (8 * lane.size())));
        let selected = self.op2(PAND, spread, own_bit);
        self.compare(Cond::Eq, lane, selected, own_bit)
    }
}
