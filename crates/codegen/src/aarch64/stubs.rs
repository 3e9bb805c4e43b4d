//! The stubs between generated code and Rust.

use std::mem::offset_of;

use asm::aarch64::*;
use layout::{method_cell, thread};

use super::arguments::{pop_arguments, push_arguments, transfer_arguments};
use super::emit::{self, at, gpr_pairs, pop_frame, push_frame, thread_word, vector_pairs};
use super::{INT_ARGUMENTS, RESULT, Settings, TEMP, THREAD, saved};
use crate::abi::*;

const ANCHOR: Mem = thread_word(thread::ANCHOR_OFFSET);

/// Returns the code of all stubs, and their addresses once it is placed at `base`.
pub fn generate_stubs(base: u32, settings: &Settings, functions: &RuntimeFunctions) -> (Code, Stubs) {
    let mut assembler = Assembler::with_capacity(settings.features, 8 << 10);
    let a = &mut assembler;
    let mut stubs = Stubs::placeholders(base);

    let resume = a.here();
    emit_resume(a);
    let plain = a.here();
    emit_plain_call(a, resume);
    let saving = [false, true].map(|has_result| {
        let body = a.here();
        stubs.return_from_saving_entry = base + emit_saving_call(a, has_result, resume);
        body
    });
    for &entry in Entry::ALL {
        let mut stub = |body: Label| {
            let address = base + a.offset();
            a.mov_imm(S64, TEMP, (functions.entry)(entry) as i64);
            a.jmp(body);
            address
        };
        stubs.entries[entry as usize] = stub(plain);
        // Whole vector registers take no more instructions to save than scalars.
        let address = stub(saving[usize::from(entry.has_result())]);
        stubs.saving_entries.iter_mut().for_each(|entries| entries[entry as usize] = address);
    }
    for &leaf in Leaf::ALL {
        stubs.leaves[leaf as usize] = base + a.offset();
        a.mov_imm(S64, TEMP, (functions.leaf)(leaf) as i64);
        a.br(TEMP);
    }

    stubs.deoptimize_on_return = base + a.offset();
    a.load(S64, LR, Mem::Offset(FP, ORIGINAL_PC_OFFSET));
    a.jmp_abs(stubs.saving_entry(Entry::DeoptimizeOnReturn, Saved::Vectors) as usize);

    stubs.return_to_chunk = base + a.offset();
    a.mov(S64, X0, RESULT);
    a.move_from_vector(S64, X1, V0);
    a.mov_imm(S64, LR, stubs.return_to_chunk.into());
    a.jmp_abs(stubs.entry(Entry::ReturnToChunk) as usize);

    stubs.compile = base + a.offset();
    stubs.call_again = base + emit_compile(a, functions.compile);
    stubs.call_java = base + a.offset();
    stubs.call_java_return = base + emit_call_java(a);
    stubs.baseline = super::baseline::helpers::generate(a, base, settings, &stubs);
    (assembler.finish(), stubs)
}

/// Calls the entry function in `TEMP`, and jumps to `resume` if its outcome asks for that.
fn call_runtime(a: &mut Assembler, resume: Label) {
    a.store(S64, FP, ANCHOR);
    a.mov(S64, INT_ARGUMENTS[MAX_ENTRY_ARGUMENTS], THREAD);
    a.blr(TEMP);
    a.store(S64, ZR, ANCHOR);
    emit::fence(a, ordering::PUBLICATION);
    a.cbnz(S64, X1, resume);
}

fn emit_plain_call(a: &mut Assembler, resume: Label) {
    push_frame(a);
    call_runtime(a, resume);
    a.mov(S64, RESULT, X0);
    a.move_to_vector(S64, V0, X0);
    pop_frame(a);
    a.ret();
}

/// Copies `count` words, and destroys all three registers.
fn copy_words(a: &mut Assembler, to: Gpr, from: Gpr, count: Gpr) {
    let done = a.new_label();
    a.cbz(S64, count, done);
    let again = a.here();
    a.load(S64, SCRATCH, Mem::PostIndex(from, 8));
    a.store(S64, SCRATCH, Mem::PostIndex(to, 8));
    a.add_imm(S64, count, count, -1);
    a.cbnz(S64, count, again);
    a.bind(done);
}

/// Expects the record in `x1`.
fn emit_resume(a: &mut Assembler) {
    let field = |offset: usize| at(X1, offset as u32);
    let aligned = a.new_label();
    // The stack pointer moves first, so that a signal cannot overwrite the new frames.
    a.load(S64, X2, field(offset_of!(Resume, sp)));
    a.mov(S64, SP, X2);
    a.mov(S64, X3, X2);
    a.load(S64, X4, field(offset_of!(Resume, frames)));
    a.load(S64, X5, field(offset_of!(Resume, frame_words)));
    copy_words(a, X3, X4, X5);
    a.jump_on_bit(X2, 3, false, aligned);
    a.load(S64, LR, Mem::PostIndex(X2, 8));
    a.mov(S64, SP, X2);
    a.bind(aligned);
    a.load(S64, FP, field(offset_of!(Resume, fp)));
    a.load(S64, X0, field(offset_of!(Resume, argument)));
    a.load(S64, RESULT, field(offset_of!(Resume, result)));
    a.move_to_vector(S64, V0, RESULT);
    a.load(S64, TEMP, field(offset_of!(Resume, pc)));
    a.br(TEMP);
}

/// Expects the entry function in `TEMP`. Returns the offset at which it has its result.
fn emit_saving_call(a: &mut Assembler, has_result: bool, resume: Label) -> u32 {
    let gpr_place = |pair: [Gpr; 2]| Mem::Offset(FP, saved::gpr(pair[0].0) - saved::STUB_FRAME_POINTER);
    let vector_place = |pair: [Vr; 2]| Mem::Offset(SP, saved::vector(pair[0].0) - saved::vector(0));
    let stack_slot = |index: u8| Mem::Offset(FP, STACK_ARGUMENTS_OFFSET + SLOT_SIZE * i32::from(index));
    let (gprs, vectors) = (gpr_pairs(0..saved::GPRS), vector_pairs(0..32));

    push_frame(a);
    a.add_imm(S64, SP, SP, (saved::vector(0) - saved::STUB_FRAME_POINTER).into());
    gprs.clone().for_each(|pair| a.stp(pair, gpr_place(pair)));
    vectors.clone().for_each(|pair| a.store_vector_pair(16, pair, vector_place(pair)));
    gpr_pairs(0..MAX_ENTRY_ARGUMENTS as u8).for_each(|pair| a.ldp(pair, stack_slot(pair[0].0)));
    call_runtime(a, resume);
    if has_result {
        a.store(S64, X0, stack_slot(0));
    }
    let finished = a.offset();
    vectors.for_each(|pair| a.load_vector_pair(16, pair, vector_place(pair)));
    gprs.for_each(|pair| a.ldp(pair, gpr_place(pair)));
    pop_frame(a);
    a.ret();
    finished
}

/// No collection can happen while it compiles, so the saved arguments need no map. The anchor is for samplers.
/// Returns the offset of its second half, which is `call_again`.
fn emit_compile(a: &mut Assembler, compile: usize) -> u32 {
    push_arguments(a);
    a.mov(S64, X19, RESULT);
    a.mov(S64, X0, RESULT);
    a.mov(S64, X1, THREAD);
    a.store(S64, FP, ANCHOR);
    emit::call_c(a, compile as u64);
    a.store(S64, ZR, ANCHOR);
    a.mov(S64, RESULT, X19);
    let call_again = a.offset();
    pop_arguments(a);
    a.load(S64, TEMP, at(RESULT, method_cell::ENTRY_OFFSET));
    a.br(TEMP);
    call_again
}

/// How much of a frame `transfer_preserved` takes, with the word for the previous anchor.
pub(super) const PRESERVED_BYTES: i64 = 160;

/// Stores or loads the registers that C expects a callee to keep.
pub(super) fn transfer_preserved(a: &mut Assembler, is_store: bool) {
    let mut places = (-PRESERVED_BYTES as i32..).step_by(16).map(|offset| Mem::Offset(FP, offset));
    for (pair, place) in gpr_pairs(19..29).zip(&mut places) {
        if is_store { a.stp(pair, place) } else { a.ldp(pair, place) }
    }
    for (pair, place) in vector_pairs(8..16).zip(places) {
        if is_store { a.store_vector_pair(8, pair, place) } else { a.load_vector_pair(8, pair, place) }
    }
}

/// Returns the offset of the return address.
fn emit_call_java(a: &mut Assembler) -> u32 {
    let previous_anchor = Mem::Offset(FP, PREVIOUS_ANCHOR_OFFSET);
    push_frame(a);
    a.add_imm(S64, SP, SP, -PRESERVED_BYTES);
    transfer_preserved(a, true);
    a.mov(S64, THREAD, X0);
    a.load(S64, TEMP, ANCHOR);
    a.store(S64, TEMP, previous_anchor);
    a.store(S64, ZR, ANCHOR);
    a.mov(S64, RESULT, X1);
    a.alu_extended(Alu::Sub, S64, X0, SP, (X4, Extend::Uxtx, 3));
    a.alu_imm(Alu::Bic, S64, X0, X0, i64::from(STACK_ALIGNMENT) - 1);
    a.mov(S64, SP, X0);
    copy_words(a, X0, X3, X4);
    a.mov(S64, TEMP, X2);
    transfer_arguments(a, TEMP, false);
    emit::fence(a, ordering::PUBLICATION);
    emit::call_cell(a);
    let return_offset = a.offset();
    // C returns a small record of mixed members in general registers.
    a.mov(S64, X0, RESULT);
    a.move_from_vector(S64, X1, V0);
    a.load(S64, TEMP, previous_anchor);
    a.store(S64, TEMP, ANCHOR);
    transfer_preserved(a, false);
    pop_frame(a);
    a.ret();
    return_offset
}
