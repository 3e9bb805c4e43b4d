//! Carries out several nodes in one instruction: operations under a mask, and logic on three operands.

use asm::x64::ops::*;
use layout::Primitive;
use optimizer::ir::{BitwiseOp, Kind, LaneOp, Node, Op, VectorOp};

use super::sequence::{In, Instruction, Sequence};
use crate::backend::mir::VReg;

/// The truth tables of the three operands of `vpternlog`.
const OPERAND_TABLES: [u8; 3] = [0xf0, 0xcc, 0xaa];

fn apply(op: BitwiseOp, x: u8, y: u8) -> u8 {
    match op {
        BitwiseOp::And => x & y,
        BitwiseOp::Or => x | y,
        BitwiseOp::Xor => x ^ y,
        BitwiseOp::AndNot => x & !y,
    }
}

impl Sequence<'_, '_> {
    /// The operation of a node that only the current one uses.
    fn owned(&self, node: Node) -> Option<VectorOp> {
        match self.selector.graph.op(node) {
            Op::Vector(op) if self.selector.owns(node) => Some(op),
            _ => None,
        }
    }

    fn is_zero(&self, node: Node) -> bool {
        self.selector.graph.as_vector_constant(node).is_some_and(|bytes| bytes.iter().all(|&byte| byte == 0))
    }

    pub(super) fn fused(&mut self, node: Node, op: VectorOp) -> Option<VReg> {
        let graph = self.selector.graph;
        match (op, graph.inputs(node)) {
            (VectorOp::Blend(lane), &[kept, chosen, mask]) => self.masked(lane, kept, chosen, mask),
            (VectorOp::Bitwise(BitwiseOp::And), &[x, y]) if graph.kind(node) == Kind::Mask => {
                self.compare_under(x, y).or_else(|| self.compare_under(y, x))
            }
            (VectorOp::Bitwise(op), &[x, y]) if self.is_avx512 && self.bytes > 0 => {
                // An operand that takes in one of its own is one instruction already.
                let takes_in =
                    |node| graph.inputs(node).iter().any(|&it| matches!(self.owned(it), Some(VectorOp::Bitwise(_))));
                if takes_in(x)
                    && let Some(result) = self.ternary(y, x, |y, x| apply(op, x, y))
                {
                    return Some(result);
                }
                self.ternary(x, y, |x, y| apply(op, x, y)).or_else(|| self.ternary(y, x, |y, x| apply(op, x, y)))
            }
            _ => None,
        }
    }

    fn compare_under(&mut self, mask: Node, comparison: Node) -> Option<VReg> {
        let graph = self.selector.graph;
        let VectorOp::Compare(cond, lane) = self.owned(comparison)? else { return None };
        let (x, y, mask) = (graph.input(comparison, 0), graph.input(comparison, 1), self.register(mask));
        Some(self.at(graph.kind(x).vector_bytes()).exact_compare(cond, lane, x.into(), y.into(), Some(mask)))
    }

    fn ternary(&mut self, inner: Node, other: Node, outer: impl Fn(u8, u8) -> u8) -> Option<VReg> {
        let graph = self.selector.graph;
        let VectorOp::Bitwise(op) = self.owned(inner)? else { return None };
        // The first operand is overwritten, and the last may be in memory.
        let mut operands = [(graph.input(inner, 0), 0), (graph.input(inner, 1), 1), (other, 2)];
        operands.sort_by_key(|&(node, _)| (self.is_in_memory(node.into()), !self.selector.owns(node)));
        let mut tables = [0; 3];
        operands.iter().zip(OPERAND_TABLES).for_each(|(&(_, place), table)| tables[place] = table);
        let [first, second, third] = operands.map(|(node, _)| In::Node(node));
        let instruction = Instruction::binary(PTERNLOGD, second, third);
        let table = outer(apply(op, tables[0], tables[1]), tables[2]);
        Some(self.emit(Instruction { initial: Some(first), ..instruction.imm(table) }))
    }

    fn masked(&mut self, lane: Primitive, kept: Node, chosen: Node, mask: Node) -> Option<VReg> {
        let (graph, mask) = (self.selector.graph, self.register(mask));
        let single = match (self.owned(chosen), graph.inputs(chosen)) {
            (Some(VectorOp::Lanewise(op, own)), &[x, y]) if own.size() == lane.size() => Some((op, own, x, y)),
            _ => None,
        };
        if let Some((op, own, x, y)) = single {
            if self.is_avx512
                && let Some(instruction) = self.native(op, own)
            {
                let instruction = Instruction::binary(instruction, x, y);
                let is_zeroing = self.is_zero(kept);
                return Some(self.emit(if is_zeroing {
                    instruction.zeroing(mask)
                } else {
                    instruction.merging(mask, kept)
                }));
            }
            // Adding zero is cheaper than a blend.
            if matches!(op, LaneOp::Add | LaneOp::Sub) && !own.is_floating() && x == kept {
                let step = self.keep(lane, y, mask);
                return Some(self.binary(op, own, x, step));
            }
        }
        if self.is_zero(kept) {
            let chosen = self.register(chosen);
            return Some(self.keep(lane, chosen, mask));
        }
        (self.is_zero(chosen) && !self.is_avx512).then(|| self.op2(PANDN, mask, kept))
    }
}
