//! Scalar floating point, and conversions to and from it.

use asm::x64::*;
use optimizer::ir::{self, BinaryOp, Kind, Node, UnaryOp};

use super::Selector;
use super::{precision_of, size_of};
use crate::backend::mir::{Constant, Constraint, Rep, Role};
use crate::backend::selection::Opd;

impl Selector<'_> {
    pub(super) fn select_float_unary(&mut self, node: Node, op: UnaryOp) {
        let x = self.graph.input(node, 0);
        let (from, to) = (self.graph.kind(x), self.graph.kind(node));
        let precision = precision_of(from);
        let sign = 1 << (from.bits() - 1);
        match op {
            UnaryOp::Neg => self.with_bits(node, x, ops::XORPS, sign),
            UnaryOp::Abs => self.with_bits(node, x, ops::ANDPS, sign - 1),
            UnaryOp::Sqrt => self.between_vectors(node, x, move |a, dst, src| a.sqrt(precision, dst, src)),
            UnaryOp::Rint | UnaryOp::Floor | UnaryOp::Ceil => {
                const QUIETLY: u8 = 8;
                let mode = QUIETLY | u8::from(op == UnaryOp::Floor) | u8::from(op == UnaryOp::Ceil) << 1;
                let op = precision.pick(ops::ROUNDSS, ops::ROUNDSD);
                self.between_vectors(node, x, move |a, dst, src| a.simd3_imm(op, dst, src, src, mode));
            }
            UnaryOp::Convert if from.is_floating() && to.is_floating() => {
                self.between_vectors(node, x, move |a, dst, src| a.convert_precision(precision, dst, src));
            }
            UnaryOp::Convert if to.is_floating() => {
                let (src, dst) = (self.source(x, Role::Use), self.result(node));
                self.pure(move |e| e.asm.int_to_float(precision_of(to), size_of(from), e.xmm(dst), e.source(src)));
            }
            UnaryOp::Convert => self.float_to_integer(node, x, precision, size_of(to)),
            UnaryOp::Reinterpret if self.is_foldable(x) => {
                let (src, dst) = (self.address(x, Role::Use), self.result(node));
                self.pure(move |e| match to.is_floating() {
                    true => e.asm.load_float(precision_of(to), e.xmm(dst), e.mem(src)),
                    false => e.asm.load(size_of(to), e.gpr(dst), e.mem(src)),
                });
            }
            UnaryOp::Reinterpret => {
                let (src, dst) = (self.input(x), self.result(node));
                self.pure(move |e| match to.is_floating() {
                    true => e.asm.move_to_xmm(size_of(to), e.xmm(dst), e.gpr(src)),
                    false => e.asm.move_from_xmm(size_of(to), e.gpr(dst), e.xmm(src)),
                });
            }
            _ => unreachable!("{op:?} of a {from:?}"),
        }
    }

    fn between_vectors(&mut self, node: Node, x: Node, emit: impl Fn(&mut Assembler, Xmm, Xmm) + Copy + 'static) {
        let (src, dst) = (self.input(x), self.float_result(node));
        self.pure(move |e| {
            let (dst, src) = (e.xmm(dst), e.xmm(src));
            emit(&mut e.asm, dst, src);
        });
    }

    fn float_result(&mut self, node: Node) -> Opd {
        if self.out.context.features.avx { self.result(node) } else { self.tied_result(node) }
    }

    /// The role of a second source, which SSE reads after it has copied the first to the result.
    fn second_role(&self) -> Role {
        if self.out.context.features.avx { Role::Use } else { Role::LateUse }
    }

    fn with_bits(&mut self, node: Node, x: Node, op: VecOp, bits: u64) {
        let bits = self.constant(Rep::Float64, Constant::Bits(bits as i64));
        let (src, bits) = (self.input(x), self.operand_of(bits, self.second_role(), Constraint::RegisterOrMemory));
        let dst = self.float_result(node);
        self.pure(move |e| e.asm.simd3(op, e.xmm(dst), e.xmm(src), e.rm(bits)));
    }

    fn float_to_integer(&mut self, node: Node, x: Node, precision: Precision, size: Size) {
        let (src, dst) = (self.input(x), self.result(node));
        self.pure(move |e| {
            let (src, dst) = (e.xmm(src), e.gpr(dst));
            let (saturate, done) = e.slow_path(move |e| {
                let (not_a_number, bits) = (e.asm.new_label(), if precision == Precision::Single { S32 } else { S64 });
                e.asm.zero(dst);
                e.asm.compare_float(precision, src, src);
                e.asm.jcc(Cond::Parity, not_a_number);
                // The greatest integer plus the sign bit.
                e.asm.move_from_xmm(bits, dst, src);
                e.asm.shift_imm(Shift::Shr, bits, dst, bits.bytes() as u8 * 8 - 1);
                e.asm.unary(Unary::Dec, size, dst);
                e.asm.bit_imm(BitOp::Complement, size, dst, size.bytes() as u8 * 8 - 1);
                e.asm.bind(not_a_number);
            });
            e.asm.truncate_to_int(size, precision, dst, src);
            // Only the least integer, which stands for any failure, overflows here.
            e.asm.cmp_imm(size, dst, 1);
            e.asm.jcc(Cond::Overflow, saturate);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_float_binary(&mut self, node: Node, op: BinaryOp) {
        let (x, y) = (self.graph.input(node, 0), self.graph.input(node, 1));
        let precision = precision_of(self.graph.kind(node));
        let instruction = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Sub => FloatOp::Sub,
            BinaryOp::Mul => FloatOp::Mul,
            BinaryOp::Div => FloatOp::Div,
            BinaryOp::Min => return self.extreme(node, FloatOp::Min, x, y, precision),
            BinaryOp::Max => return self.extreme(node, FloatOp::Max, x, y, precision),
            _ => unreachable!("{op:?} of floating-point numbers"),
        };
        let (x, y) = if op.is_commutative() && self.is_foldable(x) && !self.is_foldable(y) { (y, x) } else { (x, y) };
        let (left, right, dst) = (self.input(x), self.source(y, self.second_role()), self.float_result(node));
        self.pure(move |e| e.asm.float(instruction, precision, e.xmm(dst), e.xmm(left), e.source(right)));
    }

    /// The CPU's minimum and maximum give their second operand if one is NaN, or if both are zeros.
    fn extreme(&mut self, node: Node, op: FloatOp, x: Node, y: Node, precision: Precision) {
        let number = |bits: i64| match precision {
            Precision::Single => f32::from_bits(bits as u32).into(),
            Precision::Double => f64::from_bits(bits as u64),
        };
        // Neither holds of such a constant.
        let is_bound = |operand: Node| self.graph.as_constant(operand).is_some_and(|bits| number(bits).abs() > 0.0);
        let Some((bound, other)) = [(x, y), (y, x)].into_iter().find(|&(bound, _)| is_bound(bound)) else {
            return self.extreme_of_any(node, op, x, y, precision);
        };
        let (left, right, dst) = (self.input(bound), self.source(other, self.second_role()), self.float_result(node));
        self.pure(move |e| e.asm.float(op, precision, e.xmm(dst), e.xmm(left), e.source(right)));
    }

    /// Only NaN takes a branch, since equal operands may be frequent and hard to foresee.
    fn extreme_of_any(&mut self, node: Node, op: FloatOp, x: Node, y: Node, precision: Precision) {
        let swapped = (!self.out.context.features.avx512).then(|| self.temp(Rep::Float64));
        let (left, right) = (self.input(x), self.operand(y, self.second_role(), Constraint::Register));
        let dst = self.float_result(node);
        self.pure(move |e| {
            let (dst, left, right) = (e.xmm(dst), e.xmm(left), e.xmm(right));
            let done = e.asm.new_label();
            let unordered = e.out_of_line(move |e| {
                e.asm.float(FloatOp::Add, precision, dst, left, right);
                e.asm.jmp(done);
            });
            e.asm.compare_float(precision, left, right);
            e.asm.jcc(Cond::Parity, unordered);
            if let Some(swapped) = swapped.map(|swapped| e.xmm(swapped)) {
                // The two orders disagree only about the sign of zero.
                e.asm.float(op, precision, swapped, right, left);
                e.asm.float(op, precision, dst, left, right);
                e.asm.simd3(if op == FloatOp::Min { ops::ORPS } else { ops::ANDPS }, dst, dst, swapped);
            } else {
                let range = precision.pick(ops::RANGESS, ops::RANGESD);
                e.asm.simd3_imm(range, dst, left, right, ops::range_of_extreme(op == FloatOp::Max));
            }
            e.asm.bind(done);
        });
    }

    pub(super) fn select_fma(&mut self, node: Node) {
        let &[x, y, z] = self.graph.inputs(node) else { unreachable!("three inputs") };
        let (x, y) = if self.is_foldable(x) { (y, x) } else { (x, y) };
        let op = precision_of(self.graph.kind(node)).pick(ops::FMADD231SS, ops::FMADD231SD);
        let (sum, left, right, dst) =
            (self.input(z), self.late_input(x), self.source(y, Role::LateUse), self.tied_result(node));
        self.pure(move |e| {
            e.asm.move_xmm(e.xmm(dst), e.xmm(sum));
            e.asm.vop3(op, VecLen::L128, e.xmm(dst), e.xmm(left), e.source(right));
        });
    }

    /// Selects by a mask if numbers of the result's own kind are compared, and says whether it did.
    pub(super) fn select_float_choice(&mut self, node: Node, cond: ir::Cond) -> bool {
        use ir::Cond::*;
        let &[x, y, then, otherwise] = self.graph.inputs(node) else { unreachable!("four inputs") };
        let kind = self.graph.kind(node);
        if self.graph.kind(x) != kind {
            return false;
        }
        let (cond, then, otherwise) = match cond {
            Ne | FNotLt | FNotGt | FNotLe | FNotGe => (cond.negated(), otherwise, then),
            _ => (cond, then, otherwise),
        };
        let (cond, x, y) = if matches!(cond, FGt | FGe) { (cond.swapped(), y, x) } else { (cond, x, y) };
        let precision = precision_of(kind);
        if cond == FLt && ((then, otherwise) == (x, y) || (then, otherwise) == (y, x)) {
            let op = if then == x { FloatOp::Min } else { FloatOp::Max };
            let (left, right, dst) =
                (self.input(then), self.source(otherwise, self.second_role()), self.float_result(node));
            self.pure(move |e| e.asm.float(op, precision, e.xmm(dst), e.xmm(left), e.source(right)));
            return true;
        }
        if !self.out.context.features.avx {
            return false;
        }
        let predicate = u8::from(cond == FLt) + 2 * u8::from(cond == FLe);
        let [x, y, then, otherwise] =
            [x, y, then, otherwise].map(|input| self.operand(input, Role::Use, Constraint::Restricted));
        let mask = self.out.function.new_vreg(if kind == Kind::Float { Rep::Float32 } else { Rep::Float64 });
        let mask = self.operand_of(mask, Role::Temp, Constraint::Restricted);
        let dst = self.operand(node, Role::Def, Constraint::Restricted);
        self.pure(move |e| {
            e.asm.simd3_imm(precision.pick(ops::CMPSS, ops::CMPSD), e.xmm(mask), e.xmm(x), e.xmm(y), predicate);
            let blend = precision.pick(ops::BLENDVPS, ops::BLENDVPD);
            e.asm.vop4(blend, VecLen::L128, e.xmm(dst), e.xmm(otherwise), e.xmm(then), e.xmm(mask));
        });
        true
    }
}
