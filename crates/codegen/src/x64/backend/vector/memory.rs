//! Masked loads and stores, gathers and scatters.

use asm::x64::ops::*;
use asm::x64::*;
use layout::Primitive;
use optimizer::ir::{Node, Op, Selection};

use super::sequence::Sequence;
use super::sized;
use crate::backend::mir::{InstKind, Rep, Role, VReg};
use crate::backend::selection::Opd;
use crate::x64::backend::Selector;

/// Two vectors fit below the stack pointer, in the 128 bytes that signal handlers leave alone.
const SCRATCH_LANES: i32 = -64;
const SCRATCH_INDEXES: i32 = -128;

#[derive(Clone, Copy)]
struct LanesAccess {
    node: Node,
    element: Primitive,
    /// How the vector and the mask hold an element.
    lane: Primitive,
    stored: Option<Node>,
    indexes: Option<Node>,
    mask: Node,
}

impl Selector<'_> {
    pub(in super::super) fn select_lanes_access(&mut self, node: Node, selection: Selection) {
        let (graph, inputs) = (self.graph, self.graph.inputs(node));
        let stored = matches!(graph.op(node), Op::StoreLanes(..)).then(|| inputs[2]);
        let (element, lane, indexes) = match selection {
            Selection::Masked(element) => (element, element, None),
            Selection::Indexed(element) => {
                (element, Primitive::integer(element.size().max(4)), Some(inputs[inputs.len() - 2]))
            }
        };
        let access = LanesAccess { node, element, lane, stored, indexes, mask: inputs[inputs.len() - 1] };
        let mut sequence = Sequence::new(self, graph.kind(stored.unwrap_or(node)).vector_bytes());
        match (indexes, element.size() >= 4) {
            (None, is_wide) if is_wide || sequence.is_avx512 => sequence.masked_access(access),
            (Some(indexes), true) if stored.is_none() || sequence.is_avx512 => sequence.indexed_access(access, indexes),
            _ => sequence.lane_by_lane(access),
        }
    }
}

impl LanesAccess {
    fn inst_kind(self) -> InstKind {
        if self.stored.is_some() { InstKind::Effect } else { InstKind::Pure }
    }
}

impl Sequence<'_, '_> {
    /// The vector that is stored, or the one that is loaded.
    fn data(&mut self, access: LanesAccess, role: Role) -> Opd {
        match access.stored {
            Some(value) => self.selector.operand(value, role, crate::backend::mir::Constraint::Register),
            None => self.selector.result(access.node),
        }
    }

    /// The mask, with nothing set in the undefined half of a short vector.
    fn clean_mask(&mut self, mask: Node) -> VReg {
        if self.bytes > 8 || self.is_avx512 { self.register(mask) } else { self.at(16).op1(MOVQ, mask) }
    }

    fn masked_access(&mut self, access: LanesAccess) {
        let (mask, len, is_avx512) = (self.clean_mask(access.mask), self.len(), self.is_avx512);
        let (load, store) = match is_avx512 {
            true => (
                sized(access.lane, [MOVDQU8, MOVDQU16, MOVDQU, MOVDQU64]),
                sized(access.lane, [MOVDQU8_STORE, MOVDQU16_STORE, MOVDQU_STORE, MOVDQU64_STORE]),
            ),
            false => (PMASKMOVD, PMASKMOVD_STORE),
        };
        let (is_load, op) = (access.stored.is_none(), if access.stored.is_some() { store } else { load });
        let (place, mask) = (self.selector.address(access.node, Role::Use), self.operand(op, mask, Role::Use));
        let data = self.data(access, Role::Use);
        self.selector.finish(access.inst_kind(), move |e| {
            if !is_avx512 {
                return e.asm.vop3(op, len, e.xmm(data), e.xmm(mask), e.mem(place));
            }
            let evex = Evex { zeroing: is_load, ..Evex::merging(e.mask(mask)) };
            e.asm.vop(op, len, [e.xmm(data).into(), AnyReg(0)], e.mem(place).into(), None, evex);
        });
    }

    fn indexed_access(&mut self, access: LanesAccess, indexes: Node) {
        let (mask, len, is_avx512) = (self.clean_mask(access.mask), self.len(), self.is_avx512);
        let (is_load, size) = (access.stored.is_none(), access.lane.size() as u8);
        let op = if is_load { [PGATHERDD, PGATHERDQ] } else { [PSCATTERDD, PSCATTERDQ] }[usize::from(size == 8)];
        let place = self.selector.address(access.node, Role::Use);
        let (indexes, mask) = (self.operand(op, indexes, Role::LateUse), self.operand(op, mask, Role::LateUse));
        // The instruction clears its mask as it goes.
        let pending = if is_avx512 { Rep::Mask } else { self.rep() };
        let (base, pending) = (self.selector.temp(Rep::Int64), self.selector.temp(pending));
        let data = self.data(access, Role::LateUse);
        self.selector.finish(access.inst_kind(), move |e| {
            let (data, elements) = (e.xmm(data), Mem::vsib(e.gpr(base), e.xmm(indexes), size, 0));
            e.asm.lea(S64, e.gpr(base), e.mem(place));
            if is_load {
                e.asm.zero_xmm(data);
            }
            if is_avx512 {
                e.asm.vop2(KMOVQ, VecLen::L128, e.mask(pending), e.mask(mask));
                e.asm.vop(op, len, [data.into(), AnyReg(0)], elements.into(), None, Evex::merging(e.mask(pending)));
            } else {
                e.move_vector(len.bytes(), e.xmm(pending), e.xmm(mask));
                e.asm.vop3(op, len, data, e.xmm(pending), elements);
            }
        });
    }

    /// A loop over the selected lanes, for what the CPU has no instruction for.
    fn lane_by_lane(&mut self, access: LanesAccess) {
        let (bytes, all) = (self.bytes, self.all_bits(access.lane));
        let (is_load, size, stride) = (access.stored.is_none(), access.element.size() as u8, access.lane.size() as u8);
        let bits = self.mask_bits(access.lane, access.mask.into());
        let (place, bits) = (self.selector.address(access.node, Role::Use), self.operand(MOVD, bits, Role::Use));
        let indexes = access.indexes.map(|indexes| self.operand(MOVUPS, indexes, Role::Use));
        let temps = [(); 4].map(|()| self.selector.temp(Rep::Int64));
        let data = self.data(access, Role::Use);
        self.selector.finish(access.inst_kind(), move |e| {
            let ([base, pending, lane, index], data) = (temps.map(|temp| e.gpr(temp)), e.xmm(data));
            let [next, finished, partial, done] = [(); 4].map(|()| e.asm.new_label());
            let (scratch, whole) = (Mem::base(RSP, SCRATCH_LANES), Mem::base(base, 0));
            e.asm.lea(S64, base, e.mem(place));
            e.asm.mov(S32, pending, e.gpr(bits));
            if let Some(indexes) = indexes {
                e.asm.store_vector(bytes, Mem::base(RSP, SCRATCH_INDEXES), e.xmm(indexes));
            } else {
                e.asm.cmp_imm(S32, pending, all as i32);
                e.asm.jcc(Cond::NotEqual, partial);
                if is_load {
                    e.asm.load_vector(bytes, data, whole)
                } else {
                    e.asm.store_vector(bytes, whole, data)
                }
                e.asm.jmp(done);
            }
            e.asm.bind(partial);
            if is_load {
                e.asm.zero_xmm(data);
            }
            e.asm.store_vector(bytes, scratch, data);
            e.asm.test(S32, pending, pending);
            e.asm.jcc(Cond::ZERO, finished);

            e.asm.bind(next);
            e.asm.tzcnt(S32, lane, pending);
            if indexes.is_some() {
                e.asm.movsx(S64, S32, index, Mem::indexed(RSP, lane, 4, SCRATCH_INDEXES));
            } else {
                e.asm.mov(S32, index, lane);
            }
            let (own, element) = (Mem::indexed(RSP, lane, stride, SCRATCH_LANES), Mem::indexed(base, index, size, 0));
            let (from, to, value) = if is_load { (element, own, index) } else { (own, element, lane) };
            e.asm.movzx(Size::of_bytes(size.into()), value, from);
            e.asm.store(Size::of_bytes(size.into()), to, value);
            e.asm.blsr(S32, pending, pending);
            e.asm.jcc(Cond::NOT_ZERO, next);

            e.asm.bind(finished);
            if is_load {
                e.asm.load_vector(bytes, data, scratch);
            }
            e.asm.bind(done);
        });
    }
}
