//! The code buffer: labels, jumps, data, alignment, and placing finished code at an address.

mod relax;

use super::operands::low_address;
use super::{Cond, CpuFeatures, Gpr};
use crate::code::{Relocation, RelocationKind, UNBOUND};
use crate::{Code, Label};

/// Room that is kept free at the end of the buffer, so that an instruction needs one bounds check.
pub(super) const WINDOW: usize = 32;

/// A field at `at` that is to hold the place of `label`.
#[derive(Clone, Copy)]
pub(super) struct Fixup {
    pub at: u32,
    pub label: Label,
    pub kind: FixupKind,
}

#[derive(Clone, Copy)]
pub(super) enum FixupKind {
    Relative8,
    /// Relative to the end of the instruction, which has `trailing` bytes after the field.
    Relative32 {
        trailing: u8,
    },
    Absolute32,
}

/// Collects the code of one method or stub. It does not depend on its final address.
pub struct Assembler {
    pub features: CpuFeatures,
    pub(super) bytes: Vec<u8>,
    pub(super) len: usize,
    pub(super) labels: Vec<u32>,
    pub(super) fixups: Vec<Fixup>,
    pub(super) relocations: Vec<Relocation>,
    /// Present when jumps and padding get their sizes at the end.
    elastic: Option<relax::Elastic>,
}

impl Assembler {
    pub fn new(features: CpuFeatures) -> Assembler {
        Assembler::with_capacity(features, 256)
    }

    pub fn with_capacity(features: CpuFeatures, bytes: usize) -> Assembler {
        Assembler {
            features,
            bytes: vec![0; bytes + WINDOW],
            len: 0,
            labels: Vec::new(),
            fixups: Vec::new(),
            relocations: Vec::new(),
            elastic: None,
        }
    }

    /// The offset of the next instruction.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.len as u32
    }

    #[inline(always)]
    pub(super) fn window(&mut self) -> &mut [u8; WINDOW] {
        if self.len + WINDOW > self.bytes.len() {
            self.grow(WINDOW);
        }
        self.bytes[self.len..].first_chunk_mut().expect("the buffer has just been grown")
    }

    #[cold]
    fn grow(&mut self, needed: usize) {
        self.bytes.resize((self.len + needed) * 2, 0);
    }

    /// Appends raw bytes.
    #[inline]
    pub fn data(&mut self, data: &[u8]) {
        if self.len + data.len() > self.bytes.len() {
            self.grow(data.len());
        }
        self.bytes[self.len..self.len + data.len()].copy_from_slice(data);
        self.len += data.len();
    }

    #[inline(always)]
    fn fixed<const N: usize>(&mut self, data: [u8; N]) {
        *self.window().first_chunk_mut().expect("a few bytes fit the window") = data;
        self.len += N;
    }

    #[inline]
    pub fn data32(&mut self, value: u32) {
        self.fixed(value.to_le_bytes());
    }

    #[inline]
    pub fn data64(&mut self, value: u64) {
        self.data(&value.to_le_bytes());
    }

    /// Appends the absolute address of `label` in four bytes.
    pub fn label_address32(&mut self, label: Label) {
        self.label_field(label, FixupKind::Absolute32);
    }

    /// Appends the absolute address of `label` in eight bytes, as an entry of a jump table.
    pub fn label_address64(&mut self, label: Label) {
        self.label_address32(label);
        self.data32(0);
    }

    /// Overwrites four bytes that were already emitted, such as a frame size that is known late.
    pub fn patch32(&mut self, at: u32, value: i32) {
        write32(&mut self.bytes, at, value);
    }

    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    /// Places `label` at the next instruction.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        debug_assert_eq!(self.labels[label.0 as usize], UNBOUND, "{label:?} is bound twice");
        self.labels[label.0 as usize] = self.offset();
    }

    /// A new label at the next instruction.
    #[inline]
    pub fn here(&mut self) -> Label {
        self.labels.push(self.offset());
        Label(self.labels.len() as u32 - 1)
    }

    /// Where `label` is, if it is bound.
    #[inline]
    pub fn label_offset(&self, label: Label) -> Option<u32> {
        let offset = self.labels[label.0 as usize];
        (offset != UNBOUND).then_some(offset)
    }

    #[inline]
    fn label_field(&mut self, label: Label, kind: FixupKind) {
        self.fixups.push(Fixup { at: self.offset(), label, kind });
        self.data32(0);
    }

    #[inline]
    fn absolute_target(&mut self, target: usize) {
        self.relocations.push(Relocation { at: self.offset(), kind: RelocationKind::Distance32 });
        self.data32(low_address(target) as u32);
    }

    /// Jumps to `label`: short if it is bound and near.
    #[inline]
    pub fn jmp(&mut self, label: Label) {
        self.jump(None, label);
    }

    /// Jumps to `label` if `cond` holds: short if it is bound and near.
    #[inline]
    pub fn jcc(&mut self, cond: Cond, label: Label) {
        self.jump(Some(cond), label);
    }

    fn jump(&mut self, cond: Option<Cond>, label: Label) {
        if self.elastic.is_some() {
            return self.elastic_jump(cond, label);
        }
        let back = self.label_offset(label).map(|target| i8::try_from(target as i64 - (self.len as i64 + 2)));
        if let Some(Ok(distance)) = back {
            return self.fixed([short_jump_opcode(cond), distance as u8]);
        }
        self.long_jump_opcode(cond);
        self.label_field(label, FixupKind::Relative32 { trailing: 0 });
    }

    #[inline]
    pub(super) fn long_jump_opcode(&mut self, cond: Option<Cond>) {
        match cond {
            Some(cond) => self.fixed([0x0f, 0x80 | cond as u8]),
            None => self.fixed([0xe9]),
        }
    }

    /// A two-byte jump. The label must turn out to be within 127 bytes.
    pub fn jmp_short(&mut self, label: Label) {
        self.short_jump(None, label);
    }

    /// A two-byte conditional jump. The label must turn out to be within 127 bytes.
    pub fn jcc_short(&mut self, cond: Cond, label: Label) {
        self.short_jump(Some(cond), label);
    }

    fn short_jump(&mut self, cond: Option<Cond>, label: Label) {
        self.fixups.push(Fixup { at: self.offset() + 1, label, kind: FixupKind::Relative8 });
        self.fixed([short_jump_opcode(cond), 0]);
    }

    pub fn call_label(&mut self, label: Label) {
        self.fixed([0xe8]);
        self.label_field(label, FixupKind::Relative32 { trailing: 0 });
    }

    /// Loads the absolute address of `label`.
    pub fn mov_label(&mut self, dst: Gpr, label: Label) {
        self.mov_imm32(dst, 0);
        self.fixups.push(Fixup { at: self.offset() - 4, label, kind: FixupKind::Absolute32 });
    }

    /// Calls code below 2 GB.
    #[inline]
    pub fn call_abs(&mut self, target: usize) {
        self.fixed([0xe8]);
        self.absolute_target(target);
    }

    /// Jumps to code below 2 GB.
    #[inline]
    pub fn jmp_abs(&mut self, target: usize) {
        self.long_jump_opcode(None);
        self.absolute_target(target);
    }

    /// Jumps to code below 2 GB if `cond` holds.
    #[inline]
    pub fn jcc_abs(&mut self, cond: Cond, target: usize) {
        self.long_jump_opcode(Some(cond));
        self.absolute_target(target);
    }

    /// Emits `bytes` bytes that do nothing, in few instructions.
    pub fn nop(&mut self, mut bytes: usize) {
        const NOPS: [&[u8]; 10] = [
            &[0x90],
            &[0x66, 0x90],
            &[0x0f, 0x1f, 0],
            &[0x0f, 0x1f, 0x40, 0],
            &[0x0f, 0x1f, 0x44, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
            &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
            &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
            &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
            &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        ];
        while bytes > 0 {
            let nop = NOPS[bytes.min(NOPS.len()) - 1];
            self.data(nop);
            bytes -= nop.len();
        }
    }

    /// Pads with no-ops to a multiple of `alignment`. The code must be placed with that alignment too.
    pub fn align(&mut self, alignment: u32) {
        if self.elastic.is_some() {
            return self.elastic_align(alignment);
        }
        self.nop((self.offset().next_multiple_of(alignment) - self.offset()) as usize);
    }

    /// Resolves all labels.
    ///
    /// # Panics
    /// If a label that is used was never bound, or a short jump does not reach.
    pub fn finish(mut self) -> Code {
        if let Some(elastic) = self.elastic.take() {
            self.relax(elastic);
        }
        for &Fixup { at, label, kind } in &self.fixups {
            let target = self.labels[label.0 as usize];
            assert_ne!(target, UNBOUND, "{label:?} is used but never bound");
            let distance = target as i32 - at as i32;
            match kind {
                FixupKind::Relative8 => {
                    self.bytes[at as usize] = i8::try_from(distance - 1).expect("a short jump must reach") as u8;
                }
                FixupKind::Relative32 { trailing } => write32(&mut self.bytes, at, distance - 4 - i32::from(trailing)),
                FixupKind::Absolute32 => {
                    write32(&mut self.bytes, at, target as i32);
                    self.relocations.push(Relocation { at, kind: RelocationKind::Internal32 });
                }
            }
        }
        self.bytes.truncate(self.len);
        Code { bytes: self.bytes, labels: self.labels, relocations: self.relocations }
    }
}

pub(super) fn short_jump_opcode(cond: Option<Cond>) -> u8 {
    cond.map_or(0xeb, |cond| 0x70 | cond as u8)
}

fn write32(bytes: &mut [u8], at: u32, value: i32) {
    *bytes[at as usize..].first_chunk_mut().expect("a field inside the code") = value.to_le_bytes();
}

crate::assemble_by_own_methods!(Assembler);
