//! Conversions between lane types, with Java's rules for NaN and for numbers out of range.

use asm::x64::ops::*;
use layout::Primitive::{self, *};
use optimizer::ir::{Cond, LaneOp};

use super::sequence::{In, Instruction, Sequence};
use super::{bits_of, sign_bit};
use crate::backend::mir::VReg;

const MANTISSA_BITS: u32 = 52;
/// The exponent field of a `double` whose last bit is worth one.
const INTEGER_EXPONENT: i64 = 1023 + MANTISSA_BITS as i64;

fn power_of_two(lane: Primitive, exponent: u32) -> i64 {
    if lane == Float { (127 + i64::from(exponent)) << 23 } else { (1023 + i64::from(exponent)) << MANTISSA_BITS }
}

impl Sequence<'_, '_> {
    pub(super) fn convert(&mut self, (from, to): (Primitive, Primitive), is_unsigned: bool, count: u32, x: In) -> VReg {
        let through = match (from, to) {
            (Byte | Short, Float | Double) | (Float | Double, Byte | Short) => Some(Int),
            (Float, Long) => Some(Double),
            _ => None,
        };
        if let Some(middle) = through {
            let x = self.convert((from, middle), false, count, x);
            return self.convert((middle, to), false, count, x.into());
        }
        let mut wide = self.at(count * from.size().max(to.size()));
        match (from, to) {
            _ if from == to => wide.register(x),
            (Int, Float) => wide.op1(CVTDQ2PS, x),
            (Int, Double) => wide.op1(CVTDQ2PD, x),
            (Float, Double) => wide.op1(CVTPS2PD, x),
            (Double, Float) => wide.halving(Instruction::unary(CVTPD2PS, x)),
            (Long, Double) if wide.is_avx512 => wide.op1(CVTQQ2PD, x),
            (Long, Float) if wide.is_avx512 => wide.halving(Instruction::unary(CVTQQ2PS, x)),
            (Long, Double) => wide.long_to_double(x),
            (Long, Float) => wide.long_to_float(x),
            (Double, Int) => wide.double_to_int(x),
            (Double, Long) if !wide.is_avx512 => wide.double_to_long(x),
            (Float | Double, _) => wide.truncate(from, x),
            _ if from.size() > to.size() => wide.narrow(from, to, x),
            _ => {
                let signed = [PMOVSXBW, PMOVSXBD, PMOVSXBQ, PMOVSXWD, PMOVSXWQ, PMOVSXDQ];
                let unsigned = [PMOVZXBW, PMOVZXBD, PMOVZXBQ, PMOVZXWD, PMOVZXWQ, PMOVZXDQ];
                wide.op1(if is_unsigned { unsigned } else { signed }[pair_number(from, to)], x)
            }
        }
    }

    /// An instruction whose result is half as large as its operand.
    fn halving(&mut self, instruction: Instruction) -> VReg {
        let rep = self.at(self.bytes / 2).rep();
        self.emit_as(rep, instruction)
    }

    pub(super) fn widen_half(&mut self, x: In) -> VReg {
        self.op1(CVTPH2PS, x)
    }

    pub(super) fn narrow_to_half(&mut self, x: In) -> VReg {
        const TO_NEAREST: u8 = 0;
        let rep = self.at(self.bytes / 2).rep();
        self.store_form(rep, Instruction::unary(CVTPS2PH, x).imm(TO_NEAREST))
    }

    fn narrow(&mut self, from: Primitive, to: Primitive, x: In) -> VReg {
        let (from_size, to_size) = (from.size(), to.size());
        if self.is_avx512 {
            let rep = self.at(self.bytes / from_size * to_size).rep();
            let op = [PMOVWB, PMOVDB, PMOVQB, PMOVDW, PMOVQW, PMOVQD][pair_number(to, from)];
            return self.store_form(rep, Instruction::unary(op, x));
        }
        let source_byte = |at: u32| at % 16 / to_size * from_size + at % to_size;
        let order = self.lanes(Byte, |at| (source_byte(at) % 16).into());
        let packed = self.op2(PSHUFB, x, order);
        if self.bytes <= 16 {
            return packed;
        }
        let upper = self.upper(packed);
        let interleave = [PUNPCKLQDQ, PUNPCKLDQ, PUNPCKLWD][(from_size / to_size).ilog2() as usize - 1];
        self.at(16).op2(interleave, packed, upper)
    }

    /// To integers of the same size. The CPU gives the least one for all that does not fit.
    fn truncate(&mut self, from: Primitive, x: In) -> VReg {
        let (x, limit) = (self.register(x), self.splat(from, power_of_two(from, bits_of(from) - 1)));
        let (is_number, is_huge) = (self.compare(Cond::Eq, from, x, x), self.compare(Cond::FGe, from, x, limit));
        let truncation = Instruction::unary(if from == Float { CVTTPS2DQ } else { CVTTPD2QQ }, x);
        if self.is_avx512 {
            let (integers, greatest) = (self.emit(truncation.zeroing(is_number)), self.splat(from, !sign_bit(from)));
            return self.blend(from, integers, greatest, is_huge);
        }
        let integers = self.emit(truncation);
        let integers = self.op2(PXOR, integers, is_huge);
        self.op2(PAND, integers, is_number)
    }

    fn double_to_int(&mut self, x: In) -> VReg {
        let x = self.register(x);
        let is_number = self.compare(Cond::Eq, Double, x, x);
        let numbers = self.keep(Double, x, is_number);
        let clamped = self.op_with(MINPD, numbers, (Double, f64::from(i32::MAX).to_bits() as i64));
        self.halving(Instruction::unary(CVTTPD2DQ, clamped))
    }

    /// Shifts the mantissa into place. A shift by a negative count gives zero.
    fn double_to_long(&mut self, x: In) -> VReg {
        let (x, zero) = (self.register(x), self.zero());
        let magnitude = self.op_with(PAND, x, (Long, i64::MAX));
        let exponent = self.shift(LaneOp::UShr, Long, magnitude, MANTISSA_BITS);
        let fraction = self.op_with(PAND, x, (Long, (1 << MANTISSA_BITS) - 1));
        let mantissa = self.op_with(POR, fraction, (Long, 1 << MANTISSA_BITS));
        let left = self.op_with(PSUBQ, exponent, (Long, INTEGER_EXPONENT));
        let right = self.op2(PSUBQ, zero, left);
        let (large, small) = (self.op2(PSLLVQ, mantissa, left), self.op2(PSRLVQ, mantissa, right));
        let (whole, sign) = (self.op2(POR, large, small), self.op2(PCMPGTQ, zero, x));
        let flipped = self.op2(PXOR, whole, sign);
        let (signed, limit) = (self.op2(PSUBQ, flipped, sign), self.op_with(PXOR, sign, (Long, i64::MAX)));
        let is_huge = self.op_with(PCMPGTQ, magnitude, (Long, power_of_two(Double, 63) - 1));
        let (result, is_number) = (self.blend(Long, signed, limit, is_huge), self.compare(Cond::Eq, Double, x, x));
        self.op2(PAND, result, is_number)
    }

    /// Each half becomes the mantissa of a power of two. Taking those away is exact, and only the sum rounds.
    fn long_to_double(&mut self, x: In) -> VReg {
        let (x, low_power, high_power) = (self.register(x), power_of_two(Double, 52), power_of_two(Double, 84));
        let (powers, high) = (self.splat(Long, low_power), self.shift(LaneOp::UShr, Long, x, 32));
        let low = self.op2_imm(PBLENDD, x, powers, 0b1010_1010);
        let high = self.op_with(PXOR, high, (Long, high_power | 1 << 31));
        let high = self.op_with(SUBPD, high, (Double, high_power | 1 << 31 | 1 << 20));
        self.op2(ADDPD, high, low)
    }

    /// A number too long for a `double` first has its last bits folded into one, so that it is rounded only once.
    fn long_to_float(&mut self, x: In) -> VReg {
        const LAST_BITS: (Primitive, i64) = (Long, 0x7ff);
        let x = self.register(x);
        let last = self.op_with(PAND, x, LAST_BITS);
        let carried = self.op_with(PADDQ, last, LAST_BITS);
        let sticky = self.op2(POR, x, carried);
        let sticky = self.op_with(PAND, sticky, (Long, !LAST_BITS.1));
        let biased = self.op_with(PADDQ, x, (Long, 1 << 53));
        let excess = self.shift(LaneOp::UShr, Long, biased, 54);
        let is_short = self.op_with(PCMPEQQ, excess, (Long, 0));
        let exact = self.blend(Long, sticky, x, is_short);
        let doubles = self.long_to_double(exact.into());
        self.halving(Instruction::unary(CVTPD2PS, doubles))
    }
}

/// The place of two integer types in the order BW, BD, BQ, WD, WQ, DQ.
fn pair_number(narrow: Primitive, wide: Primitive) -> usize {
    [0, 2, 3][narrow.size().ilog2() as usize] + wide.size().ilog2() as usize - 1
}
