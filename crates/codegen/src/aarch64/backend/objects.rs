//! Allocation from the thread's buffer, and thin locks. Their slow paths keep all registers.
//!
//! An object is zeroed even where its contents are stored at once: another CPU may see those stores late.

use asm::aarch64::*;
use layout::thread::{TLAB_END_OFFSET, TLAB_TOP_OFFSET};
use layout::{OBJECT_ALIGNMENT, array};
use optimizer::ir::Node;

use super::{Emitter, Selector};
use crate::aarch64::TEMP;
use crate::aarch64::emit::{self, at, thread_word};
use crate::abi::{Entry, ordering};
use crate::backend::mir::{Rep, Site};
use crate::backend::regalloc::Place;

/// Up to this size, zeroing is a run of stores.
const UNROLLED_BYTES: u32 = 256;
/// Larger arrays are the runtime's to place.
const INLINE_ARRAY_BYTES: u32 = 32 * 1024;
/// How far ahead of the allocation pointer to prefetch.
const PREFETCH_DISTANCE: u32 = 384;

impl Selector<'_> {
    pub(super) fn select_new(&mut self, node: Node, header: u64, size: u32) {
        let (object, site) = (self.result(node), self.slow_site(node, 1));
        self.effect(move |e| {
            let object = e.gpr(object);
            let (slow, done) = e.slow_path(move |e| {
                e.asm.mov_imm(S32, TEMP, (header >> 32) as i64);
                e.allocate_slowly(Entry::NewInstance, &[TEMP], object, site);
            });
            e.asm.load(S64, object, thread_word(TLAB_TOP_OFFSET));
            e.asm.add_imm(S64, TEMP, object, size.into());
            e.claim_up_to_temp(slow);
            if size > UNROLLED_BYTES {
                emit::zero_backwards(&mut e.asm, object, TEMP);
            } else {
                (size % 16..size).step_by(16).for_each(|offset| e.asm.stp([ZR, ZR], at(object, offset)));
            }
            e.asm.mov_imm(S64, TEMP, header as i64);
            e.asm.store(S64, TEMP, at(object, 0));
            emit::fence(&mut e.asm, ordering::PUBLICATION);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_new_array(&mut self, node: Node, shift: u8) {
        let operands = [0, 1].map(|index| self.late_input(self.graph.input(node, index)));
        let (object, site) = (self.result(node), self.slow_site(node, 2));
        self.effect(move |e| {
            let (object, [hub, length]) = (e.gpr(object), operands.map(|operand| e.gpr(operand)));
            let (slow, done) = e.slow_path(move |e| e.allocate_slowly(Entry::NewArray, &[hub, length], object, site));
            e.asm.cmp_imm(S32, length, (INLINE_ARRAY_BYTES >> shift).into());
            e.asm.jcc(Cond::Hi, slow);
            e.asm.load(S64, object, thread_word(TLAB_TOP_OFFSET));
            e.asm.insert_in_zeros(S64, TEMP, length, shift.into(), 32);
            e.asm.add_imm(S64, TEMP, TEMP, (array::BASE_OFFSET + OBJECT_ALIGNMENT - 1).into());
            e.asm.alu_imm(Alu::Bic, S64, TEMP, TEMP, (OBJECT_ALIGNMENT - 1).into());
            e.asm.alu(Alu::Add, S64, TEMP, TEMP, object);
            e.claim_up_to_temp(slow);
            emit::zero_backwards(&mut e.asm, object, TEMP);
            e.asm.shift_imm(Shift::Lsl, S64, TEMP, hub, 32);
            e.asm.store(S64, TEMP, at(object, 0));
            e.asm.store(S32, length, at(object, array::LENGTH_OFFSET));
            emit::fence(&mut e.asm, ordering::PUBLICATION);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_lock(&mut self, node: Node) {
        let site = self.slow_site(node, 1);
        self.locking(node, Entry::MonitorEnter, Some(site), emit::thin_lock);
    }

    pub(super) fn select_unlock(&mut self, node: Node) {
        self.out.outgoing_slots = self.out.outgoing_slots.max(1);
        self.locking(node, Entry::MonitorExit, None, emit::thin_unlock);
    }

    fn locking(
        &mut self,
        node: Node,
        entry: Entry,
        site: Option<Site>,
        fast_path: fn(&mut Assembler, Gpr, [Gpr; 2], Label),
    ) {
        let (object, temps) = (self.input(self.graph.input(node, 0)), [self.temp(Rep::Int64), self.temp(Rep::Int64)]);
        self.effect(move |e| {
            let (object, temps) = (e.gpr(object), temps.map(|temp| e.gpr(temp)));
            let (slow, done) = e.slow_path(move |e| e.call_slowly(entry, &[object], site));
            fast_path(&mut e.asm, object, temps, slow);
            e.asm.bind(done);
        });
    }
}

impl Emitter<'_> {
    fn call_slowly(&mut self, entry: Entry, arguments: &[Gpr], site: Option<Site>) {
        for (index, &argument) in (0..).zip(arguments) {
            self.asm.store(S64, argument, self.memory(Place::Outgoing(index)));
        }
        self.call_saving(entry, site);
    }

    fn allocate_slowly(&mut self, entry: Entry, arguments: &[Gpr], object: Gpr, site: Site) {
        self.call_slowly(entry, arguments, Some(site));
        self.asm.load(S64, object, self.memory(Place::Outgoing(0)));
    }

    fn claim_up_to_temp(&mut self, slow: Label) {
        self.asm.load(S64, SCRATCH, thread_word(TLAB_END_OFFSET));
        self.asm.cmp(S64, TEMP, SCRATCH);
        self.asm.jcc(Cond::Hi, slow);
        self.asm.store(S64, TEMP, thread_word(TLAB_TOP_OFFSET));
        self.asm.prefetch_write(at(TEMP, PREFETCH_DISTANCE));
    }
}
