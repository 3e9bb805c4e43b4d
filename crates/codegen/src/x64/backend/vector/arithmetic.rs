//! Lanewise arithmetic, and reductions.

use asm::x64::ops::*;
use asm::x64::{Rm, VecOp};
use layout::Primitive::{self, *};
use optimizer::ir::{BitwiseOp, Cond, LaneOp, Reduction};

use super::super::address::Source;
use super::sequence::{In, Instruction, Sequence};
use super::{bits_of, sign_bit, sized};
use crate::backend::mir::{Role, VReg};

/// Keeps rounding from raising the inexact flag.
const QUIETLY: u8 = 8;

impl Sequence<'_, '_> {
    /// The one instruction that does a binary operation, if the CPU has it.
    pub(super) fn native(&self, op: LaneOp, lane: Primitive) -> Option<VecOp> {
        let floating = |single, double| if lane == Float { single } else { double };
        let small = |byte, short| (lane.size() < 4).then_some(if lane == Byte { byte } else { short });
        let instruction = match (op, lane) {
            (LaneOp::Add, Float | Double) => floating(ADDPS, ADDPD),
            (LaneOp::Sub, Float | Double) => floating(SUBPS, SUBPD),
            (LaneOp::Mul, Float | Double) => floating(MULPS, MULPD),
            (LaneOp::Div, Float | Double) => floating(DIVPS, DIVPD),
            (_, Float | Double) => return None,
            (LaneOp::Add, _) => sized(lane, [PADDB, PADDW, PADDD, PADDQ]),
            (LaneOp::Sub, _) => sized(lane, [PSUBB, PSUBW, PSUBD, PSUBQ]),
            (LaneOp::Min, _) => sized(lane, [PMINSB, PMINSW, PMINSD, PMINSQ]),
            (LaneOp::Max, _) => sized(lane, [PMAXSB, PMAXSW, PMAXSD, PMAXSQ]),
            (LaneOp::UnsignedMin, _) => sized(lane, [PMINUB, PMINUW, PMINUD, PMINUQ]),
            (LaneOp::UnsignedMax, _) => sized(lane, [PMAXUB, PMAXUW, PMAXUD, PMAXUQ]),
            (LaneOp::SaturatingAdd, _) => small(PADDSB, PADDSW)?,
            (LaneOp::SaturatingSub, _) => small(PSUBSB, PSUBSW)?,
            (LaneOp::SaturatingUnsignedAdd, _) => small(PADDUSB, PADDUSW)?,
            (LaneOp::SaturatingUnsignedSub, _) => small(PSUBUSB, PSUBUSW)?,
            (_, Byte) => return None,
            (LaneOp::Mul, _) => sized(lane, [PMULLW, PMULLW, PMULLD, PMULLQ]),
            (LaneOp::Shl, _) => sized(lane, [PSLLVW, PSLLVW, PSLLVD, PSLLVQ]),
            (LaneOp::Shr, _) => sized(lane, [PSRAVW, PSRAVW, PSRAVD, PSRAVQ]),
            (LaneOp::UShr, _) => sized(lane, [PSRLVW, PSRLVW, PSRLVD, PSRLVQ]),
            (LaneOp::RotateLeft, Int | Long) => PROLVD.wide_if(lane == Long),
            (LaneOp::RotateRight, Int | Long) => PRORVD.wide_if(lane == Long),
            _ => return None,
        };
        (self.is_avx512 || !instruction.needs_evex()).then_some(instruction)
    }

    pub(super) fn bitwise(&mut self, op: BitwiseOp, x: In, y: In) -> VReg {
        match op {
            BitwiseOp::And => self.op2(PAND, x, y),
            BitwiseOp::Or => self.op2(POR, x, y),
            BitwiseOp::Xor => self.op2(PXOR, x, y),
            BitwiseOp::AndNot => self.op2(PANDN, y, x),
        }
    }

    pub(super) fn not(&mut self, x: impl Into<In>) -> VReg {
        self.op_with(PXOR, x, (Long, -1))
    }

    pub(super) fn unary(&mut self, op: LaneOp, lane: Primitive, x: In) -> VReg {
        let round = if lane == Float { ROUNDPS } else { ROUNDPD };
        match (op, lane) {
            (LaneOp::Neg, Float | Double) => self.op_with(XORPS, x, (lane, sign_bit(lane))),
            (LaneOp::Abs, Float | Double) => self.op_with(ANDPS, x, (lane, !sign_bit(lane))),
            (LaneOp::Sqrt, _) => self.op1(if lane == Float { SQRTPS } else { SQRTPD }, x),
            (LaneOp::Rint, _) => self.op1_imm(round, x, QUIETLY),
            (LaneOp::Floor, _) => self.op1_imm(round, x, QUIETLY | 1),
            (LaneOp::Ceil, _) => self.op1_imm(round, x, QUIETLY | 2),
            (LaneOp::Neg, _) => {
                let zero = self.zero();
                self.binary(LaneOp::Sub, lane, zero, x)
            }
            (LaneOp::Abs, Long) if !self.is_avx512 => {
                let x = self.register(x);
                let negated = self.unary(LaneOp::Neg, lane, x.into());
                self.blend_by_sign(lane, x, negated, x)
            }
            (LaneOp::Abs, _) => self.op1(sized(lane, [PABSB, PABSW, PABSD, PABSQ]), x),
            _ => self.on_bits(op, lane, x),
        }
    }

    pub(super) fn binary(&mut self, op: LaneOp, lane: Primitive, x: impl Into<In>, y: impl Into<In>) -> VReg {
        if let Some(instruction) = self.native(op, lane) {
            return self.op2(instruction, x, y);
        }
        let (x, y) = (self.register(x), self.register(y));
        match op {
            LaneOp::Min | LaneOp::Max if lane.is_floating() => self.floating_extreme(op == LaneOp::Max, lane, x, y),
            LaneOp::Min | LaneOp::Max | LaneOp::UnsignedMin | LaneOp::UnsignedMax => {
                let cond = if matches!(op, LaneOp::Min | LaneOp::Max) { Cond::Gt } else { Cond::Above };
                let is_greater = self.compare(cond, lane, x, y);
                let (x, y) = if matches!(op, LaneOp::Min | LaneOp::UnsignedMin) { (x, y) } else { (y, x) };
                self.blend(lane, x, y, is_greater)
            }
            LaneOp::Mul if lane == Byte => {
                let even = self.op2(PMULLW, x, y);
                let (odd_x, odd_y) = (self.op1_imm(PSRLW_IMM, x, 8), self.op_with(PAND, y, (Short, 0xff00)));
                let (even, odd) = (self.op_with(PAND, even, (Short, 0xff)), self.op2(PMULLW, odd_x, odd_y));
                self.op2(POR, even, odd)
            }
            LaneOp::Mul => {
                let (high_x, high_y) = (self.op1_imm(PSRLQ_IMM, x, 32), self.op1_imm(PSRLQ_IMM, y, 32));
                let (first, second) = (self.op2(PMULUDQ, high_x, y), self.op2(PMULUDQ, x, high_y));
                let middle = self.op2(PADDQ, first, second);
                let (high, low) = (self.op1_imm(PSLLQ_IMM, middle, 32), self.op2(PMULUDQ, x, y));
                self.op2(PADDQ, high, low)
            }
            LaneOp::SaturatingUnsignedAdd => {
                let room = self.not(y);
                let fitting = self.binary(LaneOp::UnsignedMin, lane, x, room);
                self.binary(LaneOp::Add, lane, fitting, y)
            }
            LaneOp::SaturatingUnsignedSub => {
                let enough = self.binary(LaneOp::UnsignedMax, lane, x, y);
                self.binary(LaneOp::Sub, lane, enough, y)
            }
            LaneOp::SaturatingAdd | LaneOp::SaturatingSub => self.saturating(op == LaneOp::SaturatingAdd, lane, x, y),
            _ => self.shift_each(op, lane, x, y),
        }
    }

    fn saturating(&mut self, is_sum: bool, lane: Primitive, x: VReg, y: VReg) -> VReg {
        let wrapped = self.binary(if is_sum { LaneOp::Add } else { LaneOp::Sub }, lane, x, y);
        let (signs_differ, sign_changed) = (self.op2(PXOR, x, y), self.op2(PXOR, x, wrapped));
        let overflowed = self.op2(if is_sum { PANDN } else { PAND }, signs_differ, sign_changed);
        // The greatest number, or one more if `x` is negative.
        let (is_negative, greatest) =
            (self.shift(LaneOp::UShr, lane, x, bits_of(lane) - 1), self.splat(lane, !sign_bit(lane)));
        let limit = self.binary(LaneOp::Add, lane, is_negative, greatest);
        self.blend_by_sign(lane, wrapped, limit, overflowed)
    }

    /// Java's minimum or maximum, which order the zeros and keep NaN.
    fn floating_extreme(&mut self, is_max: bool, lane: Primitive, x: VReg, y: VReg) -> VReg {
        let pick = |single, double| if lane == Float { single } else { double };
        let unordered = self.unordered(lane, x, y);
        let sum = Instruction::binary(pick(ADDPS, ADDPD), x, y);
        if self.is_avx512 {
            let extreme = self.op2_imm(pick(RANGEPS, RANGEPD), x, y, range_of_extreme(is_max));
            return self.emit(sum.merging(unordered, extreme));
        }
        // The two orders disagree only about the sign of zero, and about NaN.
        let op = if is_max { pick(MAXPS, MAXPD) } else { pick(MINPS, MINPD) };
        let (first, second) = (self.op2(op, x, y), self.op2(op, y, x));
        let (extreme, not_a_number) = (self.op2(if is_max { ANDPS } else { ORPS }, first, second), self.emit(sum));
        self.blend(lane, extreme, not_a_number, unordered)
    }

    /// The three forms let the result take the register of any operand that dies here.
    pub(super) fn fma(&mut self, lane: Primitive, x: In, y: In, z: In) -> VReg {
        let (x, y) = if self.is_in_memory(x) { (y, x) } else { (x, y) };
        let [form_132, form_213, form_231] = [FMADD132PS, FMADD213PS, FMADD231PS].map(|op| op.wide_if(lane == Double));
        let reads_addend = self.is_in_memory(z) && !self.is_in_memory(y);
        let x = self.operand(form_231, x, Role::Use);
        let [y, z] = [(y, !reads_addend), (z, reads_addend)].map(|(value, is_last)| match is_last {
            true => self.source(form_231, value, Role::Use),
            false => Source::Value(self.operand(form_231, value, Role::Use)),
        });
        let (len, rep) = (self.len(), self.rep());
        self.finish((form_231, rep, Role::TiedDef), move |e, dst| {
            let (dst, x, y, z) = (e.xmm(dst), e.xmm(x), e.source(y), e.source(z));
            let (in_place, register) = (Rm::from(dst), asm::x64::Xmm);
            match (y, z) {
                (_, Rm::Reg(_)) if z == in_place => e.asm.vop3(form_231, len, dst, x, y),
                (Rm::Reg(_), _) if y == in_place => e.asm.vop3(form_213, len, dst, x, z),
                (Rm::Reg(y), _) => {
                    e.move_vector(len.bytes(), dst, x);
                    e.asm.vop3(form_213, len, dst, register(y), z);
                }
                (_, Rm::Reg(z)) => {
                    e.move_vector(len.bytes(), dst, x);
                    e.asm.vop3(form_132, len, dst, register(z), y);
                }
                _ => unreachable!("only one operand may be in memory"),
            }
        })
    }

    /// Combines the two halves until one lane is left.
    pub(super) fn reduce(&mut self, reduction: Reduction, lane: Primitive, x: In) -> VReg {
        let (mut rest, mut bytes) = (self.register(x), self.bytes);
        while bytes > lane.size() {
            let upper = self.at(bytes).second_half(rest, bytes);
            bytes /= 2;
            rest = match reduction {
                Reduction::Lanewise(op) => self.at(bytes).binary(op, lane, rest, upper),
                Reduction::Bitwise(op) => self.at(bytes).bitwise(op, rest.into(), upper.into()),
            };
        }
        self.at(8).extract(lane, rest.into(), 0)
    }
}
