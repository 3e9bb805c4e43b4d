//! What the shared back end asks of x86-64: its convention, frames, calls, polls and the steps of a switch.

use asm::x64::*;
use layout::{method_cell, thread};
use optimizer::ir::{self, CallTarget, Node};

use super::compare::integer_condition;
use super::{Emitter, Selector, registers};
use crate::backend::mir::{Reg, RegSet, RegisterFile};
use crate::backend::regalloc::Edit;
use crate::backend::selection::Opd;
use crate::backend::{Instructions, Machine, entry_of};
use crate::x64::X64;
use crate::x64::emit::{at, thread_word};

impl Machine for X64 {
    const INT_ARGUMENTS: &[Reg] = &[RDI.0, RSI.0, RDX.0, RCX.0, R8.0, R9.0];
    const FIRST_FLOAT_ARGUMENT: Reg = registers::FIRST_VECTOR;
    const RESULT: Reg = RAX.0;
    const CELL: Reg = RAX.0;
    const JAVA_CLOBBERS: RegSet = registers::JAVA_CLOBBERS;
    const C_CLOBBERS: RegSet = registers::C_CLOBBERS;

    fn register_file(features: &CpuFeatures) -> RegisterFile {
        registers::register_file(features)
    }

    fn select(selector: &mut Selector, node: Node) {
        selector.select_for_x64(node);
    }
}

impl Instructions for X64 {
    const LOOP_ALIGNMENT: u32 = 32;
    const MAX_CODE_BYTES: u32 = u32::MAX;

    fn assembler(features: CpuFeatures, capacity: usize) -> Assembler {
        Assembler::relaxing(features, capacity)
    }

    fn code_bytes(assembler: &Assembler) -> u32 {
        assembler.offset()
    }

    fn saved_offset(reg: Reg) -> i32 {
        registers::saved_offset(reg)
    }

    fn copy(e: &mut Emitter, edit: &Edit) {
        e.copy(edit);
    }

    fn zero_extend(e: &mut Emitter, reg: Reg) {
        e.asm.mov(S32, Gpr(reg), Gpr(reg));
    }

    fn push_frame(e: &mut Emitter) {
        e.asm.push(RBP);
        e.asm.mov(S64, RBP, RSP);
        e.asm.sub_imm(S64, RSP, e.frame_size as i32);
    }

    fn pop_frame(e: &mut Emitter) {
        e.leave_vector_code();
        if e.has_frame {
            e.asm.add_imm(S64, RSP, e.frame_size as i32);
            e.asm.pop(RBP);
        }
    }

    fn ret(e: &mut Emitter) {
        e.asm.ret();
    }

    fn trap(e: &mut Emitter) {
        e.asm.ud2();
    }

    fn poll(e: &mut Emitter, slow: Label) {
        e.asm.cmp(S64, RSP, thread_word(thread::STACK_LIMIT_OFFSET));
        e.asm.jcc(Cond::BelowEqual, slow);
    }

    fn call(e: &mut Emitter, target: CallTarget, vector_bytes: u32) {
        if vector_bytes <= 16 {
            e.leave_vector_code();
        }
        match target {
            CallTarget::Method(method) => {
                e.asm.mov_imm32(RAX, method.0 as i32);
                e.asm.call_indirect(at(RAX, method_cell::ENTRY_OFFSET));
            }
            CallTarget::Cell => e.asm.call_indirect(at(RAX, method_cell::ENTRY_OFFSET)),
            CallTarget::Lending { .. } => unreachable!("lowering leaves none"),
            CallTarget::Runtime(call) => e.asm.call_abs(e.selection.context.stubs.entry(entry_of(call)) as usize),
            CallTarget::Leaf(address) if i32::try_from(address).is_ok() => e.asm.call_abs(address as usize),
            CallTarget::Leaf(address) => {
                e.asm.mov_imm(RAX, address as i64);
                e.asm.call_indirect(RAX);
            }
        }
    }

    fn branch_on_key(e: &mut Emitter, key: Opd, cond: ir::Cond, constant: i32, target: Label) {
        e.asm.cmp_imm(S32, e.gpr(key), constant);
        e.asm.jcc(integer_condition(cond), target);
    }

    fn jump_by_table(e: &mut Emitter, key: Opd, scratch: Opd, first: i32, bound: Option<(u32, Label)>, table: Label) {
        let (key, index) = (e.gpr(key), e.gpr(if first == 0 { key } else { scratch }));
        if first != 0 {
            e.asm.lea(S32, index, Mem::base(key, first.wrapping_neg()));
        }
        if let Some((last, outside)) = bound {
            e.asm.cmp_imm(S32, index, last as i32);
            e.asm.jcc(Cond::Above, outside);
        }
        e.asm.jmp_indirect(Mem::label_indexed(table, index, 8));
    }
}
