//! Emits the allocator's copies.

use asm::aarch64::*;
use optimizer::ir::Order;

use super::{Emitter, FIRST_VECTOR};
use crate::aarch64::TEMP;
use crate::aarch64::emit::{self, Datum};
use crate::abi::SLOT_SIZE;
use crate::backend::mir::{Constant, Reg, VReg};
use crate::backend::regalloc::{Edit, Place};

fn datum(bytes: u32, reg: Reg) -> Datum {
    match reg.checked_sub(FIRST_VECTOR) {
        Some(number) => Datum::Vector(bytes, Vr(number)),
        None => Datum::Unsigned(Size::of_bytes(bytes), Gpr(reg)),
    }
}

impl Emitter<'_> {
    pub(super) fn copy(&mut self, &Edit { vreg, from, to, .. }: &Edit) {
        let bytes = self.selection.function.rep(vreg).bytes();
        match (from, to) {
            (Place::Reg(src), Place::Reg(dst)) => match datum(bytes, dst) {
                Datum::Vector(_, dst) => self.asm.move_vector(dst, Vr(src - FIRST_VECTOR)),
                _ => self.asm.mov(Size::of_bytes(bytes), Gpr(dst), Gpr(src)),
            },
            (Place::Reg(src), _) => {
                let place = self.memory(to);
                emit::store(&mut self.asm, datum(bytes, src), place, Order::Plain);
            }
            (Place::Constant, Place::Reg(dst)) => self.load_constant(vreg, datum(bytes, dst)),
            (_, Place::Reg(dst)) => {
                let place = self.memory(from);
                emit::load(&mut self.asm, datum(bytes, dst), place, Order::Plain);
            }
            _ => {
                let size = Size::of_bytes(bytes.min(8));
                for offset in (0..bytes as i32).step_by(8) {
                    match from {
                        Place::Constant => self.load_word(vreg, offset as usize, size, TEMP),
                        _ => self.asm.load(size, TEMP, self.memory(from).offset(offset)),
                    }
                    self.asm.store(size, TEMP, self.memory(to).offset(offset));
                }
            }
        }
    }

    /// From the stack pointer, since positive offsets reach further.
    pub(super) fn memory(&self, place: Place) -> Mem {
        match place {
            Place::Slot(offset) => Mem::Offset(SP, offset + self.frame_size as i32),
            Place::Outgoing(slot) => Mem::Offset(SP, i32::from(slot) * SLOT_SIZE),
            Place::Reg(_) | Place::Constant => unreachable!("not in memory"),
        }
    }

    fn load_constant(&mut self, vreg: VReg, dst: Datum) {
        match (self.selection.function.constant(vreg), dst) {
            (Constant::Bits(0), Datum::Vector(_, dst)) => self.asm.zero_vector(dst),
            (_, Datum::Vector(bytes, dst)) => self.asm.load_literal(bytes, dst, self.pooled(vreg)),
            (_, Datum::Unsigned(size, dst) | Datum::Signed(size, dst)) => self.load_word(vreg, 0, size, dst),
        }
    }

    /// Loads the part of a constant that starts at `offset`.
    fn load_word(&mut self, vreg: VReg, offset: usize, size: Size, dst: Gpr) {
        let function = &self.selection.function;
        match function.constant(vreg) {
            Constant::Bits(bits) => self.asm.mov_imm(size, dst, bits),
            Constant::Root(cell) => {
                self.asm.mov_imm(S32, dst, cell.into());
                self.asm.load(S64, dst, emit::at(dst, 0));
            }
            Constant::Bytes(start) => {
                let word = function.constant_bytes[start as usize + offset..].first_chunk().expect("eight bytes");
                self.asm.mov_imm(size, dst, i64::from_le_bytes(*word));
            }
        }
    }
}
