//! Turns the scan's moves into one sequence of copies between registers and real slots.

use super::scan::{Move, Scan, Spot};
use super::slots::Frame;
use super::{Edit, IN_MEMORY, Place};
use crate::backend::mir::{RegSet, VReg, bit};

struct Sequencer<'a> {
    scan: &'a Scan<'a>,
    frame: &'a mut Frame,
    edits: Vec<Edit>,
    /// The copies that are to take place at once.
    pending: Vec<Edit>,
}

pub fn order(scan: &Scan, frame: &mut Frame) -> Vec<Edit> {
    let function = scan.function;
    let mut sequencer = Sequencer { scan, frame, edits: Vec::with_capacity(scan.moves.len()), pending: Vec::new() };
    let mut moves = &scan.moves[..scan.inst_move_count];
    for (block, data) in function.blocks.iter() {
        if !data.phis.is_empty() {
            for held in scan.held[scan.entries[block].range()].iter().filter(|held| !held.stored) {
                if sequencer.frame.stored_at_definition[held.vreg] && function.phis(block).contains(&held.vreg) {
                    sequencer.store(data.insts.start, held.vreg, held.reg);
                }
            }
        }
        for index in data.insts.range() {
            let inst = &function.insts[index];
            let count = moves.iter().take_while(|next| next.before == index as u32).count();
            if count > 0 {
                sequencer.group(&moves[..count], inst.clobbers);
                moves = &moves[count..];
            }
            for operand in inst.operands.range() {
                let (vreg, reg) = (function.operands[operand].vreg, scan.regs[operand]);
                if function.operands[operand].role.is_def()
                    && sequencer.frame.stored_at_definition[vreg]
                    && reg != IN_MEMORY
                {
                    sequencer.store(index as u32 + 1, vreg, reg);
                }
            }
        }
        let (edge_moves, free) = scan.edge_moves[block];
        sequencer.edge(&scan.moves[edge_moves.range()], free);
    }
    sequencer.edits
}

impl Sequencer<'_> {
    fn store(&mut self, before: u32, vreg: VReg, reg: u8) {
        self.edits.push(Edit { before, vreg, from: Place::Reg(reg), to: Place::Slot(self.frame.slots[vreg]) });
    }

    fn place(&self, spot: Spot) -> Place {
        match spot {
            Spot::Reg(reg) => Place::Reg(reg),
            Spot::Home(vreg) if self.scan.function.is_constant(vreg) => Place::Constant,
            Spot::Home(vreg) => Place::Slot(self.frame.slots[vreg]),
            Spot::Outgoing(slot) => Place::Outgoing(slot),
        }
    }

    /// The copy for `wanted`, unless its destination holds the value already.
    fn edit(&self, wanted: &Move) -> Option<Edit> {
        let Move { before, vreg, .. } = *wanted;
        let (from, to) = (self.place(wanted.from), self.place(wanted.to));
        let stored = wanted.source_stored || self.frame.stored_at_definition[vreg];
        (from != to && !(stored && to == self.place(Spot::Home(vreg)))).then_some(Edit { before, vreg, from, to })
    }

    /// The moves before one instruction. Those in parallel come last.
    fn group(&mut self, moves: &[Move], clobbers: RegSet) {
        let mut free = clobbers;
        for wanted in moves {
            let edit = self.edit(wanted);
            if wanted.parallel {
                self.pending.extend(edit);
                for spot in [wanted.from, wanted.to] {
                    free &= if let Spot::Reg(reg) = spot { !bit(reg) } else { RegSet::MAX };
                }
            } else {
                self.edits.extend(edit);
            }
        }
        self.flush(free);
    }

    fn edge(&mut self, moves: &[Move], free: RegSet) {
        for wanted in moves {
            self.pending.extend(self.edit(wanted));
        }
        self.flush(free);
    }

    /// Orders the pending copies so that none overwrites what another has yet to read.
    fn flush(&mut self, mut free: RegSet) {
        let all_free = free;
        while !self.pending.is_empty() {
            let count = self.pending.len();
            let mut index = 0;
            while let Some(&edit) = self.pending.get(index) {
                if self.pending.iter().any(|other| other.from == edit.to) {
                    index += 1;
                } else {
                    self.pending.swap_remove(index);
                    self.copy(edit, free);
                }
            }
            if self.pending.len() == count {
                // Only cycles are left. Setting one value aside opens one, which then runs to its end.
                let edit = self.pending[0];
                let (aside, still_free) = match all_free & self.scan.class_of(edit.vreg) {
                    0 => (Place::Slot(self.frame.scratch(self.scan.function.rep(edit.vreg).bytes())), all_free),
                    set => (Place::Reg(set.trailing_zeros() as u8), all_free & !bit(set.trailing_zeros() as u8)),
                };
                free = still_free;
                self.copy(Edit { to: aside, ..edit }, free);
                self.pending[0].from = aside;
            }
        }
    }

    /// Copies from memory to memory go through a register if one is free.
    fn copy(&mut self, edit: Edit, free: RegSet) {
        let free = free & self.scan.class_of(edit.vreg);
        if matches!((edit.from, edit.to), (Place::Slot(_), Place::Slot(_) | Place::Outgoing(_))) && free != 0 {
            let through = Place::Reg(free.trailing_zeros() as u8);
            self.edits.extend([Edit { to: through, ..edit }, Edit { from: through, ..edit }]);
        } else {
            self.edits.push(edit);
        }
    }
}
