//! The stubs for foreign calls, by Arm's procedure call standard.

use std::mem::offset_of;

use asm::aarch64::*;
use layout::thread;
use optimizer::ir::Order;

use super::emit::{self, Datum, at, thread_word};
use super::{RESULT, TEMP, THREAD};
use crate::abi::foreign::{CELL_OFFSET, Downcall, Place, UpcallFrame, UpcallHandler};
use crate::abi::{ArgumentPlace, ArgumentPlacer, SLOT_SIZE, STACK_ALIGNMENT, STACK_ARGUMENTS_OFFSET, ordering};

/// Where an upcall entry leaves its data.
const UPCALL_DATA: Gpr = Gpr(9);

/// Decodes a `VMStorage` of the JDK's `AArch64Architecture`.
pub fn place(kind: u8, size: u16, index: i32) -> Option<Place> {
    match kind {
        0 => Some(Place::Int(index as u8)),
        1 => Some(Place::Float(index as u8)),
        2 => Some(Place::Stack { offset: index as u32, size: size as u8 }),
        3 => Place::for_stub(index),
        _ => None,
    }
}

fn datum(register: Place) -> Datum {
    match register {
        Place::Int(number) => Datum::Unsigned(S64, Gpr(number)),
        Place::Float(number) => Datum::Vector(8, Vr(number)),
        other => unreachable!("{other:?} is no register"),
    }
}

fn load(a: &mut Assembler, register: Place, from: Mem) {
    emit::load(a, datum(register), from, Order::Plain);
}

fn store(a: &mut Assembler, to: Mem, register: Place) {
    emit::store(a, datum(register), to, Order::Plain);
}

/// Every parameter goes through a slot of the frame, which keeps it across the first hook and rules out clashing moves.
pub fn downcall_stub(features: CpuFeatures, downcall: &Downcall, cell: u32) -> Code {
    let mut assembler = Assembler::with_capacity(features, 256);
    let a = &mut assembler;
    let slot = |index: usize| Mem::Offset(FP, CELL_OFFSET - SLOT_SIZE * (index as i32 + 1));
    let places = || downcall.parameters.iter().enumerate().filter_map(|(index, each)| Some((each.place?, slot(index))));
    let slot_of = |wanted: Place| places().find(|&(place, _)| place == wanted).map(|(_, slot)| slot);
    let result_slot = slot(downcall.parameters.len());
    let frame_size = downcall.frame_bytes();
    let call_hook = |a: &mut Assembler, hook: usize| {
        a.mov(S64, X0, THREAD);
        match slot_of(Place::CapturedState) {
            Some(state) => a.load(S64, X1, state),
            None => a.mov(S64, X1, ZR),
        }
        emit::call_c(a, hook as u64);
    };

    emit::push_frame(a);
    a.add_imm(S64, SP, SP, -i64::from(frame_size.next_multiple_of(STACK_ALIGNMENT)));
    a.mov_imm(S64, TEMP, cell.into());
    a.store(S64, TEMP, Mem::Offset(FP, CELL_OFFSET));
    let mut placer = ArgumentPlacer::default();
    for (index, parameter) in downcall.parameters.iter().enumerate() {
        let register = match placer.place(parameter.is_float) {
            ArgumentPlace::Int(number) => Place::Int(number),
            ArgumentPlace::Float(number) => Place::Float(number),
            ArgumentPlace::Stack(number) => {
                a.load(S64, RESULT, Mem::Offset(FP, STACK_ARGUMENTS_OFFSET + SLOT_SIZE * i32::from(number)));
                Place::Int(RESULT.0)
            }
        };
        match (parameter.place, register) {
            (None, Place::Int(offset)) => {
                a.load(S64, TEMP, slot(index - 1));
                a.alu(Alu::Add, S64, TEMP, TEMP, Gpr(offset));
                a.store(S64, TEMP, slot(index - 1));
            }
            _ => store(a, slot(index), register),
        }
    }
    if let Some([before, _]) = downcall.hooks {
        a.store(S64, FP, thread_word(thread::ANCHOR_OFFSET));
        call_hook(a, before);
    }
    for (place, slot) in places() {
        match place {
            Place::Int(_) | Place::Float(_) => load(a, place, slot),
            Place::Stack { offset, .. } => {
                a.load(S64, TEMP, slot);
                a.store(S64, TEMP, at(SP, offset));
            }
            _ => {}
        }
    }
    a.load(S64, TEMP, slot_of(Place::Function).expect("a function to call"));
    a.blr(TEMP);

    let result = if let [only] = downcall.results[..] { Some(only) } else { None };
    if let Some(buffer) = slot_of(Place::ReturnBuffer) {
        a.load(S64, TEMP, buffer);
        let mut offset = 0;
        for &register in &downcall.results {
            store(a, at(TEMP, offset), register);
            offset += register.buffer_bytes();
        }
    }
    if let Some([_, after]) = downcall.hooks {
        result.into_iter().for_each(|register| store(a, result_slot, register));
        call_hook(a, after);
        a.store(S64, ZR, thread_word(thread::ANCHOR_OFFSET));
        emit::fence(a, ordering::PUBLICATION);
        result.into_iter().for_each(|register| load(a, register, result_slot));
    }
    a.mov(S64, RESULT, X0);
    emit::pop_frame(a);
    a.ret();
    assembler.finish()
}

/// What all upcall entries jump to.
pub fn upcall_stub(features: CpuFeatures, handler: UpcallHandler) -> Code {
    let mut assembler = Assembler::with_capacity(features, 256);
    let a = &mut assembler;
    let int =
        |number: u8| (at(SP, (offset_of!(UpcallFrame, ints) + 8 * usize::from(number)) as u32), Place::Int(number));
    let float =
        |number: u8| (at(SP, (offset_of!(UpcallFrame, floats) + 8 * usize::from(number)) as u32), Place::Float(number));
    emit::push_frame(a);
    a.add_imm(S64, SP, SP, -(size_of::<UpcallFrame>().next_multiple_of(STACK_ALIGNMENT as usize) as i64));
    // `x8` has the address for a large result.
    (0..=8).map(int).chain((0..8).map(float)).for_each(|(place, register)| store(a, place, register));
    a.lea(TEMP, Mem::Offset(FP, STACK_ARGUMENTS_OFFSET));
    a.store(S64, TEMP, at(SP, offset_of!(UpcallFrame, stack) as u32));
    a.mov(S64, X0, SP);
    a.mov(S64, X1, UPCALL_DATA);
    emit::call_c(a, handler as u64);
    (0..2).map(int).chain((0..4).map(float)).for_each(|(place, register)| load(a, register, place));
    emit::pop_frame(a);
    a.ret();
    assembler.finish()
}

/// A C function that has the upcall stub at `stub` call its handler with `data`.
pub fn upcall_entry(features: CpuFeatures, stub: usize, data: usize) -> Code {
    let mut a = Assembler::with_capacity(features, 20);
    a.mov_imm(S64, UPCALL_DATA, data as i64);
    a.jmp_abs(stub);
    a.finish()
}
