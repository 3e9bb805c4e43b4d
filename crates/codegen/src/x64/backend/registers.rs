//! The allocator's numbers for x86-64's registers: 16 general ones, then 32 vector ones, then 8 masks.

use asm::x64::*;

use crate::backend::mir::{Reg, RegSet, RegisterFile, bit};
use crate::x64::{THREAD, saved};

pub const FIRST_VECTOR: Reg = 16;
pub const FIRST_MASK: Reg = 48;

pub const fn set_of(registers: &[Gpr]) -> RegSet {
    match registers {
        [] => 0,
        [first, rest @ ..] => bit(first.0) | set_of(rest),
    }
}

const GENERAL: RegSet = 0xffff & !set_of(&[RSP, RBP, THREAD]);
const LOW_VECTORS: RegSet = 0xffff << FIRST_VECTOR;
const ALL_VECTORS: RegSet = 0xffff_ffff << FIRST_VECTOR;
/// k0 cannot mask an operation.
const MASKS: RegSet = 0xfe << FIRST_MASK;

/// What a Java method destroys, even on a CPU that lacks some of it.
pub const JAVA_CLOBBERS: RegSet = GENERAL | ALL_VECTORS | MASKS;
pub const C_CLOBBERS: RegSet = JAVA_CLOBBERS & !set_of(&[RBX, R12, R13, R14]);

pub fn register_file(features: &CpuFeatures) -> RegisterFile {
    let vectors = if features.has_mask_registers() { ALL_VECTORS } else { LOW_VECTORS };
    RegisterFile {
        by_class: [GENERAL, vectors, MASKS],
        restricted: GENERAL | LOW_VECTORS | MASKS,
        unsought: set_of(&[RAX, RBX, R10, R11, R13, R14]) | LOW_VECTORS,
    }
}

/// Where a saving stub keeps `reg`, from its caller's stack pointer.
pub fn saved_offset(reg: Reg) -> i32 {
    match reg {
        ..FIRST_VECTOR => saved::gpr(reg),
        FIRST_VECTOR..FIRST_MASK => saved::vector(reg - FIRST_VECTOR),
        FIRST_MASK.. => saved::mask(reg - FIRST_MASK),
    }
}

/// The number of `reg` in an instruction.
pub fn hardware_number(reg: Reg) -> u8 {
    match reg {
        ..FIRST_VECTOR => reg,
        FIRST_VECTOR..FIRST_MASK => reg - FIRST_VECTOR,
        FIRST_MASK.. => reg - FIRST_MASK,
    }
}
