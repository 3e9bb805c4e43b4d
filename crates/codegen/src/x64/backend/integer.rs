//! Integer arithmetic, and conversions among integers and references.

use asm::x64::*;
use optimizer::ir::{Access, BinaryOp, Kind, Node, Op, UnaryOp};

use super::Selector;
use super::address::Source;
use super::registers::set_of;
use super::size_of;
use crate::backend::mir::Role;

impl Selector<'_> {
    pub(super) fn select_integer_unary(&mut self, node: Node, op: UnaryOp) {
        let x = self.graph.input(node, 0);
        let (from, size) = (size_of(self.graph.kind(x)), size_of(self.graph.kind(node)));
        let shift = self.out.context.heap.references.address_shift();
        match op {
            UnaryOp::Neg => self.in_place(node, x, size, move |a, dst| a.unary(Unary::Neg, size, dst)),
            UnaryOp::Not => self.in_place(node, x, size, move |a, dst| a.unary(Unary::Not, size, dst)),
            UnaryOp::ReverseBytes if self.out.context.features.movbe && self.is_foldable(x) => {
                let (src, dst) = (self.address(x, Role::Use), self.result(node));
                self.pure(move |e| e.asm.movbe(size, e.gpr(dst), e.mem(src)));
            }
            UnaryOp::ReverseBytes => self.in_place(node, x, size, move |a, dst| a.bswap(size, dst)),
            UnaryOp::Abs => {
                let (src, dst) = (self.late_input(x), self.result(node));
                self.pure(move |e| {
                    e.asm.mov(size, e.gpr(dst), e.gpr(src));
                    e.asm.unary(Unary::Neg, size, e.gpr(dst));
                    e.asm.cmov(Cond::Less, size, e.gpr(dst), e.gpr(src));
                });
            }
            UnaryOp::LeadingZeros => self.with_source(node, x, move |a, dst, src| a.lzcnt(from, dst, src)),
            UnaryOp::TrailingZeros => self.with_source(node, x, move |a, dst, src| a.tzcnt(from, dst, src)),
            UnaryOp::BitCount => self.with_source(node, x, move |a, dst, src| a.popcnt(from, dst, src)),
            UnaryOp::SignExtend8 => self.with_source(node, x, move |a, dst, src| a.movsx(size, S8, dst, src)),
            UnaryOp::SignExtend16 => self.with_source(node, x, move |a, dst, src| a.movsx(size, S16, dst, src)),
            UnaryOp::Convert if from < size && self.graph.range(x).0 < 0 => {
                self.with_source(node, x, |a, dst, src| a.movsx(S64, S32, dst, src));
            }
            UnaryOp::Convert | UnaryOp::ZeroExtend if from < size => self.zero_extend(node, x),
            UnaryOp::Convert | UnaryOp::ZeroExtend | UnaryOp::Reinterpret => {
                let (src, dst) = (self.source(x, Role::Use), self.tied_result(node));
                self.pure(move |e| {
                    if e.source(src) != e.rm(dst) || size == S32 && e.wants_zero_extension(dst) {
                        e.asm.mov(size, e.gpr(dst), e.source(src));
                    }
                });
            }
            UnaryOp::Encode | UnaryOp::Decode if shift == 0 => {}
            UnaryOp::Encode => self.shift_reference(node, x, Shift::Shr, shift),
            UnaryOp::Decode => {
                self.shift_reference(node, x, Shift::Shl, shift);
                self.last_decoded = node;
            }
            _ => unreachable!("{op:?} of an integer"),
        }
    }

    /// Encodes or decodes. Only zeros are shifted out, so a rotation does it too, and needs no copy.
    fn shift_reference(&mut self, node: Node, x: Node, op: Shift, count: u8) {
        let (src, dst) = (self.zero_extended_input(x, Role::Use), self.result(node));
        self.pure(move |e| {
            let (dst, src) = (e.gpr(dst), e.gpr(src));
            if dst != src && e.asm.features.bmi2 {
                return e.asm.rorx(S64, dst, src, if op == Shift::Shr { count } else { 64 - count });
            }
            e.mov(S64, dst, src);
            e.asm.shift_imm(op, S64, dst, count);
        });
    }

    fn zero_extend(&mut self, node: Node, x: Node) {
        if self.is_foldable(x) {
            return self.with_source(node, x, |a, dst, src| a.mov(S32, dst, src));
        }
        let (src, dst) = (self.zero_extended_input(x, Role::Use), self.tied_result(node));
        self.pure(move |e| e.mov(S32, e.gpr(dst), e.gpr(src)));
    }

    /// An instruction that changes a copy of `x`.
    fn in_place(&mut self, node: Node, x: Node, size: Size, emit: impl Fn(&mut Assembler, Gpr) + Copy + 'static) {
        let (src, dst) = (self.value(x, Role::Use), self.tied_result(node));
        self.pure(move |e| {
            let (dst, src) = (e.gpr(dst), e.rm(src));
            if src != dst.into() {
                e.asm.mov(size, dst, src);
            }
            emit(&mut e.asm, dst);
        });
    }

    /// An instruction that reads `x` from anywhere and writes any register.
    fn with_source(&mut self, node: Node, x: Node, emit: impl Fn(&mut Assembler, Gpr, Rm) + Copy + 'static) {
        let (src, dst) = (self.source(x, Role::Use), self.result(node));
        self.pure(move |e| {
            let (dst, src) = (e.gpr(dst), e.source(src));
            emit(&mut e.asm, dst, src);
        });
    }

    pub(super) fn select_integer_binary(&mut self, node: Node, op: BinaryOp) {
        let (x, y) = (self.graph.input(node, 0), self.graph.input(node, 1));
        let size = size_of(self.graph.kind(node));
        match op {
            BinaryOp::Add | BinaryOp::Sub if self.select_with_carry(node, op) => {}
            BinaryOp::Mul | BinaryOp::MulHigh | BinaryOp::UnsignedMulHigh if self.select_whole_product(node) => {}
            BinaryOp::Add => self.add(node, x, y, size),
            BinaryOp::Sub => self.alu(node, Alu::Sub, x, y, size),
            BinaryOp::And => self.and(node, x, y, size),
            BinaryOp::Or => self.alu(node, Alu::Or, x, y, size),
            BinaryOp::Xor => self.alu(node, Alu::Xor, x, y, size),
            BinaryOp::Mul => self.multiply(node, x, y, size),
            BinaryOp::Shl => self.shift(node, Shift::Shl, x, y, size),
            BinaryOp::Shr => self.shift(node, Shift::Sar, x, y, size),
            BinaryOp::UShr => self.shift(node, Shift::Shr, x, y, size),
            BinaryOp::RotateLeft => self.shift(node, Shift::Rol, x, y, size),
            BinaryOp::Div | BinaryOp::Rem | BinaryOp::UnsignedDiv | BinaryOp::UnsignedRem => {
                self.divide(node, op, x, y, size)
            }
            BinaryOp::MulHigh | BinaryOp::UnsignedMulHigh => {
                let op = if op == BinaryOp::MulHigh { Unary::Imul } else { Unary::Mul };
                let (copied, kept) = if self.graph.as_constant(y).is_some() { (y, x) } else { (x, y) };
                self.fixed_input(copied, RAX.0);
                let factor = self.source(kept, Role::Use);
                self.fixed_result(node, RDX.0);
                self.pure(move |e| e.asm.unary(op, size, e.source(factor)));
            }
            BinaryOp::Min | BinaryOp::Max => {
                let loses = if op == BinaryOp::Min { Cond::Greater } else { Cond::Less };
                self.two_address(node, x, y, size, true, move |a, dst, src| {
                    a.cmp(size, dst, src);
                    a.cmov(loses, size, dst, src);
                });
            }
        }
    }

    /// `dst = x; dst op= y`
    fn two_address(
        &mut self,
        node: Node,
        x: Node,
        y: Node,
        size: Size,
        commutes: bool,
        emit: impl Fn(&mut Assembler, Gpr, Rm) + Copy + 'static,
    ) {
        let (x, y) = if commutes && self.is_foldable(x) && !self.is_foldable(y) { (y, x) } else { (x, y) };
        let left = self.value(x, Role::Use);
        let right = self.source(y, if commutes && !self.is_foldable(y) { Role::Use } else { Role::LateUse });
        let dst = self.tied_result(node);
        self.pure(move |e| {
            let (dst, left, right) = (e.gpr(dst), e.rm(left), e.source(right));
            let (left, right) = if right == dst.into() { (right, left) } else { (left, right) };
            if left != dst.into() {
                e.asm.mov(size, dst, left);
            }
            emit(&mut e.asm, dst, right);
        });
    }

    fn alu(&mut self, node: Node, op: Alu, x: Node, y: Node, size: Size) {
        match self.immediate(y) {
            Some(value) => self.in_place(node, x, size, move |a, dst| a.alu_imm(op, size, dst, value)),
            None => self.two_address(node, x, y, size, op != Alu::Sub, move |a, dst, src| a.alu(op, size, dst, src)),
        }
    }

    /// `index` and the scale, if `node` is a small left shift that nothing else uses.
    fn scaled(&self, node: Node) -> Option<(Node, u8)> {
        match self.with_constant(node, BinaryOp::Shl) {
            Some((index, count @ 1..=3)) if self.owns(node) => Some((index, 1 << count)),
            _ => None,
        }
    }

    fn add(&mut self, node: Node, x: Node, y: Node, size: Size) {
        if let Some(value) = self.immediate(y) {
            if let Some((index, scale)) = self.scaled(x) {
                let (index, dst) = (self.input(index), self.result(node));
                return self.pure(move |e| {
                    let index = e.gpr(index);
                    let sum = if scale == 2 {
                        Mem::indexed(index, index, 1, value)
                    } else {
                        Mem::scaled(index, scale, value)
                    };
                    e.asm.lea(size, e.gpr(dst), sum);
                });
            }
            let (src, dst) = (self.input(x), self.result(node));
            return self.pure(move |e| match (e.gpr(dst), e.gpr(src)) {
                (dst, src) if dst == src => e.asm.add_imm(size, dst, value),
                (dst, src) => e.asm.lea(size, dst, Mem::base(src, value)),
            });
        }
        let base_and_scaled = |base, other| Some((base, self.scaled(other)?));
        if let Some((base, (index, scale))) = base_and_scaled(x, y).or(base_and_scaled(y, x)) {
            let (base, index, dst) = (self.input(base), self.input(index), self.result(node));
            return self.pure(move |e| e.asm.lea(size, e.gpr(dst), Mem::indexed(e.gpr(base), e.gpr(index), scale, 0)));
        }
        if self.is_foldable(x) || self.is_foldable(y) {
            return self.alu(node, Alu::Add, x, y, size);
        }
        let (left, right, dst) = (self.value(x, Role::Use), self.value(y, Role::Use), self.result(node));
        self.pure(move |e| match (e.gpr(dst), e.rm(left), e.rm(right)) {
            (dst, same, other) | (dst, other, same) if same == dst.into() => e.asm.add(size, dst, other),
            (dst, Rm::Reg(left), Rm::Reg(right)) => e.asm.lea(size, dst, Mem::indexed(Gpr(left), Gpr(right), 1, 0)),
            (dst, left, right) => {
                e.asm.mov(size, dst, left);
                e.asm.add(size, dst, right);
            }
        });
    }

    fn and(&mut self, node: Node, x: Node, y: Node, size: Size) {
        match self.graph.as_constant(y) {
            Some(0xff) if self.foldable_load(x).is_some() => {
                let (src, dst) = (self.address(x, Role::Use), self.result(node));
                return self.pure(move |e| e.asm.movzx(S8, e.gpr(dst), e.mem(src)));
            }
            Some(0xff) => return self.with_source(node, x, |a, dst, src| a.movzx(S8, dst, src)),
            Some(0xffff) => return self.with_source(node, x, |a, dst, src| a.movzx(S16, dst, src)),
            Some(0xffff_ffff) if self.is_widened_int(x) => return self.zero_extend(node, self.graph.input(x, 0)),
            Some(0xffff_ffff) => return self.with_source(node, x, |a, dst, src| a.mov(S32, dst, src)),
            Some(0..=0x7fff_ffff) => return self.alu(node, Alu::And, x, y, S32),
            _ => {}
        }
        for (x, y) in [(x, y), (y, x)] {
            if self.foldable_load(y) == Some(Access::U32) {
                let (left, right, dst) = (self.input(x), self.address(y, Role::LateUse), self.tied_result(node));
                return self.pure(move |e| {
                    e.mov(S32, e.gpr(dst), e.gpr(left));
                    e.asm.and(S32, e.gpr(dst), e.mem(right));
                });
            }
        }
        if self.out.context.features.bmi1 {
            for (x, y) in [(x, y), (y, x)] {
                if self.graph.op(y) == Op::Unary(UnaryOp::Not) && self.owns(y) {
                    let inverted = self.input(self.graph.input(y, 0));
                    let (src, dst) = (self.source(x, Role::Use), self.result(node));
                    return self.pure(move |e| e.asm.andn(size, e.gpr(dst), e.gpr(inverted), e.source(src)));
                }
                if self.with_constant(y, BinaryOp::Add) == Some((x, -1)) {
                    return self.with_source(node, x, move |a, dst, src| a.blsr(size, dst, src));
                }
                if self.graph.op(y) == Op::Unary(UnaryOp::Neg) && self.graph.input(y, 0) == x {
                    return self.with_source(node, x, move |a, dst, src| a.blsi(size, dst, src));
                }
            }
        }
        self.alu(node, Alu::And, x, y, size);
    }

    fn is_widened_int(&self, node: Node) -> bool {
        self.graph.op(node) == Op::Unary(UnaryOp::Convert)
            && self.graph.kind(self.graph.input(node, 0)) == Kind::Int
            && self.owns(node)
    }

    fn multiply(&mut self, node: Node, x: Node, y: Node, size: Size) {
        match self.immediate(y) {
            Some(factor @ (3 | 5 | 9)) => {
                let (src, dst) = (self.input(x), self.result(node));
                self.pure(move |e| {
                    e.asm.lea(size, e.gpr(dst), Mem::indexed(e.gpr(src), e.gpr(src), factor as u8 - 1, 0))
                });
            }
            // Two cycles instead of three, which counts in hash loops.
            Some(factor @ 7..0x4000_0000) if (factor + 1).count_ones() == 1 || (factor - 1).count_ones() == 1 => {
                let (op, power) =
                    if (factor + 1).count_ones() == 1 { (Alu::Sub, factor + 1) } else { (Alu::Add, factor - 1) };
                let (src, dst) = (self.late_input(x), self.result(node));
                self.pure(move |e| {
                    e.asm.mov(size, e.gpr(dst), e.gpr(src));
                    e.asm.shift_imm(Shift::Shl, size, e.gpr(dst), power.ilog2() as u8);
                    e.asm.alu(op, size, e.gpr(dst), e.gpr(src));
                });
            }
            Some(factor) => self.with_source(node, x, move |a, dst, src| a.imul_imm(size, dst, src, factor)),
            None => self.two_address(node, x, y, size, true, move |a, dst, src| a.imul(size, dst, src)),
        }
    }

    fn shift(&mut self, node: Node, op: Shift, x: Node, mut count: Node, size: Size) {
        let (bits, has_bmi2) = (size.bytes() as i64 * 8, self.out.context.features.bmi2);
        if let Some(count) = self.graph.as_constant(count).map(|count| (count & (bits - 1)) as u8) {
            if op == Shift::Rol && has_bmi2 {
                return self.with_source(node, x, move |a, dst, src| {
                    a.rorx(size, dst, src, count.wrapping_neg() & (bits - 1) as u8)
                });
            }
            if op == Shift::Shl && count == 1 {
                let (src, dst) = (self.input(x), self.result(node));
                return self.pure(move |e| e.asm.lea(size, e.gpr(dst), Mem::indexed(e.gpr(src), e.gpr(src), 1, 0)));
            }
            return self.in_place(node, x, size, move |a, dst| a.shift_imm(op, size, dst, count));
        }
        if let Some((unmasked, mask)) = self.with_constant(count, BinaryOp::And)
            && mask & (bits - 1) == bits - 1
            && self.owns(count)
        {
            count = unmasked;
        }
        if op != Shift::Rol && has_bmi2 {
            let (count, src, dst) = (self.input(count), self.source(x, Role::Use), self.result(node));
            return self.pure(move |e| e.asm.shiftx(op, size, e.gpr(dst), e.source(src), e.gpr(count)));
        }
        self.fixed_input(count, RCX.0);
        self.in_place(node, x, size, move |a, dst| a.shift_cl(op, size, dst));
    }

    fn divide(&mut self, node: Node, op: BinaryOp, x: Node, y: Node, size: Size) {
        let (dividends, divisors) = (self.graph.range(x), self.graph.range(y));
        let is_signed = matches!(op, BinaryOp::Div | BinaryOp::Rem) && (dividends.0 < 0 || divisors.0 < 0);
        let may_overflow =
            is_signed && dividends.0 == self.graph.kind(x).limits().0 && (divisors.0..=divisors.1).contains(&-1);
        self.clobber(set_of(&[RAX, RDX]));
        self.fixed_input(x, RAX.0);
        let divisor = Source::Value(self.value(y, Role::Use));
        self.fixed_result(node, if matches!(op, BinaryOp::Div | BinaryOp::UnsignedDiv) { RAX.0 } else { RDX.0 });
        self.pure(move |e| {
            let done = may_overflow.then(|| {
                let (by_minus_one, done) = e.slow_path(move |e| {
                    e.asm.unary(Unary::Neg, size, RAX);
                    e.asm.zero(RDX);
                });
                e.asm.cmp_imm(size, e.source(divisor), -1);
                e.asm.jcc(Cond::Equal, by_minus_one);
                done
            });
            if is_signed {
                e.asm.sign_extend_rax(size)
            } else {
                e.asm.zero(RDX)
            }
            e.asm.unary(if is_signed { Unary::Idiv } else { Unary::Div }, size, e.source(divisor));
            done.inspect(|&done| e.asm.bind(done));
        });
    }
}
