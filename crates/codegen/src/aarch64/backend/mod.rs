//! Instruction selection and emission for optimized code. Each file selects one family of operations.

mod compare;
mod copies;
mod float;
mod integer;
#[cfg(any(target_arch = "aarch64", test))]
mod listing;
mod machine;
mod memory;
mod objects;
mod vector;

use asm::aarch64::*;
#[cfg(any(target_arch = "aarch64", test))]
pub use listing::disassemble;
use optimizer::ir::{Kind, Node, Op};

use super::{Aarch64, THREAD, emit};
use crate::backend::mir::Reg;
use crate::backend::selection::Opd;

type Selector<'a> = crate::backend::select::Selector<'a, Aarch64>;
type Emitter<'a> = crate::backend::emitter::Emitter<'a, Aarch64>;

/// The allocator numbers the general registers first, and the vector registers from here.
const FIRST_VECTOR: Reg = 32;

/// The operand size or precision of a scalar.
fn size_of(kind: Kind) -> Size {
    if kind.bits() == 32 { S32 } else { S64 }
}

impl Selector<'_> {
    fn select_for_aarch64(&mut self, node: Node) {
        let kind = self.graph.kind(node);
        match self.graph.op(node) {
            Op::Thread => {
                let dst = self.result(node);
                self.pure(move |e| e.asm.mov(S64, e.gpr(dst), THREAD));
            }
            Op::Unary(op) if kind.is_floating() || self.graph.kind(self.graph.input(node, 0)).is_floating() => {
                self.select_float_unary(node, op);
            }
            Op::Unary(op) => self.select_integer_unary(node, op),
            Op::Binary(op) if kind.is_floating() => self.select_float_binary(node, op),
            Op::Binary(op) => self.select_integer_binary(node, op),
            Op::Fma => self.select_fma(node),
            Op::Select(cond) => self.select_choice(node, cond),
            Op::Vector(op) => self.select_vector(node, op),
            Op::LoadLanes(selection, _) | Op::StoreLanes(selection, _) => self.select_lanes_access(node, selection),

            Op::Load(mem) => self.select_load(node, mem),
            Op::Store(mem) => self.select_store(node, mem),
            Op::Atomic(op, mem) => self.select_atomic(node, op, mem),
            Op::Prefetch(_) => self.select_prefetch(node),
            Op::Address(_) => self.select_address(node),
            Op::CardMark(_) => self.select_card_mark(node),
            Op::Fence(fence) => self.effect(move |e| emit::fence(&mut e.asm, fence)),
            Op::Guard(cond, _) => self.select_guard(node, cond),
            Op::Branch(cond) => self.select_branch(node, cond),
            Op::New { class, size, is_value, .. } => {
                self.select_new(node, layout::header::initial(class, is_value), size)
            }
            Op::NewArray { shift, .. } => self.select_new_array(node, shift),
            Op::Lock => self.select_lock(node),
            Op::Unlock => self.select_unlock(node),
            op => unreachable!("{op:?} has no selection on AArch64"),
        }
    }
}

impl Emitter<'_> {
    fn gpr(&self, operand: Opd) -> Gpr {
        debug_assert!(self.reg(operand) < FIRST_VECTOR);
        Gpr(self.reg(operand))
    }

    fn vr(&self, operand: Opd) -> Vr {
        Vr(self.reg(operand) - FIRST_VECTOR)
    }

    /// An operand that is absent if it is zero.
    fn gpr_or_zero(&self, operand: Option<Opd>) -> Gpr {
        operand.map_or(ZR, |operand| self.gpr(operand))
    }
}

impl Selector<'_> {
    fn input_or_zero(&mut self, node: Node) -> Option<Opd> {
        (self.graph.as_constant(node) != Some(0)).then(|| self.input(node))
    }
}
