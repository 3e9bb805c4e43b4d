//! The parts of arithmetic on numbers of several words: carries, and products with both of their halves.

use asm::x64::*;
use optimizer::ir::{self, BinaryOp, Kind, Node, Op, UnaryOp};

use super::{Selector, size_of};
use crate::backend::mir::Role;

/// A number that is 1 if `below` is less than `above` without sign, and else 0.
#[derive(Clone, Copy)]
struct Carry {
    below: Node,
    above: Node,
}

impl Selector<'_> {
    fn as_carry(&self, mut node: Node) -> Option<Carry> {
        let graph = self.graph;
        if matches!(graph.op(node), Op::Unary(UnaryOp::Convert | UnaryOp::ZeroExtend)) && self.owns(node) {
            node = graph.input(node, 0);
        }
        let (Op::Select(cond), &[x, y, then, otherwise]) = (graph.op(node), graph.inputs(node)) else { return None };
        let carry = match (cond, graph.as_constant(then)?, graph.as_constant(otherwise)?) {
            (ir::Cond::Below, 1, 0) | (ir::Cond::AboveEq, 0, 1) => Carry { below: x, above: y },
            (ir::Cond::Above, 1, 0) | (ir::Cond::BelowEq, 0, 1) => Carry { below: y, above: x },
            _ => return None,
        };
        (self.owns(node) && graph.kind(x).is_integer()).then_some(carry)
    }

    /// Selects a sum or a difference if one of its terms is a carry, and says whether it did.
    pub(super) fn select_with_carry(&mut self, node: Node, op: BinaryOp) -> bool {
        let (graph, size) = (self.graph, size_of(self.graph.kind(node)));
        let (x, y) = (graph.input(node, 0), graph.input(node, 1));
        let (rest, Carry { below, above }) = match (self.as_carry(x), self.as_carry(y)) {
            (_, Some(carry)) => (x, carry),
            (Some(carry), _) if op == BinaryOp::Add => (y, carry),
            _ => return false,
        };
        let has_two_terms = graph.op(rest) == Op::Binary(op) && self.owns(rest);
        let (first, second) =
            if has_two_terms { (graph.input(rest, 0), Some(graph.input(rest, 1))) } else { (rest, None) };
        let (first, second) = (self.input(first), second.map(|second| self.late_input(second)));
        let (compared, [below, above]) = (size_of(graph.kind(below)), [below, above].map(|side| self.input(side)));
        let (dst, op) = (self.tied_result(node), if op == BinaryOp::Add { Alu::Adc } else { Alu::Sbb });
        self.pure(move |e| {
            e.asm.cmp(compared, e.gpr(below), e.gpr(above));
            e.mov(size, e.gpr(dst), e.gpr(first));
            match second {
                Some(second) => e.asm.alu(op, size, e.gpr(dst), e.gpr(second)),
                None => e.asm.alu_imm(op, size, e.gpr(dst), 0),
            }
        });
        true
    }

    /// Selects one half of a product if the other follows in this block, or has done so already. Says whether it did.
    pub(super) fn select_whole_product(&mut self, node: Node) -> bool {
        const SEARCH_LIMIT: usize = 24;
        if let Some(index) = self.selected_early.iter().position(|&early| early == node) {
            self.selected_early.swap_remove(index);
            return true;
        }
        let graph = self.graph;
        let (x, y) = (graph.input(node, 0), graph.input(node, 1));
        let is_low = |node: Node| graph.op(node) == Op::Binary(BinaryOp::Mul);
        let is_other_half = |&&other: &&Node| {
            matches!(graph.op(other), Op::Binary(BinaryOp::Mul | BinaryOp::MulHigh | BinaryOp::UnsignedMulHigh))
                && is_low(other) != is_low(node)
                && (graph.inputs(other) == [x, y] || graph.inputs(other) == [y, x])
                && !self.selected_early.contains(&other)
        };
        let following = self.following.iter().take(if graph.kind(node) == Kind::Long { SEARCH_LIMIT } else { 0 });
        let Some(&other) = following.into_iter().find(is_other_half) else { return false };
        let (low, high) = if is_low(node) { (node, other) } else { (other, node) };
        let op = if graph.op(high) == Op::Binary(BinaryOp::MulHigh) { Unary::Imul } else { Unary::Mul };
        self.fixed_input(y, RAX.0);
        let factor = self.value(x, Role::Use);
        self.fixed_result(low, RAX.0);
        self.fixed_result(high, RDX.0);
        self.pure(move |e| e.asm.unary(op, S64, e.rm(factor)));
        self.selected_early.push(other);
        true
    }
}
