//! Decides what is in the registers at the start of each block, and makes its predecessors agree.

use smallvec::SmallVec;

use super::liveness::{CALL, DEAD, Distance, FAR};
use super::scan::{Move, NOT_LIVE, Scan, Spot};
use super::{Held, IN_MEMORY};
use crate::backend::mir::{Block, CLASSES, Loop, Reg, RegSet, Span, VReg, bit, members};

/// A loop that calls in this share of its iterations keeps no value in a register across the whole of it.
const FREQUENT_CALLS: f32 = 0.4;
/// A predecessor has a say in a merge if it is at least this frequent, next to the most frequent one.
const SIGNIFICANT: f32 = 0.25;

/// A value or phi that could start a block in a register.
#[derive(Clone, Copy)]
struct Candidate {
    vreg: VReg,
    distance: Distance,
    /// Where the main predecessor leaves it.
    reg: Reg,
    dirty: bool,
    is_phi: bool,
}

type Candidates = SmallVec<[Candidate; 32]>;

impl<'a> Scan<'a> {
    fn held(&self, span: Span) -> &[Held] {
        &self.held[span.range()]
    }

    fn clear_registers(&mut self) {
        members(self.occupied).for_each(|reg| self.release(reg));
    }

    fn load_registers(&mut self, span: Span) {
        self.clear_registers();
        for index in span.range() {
            let Held { vreg, reg, stored } = self.held[index];
            self.place(vreg, reg, !stored);
        }
    }

    pub fn enter(&mut self, block: Block) {
        let function = self.function;
        let predecessors = function.predecessors(block);
        let earlier = predecessors.iter().copied().filter(|&from| from < block);
        let Some(main) = earlier.max_by(|&a, &b| function.frequency(a).total_cmp(&function.frequency(b))) else {
            return;
        };
        if main.as_u32() + 1 != block.as_u32() {
            self.load_registers(self.exits[main]);
        }
        self.update_live_set(block);
        let innermost = function.blocks[block].innermost_loop;
        self.shunned = innermost.map_or(0, |inner| self.loops[inner].clobbers | self.loops[inner].header_registers);

        if predecessors.len() == 1 && function.phis(block).is_empty() {
            for reg in members(self.occupied) {
                if self.values[self.contents[reg as usize]].next_use == DEAD {
                    self.release(reg);
                }
            }
            return;
        }
        let mut candidates = self.candidates(block, main);
        self.clear_registers();
        match function.loop_headed_by(block) {
            Some(entered) => {
                self.select_for_loop(block, entered, &mut candidates);
                self.assign(&candidates, self.loops[entered].clobbers);
                self.loops[entered].header_registers = self.occupied;
                self.shunned |= self.occupied;
                for reg in members(self.occupied) {
                    self.hints[self.contents[reg as usize]].reg = reg;
                }
            }
            None => {
                self.select_for_merge(block, main, &mut candidates);
                self.assign(&candidates, 0);
            }
        }
        for &phi in function.phis(block) {
            let value = &mut self.values[phi];
            if value.live_index != NOT_LIVE && value.reg == IN_MEMORY {
                // A phi that starts in its slot is stored once, by its predecessors.
                (value.needs_slot, value.stores) = (true, f32::INFINITY);
            }
        }
        self.entries[block] = self.record_registers();
    }

    /// Sets `live`, and the next use of everything that is live or in a register.
    fn update_live_set(&mut self, block: Block) {
        let (function, liveness) = (self.function, self.liveness);
        for reg in members(self.occupied) {
            self.values[self.contents[reg as usize]].next_use = DEAD;
        }
        for &vreg in &self.live {
            self.values[vreg].next_use = DEAD;
        }
        for &(vreg, distance) in liveness.live_in(block) {
            self.values[vreg].next_use = distance;
            if self.values[vreg].live_index == NOT_LIVE && !function.is_constant(vreg) {
                self.begin_life(vreg, self.inst);
            }
        }
        for index in (0..self.live.len()).rev() {
            if self.values[self.live[index]].next_use == DEAD {
                self.end_life(self.live[index], self.inst);
            }
        }
        for index in function.blocks[block].phis.range().filter(|&index| liveness.first_use[index] != DEAD) {
            let phi = function.lists[index];
            self.begin_life(phi, self.inst);
            (self.values[phi].next_use, self.values[phi].definitions) = (liveness.first_use[index], self.frequency);
        }
    }

    /// The live values that `main` leaves in registers, and all live phis.
    fn candidates(&self, block: Block, main: Block) -> Candidates {
        let mut candidates = Candidates::new();
        for reg in members(self.occupied) {
            let vreg = self.contents[reg as usize];
            let (distance, dirty) = (self.values[vreg].next_use, self.dirty & bit(reg) != 0);
            if distance != DEAD {
                candidates.push(Candidate { vreg, distance, reg, dirty, is_phi: false });
            }
        }
        for (&vreg, &argument) in self.function.phis(block).iter().zip(self.function.arguments(main)) {
            let (distance, reg) = (self.values[vreg].next_use, self.values[argument].reg);
            if self.values[vreg].live_index != NOT_LIVE {
                candidates.push(Candidate { vreg, distance, reg, dirty: true, is_phi: true });
            }
        }
        candidates
    }

    fn select_for_merge(&self, block: Block, main: Block, candidates: &mut Candidates) {
        let function = self.function;
        // The registers of `main` whose values some significant predecessor has in none.
        let mut disputed = 0;
        for &other in function.predecessors(block).iter().filter(|&&other| other != main && other < block) {
            let theirs = self.held(self.exits[other]);
            let significant = function.frequency(other) >= SIGNIFICANT * function.frequency(main);
            for candidate in candidates.iter_mut().filter(|candidate| !candidate.is_phi) {
                match theirs.iter().find(|held| held.vreg == candidate.vreg) {
                    // A rare predecessor can store the value, to spare the others.
                    Some(held) => candidate.dirty |= !held.stored && significant,
                    None if significant => disputed |= bit(candidate.reg),
                    None => {}
                }
            }
        }
        candidates.retain(|candidate| match candidate.is_phi {
            true => candidate.reg != IN_MEMORY || candidate.distance < CALL,
            false if disputed & bit(candidate.reg) == 0 => true,
            false => candidate.distance < CALL && !function.is_constant(candidate.vreg),
        });
        candidates.sort_by_key(|candidate| candidate.distance);
    }

    fn select_for_loop(&self, header: Block, entered: Loop, candidates: &mut Candidates) {
        let function = self.function;
        let facts = &self.loops[entered];
        let calls = facts.call_frequency >= FREQUENT_CALLS * function.frequency(header);
        if calls {
            // Anything else would be loaded on the way round, no cheaper than where it is used.
            candidates.retain(|candidate| candidate.is_phi && candidate.distance < CALL);
            candidates.sort_by_key(|candidate| candidate.distance);
            return;
        }
        let in_registers = candidates.len();
        for &(vreg, distance) in self.liveness.live_in(header).iter().filter(|entry| entry.1 < FAR) {
            if !candidates[..in_registers].iter().any(|candidate| candidate.vreg == vreg) {
                candidates.push(Candidate { vreg, distance, reg: IN_MEMORY, dirty: false, is_phi: false });
            }
        }
        // A phi out of a register costs a load and a store, and a constant least of all.
        candidates.sort_by_key(|candidate| {
            let rank = if candidate.is_phi { 0 } else { 1 + u8::from(function.is_constant(candidate.vreg)) };
            (candidate.distance >= FAR, rank, candidate.distance)
        });

        let margin = if facts.has_inner_loop { 2 } else { 1 };
        let mut spare = CLASSES.map(|class| {
            let size = self.registers.by_class[class as usize].count_ones() as i32;
            size - i32::from(facts.pressure[class as usize])
                - (facts.clobbers & self.registers.by_class[class as usize]).count_ones() as i32
        });
        // Where the loop needs more registers than exist, the invariants that are used last make room.
        for index in (0..candidates.len()).rev() {
            let candidate = candidates[index];
            let spare = &mut spare[function.rep(candidate.vreg).class() as usize];
            if *spare < 0 && candidate.distance < FAR && !candidate.is_phi && !facts.has_inner_loop {
                *spare += 1;
                candidates.remove(index);
            }
        }
        candidates.retain(|candidate| {
            let spare = &mut spare[function.rep(candidate.vreg).class() as usize];
            if candidate.distance < FAR {
                return true;
            }
            *spare -= 1;
            *spare >= if candidate.is_phi { 0 } else { margin }
        });
    }

    /// Gives registers to as many candidates as fit, the earlier ones first, with as few moves as can be.
    fn assign(&mut self, candidates: &[Candidate], clobbers: RegSet) {
        let mut room = self.registers.by_class.map(RegSet::count_ones);
        let mut chosen = Candidates::new();
        for candidate in candidates {
            let room = &mut room[self.function.rep(candidate.vreg).class() as usize];
            if *room > 0 {
                *room -= 1;
                chosen.push(*candidate);
            }
        }
        for phis in [false, true] {
            for candidate in chosen.iter().filter(|candidate| candidate.is_phi == phis && candidate.reg != IN_MEMORY) {
                if (self.occupied | clobbers) & bit(candidate.reg) == 0 {
                    self.place(candidate.vreg, candidate.reg, candidate.dirty);
                }
            }
        }
        for candidate in &chosen {
            if self.values[candidate.vreg].reg == IN_MEMORY {
                let free = self.class_of(candidate.vreg) & !self.occupied;
                let reg = self.choose(candidate.vreg, if free & !clobbers != 0 { free & !clobbers } else { free });
                self.place(candidate.vreg, reg, candidate.dirty);
            }
        }
    }

    /// Adds the moves that turn each block's last registers into its successor's first.
    pub fn resolve_edges(&mut self) {
        let function = self.function;
        let all = self.registers.by_class.iter().fold(0, |all, class| all | class);
        for (block, data) in function.blocks.iter() {
            let &[successor] = function.successors(block) else { continue };
            if function.predecessors(successor).len() == 1 && function.phis(successor).is_empty() {
                continue;
            }
            (self.inst, self.frequency) = (data.insts.end - 1, data.frequency);
            self.load_registers(self.exits[block]);
            let start = self.moves.len();
            let busy = self.resolve_edge(block, successor);
            self.edge_moves[block] = (Span::new(start, self.moves.len()), all & !busy);
        }
    }

    /// Returns the registers that either side uses.
    fn resolve_edge(&mut self, block: Block, successor: Block) -> RegSet {
        let function = self.function;
        let (phis, entry) = (function.blocks[successor].phis, self.entries[successor]);
        let mut busy = self.occupied;
        // Of the values that are in registers here: those that the successor does not expect in their slots.
        let mut may_stay_dirty = 0;

        // `live_index` is free now. It briefly holds each phi's register, or marks the phi as having none.
        function.phis(successor).iter().for_each(|&phi| self.values[phi].live_index = IN_MEMORY.into());
        for index in entry.range() {
            let Held { vreg, reg, stored } = self.held[index];
            busy |= bit(reg);
            if self.values[vreg].live_index != NOT_LIVE {
                self.values[vreg].live_index = reg.into();
                continue;
            }
            let current = self.values[vreg].reg;
            if current != IN_MEMORY && !stored {
                may_stay_dirty |= bit(current);
            }
            if current != reg {
                self.edge_move(vreg, Spot::Reg(reg));
            }
        }
        for (index, &argument) in phis.range().zip(function.arguments(block)) {
            let phi = function.lists[index];
            let reg = std::mem::replace(&mut self.values[phi].live_index, NOT_LIVE) as Reg;
            if self.liveness.first_use[index] != DEAD {
                self.edge_move(argument, if reg == IN_MEMORY { Spot::Home(phi) } else { Spot::Reg(reg) });
            }
        }
        if self.dirty & !may_stay_dirty != 0 {
            for &(vreg, _) in self.liveness.live_in(successor) {
                let reg = self.values[vreg].reg;
                if reg != IN_MEMORY && self.dirty & !may_stay_dirty & bit(reg) != 0 {
                    self.count_store(vreg);
                    self.moves.push(Move { parallel: false, ..self.move_from_current(vreg, Spot::Home(vreg)) });
                }
            }
        }
        busy
    }

    fn move_from_current(&self, vreg: VReg, to: Spot) -> Move {
        let reg = self.values[vreg].reg;
        let from = if reg == IN_MEMORY { Spot::Home(vreg) } else { Spot::Reg(reg) };
        let source_stored = reg == IN_MEMORY || self.dirty & bit(reg) == 0;
        Move { before: self.inst, vreg, from, to, parallel: true, source_stored }
    }

    fn edge_move(&mut self, vreg: VReg, to: Spot) {
        self.moves.push(self.move_from_current(vreg, to));
    }
}
