//! Shifts and rotations, and counting and reversing the bits of each lane.

use asm::x64::ops::*;
use layout::Primitive::{self, *};
use optimizer::ir::{LaneOp, Node};

use super::sequence::{In, Sequence};
use super::{bits_of, sign_bit, sized};
use crate::backend::mir::VReg;

impl Sequence<'_, '_> {
    fn lacks_signed_shift(&self, lane: Primitive) -> bool {
        lane == Byte || lane == Long && !self.is_avx512
    }

    /// Makes a signed shift of an unsigned one, given where that has moved the sign bit.
    fn extend_sign(&mut self, lane: Primitive, shifted: VReg, sign: VReg) -> VReg {
        let flipped = self.op2(PXOR, shifted, sign);
        self.binary(LaneOp::Sub, lane, flipped, sign)
    }

    pub(super) fn shift(&mut self, op: LaneOp, lane: Primitive, x: impl Into<In>, count: u32) -> VReg {
        if op == LaneOp::Shr && self.lacks_signed_shift(lane) {
            let shifted = self.shift(LaneOp::UShr, lane, x, count);
            let sign = self.splat(lane, (sign_bit(lane) as u64 >> count) as i64);
            return self.extend_sign(lane, shifted, sign);
        }
        let instructions = match op {
            LaneOp::Shl => [PSLLW_IMM, PSLLW_IMM, PSLLD_IMM, PSLLQ_IMM],
            LaneOp::Shr => [PSRAW_IMM, PSRAW_IMM, PSRAD_IMM, PSRAQ_IMM],
            _ => [PSRLW_IMM, PSRLW_IMM, PSRLD_IMM, PSRLQ_IMM],
        };
        let shifted = self.op1_imm(sized(lane, instructions), x, count as u8);
        let own_bits = if op == LaneOp::Shl { 0xff << count } else { 0xff >> count };
        if lane == Byte { self.op_with(PAND, shifted, (Byte, own_bits)) } else { shifted }
    }

    pub(super) fn shift_by_scalar(&mut self, op: LaneOp, lane: Primitive, x: In, count: Node) -> VReg {
        // The instructions read 16 bytes of the count, if it is in memory.
        let count = self.at(16).scalar_in_lane(Int, count);
        self.shift_by_lane(op, lane, x, count)
    }

    fn shift_by_lane(&mut self, op: LaneOp, lane: Primitive, x: In, count: VReg) -> VReg {
        if op == LaneOp::Shr && self.lacks_signed_shift(lane) {
            let (shifted, sign) = (self.shift_by_lane(LaneOp::UShr, lane, x, count), self.splat(lane, sign_bit(lane)));
            let sign = self.shift_by_lane(LaneOp::UShr, lane, sign.into(), count);
            return self.extend_sign(lane, shifted, sign);
        }
        let instructions = match op {
            LaneOp::Shl => [PSLLW, PSLLW, PSLLD, PSLLQ],
            LaneOp::Shr => [PSRAW, PSRAW, PSRAD, PSRAQ],
            _ => [PSRLW, PSRLW, PSRLD, PSRLQ],
        };
        let shifted = self.op2(sized(lane, instructions), x, count);
        if lane != Byte {
            return shifted;
        }
        let low_byte = self.at(16).splat(Short, 0xff);
        let own_bits = self.at(16).op2(instructions[0], low_byte, count);
        let own_bits = self.op1(PBROADCASTB, own_bits);
        self.op2(PAND, shifted, own_bits)
    }

    /// A shift or rotation by a count for each lane, for which the CPU has no instruction.
    pub(super) fn shift_each(&mut self, op: LaneOp, lane: Primitive, x: VReg, counts: VReg) -> VReg {
        let bits = bits_of(lane);
        if let LaneOp::RotateLeft | LaneOp::RotateRight = op {
            let negated = self.unary(LaneOp::Neg, lane, counts.into());
            let others = self.op_with(PAND, negated, (lane, i64::from(bits) - 1));
            let (left, right) = if op == LaneOp::RotateLeft { (counts, others) } else { (others, counts) };
            let (high, low) = (self.binary(LaneOp::Shl, lane, x, left), self.binary(LaneOp::UShr, lane, x, right));
            return self.op2(POR, high, low);
        }
        if lane == Long {
            let (shifted, sign) = (self.op2(PSRLVQ, x, counts), self.splat(lane, i64::MIN));
            let sign = self.op2(PSRLVQ, sign, counts);
            return self.extend_sign(lane, shifted, sign);
        }
        // The even and the odd lanes are shifted apart, in the upper halves of lanes that are twice as wide.
        let pair = Primitive::integer(2 * lane.size());
        let (low, high) = ((pair, (1 << bits) - 1), (pair, -1 << bits));
        let (even, odd) = (self.shift(LaneOp::Shl, pair, x, bits), self.op_with(PAND, x, high));
        let (even_counts, odd_counts) = (self.op_with(PAND, counts, low), self.shift(LaneOp::UShr, pair, counts, bits));
        let (even, odd) = (self.binary(op, pair, even, even_counts), self.binary(op, pair, odd, odd_counts));
        let (even, odd) = (self.shift(LaneOp::UShr, pair, even, bits), self.op_with(PAND, odd, high));
        self.op2(POR, even, odd)
    }

    pub(super) fn on_bits(&mut self, op: LaneOp, lane: Primitive, x: In) -> VReg {
        let (x, size) = (self.register(x), lane.size());
        match op {
            LaneOp::BitCount => self.bit_count(lane, x),
            LaneOp::LeadingZeros if self.is_avx512 && size >= 4 => self.op1(PLZCNTD.wide_if(lane == Long), x),
            LaneOp::LeadingZeros => {
                let mut smeared = x;
                for step in 0..bits_of(lane).ilog2() {
                    let lower = self.shift(LaneOp::UShr, lane, smeared, 1 << step);
                    smeared = self.op2(POR, smeared, lower);
                }
                let zeros = self.not(smeared);
                self.bit_count(lane, zeros)
            }
            LaneOp::TrailingZeros => {
                let minus_one = self.splat(lane, -1);
                let less = self.binary(LaneOp::Add, lane, x, minus_one);
                let zeros = self.op2(PANDN, x, less);
                self.bit_count(lane, zeros)
            }
            LaneOp::ReverseBytes if lane == Byte => x,
            LaneOp::ReverseBytes => {
                let order = self.lanes(Byte, |at| ((at % 16) ^ (size - 1)).into());
                self.op2(PSHUFB, x, order)
            }
            LaneOp::ReverseBits => {
                let reversed = self.sum_of_nibbles(x, u8::reverse_bits);
                self.on_bits(LaneOp::ReverseBytes, lane, reversed.into())
            }
            _ => unreachable!("{op:?} of {lane:?} lanes"),
        }
    }

    /// For each byte: `function` of its low four bits, plus `function` of its high four.
    fn sum_of_nibbles(&mut self, x: VReg, function: fn(u8) -> u8) -> VReg {
        let nibbles = [(self.op_with(PAND, x, (Byte, 0xf)), 0), (self.shift(LaneOp::UShr, Byte, x, 4), 4)];
        let [low, high] = nibbles.map(|(nibble, place)| {
            let table = self.lanes(Byte, |at| function((at as u8 % 16) << place).into());
            self.op2(PSHUFB, table, nibble)
        });
        self.op2(PADDB, low, high)
    }

    fn bit_count(&mut self, lane: Primitive, x: VReg) -> VReg {
        let is_native = if lane.size() < 4 { self.features.avx512_bitalg } else { self.features.avx512_vpopcntdq };
        if self.is_avx512 && is_native {
            return self.op1(sized(lane, [POPCNTB, POPCNTW, POPCNTD, POPCNTQ]), x);
        }
        let bytes = self.sum_of_nibbles(x, |bits| bits.count_ones() as u8);
        match lane {
            Byte => bytes,
            Long => self.op_with(PSADBW, bytes, (Byte, 0)),
            _ => {
                let shorts = self.op_with(PMADDUBSW, bytes, (Byte, 1));
                if lane == Short { shorts } else { self.op_with(PMADDWD, shorts, (Short, 1)) }
            }
        }
    }
}
