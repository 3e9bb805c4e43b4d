//! Emits the allocator's copies. None needs a spare register.

use asm::x64::*;

use super::Emitter;
use super::registers::hardware_number;
use crate::abi::SLOT_SIZE;
use crate::backend::mir::{Class, Constant, Rep, VReg};
use crate::backend::regalloc::{Edit, Place};

impl Emitter<'_> {
    pub(super) fn copy(&mut self, &Edit { vreg, from, to, .. }: &Edit) {
        let rep = self.selection.function.rep(vreg);
        match (from, to) {
            (Place::Reg(src), Place::Reg(dst)) => self.copy_register(rep, hardware_number(dst), hardware_number(src)),
            (Place::Reg(src), _) => self.store(rep, self.memory(to), hardware_number(src)),
            (Place::Constant, Place::Reg(dst)) => self.load_constant(vreg, hardware_number(dst)),
            (Place::Constant, _) => self.store_constant(vreg, self.memory(to)),
            (_, Place::Reg(dst)) => self.load(rep, hardware_number(dst), self.memory(from)),
            _ => {
                for offset in (0..rep.bytes() as i32).step_by(8) {
                    self.copy_word(self.memory(to).offset(offset), self.memory(from).offset(offset));
                }
            }
        }
    }

    /// From the frame pointer, so that a push does not move it.
    fn memory(&self, place: Place) -> Mem {
        match place {
            Place::Slot(offset) => Mem::base(RBP, offset),
            Place::Outgoing(slot) => Mem::base(RBP, i32::from(slot) * SLOT_SIZE - self.frame_size as i32),
            Place::Reg(_) | Place::Constant => unreachable!("not in memory"),
        }
    }

    fn copy_word(&mut self, dst: Mem, src: Mem) {
        self.asm.push_mem(src);
        self.asm.pop_mem(dst);
    }

    fn copy_register(&mut self, rep: Rep, dst: u8, src: u8) {
        match rep.class() {
            Class::General => self.asm.mov(Size::of_bytes(rep.bytes()), Gpr(dst), Gpr(src)),
            Class::Vector => self.move_vector(rep.bytes(), Xmm(dst), Xmm(src)),
            Class::Mask => self.asm.vop2(ops::KMOVQ, VecLen::L128, KReg(dst), KReg(src)),
        }
    }

    /// Copies a vector register, unless it is in place.
    pub fn move_vector(&mut self, bytes: u32, dst: Xmm, src: Xmm) {
        if bytes <= 16 {
            self.asm.move_xmm(dst, src);
        } else if dst != src {
            self.asm.vop2(ops::MOVAPS, VecLen::holding(bytes), dst, src);
        }
    }

    fn load(&mut self, rep: Rep, dst: u8, src: Mem) {
        match rep.class() {
            Class::General => self.asm.load(Size::of_bytes(rep.bytes()), Gpr(dst), src),
            Class::Vector => self.asm.load_vector(rep.bytes(), Xmm(dst), src),
            Class::Mask => self.asm.vop2(ops::KMOVQ, VecLen::L128, KReg(dst), src),
        }
    }

    fn store(&mut self, rep: Rep, dst: Mem, src: u8) {
        match rep.class() {
            Class::General => self.asm.store(Size::of_bytes(rep.bytes()), dst, Gpr(src)),
            Class::Vector => self.asm.store_vector(rep.bytes(), dst, Xmm(src)),
            Class::Mask => self.asm.vop2(ops::KMOVQ_STORE, VecLen::L128, KReg(src), dst),
        }
    }

    fn load_constant(&mut self, vreg: VReg, dst: u8) {
        let rep = self.selection.function.rep(vreg);
        match (self.selection.function.constant(vreg), rep.class()) {
            (Constant::Bits(0), Class::General) => self.asm.zero(Gpr(dst)),
            (Constant::Bits(bits), Class::General) if rep == Rep::Int32 => self.asm.mov_imm32(Gpr(dst), bits as i32),
            (Constant::Bits(bits), Class::General) => self.asm.mov_imm(Gpr(dst), bits),
            (Constant::Bits(0), Class::Vector) => self.asm.zero_xmm(Xmm(dst)),
            _ => self.load(rep, dst, self.home(vreg)),
        }
    }

    fn store_constant(&mut self, vreg: VReg, dst: Mem) {
        let function = &self.selection.function;
        let bytes = function.rep(vreg).bytes() as usize;
        match function.constant(vreg) {
            Constant::Root(_) => self.copy_word(dst, self.home(vreg)),
            Constant::Bits(bits) if bytes == 4 => self.asm.store_imm(S32, dst, bits as i32),
            Constant::Bits(bits) => {
                (0..bytes as i32).step_by(8).for_each(|offset| self.store_bits(dst.offset(offset), bits))
            }
            Constant::Bytes(start) => {
                let (words, _) = function.constant_bytes[start as usize..][..bytes].as_chunks();
                for (offset, &word) in (0..).step_by(8).zip(words) {
                    self.store_bits(dst.offset(offset), i64::from_le_bytes(word));
                }
            }
        }
    }

    /// Stores eight bytes, perhaps in two halves.
    pub fn store_bits(&mut self, dst: Mem, bits: i64) {
        if let Ok(small) = i32::try_from(bits) {
            return self.asm.store_imm(S64, dst, small);
        }
        self.asm.store_imm(S32, dst, bits as i32);
        self.asm.store_imm(S32, dst.offset(4), (bits >> 32) as i32);
    }
}
