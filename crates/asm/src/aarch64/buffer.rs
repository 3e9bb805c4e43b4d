//! The code buffer: labels, branches, data and alignment.

use super::{Cond, CpuFeatures, Gpr, Size, Vr};
use crate::code::{Relocation, RelocationKind, UNBOUND};
use crate::{Code, Label};

/// How far a conditional branch, `adr` or a load of a literal reaches.
pub const CONDITIONAL_REACH: u32 = 1 << 20;

#[derive(Clone, Copy)]
enum Field {
    /// A distance in words, in this many bits from this one up.
    Words {
        bits: u8,
        lowest: u8,
    },
    Absolute32,
}

const WORDS_26: Field = Field::Words { bits: 26, lowest: 0 };
const WORDS_19: Field = Field::Words { bits: 19, lowest: 5 };
const WORDS_14: Field = Field::Words { bits: 14, lowest: 5 };

/// Collects the code of one method or stub. It does not depend on its final address.
pub struct Assembler {
    pub features: CpuFeatures,
    /// Set it for code that may grow beyond `CONDITIONAL_REACH`: a conditional branch then skips a plain one.
    pub far_branches: bool,
    code: Code,
    fixups: Vec<(u32, Label, Field)>,
}

impl Assembler {
    pub fn with_capacity(features: CpuFeatures, bytes: usize) -> Assembler {
        let code = Code { bytes: Vec::with_capacity(bytes), ..Code::default() };
        Assembler { features, far_branches: false, code, fixups: Vec::new() }
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.code.len() as u32
    }

    #[inline]
    pub(super) fn word(&mut self, instruction: u32) {
        self.data(&instruction.to_le_bytes());
    }

    #[inline]
    pub fn data(&mut self, data: &[u8]) {
        self.code.bytes.extend_from_slice(data);
    }

    /// Appends the absolute address of `label` in eight bytes.
    pub fn label_address64(&mut self, label: Label) {
        self.labelled(0, label, Field::Absolute32);
        self.word(0);
    }

    pub fn new_label(&mut self) -> Label {
        self.code.labels.push(UNBOUND);
        Label(self.code.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        debug_assert_eq!(self.label_offset(label), None, "{label:?} is bound twice");
        self.code.labels[label.0 as usize] = self.offset();
    }

    pub fn here(&mut self) -> Label {
        let label = self.new_label();
        self.bind(label);
        label
    }

    /// Where `label` is, if it is bound.
    pub fn label_offset(&self, label: Label) -> Option<u32> {
        let offset = self.code.labels[label.0 as usize];
        (offset != UNBOUND).then_some(offset)
    }

    fn labelled(&mut self, instruction: u32, label: Label, field: Field) {
        self.fixups.push((self.offset(), label, field));
        self.word(instruction);
    }

    pub fn jmp(&mut self, label: Label) {
        self.labelled(0x1400_0000, label, WORDS_26);
    }

    /// Flipping `opposite` in the instruction negates its condition.
    fn conditional(&mut self, instruction: u32, opposite: u32, label: Label, field: Field) {
        if self.far_branches {
            self.word(instruction ^ opposite | 2 << 5);
            self.jmp(label);
        } else {
            self.labelled(instruction, label, field);
        }
    }

    pub fn jcc(&mut self, cond: Cond, label: Label) {
        self.conditional(0x5400_0000 | cond as u32, 1, label, WORDS_19);
    }

    pub fn cbz(&mut self, size: Size, value: Gpr, label: Label) {
        self.conditional(0x3400_0000 | size.sf() | value.code(), 1 << 24, label, WORDS_19);
    }

    pub fn cbnz(&mut self, size: Size, value: Gpr, label: Label) {
        self.conditional(0x3500_0000 | size.sf() | value.code(), 1 << 24, label, WORDS_19);
    }

    /// Jumps if the bit is as `is_set` says. The label must turn out to be within 32 KB.
    pub fn jump_on_bit(&mut self, value: Gpr, bit: u32, is_set: bool, label: Label) {
        let instruction = 0x3600_0000 | u32::from(is_set) << 24 | (bit >> 5) << 31 | (bit & 31) << 19 | value.code();
        self.conditional(instruction, 1 << 24, label, WORDS_14);
    }

    /// Loads the address of a label at a multiple of four.
    pub fn adr(&mut self, dst: Gpr, label: Label) {
        self.labelled(0x1000_0000 | dst.code(), label, WORDS_19);
    }

    /// Loads 4, 8 or 16 bytes from a label.
    pub fn load_literal(&mut self, bytes: u32, dst: Vr, label: Label) {
        self.labelled(0x1c00_0000 | (bytes.ilog2() - 2) << 30 | dst.code(), label, WORDS_19);
    }

    fn absolute(&mut self, instruction: u32, target: usize) {
        let kind = RelocationKind::Words26(target.try_into().expect("code lies below 2 GB"));
        self.code.relocations.push(Relocation { at: self.offset(), kind });
        self.word(instruction);
    }

    /// Calls code within 128 MB.
    pub fn call_abs(&mut self, target: usize) {
        self.absolute(0x9400_0000, target);
    }

    pub fn jmp_abs(&mut self, target: usize) {
        self.absolute(0x1400_0000, target);
    }

    pub fn jcc_abs(&mut self, cond: Cond, target: usize) {
        self.word(0x5400_0040 | cond.negate() as u32);
        self.jmp_abs(target);
    }

    pub fn br(&mut self, target: Gpr) {
        self.word(0xd61f_0000 | target.code() << 5);
    }

    pub fn blr(&mut self, target: Gpr) {
        self.word(0xd63f_0000 | target.code() << 5);
    }

    pub fn ret(&mut self) {
        self.word(0xd65f_03c0);
    }

    /// Raises `SIGILL`.
    pub fn udf(&mut self) {
        self.word(0);
    }

    pub fn nop(&mut self) {
        self.word(0xd503_201f);
    }

    /// Tells the CPU that the thread is spinning.
    pub fn spin_hint(&mut self) {
        self.word(0xd503_203f);
    }

    /// Pads with no-ops to a multiple of `alignment`. The code must be placed with that alignment too.
    pub fn align(&mut self, alignment: u32) {
        while !self.offset().is_multiple_of(alignment) {
            self.nop();
        }
    }

    /// Resolves all labels.
    ///
    /// # Panics
    /// If a label that is used was never bound, or a branch does not reach.
    pub fn finish(mut self) -> Code {
        for (at, label, field) in self.fixups {
            let target = self.code.offset_of(label);
            let bits = match field {
                Field::Words { bits, lowest } => {
                    let (words, unused) = ((target as i32 - at as i32) >> 2, 32 - bits);
                    assert_eq!(words << unused >> unused, words, "a branch must reach");
                    (words as u32) << unused >> unused << lowest
                }
                Field::Absolute32 => {
                    self.code.relocations.push(Relocation { at, kind: RelocationKind::Internal32 });
                    target
                }
            };
            let word = self.code.bytes[at as usize..].first_chunk_mut().expect("a fixup lies inside the code");
            *word = (u32::from_le_bytes(*word) | bits).to_le_bytes();
        }
        self.code
    }
}

crate::assemble_by_own_methods!(Assembler);
