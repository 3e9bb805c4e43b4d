//! What the shared back end asks of AArch64: its convention, frames, calls, polls and the steps of a switch.

use asm::aarch64::*;
use optimizer::ir::{self, CallTarget, Node};

use super::compare::condition;
use super::{Emitter, FIRST_VECTOR, Selector};
use crate::aarch64::{Aarch64, RESULT, TEMP, emit, saved};
use crate::backend::mir::{Reg, RegSet, RegisterFile, bit};
use crate::backend::regalloc::Edit;
use crate::backend::selection::Opd;
use crate::backend::{Instructions, Machine, entry_of};

const GENERAL: RegSet = (bit(saved::GPRS) - 1) & !(bit(SCRATCH.0) | bit(TEMP.0));
const VECTORS: RegSet = RegSet::MAX << FIRST_VECTOR;
const ARGUMENTS: RegSet = 0xff | bit(RESULT.0) | 0xff << FIRST_VECTOR;

impl Machine for Aarch64 {
    const INT_ARGUMENTS: &[Reg] = &[0, 1, 2, 3, 4, 5, 6, 7];
    const FIRST_FLOAT_ARGUMENT: Reg = FIRST_VECTOR;
    const RESULT: Reg = RESULT.0;
    const CELL: Reg = RESULT.0;
    const JAVA_CLOBBERS: RegSet = GENERAL | VECTORS;
    /// C keeps only half of some vector registers.
    const C_CLOBBERS: RegSet = GENERAL & (bit(X19.0) - 1) | VECTORS;

    fn register_file(_: &CpuFeatures) -> RegisterFile {
        RegisterFile { by_class: [GENERAL, VECTORS, 0], restricted: RegSet::MAX, unsought: !ARGUMENTS }
    }

    fn select(selector: &mut Selector, node: Node) {
        selector.select_for_aarch64(node);
    }
}

impl Instructions for Aarch64 {
    const LOOP_ALIGNMENT: u32 = 16;
    const MAX_CODE_BYTES: u32 = CONDITIONAL_REACH;

    fn assembler(features: CpuFeatures, capacity: usize) -> Assembler {
        Assembler::with_capacity(features, capacity)
    }

    fn code_bytes(assembler: &Assembler) -> u32 {
        assembler.offset()
    }

    fn saved_offset(reg: Reg) -> i32 {
        if reg < FIRST_VECTOR { saved::gpr(reg) } else { saved::vector(reg - FIRST_VECTOR) }
    }

    fn copy(e: &mut Emitter, edit: &Edit) {
        e.copy(edit);
    }

    /// Addresses extend their indexes themselves.
    fn zero_extend(_: &mut Emitter, _: Reg) {}

    fn push_frame(e: &mut Emitter) {
        emit::push_frame(&mut e.asm);
        e.asm.add_imm(S64, SP, SP, -i64::from(e.frame_size));
    }

    fn pop_frame(e: &mut Emitter) {
        if e.has_frame {
            emit::pop_frame(&mut e.asm);
        }
    }

    fn ret(e: &mut Emitter) {
        e.asm.ret();
    }

    fn trap(e: &mut Emitter) {
        e.asm.udf();
    }

    fn poll(e: &mut Emitter, slow: Label) {
        emit::poll(&mut e.asm, SP, slow);
    }

    fn call(e: &mut Emitter, target: CallTarget, _: u32) {
        match target {
            CallTarget::Method(method) => {
                e.asm.mov_imm(S32, RESULT, method.0.into());
                emit::call_cell(&mut e.asm);
            }
            CallTarget::Lending { .. } => unreachable!("lowering leaves none"),
            CallTarget::Runtime(call) => e.asm.call_abs(e.selection.context.stubs.entry(entry_of(call)) as usize),
            CallTarget::Leaf(address) => emit::call_c(&mut e.asm, address),
            CallTarget::Cell => emit::call_cell(&mut e.asm),
        }
    }

    fn branch_on_key(e: &mut Emitter, key: Opd, cond: ir::Cond, constant: i32, target: Label) {
        e.asm.cmp_imm(S32, e.gpr(key), constant.into());
        e.asm.jcc(condition(cond), target);
    }

    fn jump_by_table(e: &mut Emitter, key: Opd, scratch: Opd, first: i32, bound: Option<(u32, Label)>, table: Label) {
        let index = e.gpr(scratch);
        e.asm.alu_imm(Alu::Sub, S32, index, e.gpr(key), first.into());
        if let Some((last, outside)) = bound {
            e.asm.cmp_imm(S32, index, last.into());
            e.asm.jcc(Cond::Hi, outside);
        }
        e.asm.adr(TEMP, table);
        e.asm.load(S64, TEMP, Mem::indexed(TEMP, index, Extend::Uxtw, 3, 0));
        e.asm.br(TEMP);
    }
}
