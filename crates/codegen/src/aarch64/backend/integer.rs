//! Integer arithmetic, and conversions among integers and references.

use asm::aarch64::*;
use optimizer::ir::{BinaryOp, Node, Op, UnaryOp};

use super::{Selector, size_of};
use crate::aarch64::TEMP;
use crate::backend::mir::Rep;
use crate::backend::selection::Opd;

/// The last operand of an instruction of `Alu`.
#[derive(Clone, Copy)]
pub enum Second {
    Immediate(i64),
    Shifted(Opd, Shift, u32),
}

impl super::Emitter<'_> {
    pub(super) fn alu(&mut self, op: Alu, size: Size, dst: Gpr, left: Opd, right: Second) {
        match right {
            Second::Immediate(value) => self.asm.alu_imm(op, size, dst, self.gpr(left), value),
            Second::Shifted(right, shift, count) => {
                self.asm.alu_shifted(op, size, dst, self.gpr(left), (self.gpr(right), shift, count));
            }
        }
    }
}

impl Selector<'_> {
    pub(super) fn select_integer_unary(&mut self, node: Node, op: UnaryOp) {
        let x = self.graph.input(node, 0);
        let (from, size) = (size_of(self.graph.kind(x)), size_of(self.graph.kind(node)));
        let shift = u32::from(self.out.context.heap.references.address_shift());
        match op {
            UnaryOp::Neg => self.of_one(node, x, move |a, dst, src| a.alu(Alu::Sub, size, dst, ZR, src)),
            UnaryOp::Not => self.of_one(node, x, move |a, dst, src| a.alu(Alu::Orn, size, dst, ZR, src)),
            UnaryOp::ReverseBytes => self.of_one(node, x, move |a, dst, src| a.unary(Unary::Rev, size, dst, src)),
            UnaryOp::Abs => self.of_one(node, x, move |a, dst, src| {
                a.cmp_imm(size, src, 0);
                a.choose(Choice::Negated, Cond::Ge, size, dst, src, src);
            }),
            UnaryOp::LeadingZeros => self.of_one(node, x, move |a, dst, src| a.unary(Unary::Clz, from, dst, src)),
            UnaryOp::TrailingZeros => self.of_one(node, x, move |a, dst, src| {
                a.unary(Unary::Rbit, from, dst, src);
                a.unary(Unary::Clz, from, dst, dst);
            }),
            UnaryOp::BitCount => {
                let (src, counts, dst) = (self.input(x), self.temp(Rep::Float64), self.result(node));
                self.pure(move |e| {
                    let counts = e.vr(counts);
                    e.asm.move_to_vector(from, counts, e.gpr(src));
                    e.asm.neon2(neon::CNT, Lanes::of(S8, 8), counts, counts);
                    e.asm.neon2(neon::ADDV, Lanes::of(S8, 8), counts, counts);
                    e.asm.move_from_vector(S32, e.gpr(dst), counts);
                });
            }
            UnaryOp::SignExtend8 => self.of_one(node, x, move |a, dst, src| a.extract(true, size, dst, src, 0, 8)),
            UnaryOp::SignExtend16 => self.of_one(node, x, move |a, dst, src| a.extract(true, size, dst, src, 0, 16)),
            UnaryOp::Convert if from < size => {
                self.of_one(node, x, |a, dst, src| a.extract(true, S64, dst, src, 0, 32))
            }
            UnaryOp::ZeroExtend => self.of_one(node, x, |a, dst, src| a.mov(S32, dst, src)),
            UnaryOp::Convert | UnaryOp::Reinterpret => self.of_one(node, x, move |a, dst, src| {
                if dst != src {
                    a.mov(size, dst, src);
                }
            }),
            UnaryOp::Encode | UnaryOp::Decode if shift == 0 => {}
            UnaryOp::Encode => self.of_one(node, x, move |a, dst, src| a.shift_imm(Shift::Lsr, S64, dst, src, shift)),
            UnaryOp::Decode => self.of_one(node, x, move |a, dst, src| a.insert_in_zeros(S64, dst, src, shift, 32)),
            _ => unreachable!("{op:?} of an integer"),
        }
    }

    fn of_one(&mut self, node: Node, x: Node, emit: impl Fn(&mut Assembler, Gpr, Gpr) + Copy + 'static) {
        let (src, dst) = (self.input(x), self.result(node));
        self.pure(move |e| {
            let (dst, src) = (e.gpr(dst), e.gpr(src));
            emit(&mut e.asm, dst, src);
        });
    }

    fn of_two(&mut self, node: Node, emit: impl Fn(&mut Assembler, Gpr, Gpr, Gpr) + Copy + 'static) {
        let operands =
            [self.input(self.graph.input(node, 0)), self.input(self.graph.input(node, 1)), self.result(node)];
        self.pure(move |e| {
            let [left, right, dst] = operands.map(|operand| e.gpr(operand));
            emit(&mut e.asm, dst, left, right);
        });
    }

    pub(super) fn select_integer_binary(&mut self, node: Node, op: BinaryOp) {
        let size = size_of(self.graph.kind(node));
        let mut binary =
            |op: Binary| self.of_two(node, move |a, dst, left, right| a.binary(op, size, dst, left, right));
        match op {
            BinaryOp::Mul => binary(Binary::Mul),
            BinaryOp::Div => binary(Binary::Sdiv),
            BinaryOp::UnsignedDiv => binary(Binary::Udiv),
            BinaryOp::MulHigh => binary(Binary::Smulh),
            BinaryOp::UnsignedMulHigh => binary(Binary::Umulh),
            BinaryOp::Rem | BinaryOp::UnsignedRem => self.of_two(node, move |a, dst, left, right| {
                a.binary(if op == BinaryOp::Rem { Binary::Sdiv } else { Binary::Udiv }, size, TEMP, left, right);
                a.multiply_add(true, size, dst, [TEMP, right], left);
            }),
            BinaryOp::Add => self.alu(node, Alu::Add, size),
            BinaryOp::Sub => self.alu(node, Alu::Sub, size),
            BinaryOp::And => self.alu(node, Alu::And, size),
            BinaryOp::Or => self.alu(node, Alu::Orr, size),
            BinaryOp::Xor => self.alu(node, Alu::Eor, size),
            BinaryOp::Shl => self.shift(node, Shift::Lsl, size),
            BinaryOp::Shr => self.shift(node, Shift::Asr, size),
            BinaryOp::UShr => self.shift(node, Shift::Lsr, size),
            BinaryOp::RotateLeft => self.shift(node, Shift::Ror, size),
            BinaryOp::Min | BinaryOp::Max => self.of_two(node, move |a, dst, left, right| {
                a.cmp(size, left, right);
                a.choose(Choice::Plain, if op == BinaryOp::Min { Cond::Lt } else { Cond::Gt }, size, dst, left, right);
            }),
            #[allow(unreachable_patterns)]
            _ => unreachable!("{op:?} has no selection on AArch64"),
        }
    }

    /// What `node` shifts and how, if an instruction's last operand can stand for it.
    fn as_shifted(&self, node: Node) -> Option<(Node, Shift, u32)> {
        let ways = [(BinaryOp::Shl, Shift::Lsl), (BinaryOp::Shr, Shift::Asr), (BinaryOp::UShr, Shift::Lsr)];
        let ((value, count), shift) =
            ways.into_iter().find_map(|way| Some((self.with_constant(node, way.0)?, way.1)))?;
        self.owns(node).then_some((value, shift, count as u32 & (self.graph.kind(node).bits() - 1)))
    }

    pub(super) fn second(&mut self, op: Alu, size: Size, node: Node) -> Second {
        if let Some(value) = self.graph.as_constant(node).filter(|&value| op.takes(size, value)) {
            return Second::Immediate(value);
        }
        let (value, shift, count) = self.as_shifted(node).unwrap_or((node, Shift::Lsl, 0));
        Second::Shifted(self.input(value), shift, count)
    }

    fn alu(&mut self, node: Node, op: Alu, size: Size) {
        let graph = self.graph;
        let is_owned = |node: Node, op: Op| graph.op(node) == op && self.owns(node);
        let is_product = |node: Node| matches!(op, Alu::Add | Alu::Sub) && is_owned(node, Op::Binary(BinaryOp::Mul));
        let is_inverse = |node: Node| !matches!(op, Alu::Add | Alu::Sub) && is_owned(node, Op::Unary(UnaryOp::Not));
        let (mut x, mut y) = (graph.input(node, 0), graph.input(node, 1));
        let folds = is_product(x) || is_inverse(x) || self.as_shifted(x).is_some();
        if op != Alu::Sub && folds && graph.as_constant(y).is_none() {
            (x, y) = (y, x);
        }
        if is_product(y) {
            let [sum, left, right] = [x, graph.input(y, 0), graph.input(y, 1)].map(|input| self.input(input));
            let dst = self.result(node);
            return self.pure(move |e| {
                e.asm.multiply_add(op == Alu::Sub, size, e.gpr(dst), [e.gpr(left), e.gpr(right)], e.gpr(sum))
            });
        }
        let (op, y) = match op {
            _ if !is_inverse(y) => (op, y),
            Alu::And => (Alu::Bic, graph.input(y, 0)),
            Alu::Orr => (Alu::Orn, graph.input(y, 0)),
            _ => (Alu::Eon, graph.input(y, 0)),
        };
        let (left, right, dst) = (self.input(x), self.second(op, size, y), self.result(node));
        self.pure(move |e| e.alu(op, size, e.gpr(dst), left, right));
    }

    /// `Ror` stands for a rotation to the left.
    fn shift(&mut self, node: Node, op: Shift, size: Size) {
        if let Some(count) = self.graph.as_constant(self.graph.input(node, 1)) {
            let count = if op == Shift::Ror { count.wrapping_neg() } else { count } as u32;
            return self
                .of_one(node, self.graph.input(node, 0), move |a, dst, src| a.shift_imm(op, size, dst, src, count));
        }
        self.of_two(node, move |a, dst, src, mut count| {
            if op == Shift::Ror {
                a.alu(Alu::Sub, S32, TEMP, ZR, count);
                count = TEMP;
            }
            a.shift(op, size, dst, src, count);
        });
    }
}
