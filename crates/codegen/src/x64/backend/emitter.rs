//! The emitter's operands as x86-64's registers and addresses.

use asm::x64::*;

use super::Emitter;
use super::registers::{FIRST_MASK, FIRST_VECTOR, hardware_number};
use crate::abi::SLOT_SIZE;
use crate::backend::mir::{Constant, VReg};
use crate::backend::regalloc::IN_MEMORY;
use crate::backend::selection::Opd;

impl Emitter<'_> {
    /// Other code may use SSE encodings, which are slow while the upper lanes are in use.
    pub fn leave_vector_code(&mut self) {
        if self.selection.vector_bytes > 16 {
            self.asm.vzeroupper();
        }
    }

    #[inline]
    pub fn gpr(&self, operand: Opd) -> Gpr {
        let reg = self.reg(operand);
        debug_assert!(reg < FIRST_VECTOR);
        Gpr(reg)
    }

    #[inline]
    pub fn xmm(&self, operand: Opd) -> Xmm {
        let reg = self.reg(operand);
        debug_assert!((FIRST_VECTOR..FIRST_MASK).contains(&reg));
        Xmm(reg - FIRST_VECTOR)
    }

    pub fn any_register(&self, operand: Opd) -> AnyReg {
        AnyReg(hardware_number(self.allocation.regs[operand.0 as usize]))
    }

    pub fn mask(&self, operand: Opd) -> KReg {
        KReg(self.allocation.regs[operand.0 as usize] - FIRST_MASK)
    }

    /// An operand that may be in memory.
    #[inline]
    pub fn rm(&self, operand: Opd) -> Rm {
        match self.reg(operand) {
            IN_MEMORY => self.home(self.vreg(operand)).into(),
            reg => Rm::Reg(hardware_number(reg)),
        }
    }

    /// The slot of a value, or the place of a constant.
    pub fn home(&self, vreg: VReg) -> Mem {
        let function = &self.selection.function;
        match function.is_constant(vreg).then(|| function.constant(vreg)) {
            None => Mem::base(RBP, self.allocation.slot(vreg)),
            Some(Constant::Root(cell)) => Mem::abs(cell as usize),
            Some(_) => Mem::label(self.pooled(vreg)),
        }
    }

    /// Copies a general register, unless it is in place.
    #[inline]
    pub fn mov(&mut self, size: Size, dst: Gpr, src: Gpr) {
        if dst != src {
            self.asm.mov(size, dst, src);
        }
    }

    /// The place of argument `index` of `call_saving`, and of its result for index 0.
    pub fn slow_argument(index: i32) -> Mem {
        Mem::base(RSP, index * SLOT_SIZE)
    }
}
