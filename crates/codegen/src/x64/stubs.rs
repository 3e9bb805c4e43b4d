//! The stubs between generated code and Rust.

use std::mem::offset_of;

use asm::Label;
use asm::x64::*;
use layout::{method_cell, thread};

use super::emit::{at, thread_word};
use super::{FLOAT_ARGUMENT_COUNT, INT_ARGUMENTS, Settings, THREAD, saved};
use crate::abi::*;

const ANCHOR: Mem = thread_word(thread::ANCHOR_OFFSET);
/// The registers that C expects a callee to keep, besides `rbp`.
const C_PRESERVED: [Gpr; 5] = [RBX, R12, R13, R14, R15];

/// Returns the code of all stubs, and their addresses once it is placed at `base`.
pub fn generate_stubs(base: u32, settings: &Settings, functions: &RuntimeFunctions) -> (Code, Stubs) {
    let mut assembler = Assembler::with_capacity(settings.features, 12 << 10);
    let a = &mut assembler;
    let start = |a: &mut Assembler| {
        a.align(16);
        base + a.offset()
    };
    let mut stubs = Stubs::placeholders(base);

    let resume = a.here();
    emit_resume(a);
    for &entry in Entry::ALL {
        stubs.entries[entry as usize] = start(a);
        push_frame(a);
        a.mov_imm(RAX, (functions.entry)(entry) as i64);
        call_runtime(a, resume);
        a.move_to_xmm(S64, XMM0, RAX);
        a.pop(RBP);
        a.ret();
    }
    for kept in [Saved::Scalars, Saved::Vectors] {
        let bodies = [false, true].map(|has_result| {
            let body = a.here();
            emit_saving_call(a, kept, has_result, resume);
            body
        });
        for &entry in Entry::ALL {
            stubs.saving_entries[kept as usize][entry as usize] = base + a.offset();
            push_frame(a);
            a.push(RAX);
            a.mov_imm(RAX, (functions.entry)(entry) as i64);
            a.jmp(bodies[usize::from(entry.has_result())]);
        }
    }
    for &leaf in Leaf::ALL {
        stubs.leaves[leaf as usize] = start(a);
        a.mov_imm(RAX, (functions.leaf)(leaf) as i64);
        a.jmp_indirect(RAX);
    }

    stubs.deoptimize_on_return = start(a);
    a.push_mem(Mem::base(RBP, ORIGINAL_PC_OFFSET));
    a.jmp_abs(stubs.saving_entry(Entry::DeoptimizeOnReturn, Saved::Vectors) as usize);

    stubs.return_to_chunk = start(a);
    a.mov(S64, INT_ARGUMENTS[0], RAX);
    a.move_from_xmm(S64, INT_ARGUMENTS[1], XMM0);
    a.mov_imm(RAX, stubs.return_to_chunk.into());
    a.push(RAX);
    a.jmp_abs(stubs.entry(Entry::ReturnToChunk) as usize);
    stubs.return_from_saving_entry = start(a);
    emit_return_from_any_saving_call(a);

    stubs.compile = start(a);
    stubs.call_again = base + emit_compile(a, functions.compile);
    stubs.call_java = start(a);
    stubs.call_java_return = base + emit_call_java(a);
    stubs.baseline = super::baseline::helpers::generate(a, base, settings, &stubs);
    (assembler.finish(), stubs)
}

fn push_frame(a: &mut Assembler) {
    a.push(RBP);
    a.mov(S64, RBP, RSP);
}

/// Calls the entry function in `rax`, and jumps to `resume` if its outcome asks for that.
fn call_runtime(a: &mut Assembler, resume: Label) {
    a.store(S64, ANCHOR, RBP);
    a.mov(S64, INT_ARGUMENTS[MAX_ENTRY_ARGUMENTS], THREAD);
    a.call_indirect(RAX);
    a.store_imm(S64, ANCHOR, 0);
    a.test(S64, RDX, RDX);
    a.jcc(Cond::NOT_ZERO, resume);
}

/// Expects the record in `rdx`.
fn emit_resume(a: &mut Assembler) {
    let field = |offset: usize| at(RDX, offset as u32);
    let copied = a.new_label();
    // The stack pointer moves first, so that a signal cannot overwrite the new frames.
    a.load(S64, RSP, field(offset_of!(Resume, sp)));
    a.load(S64, RCX, field(offset_of!(Resume, frame_words)));
    a.test(S64, RCX, RCX);
    a.jcc_short(Cond::ZERO, copied);
    a.load(S64, RSI, field(offset_of!(Resume, frames)));
    // There are few, and some have just been written: a string instruction would take longer to start.
    let next = a.here();
    a.load(S64, RAX, Mem::indexed(RSI, RCX, 8, -8));
    a.store(S64, Mem::indexed(RSP, RCX, 8, -8), RAX);
    a.sub_imm(S64, RCX, 1);
    a.jcc(Cond::NOT_ZERO, next);
    a.bind(copied);
    a.load(S64, RBP, field(offset_of!(Resume, fp)));
    a.load(S64, RDI, field(offset_of!(Resume, argument)));
    a.load(S64, RAX, field(offset_of!(Resume, result)));
    a.move_to_xmm(S64, XMM0, RAX);
    a.jmp_indirect(field(offset_of!(Resume, pc)));
}

fn saved_at(offset: i32) -> Mem {
    Mem::base(RBP, offset - saved::STUB_FRAME_POINTER)
}

/// The stack pointer is not saved, so its place is free to say which kind of stub this is.
fn saved_kind() -> Mem {
    saved_at(saved::gpr(RSP.0))
}

/// The registers that a saving stub keeps.
struct SavedRegisters {
    vectors: u8,
    vector_bytes: u32,
    masks: u8,
}

impl SavedRegisters {
    fn new(features: CpuFeatures, kept: Saved) -> Self {
        let is_whole = kept == Saved::Vectors;
        Self {
            vectors: if features.avx512 { 32 } else { 16 },
            vector_bytes: if is_whole { features.max_vector_bytes().max(16) } else { 8 },
            masks: if is_whole && features.avx512 { 8 } else { 0 },
        }
    }

    fn gprs() -> impl Iterator<Item = Gpr> {
        (0..16).map(Gpr).filter(|register| ![RSP, RBP, THREAD].contains(register))
    }

    /// All but `rax`.
    fn save(&self, a: &mut Assembler) {
        a.lea(S64, RSP, saved_at(saved::vector(self.vectors - 1)));
        Self::gprs().skip(1).for_each(|register| a.store(S64, saved_at(saved::gpr(register.0)), register));
        for number in 0..self.vectors {
            a.store_vector(self.vector_bytes, saved_at(saved::vector(number)), Xmm(number));
        }
        for number in 0..self.masks {
            a.vop2(ops::KMOVQ_STORE, VecLen::L128, KReg(number), saved_at(saved::mask(number)));
        }
    }

    fn restore_and_return(&self, a: &mut Assembler) {
        (0..self.masks)
            .for_each(|number| a.vop2(ops::KMOVQ, VecLen::L128, KReg(number), saved_at(saved::mask(number))));
        for number in 0..self.vectors {
            a.load_vector(self.vector_bytes, Xmm(number), saved_at(saved::vector(number)));
        }
        Self::gprs().for_each(|register| a.load(S64, register, saved_at(saved::gpr(register.0))));
        a.leave();
        a.ret();
    }
}

/// Expects the stub's frame with `rax` saved, and the entry function in `rax`.
fn emit_saving_call(a: &mut Assembler, kept: Saved, has_result: bool, resume: Label) {
    let stack_slot = |index: usize| Mem::base(RBP, STACK_ARGUMENTS_OFFSET + SLOT_SIZE * index as i32);
    let registers = SavedRegisters::new(a.features, kept);
    registers.save(a);
    a.store_imm(S32, saved_kind(), kept as i32);
    if a.features.avx {
        a.vzeroupper();
    }
    (0..MAX_ENTRY_ARGUMENTS).for_each(|index| a.load(S64, INT_ARGUMENTS[index], stack_slot(index)));
    call_runtime(a, resume);
    if has_result {
        a.store(S64, stack_slot(0), RAX);
    }
    registers.restore_and_return(a);
}

fn emit_return_from_any_saving_call(a: &mut Assembler) {
    let has_vectors = a.new_label();
    a.cmp_imm(S32, saved_kind(), Saved::Vectors as i32);
    a.jcc(Cond::Equal, has_vectors);
    SavedRegisters::new(a.features, Saved::Scalars).restore_and_return(a);
    a.bind(has_vectors);
    SavedRegisters::new(a.features, Saved::Vectors).restore_and_return(a);
}

fn int_argument(registers: Gpr, index: usize) -> Mem {
    at(registers, (offset_of!(ArgumentRegisters, ints) + 8 * index) as u32)
}

fn float_argument(registers: Gpr, index: usize) -> Mem {
    at(registers, (offset_of!(ArgumentRegisters, floats) + 8 * index) as u32)
}

/// Fills an `ArgumentRegisters`.
pub(super) fn store_arguments(a: &mut Assembler, registers: Gpr) {
    for (index, &register) in INT_ARGUMENTS.iter().enumerate() {
        a.store(S64, int_argument(registers, index), register);
    }
    for index in 0..FLOAT_ARGUMENT_COUNT {
        a.store_float(Precision::Double, float_argument(registers, index), Xmm(index as u8));
    }
}

fn load_arguments(a: &mut Assembler, registers: Gpr) {
    for (index, &register) in INT_ARGUMENTS.iter().enumerate() {
        a.load(S64, register, int_argument(registers, index));
    }
    for index in 0..FLOAT_ARGUMENT_COUNT {
        a.load_float(Precision::Double, Xmm(index as u8), float_argument(registers, index));
    }
}

/// No collection can happen while it compiles, so the saved arguments need no map. The anchor is for samplers.
/// Returns the offset of its second half, which is `call_again`.
fn emit_compile(a: &mut Assembler, compile: usize) -> u32 {
    push_frame(a);
    a.sub_imm(S64, RSP, size_of::<ArgumentRegisters>().next_multiple_of(16) as i32);
    store_arguments(a, RSP);
    a.mov(S64, RBX, RAX);
    a.mov(S64, RDI, RAX);
    a.mov(S64, RSI, THREAD);
    a.mov_imm(RAX, compile as i64);
    a.store(S64, ANCHOR, RBP);
    a.call_indirect(RAX);
    a.store_imm(S64, ANCHOR, 0);
    a.mov(S64, RAX, RBX);
    let call_again = a.offset();
    load_arguments(a, RSP);
    a.leave();
    a.jmp_indirect(at(RAX, method_cell::ENTRY_OFFSET));
    call_again
}

/// Turns the last four arguments of `call_java` into the callee's, and leaves the callee in `r11`.
fn pass_arguments(a: &mut Assembler) {
    let (next, done) = (a.new_label(), a.new_label());
    a.mov(S64, R11, RSI);
    a.mov(S64, R10, RDX);
    a.mov(S32, RAX, R8);
    a.and_imm(S32, RAX, 1);
    a.shift_imm(Shift::Shl, S32, RAX, 3);
    a.sub(S64, RSP, RAX);
    a.bind(next);
    a.sub_imm(S64, R8, 1);
    a.jcc_short(Cond::CARRY, done);
    a.push_mem(Mem::indexed(RCX, R8, 8, 0));
    a.jmp(next);
    a.bind(done);
    load_arguments(a, R10);
}

/// Returns the offset of the return address.
fn emit_call_java(a: &mut Assembler) -> u32 {
    push_frame(a);
    a.push_mem(at(RDI, thread::ANCHOR_OFFSET));
    C_PRESERVED.iter().for_each(|&register| a.push(register));
    a.mov(S64, THREAD, RDI);
    a.store_imm(S64, ANCHOR, 0);
    pass_arguments(a);
    a.mov(S64, RAX, R11);
    a.call_indirect(at(RAX, method_cell::ENTRY_OFFSET));
    let return_offset = a.offset();
    a.load(S64, RCX, Mem::base(RBP, PREVIOUS_ANCHOR_OFFSET));
    a.store(S64, ANCHOR, RCX);
    for (index, &register) in C_PRESERVED.iter().enumerate() {
        a.load(S64, register, Mem::base(RBP, PREVIOUS_ANCHOR_OFFSET - SLOT_SIZE * (index as i32 + 1)));
    }
    a.leave();
    a.ret();
    return_offset
}
