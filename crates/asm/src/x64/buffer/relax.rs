//! Branch relaxation: gives each jump its shortest form once all distances are known.
//!
//! Jumps start out short and grow until all reach, so the result is the smallest layout.

use super::{Assembler, Fixup, FixupKind, short_jump_opcode};
use crate::Label;
use crate::code::UNBOUND;
use crate::x64::{Cond, CpuFeatures};

/// After this many rounds, jumps that barely reach are made long, which ends a long chain of growth.
const EXACT_ROUNDS: u32 = 8;

/// The pieces whose size is open, in code order. Each holds the place of one byte in the buffer, so that a label
/// before a piece differs from one after it.
#[derive(Default)]
pub(super) struct Elastic {
    pieces: Vec<Piece>,
}

struct Piece {
    at: u32,
    size: u8,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Jump(Option<Cond>, Label),
    Align(u8),
}

impl Assembler {
    /// An assembler whose jumps are all as short as can be. Code moves in `finish`, so `offset` means nothing:
    /// mark places with labels, and ask the finished `Code` for them.
    pub fn relaxing(features: CpuFeatures, capacity: usize) -> Assembler {
        Assembler { elastic: Some(Elastic::default()), ..Assembler::with_capacity(features, capacity) }
    }

    pub(super) fn elastic_jump(&mut self, cond: Option<Cond>, label: Label) {
        self.add_piece(2, Kind::Jump(cond, label));
    }

    pub(super) fn elastic_align(&mut self, alignment: u32) {
        self.add_piece(0, Kind::Align(u8::try_from(alignment).expect("alignments go up to 128")));
    }

    fn add_piece(&mut self, size: u8, kind: Kind) {
        let at = self.offset();
        self.elastic.as_mut().expect("the assembler is relaxing").pieces.push(Piece { at, size, kind });
        self.data(&[0]);
    }

    pub(super) fn relax(&mut self, Elastic { mut pieces }: Elastic) {
        let pieces_before = |pieces: &[Piece], offset: u32| pieces.partition_point(|piece| piece.at < offset);
        let label_ranks: Vec<u32> = self.labels.iter().map(|&at| pieces_before(&pieces, at) as u32).collect();
        // How far the code behind the first `n` pieces moves.
        let mut shifts = vec![0i32; pieces.len() + 1];
        for round in 0.. {
            for (index, piece) in pieces.iter_mut().enumerate() {
                if let Kind::Align(alignment) = piece.kind {
                    let start = piece.at.wrapping_add_signed(shifts[index]);
                    piece.size = (start.next_multiple_of(alignment.into()) - start) as u8;
                }
                shifts[index + 1] = shifts[index] + i32::from(piece.size) - 1;
            }
            let reach = if round < EXACT_ROUNDS { -128..=127 } else { -40..=40 };
            let mut grew = false;
            for (index, piece) in pieces.iter_mut().enumerate() {
                if let (Kind::Jump(cond, label), 2) = (piece.kind, piece.size) {
                    let label = label.0 as usize;
                    let target = self.labels[label] as i32 + shifts[label_ranks[label] as usize];
                    if !reach.contains(&(target - (piece.at as i32 + shifts[index] + 2))) {
                        piece.size = if cond.is_some() { 6 } else { 5 };
                        grew = true;
                    }
                }
            }
            if !grew {
                break;
            }
        }

        for (at, &rank) in self.labels.iter_mut().zip(&label_ranks).filter(|(at, _)| **at != UNBOUND) {
            *at = at.wrapping_add_signed(shifts[rank as usize]);
        }
        let fields = self.fixups.iter_mut().map(|fixup| &mut fixup.at);
        for at in fields.chain(self.relocations.iter_mut().map(|relocation| &mut relocation.at)) {
            *at = at.wrapping_add_signed(shifts[pieces_before(&pieces, *at)]);
        }
        self.rewrite(&pieces, shifts[pieces.len()]);
    }

    fn rewrite(&mut self, pieces: &[Piece], growth: i32) {
        let old_len = std::mem::take(&mut self.len);
        let old = std::mem::replace(&mut self.bytes, vec![0; old_len.wrapping_add_signed(growth as isize)]);
        let mut copied = 0;
        for piece in pieces {
            self.data(&old[copied..piece.at as usize]);
            copied = piece.at as usize + 1;
            match piece.kind {
                Kind::Align(_) => self.nop(piece.size.into()),
                Kind::Jump(cond, label) if piece.size == 2 => {
                    self.fixups.push(Fixup { at: self.offset() + 1, label, kind: FixupKind::Relative8 });
                    self.data(&[short_jump_opcode(cond), 0]);
                }
                Kind::Jump(cond, label) => {
                    self.long_jump_opcode(cond);
                    self.fixups.push(Fixup { at: self.offset(), label, kind: FixupKind::Relative32 { trailing: 0 } });
                    self.data32(0);
                }
            }
        }
        self.data(&old[copied..old_len]);
    }
}
