//! Moves arguments between baseline frames and the calling convention.

use asm::x64::*;
use classfile::Kind;
use smallvec::SmallVec;

use super::masm::{FIRST_XMM, Masm, size, slot};
use crate::abi::{ArgumentPlace, ArgumentPlacer, BaselineFrame, SLOT_SIZE, STACK_ARGUMENTS_OFFSET};
use crate::baseline::masm::{Callee, Operand, Reg};
use crate::x64::emit::at;
use crate::x64::{INT_ARGUMENT_COUNT, INT_ARGUMENTS};

/// The length of `call [rax]`, which follows the call of a selector.
pub(super) const CELL_CALL_LENGTH: i32 = 2;

impl Masm<'_> {
    pub(super) fn store_parameters(&mut self, parameters: impl Iterator<Item = Kind>) {
        let (mut placer, mut local) = (ArgumentPlacer::default(), 0);
        for kind in parameters {
            let value = match placer.place(kind.is_floating()) {
                ArgumentPlace::Int(index) => Operand::Reg(Reg(INT_ARGUMENTS[usize::from(index)].0)),
                ArgumentPlace::Float(index) => Operand::Reg(Reg(FIRST_XMM + index)),
                ArgumentPlace::Stack(index) => Operand::Slot(STACK_ARGUMENTS_OFFSET + SLOT_SIZE * i32::from(index)),
            };
            self.store_to(size(kind), slot(BaselineFrame::local(local)), value);
            local += kind.slots() as u16;
        }
    }

    pub(super) fn reset_stack_pointer(&mut self) {
        self.a.lea(S64, RSP, slot(-(self.frame_size as i32)));
    }

    pub(super) fn emit_call(&mut self, callee: Callee, arguments: &[(Kind, Operand)]) -> u32 {
        let uses_stack = self.place_arguments(arguments);
        match callee {
            Callee::Entry(entry) => self.a.call_abs(self.stubs.entry(entry) as usize),
            Callee::Leaf(leaf) => self.a.call_abs(self.stubs.leaf(leaf) as usize),
            Callee::Helper(helper) => self.a.call_abs(self.stubs.baseline.helpers[helper as usize] as usize),
            Callee::Cell(cell) => {
                self.load_gpr(S32, RAX, cell);
                self.a.call_indirect(at(RAX, layout::method_cell::ENTRY_OFFSET));
            }
            Callee::Dispatch(dispatch, record) => {
                self.a.mov_imm32(RBX, record as i32);
                self.a.call_abs(self.stubs.baseline.selectors[dispatch as usize] as usize);
                let selected = self.a.offset();
                self.a.call_indirect(at(RAX, layout::method_cell::ENTRY_OFFSET));
                debug_assert_eq!(self.a.offset() - selected, CELL_CALL_LENGTH as u32);
            }
        }
        let return_offset = self.a.offset();
        if uses_stack {
            self.reset_stack_pointer();
        }
        return_offset
    }

    /// Keeps `rax`. Returns whether it moved the stack pointer.
    fn place_arguments(&mut self, arguments: &[(Kind, Operand)]) -> bool {
        let mut stack_slots = 0;
        if arguments.len() > INT_ARGUMENT_COUNT {
            let mut placer = ArgumentPlacer::default();
            arguments.iter().for_each(|(kind, _)| _ = placer.place(kind.is_floating()));
            stack_slots = placer.stack_slots().next_multiple_of(2);
        }
        if stack_slots != 0 {
            self.a.sub_imm(S64, RSP, SLOT_SIZE * i32::from(stack_slots));
        }
        // The floating-point pool is apart from the argument registers, so only integer moves can conflict.
        let mut moves: SmallVec<[(Size, Gpr, Operand); INT_ARGUMENT_COUNT]> = SmallVec::new();
        let mut placer = ArgumentPlacer::default();
        let is_read = |register: Gpr| arguments.iter().any(|argument| argument.1 == Operand::Reg(Reg(register.0)));
        for &(kind, value) in arguments {
            match placer.place(kind.is_floating()) {
                ArgumentPlace::Int(index) => match INT_ARGUMENTS[usize::from(index)] {
                    register if is_read(register) => moves.push((size(kind), register, value)),
                    register => self.load_gpr(size(kind), register, value),
                },
                ArgumentPlace::Float(index) => self.load_xmm(kind, Xmm(index), value),
                ArgumentPlace::Stack(index) => {
                    self.store_to(size(kind), Mem::base(RSP, SLOT_SIZE * i32::from(index)), value);
                }
            }
        }
        if !moves.is_empty() {
            self.move_in_parallel(&mut moves);
        }
        stack_slots != 0
    }

    fn move_in_parallel(&mut self, mut moves: &mut [(Size, Gpr, Operand)]) {
        let register = |gpr: Gpr| Operand::Reg(Reg(gpr.0));
        while !moves.is_empty() {
            let is_read = |dst: Gpr| moves.iter().any(|&(_, reader, src)| reader != dst && src == register(dst));
            let Some(ready) = moves.iter().position(|&(_, dst, _)| !is_read(dst)) else {
                let blocked = moves[0].1;
                self.a.mov(S64, R10, blocked);
                moves.iter_mut().filter(|entry| entry.2 == register(blocked)).for_each(|entry| entry.2 = register(R10));
                continue;
            };
            moves.swap(0, ready);
            let (size, dst, src) = moves[0];
            self.load_gpr(size, dst, src);
            moves = &mut moves[1..];
        }
    }
}
