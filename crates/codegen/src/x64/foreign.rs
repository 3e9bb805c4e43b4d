//! The stubs for foreign calls, by the System V convention.

use std::mem::offset_of;

use asm::Label;
use asm::x64::*;
use layout::thread;

use super::emit::{at, thread_word};
use super::{INT_ARGUMENTS, THREAD};
use crate::abi::foreign::{CELL_OFFSET, Downcall, Place, Transition, UpcallFrame, UpcallHandler};
use crate::abi::{
    ArgumentPlace, ArgumentPlacer, FLOAT_ARGUMENT_COUNT, SLOT_SIZE, STACK_ALIGNMENT, STACK_ARGUMENTS_OFFSET,
};

/// Decodes a `VMStorage` of the JDK's `X86_64Architecture`.
pub fn place(kind: u8, size: u16, index: i32) -> Option<Place> {
    match kind {
        0 => Some(Place::Int(index as u8)),
        1 => Some(Place::Float(index as u8)),
        3 => Some(Place::Stack { offset: index as u32, size: size as u8 }),
        4 => Place::for_stub(index),
        _ => None,
    }
}

fn call(a: &mut Assembler, function: usize) {
    a.mov_imm(RAX, function as i64);
    a.call_indirect(RAX);
}

fn load(a: &mut Assembler, register: Place, from: Mem) {
    match register {
        Place::Int(number) => a.load(S64, Gpr(number), from),
        Place::Float(number) => a.load_float(Precision::Double, Xmm(number), from),
        other => unreachable!("{other:?} is no register"),
    }
}

fn store(a: &mut Assembler, to: Mem, register: Place) {
    match register {
        Place::Int(number) => a.store(S64, to, Gpr(number)),
        Place::Float(number) => a.store_float(Precision::Double, to, Xmm(number)),
        other => unreachable!("{other:?} is no register"),
    }
}

/// Every parameter goes through a slot of the frame, which keeps it across the first hook and rules out clashing moves.
pub fn downcall_stub(features: CpuFeatures, downcall: &Downcall, cell: u32) -> Code {
    let mut assembler = Assembler::with_capacity(features, 256);
    let a = &mut assembler;
    let slot = |index: usize| Mem::base(RBP, CELL_OFFSET - SLOT_SIZE * (index as i32 + 1));
    let places = || downcall.parameters.iter().enumerate().filter_map(|(index, each)| Some((each.place?, slot(index))));
    let slot_of = |wanted: Place| places().find(|&(place, _)| place == wanted).map(|(_, slot)| slot);
    let result_slot = slot(downcall.parameters.len());
    let frame_size = downcall.frame_bytes();
    let call_hook = |a: &mut Assembler, hook: usize| {
        a.mov(S64, RDI, THREAD);
        match slot_of(Place::CapturedState) {
            Some(state) => a.load(S64, RSI, state),
            None => a.zero(RSI),
        }
        call(a, hook);
    };

    a.push(RBP);
    a.mov(S64, RBP, RSP);
    a.sub_imm(S64, RSP, frame_size.next_multiple_of(STACK_ALIGNMENT) as i32);
    a.store_imm(S64, Mem::base(RBP, CELL_OFFSET), cell as i32);
    let mut placer = ArgumentPlacer::default();
    for (index, parameter) in downcall.parameters.iter().enumerate() {
        let register = match placer.place(parameter.is_float) {
            ArgumentPlace::Int(number) => Place::Int(INT_ARGUMENTS[usize::from(number)].0),
            ArgumentPlace::Float(number) => Place::Float(number),
            ArgumentPlace::Stack(number) => {
                a.load(S64, RAX, Mem::base(RBP, STACK_ARGUMENTS_OFFSET + SLOT_SIZE * i32::from(number)));
                Place::Int(RAX.0)
            }
        };
        match (parameter.place, register) {
            (None, Place::Int(offset)) => a.alu_store(Alu::Add, S64, slot(index - 1), Gpr(offset)),
            _ => store(a, slot(index), register),
        }
    }
    let (leave_slowly, has_left) = (a.new_label(), a.new_label());
    if let Some([before, _]) = downcall.hooks {
        a.store(S64, thread_word(thread::ANCHOR_OFFSET), RBP);
        match downcall.transition {
            Some(transition) => leave_vm(a, transition, leave_slowly),
            None => call_hook(a, before),
        }
    }
    a.bind(has_left);
    for (place, slot) in places() {
        match place {
            Place::Int(_) | Place::Float(_) => load(a, place, slot),
            Place::Stack { offset, .. } => {
                a.load(S64, R10, slot);
                a.store(S64, at(RSP, offset), R10);
            }
            Place::Function | Place::ReturnBuffer | Place::CapturedState => {}
        }
    }
    a.call_indirect(slot_of(Place::Function).expect("a function to call"));

    let result = if let [only] = downcall.results[..] { Some(only) } else { None };
    if let Some(buffer) = slot_of(Place::ReturnBuffer) {
        a.load(S64, R10, buffer);
        let mut offset = 0;
        for &register in &downcall.results {
            store(a, at(R10, offset), register);
            offset += register.buffer_bytes();
        }
    }
    if let Some([_, after]) = downcall.hooks {
        let slow = a.new_label();
        if let Some(transition) = downcall.transition {
            enter_vm_and_return(a, transition, result_slot, slow);
        }
        a.bind(slow);
        result.into_iter().for_each(|register| store(a, result_slot, register));
        call_hook(a, after);
        a.store_imm(S64, thread_word(thread::ANCHOR_OFFSET), 0);
        result.into_iter().for_each(|register| load(a, register, result_slot));
    }
    a.leave();
    a.ret();
    if let Some([before, _]) = downcall.hooks.filter(|_| downcall.transition.is_some()) {
        a.bind(leave_slowly);
        call_hook(a, before);
        a.jmp(has_left);
    }
    assembler.finish()
}

fn leave_vm(a: &mut Assembler, transition: Transition, slow: Label) {
    a.cmp_imm(S32, thread_word(transition.has_foreign_mode), 0);
    a.jcc(Cond::NotEqual, slow);
    a.store_imm(S8, thread_word(transition.is_running), 0);
    a.cmp_imm(S8, thread_word(transition.must_stop), 0);
    a.jcc(Cond::NotEqual, slow);
}

/// Keeps the result registers, and returns from the stub unless it goes to `slow`, which must come next.
fn enter_vm_and_return(a: &mut Assembler, transition: Transition, scratch: Mem, slow: Label) {
    let (fence, fenced) = (a.new_label(), a.new_label());
    const JAVA_MODE: i32 = 0x1f80;
    const STATUS_BITS: u8 = 6;
    // Some CPUs take twenty cycles to read the mode. A fence overlaps with that, and an exchange does not.
    a.stmxcsr(scratch);
    a.store_imm(S8, thread_word(transition.is_running), 1);
    a.cmp_imm(S8, thread_word(transition.is_unfenced), 0);
    a.jcc(Cond::Equal, fence);
    a.bind(fenced);
    a.load(S32, R10, scratch);
    a.shift_imm(Shift::Shr, S32, R10, STATUS_BITS);
    a.cmp_imm(S32, R10, JAVA_MODE >> STATUS_BITS);
    a.jcc(Cond::NotEqual, slow);
    a.cmp_imm(S8, thread_word(transition.must_stop), 0);
    a.jcc(Cond::NotEqual, slow);
    a.store_imm(S64, thread_word(thread::ANCHOR_OFFSET), 0);
    a.leave();
    a.ret();

    a.bind(fence);
    a.store_load_fence();
    a.sub_imm(S16, thread_word(transition.fences_left), 1);
    a.cmp_imm(S16, thread_word(transition.fences_left), 1);
    a.jcc(Cond::NotEqual, fenced);
}

/// What all upcall entries jump to, with their data in `r10`.
pub fn upcall_stub(features: CpuFeatures, handler: UpcallHandler) -> Code {
    let mut assembler = Assembler::with_capacity(features, 256);
    let a = &mut assembler;
    let int = |register: Gpr| at(RSP, (offset_of!(UpcallFrame, ints) + 8 * usize::from(register.0)) as u32);
    let float = |number: u8| at(RSP, (offset_of!(UpcallFrame, floats) + 8 * usize::from(number)) as u32);
    a.push(RBP);
    a.mov(S64, RBP, RSP);
    a.sub_imm(S64, RSP, size_of::<UpcallFrame>().next_multiple_of(STACK_ALIGNMENT as usize) as i32);
    INT_ARGUMENTS.into_iter().for_each(|register| a.store(S64, int(register), register));
    (0..FLOAT_ARGUMENT_COUNT as u8).for_each(|number| store(a, float(number), Place::Float(number)));
    a.lea(S64, RAX, Mem::base(RBP, STACK_ARGUMENTS_OFFSET));
    a.store(S64, at(RSP, offset_of!(UpcallFrame, stack) as u32), RAX);
    a.mov(S64, RDI, RSP);
    a.mov(S64, RSI, R10);
    call(a, handler);
    [RAX, RDX].into_iter().for_each(|register| a.load(S64, register, int(register)));
    (0..2).for_each(|number| load(a, Place::Float(number), float(number)));
    a.leave();
    a.ret();
    assembler.finish()
}

/// A C function that has the upcall stub at `stub` call its handler with `data`.
pub fn upcall_entry(features: CpuFeatures, stub: usize, data: usize) -> Code {
    let mut a = Assembler::with_capacity(features, 16);
    a.mov_imm(R10, data as i64);
    a.jmp_abs(stub);
    a.finish()
}
