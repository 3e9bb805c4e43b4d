//! Instruction selection and emission for optimized code. Each file selects one family of operations.

mod address;
mod compare;
mod copies;
mod emitter;
mod float;
mod integer;
mod listing;
mod machine;
mod memory;
mod objects;
mod registers;
mod vector;
mod wide;

use asm::x64::*;
pub use listing::disassemble;
pub(crate) use listing::fields;
use optimizer::ir::{Fence, Kind, Node, Op};

use super::{THREAD, X64};

type Selector<'a> = crate::backend::select::Selector<'a, X64>;
type Emitter<'a> = crate::backend::emitter::Emitter<'a, X64>;

/// The operand size of a value in a general register.
fn size_of(kind: Kind) -> Size {
    if kind.bits() == 32 { S32 } else { S64 }
}

fn precision_of(kind: Kind) -> Precision {
    if kind == Kind::Float { Precision::Single } else { Precision::Double }
}

impl Selector<'_> {
    fn select_for_x64(&mut self, node: Node) {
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
            Op::Address(_) => self.select_address(node),
            Op::CardMark(_) => self.select_card_mark(node),
            Op::Prefetch(_) => self.select_prefetch(node),
            Op::Fence(Fence::Full) => self.effect(|e| e.asm.store_load_fence()),
            Op::Fence(Fence::SpinWait) => self.effect(|e| e.asm.pause()),
            Op::Fence(Fence::Acquire | Fence::Release | Fence::StoreStore) => {}
            Op::Guard(cond, _) => self.select_guard(node, cond),
            Op::New { class, size, is_value, filled } => {
                self.select_new(node, layout::header::initial(class, is_value), size, filled);
            }
            Op::NewArray { shift, zeroed } => self.select_new_array(node, shift, zeroed),
            Op::Lock => self.select_lock(node),
            Op::Unlock => self.select_unlock(node),
            Op::Branch(cond) => self.select_branch(node, cond),
            op => unreachable!("{op:?} is left after lowering"),
        }
    }
}
