//! Addresses, loads, stores, atomic updates and card marks.

use asm::aarch64::*;
use optimizer::ir::{self, Access, AtomicOp, BinaryOp, Kind, Node, Op, UnaryOp};

use super::{Emitter, Selector};
use crate::aarch64::emit::{self, Datum};
use crate::aarch64::{TEMP, THREAD};
use crate::abi::ordering;
use crate::backend::mir::{Constraint, InstKind, Rep, Role, Site};
use crate::backend::selection::Opd;

#[derive(Clone, Copy)]
pub struct Address {
    /// Absent for the thread.
    base: Option<Opd>,
    index: Option<(Opd, Extend)>,
    shift: u8,
    offset: i32,
}

fn access_bytes(access: Access) -> u32 {
    match access {
        Access::I8 | Access::U8 => 1,
        Access::I16 | Access::U16 => 2,
        Access::I32 | Access::U32 | Access::Narrow | Access::F32 => 4,
        Access::Vector(bytes) => bytes.into(),
        _ => 8,
    }
}

/// LSE2 makes a pair of general registers one access, but not a vector register.
fn is_atomic_pair(mem: ir::Mem) -> bool {
    access_bytes(mem.access) == 16 && !mem.is_plain()
}

impl Selector<'_> {
    /// The address that `access`, a load, store, atomic or card mark, names.
    pub(super) fn address(&mut self, access: Node, role: Role) -> Address {
        let graph = self.graph;
        let mem = graph.op(access).mem().expect("the node names an address");
        let (base, mut index, mut offset) = (graph.input(access, 0), Some(graph.input(access, 1)), mem.offset);
        while let Some(whole) = index {
            let (rest, constant) = match (graph.as_constant(whole), self.with_constant(whole, BinaryOp::Add)) {
                (Some(constant), _) => (None, constant),
                (_, Some((rest, constant))) => (Some(rest), constant),
                _ => break,
            };
            let Ok(sum) = i16::try_from((i128::from(constant) << mem.shift) + i128::from(offset)) else { break };
            (index, offset) = (rest, sum.into());
        }
        let base = (graph.op(base) != Op::Thread).then(|| self.operand(base, role, Constraint::Register));
        let index = index.map(|index| {
            let widens_int = matches!(*graph.inputs(index), [input] if graph.kind(input) == Kind::Int);
            let (index, extend) = match graph.op(index) {
                Op::Unary(UnaryOp::Convert) if widens_int => (graph.input(index, 0), Extend::Sxtw),
                Op::Unary(UnaryOp::ZeroExtend) if widens_int => (graph.input(index, 0), Extend::Uxtw),
                _ => (index, Extend::Uxtx),
            };
            (self.operand(index, role, Constraint::Register), extend)
        });
        Address { base, index, shift: mem.shift, offset }
    }

    pub(super) fn select_load(&mut self, node: Node, mem: ir::Mem) {
        let null_check = self.attach_null_check(node);
        let (src, dst) = (self.address(node, Role::Use), self.result(node));
        let inst_kind = if mem.is_plain() && null_check.is_none() { InstKind::Pure } else { InstKind::Effect };
        self.finish(inst_kind, move |e| {
            if is_atomic_pair(mem) {
                return e.load_pair(e.vr(dst), src, mem.order, null_check);
            }
            let src = e.prepare(src, mem, null_check);
            let dst = e.datum(mem.access, Some(dst));
            emit::load(&mut e.asm, dst, src, mem.order);
        });
    }

    pub(super) fn select_store(&mut self, node: Node, mem: ir::Mem) {
        let null_check = self.attach_null_check(node);
        let (dst, value) = (self.address(node, Role::Use), self.graph.input(node, 2));
        let src = self.input_or_zero(value);
        // The access that may fault is the first instruction, so bits that need a general register get there before.
        let is_ordered_float = src.is_some() && !mem.is_plain() && self.graph.kind(value).is_floating();
        let low = (is_ordered_float || is_atomic_pair(mem)).then(|| self.temp(Rep::Int64));
        self.effect(move |e| {
            let mut datum = e.datum(mem.access, src);
            if let (Datum::Vector(bytes, src), Some(low)) = (datum, low) {
                let size = Size::of_bytes(bytes.min(8));
                e.asm.move_from_vector(size, e.gpr(low), src);
                if bytes == 16 {
                    return e.store_pair(e.gpr(low), src, dst, mem.order, null_check);
                }
                datum = Datum::Unsigned(size, e.gpr(low));
            }
            let dst = e.prepare(dst, mem, null_check);
            emit::store(&mut e.asm, datum, dst, mem.order);
        });
    }

    pub(super) fn select_atomic(&mut self, node: Node, op: AtomicOp, mem: ir::Mem) {
        let (size, sync) = (Size::of_bytes(access_bytes(mem.access)), emit::sync(ordering::VOLATILE));
        let (place, operand) = (self.address(node, Role::Use), self.input(self.graph.input(node, 2)));
        let new = self.graph.inputs(node).get(3).map(|&new| self.input(new));
        let dst = self.result(node);
        self.effect(move |e| {
            let (dst, operand, place) = (e.gpr(dst), e.gpr(operand), e.asm.address_in(TEMP, e.mem(place)));
            match new {
                Some(new) => {
                    e.asm.mov(size.max(S32), SCRATCH, operand);
                    e.asm.cas(sync, size, SCRATCH, e.gpr(new), place);
                }
                None if op == AtomicOp::Add => e.asm.atomic(Atomic::Add, sync, size, operand, SCRATCH, place),
                None => e.asm.atomic(Atomic::Swap, sync, size, operand, SCRATCH, place),
            }
            if op == AtomicOp::CompareAndSet {
                let low_bits = [Extend::Uxtb, Extend::Uxth, Extend::Uxtw, Extend::Uxtx][size as usize];
                e.asm.alu_extended(Alu::Subs, size.max(S32), ZR, SCRATCH, (operand, low_bits, 0));
                e.asm.cset(Cond::Eq, dst);
            } else {
                e.asm.extract(
                    matches!(mem.access, Access::I8 | Access::I16),
                    size.max(S32),
                    dst,
                    SCRATCH,
                    0,
                    size.bits(),
                );
            }
        });
    }

    pub(super) fn select_address(&mut self, node: Node) {
        let (place, result) = (self.address(node, Role::Use), self.result(node));
        self.effect(move |e| {
            let (result, place) = (e.gpr(result), e.mem(place));
            e.asm.lea(result, place);
        });
    }

    pub(super) fn select_prefetch(&mut self, node: Node) {
        let place = self.address(node, Role::Use);
        self.effect(move |e| {
            let place = e.mem(place);
            e.asm.prefetch_read(place);
        });
    }

    pub(super) fn select_card_mark(&mut self, node: Node) {
        let (geometry, slot) = (self.out.context.heap, self.address(node, Role::Use));
        self.effect(move |e| {
            let slot = e.mem(slot);
            emit::mark_card(&mut e.asm, geometry, slot);
        });
    }
}

impl Emitter<'_> {
    pub(super) fn mem(&self, Address { base, index, shift, offset }: Address) -> Mem {
        let base = base.map_or(THREAD, |base| self.gpr(base));
        index.map_or(Mem::Offset(base, offset), |(index, extend)| {
            Mem::indexed(base, self.gpr(index), extend, shift, offset)
        })
    }

    /// The register is absent for zero.
    fn datum(&self, access: Access, register: Option<Opd>) -> Datum {
        let bytes = access_bytes(access);
        match (access, register) {
            (Access::F32 | Access::F64 | Access::Vector(_), Some(register)) => Datum::Vector(bytes, self.vr(register)),
            (Access::I8 | Access::I16, _) => Datum::Signed(Size::of_bytes(bytes), self.gpr_or_zero(register)),
            _ => Datum::Unsigned(Size::of_bytes(bytes), self.gpr_or_zero(register)),
        }
    }

    /// Leaves nothing to do but the access itself.
    fn prepare(&mut self, address: Address, mem: ir::Mem, null_check: Option<Site>) -> Mem {
        let (place, sync) = (self.mem(address), emit::sync(mem.order));
        let place = match sync.acquire || sync.release {
            true => emit::at(self.asm.address_in(SCRATCH, place), 0),
            false => self.asm.simplify(access_bytes(mem.access), place),
        };
        self.may_fault(null_check);
        place
    }

    fn load_pair(&mut self, dst: Vr, src: Address, order: ir::Order, null_check: Option<Site>) {
        let src = self.asm.address_in(SCRATCH, self.mem(src));
        if order == ir::Order::Volatile {
            self.asm.dmb(Barrier::All);
        }
        self.may_fault(null_check);
        self.asm.ldp([SCRATCH, TEMP], emit::at(src, 0));
        if emit::sync(order).acquire {
            self.asm.dmb(Barrier::LoadsBeforeAll);
        }
        self.asm.move_to_vector(S64, dst, SCRATCH);
        self.asm.insert(S64, dst, 1, TEMP);
    }

    /// `low` holds the first half of `src`.
    fn store_pair(&mut self, low: Gpr, src: Vr, dst: Address, order: ir::Order, null_check: Option<Site>) {
        self.asm.extract_lane(false, S64, TEMP, src, 1);
        let dst = self.asm.address_in(SCRATCH, self.mem(dst));
        if emit::sync(order).release {
            self.asm.dmb(Barrier::All);
        }
        self.may_fault(null_check);
        self.asm.stp([low, TEMP], emit::at(dst, 0));
        if order == ir::Order::Volatile {
            self.asm.dmb(Barrier::All);
        }
    }
}
