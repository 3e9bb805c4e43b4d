//! Comparisons, fused with the branches, guards and selections that use them.

use asm::aarch64::*;
use optimizer::ir::{self, BinaryOp, Node, Op};

use super::integer::Second;
use super::{Emitter, Selector, size_of};
use crate::backend::mir::SiteKind;
use crate::backend::selection::{Handler, Opd};

#[derive(Clone, Copy)]
enum Comparison {
    Integer(Alu, Size, Opd, Second),
    Float(Size, Opd, Opd),
}

pub(super) fn condition(cond: ir::Cond) -> Cond {
    use ir::Cond::*;
    match cond {
        Eq => Cond::Eq,
        Ne => Cond::Ne,
        Lt | FNotGe => Cond::Lt,
        Ge | FGe => Cond::Ge,
        Gt | FGt => Cond::Gt,
        Le | FNotGt => Cond::Le,
        Below | FLt => Cond::Lo,
        AboveEq | FNotLt => Cond::Hs,
        Above | FNotLe => Cond::Hi,
        BelowEq | FLe => Cond::Ls,
    }
}

impl Selector<'_> {
    /// Compares the first two inputs of `node`.
    fn comparison(&mut self, node: Node, cond: ir::Cond) -> Comparison {
        let graph = self.graph;
        let (x, y) = (graph.input(node, 0), graph.input(node, 1));
        let size = size_of(graph.kind(x));
        if graph.kind(x).is_floating() {
            return Comparison::Float(size, self.input(x), self.input(y));
        }
        let tests_bits = matches!(cond, ir::Cond::Eq | ir::Cond::Ne)
            && graph.as_constant(y) == Some(0)
            && graph.op(x) == Op::Binary(BinaryOp::And)
            && self.owns(x);
        let (op, x, y) = if tests_bits { (Alu::Ands, graph.input(x, 0), graph.input(x, 1)) } else { (Alu::Subs, x, y) };
        Comparison::Integer(op, size, self.input(x), self.second(op, size, y))
    }

    pub(super) fn select_branch(&mut self, node: Node, cond: ir::Cond) {
        let (comparison, cond) = (self.comparison(node, cond), condition(cond));
        let (then, otherwise) = (self.successor(0), self.successor(1));
        self.effect(move |e| {
            e.branch(then, otherwise, |e, holds, target| {
                e.jump_if(comparison, if holds { cond } else { cond.negate() }, target)
            });
        });
    }

    pub(super) fn select_guard(&mut self, node: Node, cond: ir::Cond) {
        if self.defer_null_check(node, cond) {
            return;
        }
        let (comparison, site) = (self.comparison(node, cond), self.site(node, SiteKind::Exits, Handler::Deoptimize));
        self.effect(move |e| {
            let exit = e.exit(site);
            e.jump_if(comparison, condition(cond).negate(), exit);
        });
    }

    pub(super) fn select_choice(&mut self, node: Node, cond: ir::Cond) {
        let (graph, size) = (self.graph, size_of(self.graph.kind(node)));
        let (then, otherwise) = (graph.input(node, 2), graph.input(node, 3));
        let (comparison, cond) = (self.comparison(node, cond), condition(cond));
        if graph.kind(node).is_floating() {
            let (then, otherwise, dst) = (self.input(then), self.input(otherwise), self.result(node));
            return self.pure(move |e| {
                e.compare(comparison);
                e.asm.fcsel(cond, size, e.vr(dst), e.vr(then), e.vr(otherwise));
            });
        }
        let is_unit = |value: Node| matches!(graph.as_constant(value), Some(1 | -1));
        let (cond, then, otherwise) =
            if is_unit(then) { (cond.negate(), otherwise, then) } else { (cond, then, otherwise) };
        let (choice, otherwise) = match graph.as_constant(otherwise) {
            Some(1) => (Choice::Incremented, None),
            Some(-1) => (Choice::Inverted, None),
            _ => (Choice::Plain, self.input_or_zero(otherwise)),
        };
        let (then, dst) = (self.input_or_zero(then), self.result(node));
        self.pure(move |e| {
            e.compare(comparison);
            e.asm.choose(choice, cond, size, e.gpr(dst), e.gpr_or_zero(then), e.gpr_or_zero(otherwise));
        });
    }
}

impl Emitter<'_> {
    fn compare(&mut self, comparison: Comparison) {
        match comparison {
            Comparison::Integer(op, size, left, right) => self.alu(op, size, ZR, left, right),
            Comparison::Float(precision, left, right) => self.asm.fcmp(precision, self.vr(left), self.vr(right)),
        }
    }

    fn jump_if(&mut self, comparison: Comparison, cond: Cond, target: Label) {
        match (comparison, cond) {
            (Comparison::Integer(Alu::Subs, size, x, Second::Immediate(0)), Cond::Eq) => {
                self.asm.cbz(size, self.gpr(x), target)
            }
            (Comparison::Integer(Alu::Subs, size, x, Second::Immediate(0)), Cond::Ne) => {
                self.asm.cbnz(size, self.gpr(x), target)
            }
            _ => {
                self.compare(comparison);
                self.asm.jcc(cond, target);
            }
        }
    }
}
