//! Scalar floating point, and conversions to and from it.

use asm::aarch64::*;
use optimizer::ir::{BinaryOp, Kind, Node, UnaryOp};

use super::{Selector, size_of};

impl Selector<'_> {
    pub(super) fn select_float_unary(&mut self, node: Node, op: UnaryOp) {
        let x = self.graph.input(node, 0);
        let (source, kind) = (self.graph.kind(x), self.graph.kind(node));
        let (from, to) = (size_of(source), size_of(kind));
        let (src, dst) = (self.input(x), self.result(node));
        let instruction = match op {
            UnaryOp::Neg => FloatUnary::Neg,
            UnaryOp::Abs => FloatUnary::Abs,
            UnaryOp::Sqrt => FloatUnary::Sqrt,
            UnaryOp::Floor => FloatUnary::Floor,
            UnaryOp::Ceil => FloatUnary::Ceil,
            UnaryOp::Rint => FloatUnary::Rint,
            UnaryOp::Convert if !source.is_floating() => {
                return self.pure(move |e| e.asm.int_to_float(to, from, e.vr(dst), e.gpr(src)));
            }
            UnaryOp::Convert if !kind.is_floating() => {
                return self.pure(move |e| e.asm.float_to_int(to, from, e.gpr(dst), e.vr(src)));
            }
            UnaryOp::Convert if kind == Kind::Float => FloatUnary::ToSingle,
            UnaryOp::Convert => FloatUnary::ToDouble,
            UnaryOp::Reinterpret if kind.is_floating() => {
                return self.pure(move |e| e.asm.move_to_vector(to, e.vr(dst), e.gpr(src)));
            }
            UnaryOp::Reinterpret => return self.pure(move |e| e.asm.move_from_vector(to, e.gpr(dst), e.vr(src))),
            _ => unreachable!("{op:?} of a {source:?}"),
        };
        self.pure(move |e| e.asm.float_unary(instruction, from, e.vr(dst), e.vr(src)));
    }

    pub(super) fn select_float_binary(&mut self, node: Node, op: BinaryOp) {
        let instruction = match op {
            BinaryOp::Add => FloatBinary::Add,
            BinaryOp::Sub => FloatBinary::Sub,
            BinaryOp::Mul => FloatBinary::Mul,
            BinaryOp::Div => FloatBinary::Div,
            BinaryOp::Min => FloatBinary::Min,
            BinaryOp::Max => FloatBinary::Max,
            _ => unreachable!("{op:?} of floating-point numbers"),
        };
        let [left, right] = [0, 1].map(|index| self.input(self.graph.input(node, index)));
        let (dst, precision) = (self.result(node), size_of(self.graph.kind(node)));
        self.pure(move |e| e.asm.float(instruction, precision, e.vr(dst), e.vr(left), e.vr(right)));
    }

    pub(super) fn select_fma(&mut self, node: Node) {
        let [left, right, sum] = [0, 1, 2].map(|index| self.input(self.graph.input(node, index)));
        let (dst, precision) = (self.result(node), size_of(self.graph.kind(node)));
        self.pure(move |e| e.asm.fmadd(precision, e.vr(dst), [e.vr(left), e.vr(right)], e.vr(sum)));
    }
}
