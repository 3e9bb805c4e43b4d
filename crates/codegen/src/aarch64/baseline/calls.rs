//! Moves arguments between baseline frames and the calling convention.

use asm::aarch64::*;
use classfile::Kind;

use super::masm::{FIRST_VECTOR, Masm, size, slot};
use crate::aarch64::{INT_ARGUMENTS, RESULT, emit};
use crate::abi::{ArgumentPlace, ArgumentPlacer, BaselineFrame, SLOT_SIZE, STACK_ARGUMENTS_OFFSET};
use crate::baseline::masm::{Callee, Operand, Reg};

/// The length of `emit::call_cell`, which follows the call of a selector.
pub(super) const CELL_CALL_LENGTH: u32 = 8;
/// Where a selector finds the call's record.
pub(super) const CALL_RECORD: Gpr = X19;

impl Masm<'_> {
    pub(super) fn store_parameters(&mut self, parameters: impl Iterator<Item = Kind>) {
        let (mut placer, mut local) = (ArgumentPlacer::default(), 0);
        for kind in parameters {
            let value = match placer.place(kind.is_floating()) {
                ArgumentPlace::Int(index) => Operand::Reg(Reg(INT_ARGUMENTS[usize::from(index)].0)),
                ArgumentPlace::Float(index) => Operand::Reg(Reg(FIRST_VECTOR + index)),
                ArgumentPlace::Stack(index) => Operand::Slot(STACK_ARGUMENTS_OFFSET + SLOT_SIZE * i32::from(index)),
            };
            self.store_to(size(kind), slot(BaselineFrame::local(local)), value);
            local += kind.slots() as u16;
        }
    }

    /// In one step, so that a signal never finds the frame below the stack pointer.
    pub(super) fn reset_stack_pointer(&mut self) {
        self.a.add_imm(S64, SCRATCH, FP, -i64::from(self.frame_size));
        self.a.mov(S64, SP, SCRATCH);
    }

    pub(super) fn emit_call(&mut self, callee: Callee, arguments: &[(Kind, Operand)]) -> u32 {
        let uses_stack = self.place_arguments(arguments);
        match callee {
            Callee::Entry(entry) => self.a.call_abs(self.stubs.entry(entry) as usize),
            Callee::Leaf(leaf) => self.a.call_abs(self.stubs.leaf(leaf) as usize),
            Callee::Helper(helper) => self.a.call_abs(self.stubs.baseline.helpers[helper as usize] as usize),
            Callee::Cell(cell) => {
                self.load_gpr(S32, RESULT, cell);
                emit::call_cell(&mut self.a);
            }
            Callee::Dispatch(dispatch, record) => {
                self.a.mov_imm(S32, CALL_RECORD, record.into());
                self.a.call_abs(self.stubs.baseline.selectors[dispatch as usize] as usize);
                let selected = self.a.offset();
                emit::call_cell(&mut self.a);
                debug_assert_eq!(self.a.offset() - selected, CELL_CALL_LENGTH);
            }
        }
        let return_offset = self.a.offset();
        if uses_stack {
            self.reset_stack_pointer();
        }
        return_offset
    }

    /// No operand is in an argument register, so the order does not matter. Returns whether it moved the stack pointer.
    fn place_arguments(&mut self, arguments: &[(Kind, Operand)]) -> bool {
        let mut placer = ArgumentPlacer::default();
        arguments.iter().for_each(|(kind, _)| _ = placer.place(kind.is_floating()));
        let stack_slots = placer.stack_slots().next_multiple_of(2);
        if stack_slots != 0 {
            self.a.add_imm(S64, SP, SP, -i64::from(SLOT_SIZE) * i64::from(stack_slots));
        }
        let mut placer = ArgumentPlacer::default();
        for &(kind, value) in arguments {
            match placer.place(kind.is_floating()) {
                ArgumentPlace::Int(index) => self.load_gpr(size(kind), INT_ARGUMENTS[usize::from(index)], value),
                ArgumentPlace::Float(index) => self.load_float(size(kind), Vr(index), value),
                ArgumentPlace::Stack(index) => {
                    self.store_to(size(kind), Mem::Offset(SP, SLOT_SIZE * i32::from(index)), value)
                }
            }
        }
        stack_slots != 0
    }
}
