//! Allocation from the thread's buffer, and thin locks. Their slow paths keep all registers.

use asm::Label;
use asm::x64::*;
use layout::alignment::{CACHE_LINE, LINE_ALIGNED_ARRAY_BYTES};
use layout::thread::{TLAB_END_OFFSET, TLAB_TOP_OFFSET};
use layout::{array, header};
use optimizer::ir::Node;

use super::Emitter;
use super::Selector;
use super::registers::set_of;
use crate::abi::Entry;
use crate::backend::mir::{Rep, Role, Site};
use crate::backend::selection::Opd;
use crate::x64::emit::{self, at, thread_word};

/// Up to this size, zeroing is a run of stores.
const UNROLLED_BYTES: u32 = 256;
/// Above this size, `rep stos` repays its start.
const STRING_STORE_BYTES: i32 = 1024;
/// Larger arrays are the runtime's to place.
const INLINE_ARRAY_BYTES: u32 = 32 * 1024;
/// How far ahead of the allocation pointer to prefetch.
const PREFETCH_DISTANCE: i32 = 384;

/// An argument of a slow path.
#[derive(Clone, Copy)]
enum Argument {
    Constant(i32),
    Register(Opd),
}

type LockSequence = fn(&mut Assembler, Gpr, [Gpr; 2], Label);

impl Selector<'_> {
    fn argument(&mut self, node: Node) -> Argument {
        match self.immediate(node) {
            Some(constant) => Argument::Constant(constant),
            None => Argument::Register(self.zero_extended_input(node, Role::LateUse)),
        }
    }

    pub(super) fn select_new(&mut self, node: Node, header: u64, size: u32, filled: u32) {
        let is_filled =
            move |offset: u32| filled.checked_shr((offset - header::SIZE) / 4).is_some_and(|bits| bits & 1 != 0);
        let unfilled_words = (header::SIZE..size).step_by(4).filter(|&offset| !is_filled(offset)).count();
        let (scratch, zero) = (self.temp(Rep::Int64), (unfilled_words >= 8).then(|| self.temp(Rep::Float64)));
        let (object, site) = (self.result(node), self.slow_site(node, 1));
        self.effect(move |e| {
            let (object, scratch, zero) = (e.gpr(object), e.gpr(scratch), zero.map(|zero| e.xmm(zero)));
            let hub = Argument::Constant((header >> 32) as i32);
            let (slow, done) = e.slow_path(move |e| e.allocate_slowly(Entry::NewInstance, &[hub], object, site));
            e.asm.load(S64, object, thread_word(TLAB_TOP_OFFSET));
            e.asm.lea(S64, scratch, at(object, size));
            e.claim_up_to(scratch, slow);
            match zero {
                Some(zero) if size > UNROLLED_BYTES => e.zero_backwards(object, scratch, zero),
                _ => e.zero_unrolled(object, header::SIZE..size, zero, is_filled),
            }
            e.asm.mov_imm(scratch, header as i64);
            e.asm.store(S64, at(object, 0), scratch);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_new_array(&mut self, node: Node, shift: u8, zeroed: bool) {
        let longest = self.graph.range(self.graph.input(node, 1)).1;
        let inline_length = INLINE_ARRAY_BYTES >> shift;
        let aligned_length = (LINE_ALIGNED_ARRAY_BYTES as u32 - array::BASE_OFFSET) >> shift;
        let (hub, length) = (self.argument(self.graph.input(node, 0)), self.argument(self.graph.input(node, 1)));
        let size = match length {
            Argument::Constant(length) => Some(array::size_in_bytes(length as u32, shift)),
            Argument::Register(_) => None,
        };
        let scratch = self.temp(Rep::Int64);
        let zeroes_by_vector = zeroed && size.is_none_or(|size| size >= 48);
        let zero = zeroes_by_vector.then(|| self.temp(Rep::Float64));
        let (object, site) = (self.result(node), self.slow_site(node, 2));
        self.effect(move |e| {
            let (object, scratch, zero) = (e.gpr(object), e.gpr(scratch), zero.map(|zero| e.xmm(zero)));
            if size.is_some_and(|size| size > INLINE_ARRAY_BYTES as usize) {
                return e.allocate_slowly(Entry::NewArray, &[hub, length], object, site);
            }
            let (slow, done) = e.slow_path(move |e| e.allocate_slowly(Entry::NewArray, &[hub, length], object, site));
            e.asm.load(S64, object, thread_word(TLAB_TOP_OFFSET));
            if let Argument::Register(length) = length {
                if longest >= aligned_length.into() {
                    let (long, placed) = e.slow_path(move |e| {
                        e.asm.cmp_imm(S32, e.gpr(length), inline_length as i32);
                        e.asm.jcc(Cond::Above, slow);
                        e.put_elements_on_line(object);
                    });
                    e.asm.cmp_imm(S32, e.gpr(length), aligned_length as i32);
                    e.asm.jcc(Cond::AboveEqual, long);
                    e.asm.bind(placed);
                }
                e.array_end(scratch, object, e.gpr(length), shift);
            }
            if size.is_some_and(|size| size >= LINE_ALIGNED_ARRAY_BYTES) {
                e.put_elements_on_line(object);
            }
            size.inspect(|&size| e.asm.lea(S64, scratch, at(object, size as u32)));
            e.claim_up_to(scratch, slow);
            match (size.map(|size| size as u32), zero) {
                (Some(size @ ..=UNROLLED_BYTES), _) if zeroed => {
                    e.zero_unrolled(object, array::BASE_OFFSET..size, zero, |_| false)
                }
                (_, Some(zero)) => e.zero_backwards(object, scratch, zero),
                _ => {}
            }
            match hub {
                Argument::Constant(hub) => e.asm.mov_imm(scratch, i64::from(hub) << 32),
                Argument::Register(hub) => {
                    e.asm.mov(S32, scratch, e.gpr(hub));
                    e.asm.shift_imm(Shift::Shl, S64, scratch, 32);
                }
            }
            e.asm.store(S64, at(object, 0), scratch);
            e.store_argument(at(object, array::LENGTH_OFFSET), length);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_lock(&mut self, node: Node) {
        let site = self.slow_site(node, 1);
        self.locking(node, Entry::MonitorEnter, Some(site), [emit::thin_lock, emit::monitor_lock]);
    }

    pub(super) fn select_unlock(&mut self, node: Node) {
        self.out.outgoing_slots = self.out.outgoing_slots.max(1);
        self.locking(node, Entry::MonitorExit, None, [emit::thin_unlock, emit::monitor_unlock]);
    }

    fn locking(&mut self, node: Node, entry: Entry, site: Option<Site>, [thin, inflated]: [LockSequence; 2]) {
        self.clobber(set_of(&[RAX]));
        let (object, temps) = (self.input(self.graph.input(node, 0)), [self.temp(Rep::Int64), self.temp(Rep::Int64)]);
        self.effect(move |e| {
            let (object, temps) = (e.gpr(object), temps.map(|temp| e.gpr(temp)));
            let (slow, done) = e.slow_path(move |e| {
                e.asm.store(S64, Emitter::slow_argument(0), object);
                e.call_saving(entry, site);
            });
            let not_thin = e.out_of_line(move |e| {
                inflated(&mut e.asm, object, temps, slow);
                e.asm.jmp(done);
            });
            thin(&mut e.asm, object, temps, not_thin);
            e.asm.bind(done);
        });
    }
}

impl Emitter<'_> {
    fn store_argument(&mut self, dst: Mem, argument: Argument) {
        match argument {
            Argument::Constant(constant) => self.asm.store_imm(S64, dst, constant),
            Argument::Register(src) => self.asm.store(S64, dst, self.gpr(src)),
        }
    }

    fn allocate_slowly(&mut self, entry: Entry, arguments: &[Argument], object: Gpr, site: Site) {
        for (index, &argument) in (0..).zip(arguments) {
            self.store_argument(Emitter::slow_argument(index), argument);
        }
        self.call_saving(entry, Some(site));
        self.asm.load(S64, object, Emitter::slow_argument(0));
    }

    fn claim_up_to(&mut self, end: Gpr, slow: Label) {
        self.asm.cmp(S64, end, thread_word(TLAB_END_OFFSET));
        self.asm.jcc(Cond::Above, slow);
        self.asm.store(S64, thread_word(TLAB_TOP_OFFSET), end);
        self.asm.prefetch_write(Mem::base(end, PREFETCH_DISTANCE));
    }

    fn put_elements_on_line(&mut self, array: Gpr) {
        self.asm.add_imm(S64, array, (array::BASE_OFFSET as usize + CACHE_LINE - 1) as i32);
        self.asm.and_imm(S64, array, -(CACHE_LINE as i32));
        self.asm.sub_imm(S64, array, array::BASE_OFFSET as i32);
    }

    fn array_end(&mut self, end: Gpr, start: Gpr, length: Gpr, shift: u8) {
        let base = array::BASE_OFFSET as i32;
        if shift > 3 {
            self.asm.imul_imm(S32, end, length, 1 << shift);
            self.asm.lea(S64, end, Mem::indexed(start, end, 1, base));
        } else if shift == 3 {
            self.asm.lea(S64, end, Mem::indexed(start, length, 8, base));
        } else {
            self.asm.lea(S64, end, Mem::indexed(start, length, 1 << shift, base + 7));
            self.asm.and_imm(S64, end, -8);
        }
    }

    /// Zeroes `bytes` of the object, but may skip the four-byte words that are filled later.
    fn zero_unrolled(
        &mut self,
        object: Gpr,
        bytes: std::ops::Range<u32>,
        zero: Option<Xmm>,
        is_filled: impl Fn(u32) -> bool,
    ) {
        zero.inspect(|&zero| self.asm.zero_xmm(zero));
        let mut offset = bytes.start;
        while offset < bytes.end {
            let left = bytes.end - offset;
            match zero {
                _ if is_filled(offset) => offset += 4,
                Some(zero) if left >= 16 => {
                    self.asm.store_vector(16, at(object, offset), zero);
                    offset += 16;
                }
                _ => {
                    let size = if left >= 8 && !is_filled(offset + 4) { S64 } else { S32 };
                    self.asm.store_imm(size, at(object, offset), 0);
                    offset += size.bytes();
                }
            }
        }
    }

    /// Zeroes from `end`, which it destroys, down to the object's eighth byte or its start.
    fn zero_backwards(&mut self, object: Gpr, end: Gpr, zero: Xmm) {
        let done = self.asm.new_label();
        let large = self.out_of_line(move |e| {
            let saved = [RDI, RCX, RAX];
            saved.iter().chain(&[object, end]).for_each(|&register| e.asm.push(register));
            e.asm.pop(RCX);
            e.asm.pop(RDI);
            e.asm.add_imm(S32, RCX, 16);
            e.asm.zero(RAX);
            e.asm.rep_stos(S8);
            saved.iter().rev().for_each(|&register| e.asm.pop(register));
            e.asm.jmp(done);
        });
        self.asm.sub(S64, end, object);
        self.asm.sub_imm(S32, end, 16);
        self.asm.cmp_imm(S32, end, STRING_STORE_BYTES);
        self.asm.jcc(Cond::Above, large);
        self.asm.zero_xmm(zero);
        let again = self.asm.here();
        self.asm.store_vector(16, Mem::indexed(object, end, 1, 0), zero);
        self.asm.sub_imm(S32, end, 16);
        self.asm.jcc(Cond::AboveEqual, again);
        self.asm.bind(done);
    }
}
