//! The parts that all instructions share: prefixes, REX, ModRM, SIB and immediates.

use super::buffer::{Fixup, FixupKind, WINDOW};
use super::operands::{ABSENT, LABEL};
use super::{Assembler, Mem, Rm, Size};
use crate::Label;

/// An immediate of 0, 1, 2 or 4 bytes.
#[derive(Clone, Copy)]
pub(super) struct Imm {
    pub value: i32,
    pub bytes: u8,
}

impl Imm {
    pub const NONE: Imm = Imm { value: 0, bytes: 0 };

    #[inline]
    pub fn byte(value: u8) -> Imm {
        Imm { value: value.into(), bytes: 1 }
    }

    /// The immediate of an operation of `size`. At 64 bits the CPU extends its sign.
    #[inline]
    pub fn sized(size: Size, value: i32) -> Imm {
        Imm { value, bytes: size.bytes().min(4) as u8 }
    }
}

/// Up to seven bytes that come before ModRM, the first in the lowest bits.
#[derive(Clone, Copy)]
pub(super) struct Head {
    bytes: u64,
    len: u32,
}

impl Head {
    pub const EMPTY: Head = Head { bytes: 0, len: 0 };

    #[inline(always)]
    #[must_use]
    pub fn then(self, byte: u8) -> Head {
        self.then_if(true, byte)
    }

    #[inline(always)]
    #[must_use]
    pub fn then_if(self, wanted: bool, byte: u8) -> Head {
        let byte = if wanted { byte } else { 0 };
        Head { bytes: self.bytes | u64::from(byte) << (8 * self.len), len: self.len + u32::from(wanted) }
    }
}

/// An instruction without VEX, but for its operands.
#[derive(Clone, Copy)]
pub(super) struct Legacy {
    /// 0xf2, 0xf3, 0x66 or 0.
    pub prefix: u8,
    /// One to three bytes, written as the manuals do: `0x0f38f0`.
    pub opcode: u32,
    pub size: Size,
    /// Which operands are byte registers, since spl, bpl, sil and dil need a REX prefix.
    pub byte_reg: bool,
    pub byte_rm: bool,
}

impl Legacy {
    /// An instruction that has no byte form.
    #[inline(always)]
    pub fn new(size: Size, opcode: u32) -> Legacy {
        Legacy { prefix: 0, opcode, size, byte_reg: false, byte_rm: false }
    }

    /// An instruction whose byte form is `opcode` and whose wider forms are `opcode + 1`.
    #[inline(always)]
    pub fn paired(size: Size, opcode: u32) -> Legacy {
        let byte = size == Size::S8;
        Legacy { prefix: 0, opcode: opcode + u32::from(!byte), size, byte_reg: byte, byte_rm: byte }
    }

    /// The same, where ModRM's register field extends the opcode.
    #[inline(always)]
    pub fn group(size: Size, opcode: u32) -> Legacy {
        Legacy { byte_reg: false, ..Legacy::paired(size, opcode) }
    }

    #[inline(always)]
    pub fn prefixed(self, prefix: u8) -> Legacy {
        Legacy { prefix, ..self }
    }
}

impl Rm {
    /// The X and B bits of REX.
    #[inline(always)]
    pub(super) fn extension_bits(self) -> u8 {
        match self {
            Rm::Reg(register) => register >> 3 & 1,
            Rm::Mem(mem) => (mem.index >> 2 & 2) | (mem.base >> 3 & 1),
        }
    }
}

impl Assembler {
    #[inline(always)]
    pub(super) fn legacy(&mut self, form: Legacy, reg: u8, rm: Rm, imm: Imm) {
        let rex = u8::from(form.size == Size::S64) << 3 | (reg >> 1 & 4) | rm.extension_bits();
        let new_byte_register = form.byte_reg && reg >= 4 || form.byte_rm && matches!(rm, Rm::Reg(4..));
        let head = Head::EMPTY
            .then_if(form.size == Size::S16, 0x66)
            .then_if(form.prefix != 0, form.prefix)
            .then_if(rex != 0 || new_byte_register, 0x40 | rex)
            .then_if(form.opcode > 0xffff, (form.opcode >> 16) as u8)
            .then_if(form.opcode > 0xff, (form.opcode >> 8) as u8)
            .then(form.opcode as u8);
        self.with_modrm(head, reg, rm, 0, imm);
    }

    /// Emits `head`, the operands and `imm`. One-byte displacements count in units of `1 << disp_shift`.
    #[inline(always)]
    pub(super) fn with_modrm(&mut self, head: Head, reg: u8, rm: Rm, disp_shift: u32, imm: Imm) {
        let reg = (reg & 7) << 3;
        let (operand, operand_len) = match rm {
            Rm::Reg(register) => (u64::from(0xc0 | reg | register & 7), 1),
            Rm::Mem(mem) if mem.base == LABEL => self.label_operand(head, reg, mem, imm),
            Rm::Mem(mem) => memory_operand(reg, mem, disp_shift),
        };
        let window = self.window();
        let operand_at = head.len as usize & 7;
        let imm_at = operand_at + (operand_len & 7);
        put(window, 0, head.bytes.to_le_bytes());
        put(window, operand_at, operand.to_le_bytes());
        put(window, imm_at, imm.value.to_le_bytes());
        self.len += imm_at + usize::from(imm.bytes);
    }

    /// Emits an instruction that has no ModRM byte.
    #[inline(always)]
    pub(super) fn without_modrm(&mut self, head: Head, imm: Imm) {
        let window = self.window();
        let imm_at = head.len as usize & 7;
        put(window, 0, head.bytes.to_le_bytes());
        put(window, imm_at, imm.value.to_le_bytes());
        self.len += imm_at + usize::from(imm.bytes);
    }

    #[cold]
    fn label_operand(&mut self, head: Head, reg: u8, mem: Mem, imm: Imm) -> (u64, usize) {
        let (operand, len, kind) = if mem.index == ABSENT {
            (u64::from(reg | 5), 5, FixupKind::Relative32 { trailing: imm.bytes })
        } else {
            let (operand, len) = memory_operand(reg, Mem { base: ABSENT, disp: 0, ..mem }, 0);
            (operand, len, FixupKind::Absolute32)
        };
        self.fixups.push(Fixup { at: self.offset() + head.len + len as u32 - 4, label: Label(mem.disp as u32), kind });
        (operand, len)
    }
}

#[inline(always)]
fn put<const N: usize>(window: &mut [u8; WINDOW], at: usize, bytes: [u8; N]) {
    *window[at..].first_chunk_mut().expect("an instruction fits the window") = bytes;
}

/// ModRM, SIB and displacement, and their length.
#[inline(always)]
fn memory_operand(reg: u8, mem: Mem, disp_shift: u32) -> (u64, usize) {
    let index = if mem.index == ABSENT { 4 } else { mem.index & 7 };
    let sib = |base: u8| u64::from(mem.shift << 6 | index << 3 | base) << 8;
    if mem.base == ABSENT {
        return (u64::from(reg | 4) | sib(5) | u64::from(mem.disp as u32) << 16, 6);
    }
    let base = mem.base & 7;
    let small = mem.disp >> disp_shift;
    let (mode, disp, disp_len) = if mem.disp == 0 && base != 5 {
        (0, 0, 0)
    } else if i32::from(small as i8) << disp_shift == mem.disp {
        (0x40, u64::from(small as u8), 1)
    } else {
        (0x80, u64::from(mem.disp as u32), 4)
    };
    if mem.index == ABSENT && base != 4 {
        (u64::from(mode | reg | base) | disp << 8, 1 + disp_len)
    } else {
        (u64::from(mode | reg | 4) | sib(base) | disp << 16, 2 + disp_len)
    }
}
