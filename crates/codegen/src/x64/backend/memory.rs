//! Loads, stores, atomic updates and card marks.

use asm::x64::*;
use layout::reference::DIRTY_CARD;
use optimizer::ir::{self, Access, AtomicOp, BinaryOp, Kind, Node, Op, Order, UnaryOp};

use super::Selector;
use super::precision_of;
use crate::backend::mir::{InstKind, Rep, Role};
use crate::x64::emit;

fn access_size(access: Access) -> Size {
    match access {
        Access::I8 | Access::U8 => S8,
        Access::I16 | Access::U16 => S16,
        Access::I32 | Access::U32 | Access::Narrow | Access::F32 => S32,
        _ => S64,
    }
}

/// Widens what `access` reads to its kind.
fn extend(a: &mut Assembler, access: Access, dst: Gpr, src: Rm) {
    match access {
        Access::I8 | Access::I16 => a.movsx(S32, access_size(access), dst, src),
        _ => a.movzx(access_size(access), dst, src),
    }
}

impl Selector<'_> {
    pub(super) fn select_load(&mut self, node: Node, mem: ir::Mem) {
        if self.implicit_check.is_some() {
            if mem.is_plain() && self.next_pinned().is_some_and(|user| self.compares_in_memory(user, node)) {
                return;
            }
            self.forbid_folding(node);
        }
        let null_check = self.attach_null_check(node);
        let (src, dst, kind) = (self.address(node, Role::Use), self.result(node), self.graph.kind(node));
        let inst_kind = if mem.is_plain() && null_check.is_none() { InstKind::Pure } else { InstKind::Effect };
        self.finish(inst_kind, move |e| {
            e.may_fault(null_check);
            match mem.access {
                Access::F32 | Access::F64 => e.asm.load_float(precision_of(kind), e.xmm(dst), e.mem(src)),
                Access::Vector(bytes) => e.asm.load_vector(bytes.into(), e.xmm(dst), e.mem(src)),
                Access::Mask => e.asm.vop2(ops::KMOVQ, VecLen::L128, e.mask(dst), e.mem(src)),
                access => {
                    let (dst, src) = (e.gpr(dst), e.mem(src));
                    extend(&mut e.asm, access, dst, src.into());
                }
            }
        });
    }

    pub(super) fn select_store(&mut self, node: Node, mem: ir::Mem) {
        let (mut value, size) = (self.graph.input(node, 2), access_size(mem.access));
        let null_check = self.attach_null_check(node);
        if null_check.is_none() && mem.is_plain() && self.select_update(node, mem) {
            return;
        }
        let dst = self.address(node, Role::Use);
        while self.is_redundant_before_store(value, size) {
            value = self.graph.input(value, 0);
        }
        let kind = self.graph.kind(value);
        let bits = self.graph.as_constant(value);
        let low_bits = bits.and_then(|bits| if size == S64 { self.narrowed(bits) } else { Some(bits as i32) });
        if let Some(bits) = low_bits.or_else(|| self.immediate(value)) {
            self.effect(move |e| {
                e.may_fault(null_check);
                e.asm.store_imm(size, e.mem(dst), bits);
            });
        } else {
            let src = self.input(value);
            self.effect(move |e| {
                e.may_fault(null_check);
                match kind {
                    Kind::Float | Kind::Double => e.asm.store_float(precision_of(kind), e.mem(dst), e.xmm(src)),
                    Kind::Vector(bytes) => e.asm.store_vector(bytes.into(), e.mem(dst), e.xmm(src)),
                    Kind::Mask => e.asm.vop2(ops::KMOVQ_STORE, VecLen::L128, e.mask(src), e.mem(dst)),
                    _ => e.asm.store(size, e.mem(dst), e.gpr(src)),
                }
            });
        }
        if mem.order == Order::Volatile {
            self.effect(|e| e.asm.store_load_fence());
        }
    }

    /// Whether the low `size` bytes of `value` are those of its input, which dies with it.
    fn is_redundant_before_store(&self, value: Node, size: Size) -> bool {
        let graph = self.graph;
        let keeps = match graph.op(value) {
            Op::Unary(UnaryOp::SignExtend8) => size == S8,
            Op::Unary(UnaryOp::SignExtend16) => size <= S16,
            Op::Unary(UnaryOp::Convert) => {
                size <= S32 && graph.kind(value).is_integer() && graph.kind(graph.input(value, 0)).is_integer()
            }
            Op::Unary(UnaryOp::Reinterpret) => {
                size.bytes() * 8 == graph.kind(value).bits()
                    && (graph.kind(value).is_floating() || graph.kind(graph.input(value, 0)).is_floating())
            }
            Op::Binary(BinaryOp::And) if size <= S16 => {
                let all = (1 << (8 * size.bytes())) - 1;
                graph.as_constant(graph.input(value, 1)).is_some_and(|mask| mask & all == all)
            }
            _ => false,
        };
        keeps && self.owns(value)
    }

    /// Selects `[address] op= operand` if that is what the store does, and says whether it did.
    fn select_update(&mut self, store: Node, mem: ir::Mem) -> bool {
        let (graph, size) = (self.graph, access_size(mem.access));
        let mut value = graph.input(store, 2);
        while size == S8 && self.is_redundant_before_store(value, size) {
            value = graph.input(value, 0);
        }
        let op = match graph.op(value) {
            _ if !matches!(mem.access, Access::I8 | Access::I32 | Access::I64) || !self.owns(value) => return false,
            Op::Binary(BinaryOp::Add) => Alu::Add,
            Op::Binary(BinaryOp::Sub) => Alu::Sub,
            Op::Binary(BinaryOp::And) => Alu::And,
            Op::Binary(BinaryOp::Or) => Alu::Or,
            Op::Binary(BinaryOp::Xor) => Alu::Xor,
            _ => return false,
        };
        let is_old_value = |load: Node| {
            graph.op(load) == Op::Load(mem)
                && graph.inputs(load) == &graph.inputs(store)[..2]
                && self.foldable_load(load).is_some()
        };
        let operand = match *graph.inputs(value) {
            [old, operand] if is_old_value(old) => operand,
            [operand, old] if op != Alu::Sub && is_old_value(old) => operand,
            _ => return false,
        };
        let dst = self.address(store, Role::Use);
        if let Some(constant) = self.immediate(operand) {
            let constant = if size == S8 { i32::from(constant as i8) } else { constant };
            self.effect(move |e| e.asm.alu_imm(op, size, e.mem(dst), constant));
        } else {
            let src = self.input(operand);
            self.effect(move |e| e.asm.alu_store(op, size, e.mem(dst), e.gpr(src)));
        }
        true
    }

    pub(super) fn select_atomic(&mut self, node: Node, op: AtomicOp, mem: ir::Mem) {
        let (access, size) = (mem.access, access_size(mem.access));
        let operand = self.graph.input(node, 2);
        if matches!(op, AtomicOp::Exchange | AtomicOp::Add) {
            let (place, src, dst) = (self.address(node, Role::LateUse), self.input(operand), self.tied_result(node));
            return self.effect(move |e| {
                let (place, dst) = (e.mem(place), e.gpr(dst));
                e.mov(size.max(S32), dst, e.gpr(src));
                if op == AtomicOp::Add {
                    e.asm.lock_xadd(size, place, dst)
                } else {
                    e.asm.xchg(size, place, dst)
                }
                if size < S32 {
                    extend(&mut e.asm, access, dst, dst.into());
                }
            });
        }
        self.fixed_input(operand, RAX.0);
        let (place, src) = (self.address(node, Role::Use), self.input(self.graph.input(node, 3)));
        self.fixed_result(node, RAX.0);
        self.effect(move |e| {
            e.asm.lock_cmpxchg(size, e.mem(place), e.gpr(src));
            if op == AtomicOp::CompareAndSet {
                e.asm.setcc(Cond::Equal, RAX);
                e.asm.movzx(S8, RAX, RAX);
            } else if size < S64 {
                extend(&mut e.asm, access, RAX, RAX.into());
            }
        });
    }

    pub(super) fn select_address(&mut self, node: Node) {
        let (place, result) = (self.address(node, Role::Use), self.result(node));
        self.effect(move |e| e.asm.lea(S64, e.gpr(result), e.mem(place)));
    }

    pub(super) fn select_prefetch(&mut self, node: Node) {
        let place = self.address(node, Role::Use);
        self.effect(move |e| e.asm.prefetch_t0(e.mem(place)));
    }

    /// Most cards are dirty already. A store to one would keep those to an object from being merged, and take the
    /// table's cache line from the other cores. Looking first is safe, since only a pause cleans cards.
    pub(super) fn select_card_mark(&mut self, node: Node) {
        let geometry = self.out.context.heap;
        // As an unused result, the scratch register may be one that the address is last used from.
        let scratch = self.out.function.new_vreg(Rep::Int64);
        let slot = self.address(node, Role::Use);
        let scratch = self.operand_of(scratch, Role::Def, crate::backend::mir::Constraint::Register);
        self.effect(move |e| {
            let (slot, scratch) = (e.mem(slot), e.gpr(scratch));
            let card = emit::find_card(&mut e.asm, geometry, slot, scratch);
            let (clean, done) = e.slow_path(move |e| e.asm.store_imm(S8, card, DIRTY_CARD.into()));
            e.asm.cmp_imm(S8, card, DIRTY_CARD.into());
            e.asm.jcc(Cond::NotEqual, clean);
            e.asm.bind(done);
        });
    }
}
