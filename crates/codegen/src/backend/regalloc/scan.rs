//! The scan: gives each operand of each instruction a register, and notes the copies that this takes.
//!
//! A live value is in at most one register. If it is in none, it is in its slot or is a constant.

use cranelift_entity::PrimaryMap;

use super::liveness::{self, CALL, DEAD, Distance, Hint, Liveness, NEVER};
use super::loop_facts::LoopFacts;
use super::{Held, IN_MEMORY, Snapshot, table};
use crate::backend::mir::{
    Block, Constraint, Function, Inst, InstKind, Loop, Operand, REG_COUNT, Reg, RegSet, RegisterFile, Rep, Role, Site,
    SiteKind, Span, VReg, bit, members,
};

/// A place, before slots have offsets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spot {
    Reg(Reg),
    /// The value's slot, or the value itself if it is a constant.
    Home(VReg),
    Outgoing(u8),
}

#[derive(Clone, Copy)]
pub struct Move {
    pub before: u32,
    pub vreg: VReg,
    pub from: Spot,
    pub to: Spot,
    /// Adjacent moves with this set take place at once.
    pub parallel: bool,
    /// The source value's slot is known to hold it.
    pub source_stored: bool,
}

#[derive(Clone, Copy)]
pub struct ValueState {
    pub reg: Reg,
    /// It is wanted in a slot somewhere.
    pub needs_slot: bool,
    /// It arrives in this stack argument, which is then its slot.
    pub incoming: Option<u8>,
    pub next_use: Distance,
    /// Its index in `Scan::live`, or `NOT_LIVE`.
    pub live_index: u32,
    /// The instruction before which its current stretch of life began.
    pub live_since: u32,
    /// How often it is defined, and how often it would be stored if that were done where it is evicted.
    pub definitions: f32,
    pub stores: f32,
}

pub const NOT_LIVE: u32 = u32::MAX;

/// `vreg` is live before the instructions from `start` up to `end`.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub vreg: VReg,
    pub start: u32,
    pub end: u32,
}

pub struct Scan<'a> {
    pub function: &'a Function,
    pub registers: &'a RegisterFile,
    pub liveness: &'a Liveness,
    pub loops: PrimaryMap<Loop, LoopFacts>,
    pub values: PrimaryMap<VReg, ValueState>,
    pub hints: PrimaryMap<VReg, Hint>,

    pub contents: [VReg; REG_COUNT],
    pub occupied: RegSet,
    /// Occupied registers whose values are not in their slots.
    pub dirty: RegSet,
    /// Registers that the enclosing loop wants for other things.
    pub shunned: RegSet,
    /// The live values, without constants.
    pub live: Vec<VReg>,
    pub frequency: f32,
    /// The current instruction, and its distance from the start of its block.
    pub inst: u32,
    now: Distance,
    /// The distance of the next call from the start of the block, if it has one more.
    next_call: Option<Distance>,
    state_deaths: &'a [(u32, VReg)],

    pub regs: Vec<Reg>,
    pub moves: Vec<Move>,
    /// The moves at the end of each block, in `moves`, and registers that they may use.
    pub edge_moves: PrimaryMap<Block, (Span, RegSet)>,
    /// How many of `moves` belong to instructions.
    pub inst_move_count: usize,
    pub stretches: Vec<Stretch>,
    /// In `held`.
    pub entries: PrimaryMap<Block, Span>,
    pub exits: PrimaryMap<Block, Span>,
    pub(super) snapshots: PrimaryMap<Site, Snapshot>,
    pub held: Vec<Held>,
    pub spilled_references: Vec<VReg>,
}

impl<'a> Scan<'a> {
    pub fn new(function: &'a Function, registers: &'a RegisterFile, liveness: &'a Liveness) -> Self {
        let value = ValueState {
            reg: IN_MEMORY,
            needs_slot: false,
            incoming: None,
            next_use: DEAD,
            live_index: NOT_LIVE,
            live_since: 0,
            definitions: 0.0,
            stores: 0.0,
        };
        let blocks = function.blocks.len();
        Scan {
            function,
            registers,
            liveness,
            loops: LoopFacts::gather(function, liveness),
            values: table(function.vregs.len(), value),
            hints: liveness.hints.clone(),
            contents: [VReg::from_u32(0); REG_COUNT],
            occupied: 0,
            dirty: 0,
            shunned: 0,
            live: Vec::new(),
            frequency: 1.0,
            inst: 0,
            now: 0,
            next_call: None,
            state_deaths: &liveness.state_deaths,
            regs: vec![IN_MEMORY; function.operands.len()],
            moves: Vec::with_capacity(function.insts.len()),
            edge_moves: table(blocks, Default::default()),
            inst_move_count: 0,
            stretches: Vec::with_capacity(function.vregs.len() * 2),
            entries: table(blocks, Span::default()),
            exits: table(blocks, Span::default()),
            snapshots: table(function.sites.len(), Snapshot::default()),
            held: Vec::with_capacity((blocks * 2 + function.sites.len()) * 6),
            spilled_references: Vec::new(),
        }
    }

    pub fn run(&mut self) {
        let function = self.function;
        for (block, data) in function.blocks.iter() {
            (self.inst, self.now, self.frequency) = (data.insts.start, 0, data.frequency);
            self.enter(block);
            for index in data.insts.range() {
                self.inst = index as u32;
                if index as u32 == data.insts.start || function.insts[index - 1].kind == InstKind::Call {
                    let mut ahead = function.insts[index..data.insts.end as usize].iter();
                    let steps = ahead.position(|inst| inst.kind == InstKind::Call);
                    self.next_call = steps.map(|steps| self.now.saturating_add(steps as Distance));
                }
                if !self.liveness.dead[index] {
                    self.instruction(&function.insts[index]);
                }
                self.now = self.now.saturating_add(liveness::length(&function.insts[index]));
            }
            self.exits[block] = self.record_registers();
        }
        while let Some(&vreg) = self.live.last() {
            self.end_life(vreg, function.insts.len() as u32);
        }
        self.inst_move_count = self.moves.len();
        self.resolve_edges();
    }

    pub fn record_registers(&mut self) -> Span {
        let start = self.held.len();
        for reg in members(self.occupied) {
            self.held.push(Held { vreg: self.contents[reg as usize], reg, stored: self.dirty & bit(reg) == 0 });
        }
        Span::new(start, self.held.len())
    }

    #[inline]
    pub fn begin_life(&mut self, vreg: VReg, since: u32) {
        let value = &mut self.values[vreg];
        (value.live_index, value.live_since) = (self.live.len() as u32, since);
        self.live.push(vreg);
    }

    #[inline]
    pub fn end_life(&mut self, vreg: VReg, end: u32) {
        let value = &mut self.values[vreg];
        let index = std::mem::replace(&mut value.live_index, NOT_LIVE);
        if index != NOT_LIVE {
            self.stretches.push(Stretch { vreg, start: value.live_since, end });
            self.live.swap_remove(index as usize);
            if let Some(&moved) = self.live.get(index as usize) {
                self.values[moved].live_index = index;
            }
        }
    }

    #[inline]
    pub fn place(&mut self, vreg: VReg, reg: Reg, dirty: bool) {
        debug_assert!(self.occupied & bit(reg) == 0 && self.values[vreg].reg == IN_MEMORY);
        self.contents[reg as usize] = vreg;
        self.values[vreg].reg = reg;
        self.occupied |= bit(reg);
        self.dirty |= RegSet::from(dirty) << reg;
    }

    #[inline]
    pub fn release(&mut self, reg: Reg) {
        self.values[self.contents[reg as usize]].reg = IN_MEMORY;
        self.occupied &= !bit(reg);
        self.dirty &= !bit(reg);
    }

    #[inline]
    fn kill(&mut self, vreg: VReg) {
        let reg = self.values[vreg].reg;
        if reg != IN_MEMORY {
            self.release(reg);
        }
        self.end_life(vreg, self.inst + 1);
    }

    fn copy(&mut self, vreg: VReg, from: Spot, to: Spot) {
        self.moves.push(Move { before: self.inst, vreg, from, to, parallel: false, source_stored: false });
    }

    pub fn count_store(&mut self, vreg: VReg) {
        let value = &mut self.values[vreg];
        value.needs_slot = true;
        value.stores += self.frequency;
    }

    fn evict(&mut self, reg: Reg) {
        if self.dirty & bit(reg) != 0 {
            let vreg = self.contents[reg as usize];
            self.count_store(vreg);
            self.copy(vreg, Spot::Reg(reg), Spot::Home(vreg));
        }
        self.release(reg);
    }

    fn relocate(&mut self, from: Reg, to: Reg) {
        let (vreg, dirty) = (self.contents[from as usize], self.dirty & bit(from) != 0);
        self.copy(vreg, Spot::Reg(from), Spot::Reg(to));
        self.release(from);
        self.place(vreg, to, dirty);
    }

    #[inline]
    pub fn class_of(&self, vreg: VReg) -> RegSet {
        self.registers.by_class[self.function.rep(vreg).class() as usize]
    }

    fn allowed(&self, operand: &Operand) -> RegSet {
        let limit = if operand.constraint == Constraint::Restricted { self.registers.restricted } else { RegSet::MAX };
        self.class_of(operand.vreg) & limit
    }

    /// The register among `candidates` that would save a copy later.
    #[inline]
    fn hinted(&self, mut vreg: VReg, candidates: RegSet) -> Option<Reg> {
        const CHAIN_LIMIT: usize = 8;
        for _ in 0..CHAIN_LIMIT {
            let hint = self.hints[vreg];
            if hint.reg != IN_MEMORY && candidates & bit(hint.reg) != 0 {
                return Some(hint.reg);
            }
            vreg = hint.like.expand()?;
        }
        None
    }

    /// The best of the registers `free`, which is not empty.
    #[inline]
    pub fn choose(&self, vreg: VReg, free: RegSet) -> Reg {
        self.hinted(vreg, free).unwrap_or_else(|| {
            let narrow = |set: RegSet, wish: RegSet| if set & wish != 0 { set & wish } else { set };
            narrow(narrow(free, !self.shunned), self.registers.unsought).trailing_zeros() as Reg
        })
    }

    /// A free register among `allowed`, made by evicting the value that is needed last if there is none.
    #[inline]
    fn obtain(&mut self, vreg: VReg, allowed: RegSet) -> Reg {
        match allowed & !self.occupied {
            0 => self.evict_one(allowed),
            free => self.choose(vreg, free),
        }
    }

    /// If `vreg` is wanted in a register whose value will not be used before the block's next call evicts it, that
    /// value goes now.
    fn vacate_argument_register(&mut self, vreg: VReg, first_use: Distance, allowed: RegSet) {
        let (wanted, Some(call)) = (self.hints[vreg].reg, self.next_call) else { return };
        if first_use <= call && wanted != IN_MEMORY && allowed & self.occupied & bit(wanted) != 0 {
            let next_use = self.values[self.contents[wanted as usize]].next_use;
            if (call + 1..NEVER).contains(&next_use) {
                self.evict(wanted);
            }
        }
    }

    fn evict_one(&mut self, allowed: RegSet) -> Reg {
        let uselessness = |&reg: &Reg| {
            let distance = u64::from(self.values[self.contents[reg as usize]].next_use.saturating_sub(self.now));
            // Evicting a value that needs no store is half the price.
            if self.dirty & bit(reg) == 0 { 2 * distance + 1 } else { distance }
        };
        let victim = members(allowed).max_by_key(uselessness).expect("an instruction needs more registers than exist");
        self.evict(victim);
        victim
    }

    fn instruction(&mut self, inst: &Inst) {
        let operands = &self.function.operands[inst.operands.range()];
        let first = inst.operands.start as usize;
        let (inputs, late) = self.inputs(inst, operands);
        if inst.clobbers != 0 {
            self.fixed_inputs(inst, operands, inputs);
        }

        let mut tied = 0;
        for (index, operand) in (first..).zip(operands).filter(|(_, operand)| operand.role == Role::Use) {
            let reg = self.regs[index];
            if self.liveness.next_use[index] == DEAD && (reg == IN_MEMORY || late & bit(reg) == 0) {
                self.kill(operand.vreg);
                tied |= if reg == IN_MEMORY { 0 } else { bit(reg) };
            }
        }
        let site = inst.site.map(|site| (site, self.function.sites[site].kind));
        if let Some((site, SiteKind::Exits)) = site {
            self.site(site, SiteKind::Exits);
            tied = inputs & !late & !self.occupied;
        }

        let mut taken = late | inst.clobbers;
        for (index, operand) in (first..).zip(operands).filter(|(_, operand)| operand.role.is_def()) {
            self.regs[index] = match operand.constraint {
                Constraint::Fixed(reg) => reg,
                Constraint::Stack(_) => continue,
                _ => {
                    let allowed = self.allowed(operand) & !taken;
                    if inst.clobbers == 0 {
                        self.vacate_argument_register(operand.vreg, self.liveness.next_use[index], allowed);
                    }
                    match tied & allowed {
                        dying if dying != 0 && operand.role == Role::TiedDef => self.choose(operand.vreg, dying),
                        dying if dying & !self.shunned != 0 => self
                            .hinted(operand.vreg, allowed & !self.occupied)
                            .unwrap_or_else(|| (dying & !self.shunned).trailing_zeros() as Reg),
                        _ => self.obtain(operand.vreg, allowed),
                    }
                }
            };
            taken |= bit(self.regs[index]);
        }
        if let Some((site, kind)) = site.filter(|site| site.1 != SiteKind::Exits) {
            self.site(site, kind);
        }

        for (index, operand) in (first..).zip(operands) {
            if operand.role.is_use() && self.liveness.next_use[index] == DEAD {
                self.kill(operand.vreg);
            }
        }
        for (index, operand) in (first..).zip(operands).filter(|(_, operand)| operand.role.is_def()) {
            if self.liveness.next_use[index] != DEAD {
                self.define(operand, self.regs[index], self.liveness.next_use[index]);
            }
        }
    }

    /// Gives registers to the temporaries and to the uses that may have any. Returns all those registers, and the ones
    /// that no result may take.
    #[inline]
    fn inputs(&mut self, inst: &Inst, operands: &[Operand]) -> (RegSet, RegSet) {
        let first = inst.operands.start as usize;
        let is_flexible = |operand: &Operand| {
            !operand.role.is_def() && !matches!(operand.constraint, Constraint::Fixed(_) | Constraint::Stack(_))
        };
        let mut taken = 0;
        let mut all_in_place = true;
        for operand in operands.iter().filter(|operand| is_flexible(operand)) {
            let reg = self.values[operand.vreg].reg;
            if reg != IN_MEMORY && self.allowed(operand) & !inst.clobbers & bit(reg) != 0 {
                taken |= bit(reg);
            } else {
                all_in_place = false;
            }
        }
        if !all_in_place {
            for (index, operand) in (first..).zip(operands).filter(|(_, operand)| is_flexible(operand)) {
                taken |= self.bring(index, operand, inst.clobbers, taken);
            }
        }

        let mut late = 0;
        for (index, operand) in (first..).zip(operands).filter(|(_, operand)| !operand.role.is_def()) {
            if operand.role != Role::Temp {
                self.values[operand.vreg].next_use = self.liveness.next_use[index];
            }
            if is_flexible(operand) {
                if operand.role != Role::Temp {
                    self.regs[index] = self.values[operand.vreg].reg;
                }
                if operand.role != Role::Use && self.regs[index] != IN_MEMORY {
                    late |= bit(self.regs[index]);
                }
            }
        }
        (taken, late)
    }

    /// Puts one input where it may be, and returns the register that this takes.
    fn bring(&mut self, index: usize, operand: &Operand, clobbers: RegSet, taken: RegSet) -> RegSet {
        let allowed = self.allowed(operand) & !clobbers;
        let (vreg, current) = (operand.vreg, self.values[operand.vreg].reg);
        if current != IN_MEMORY && allowed & bit(current) != 0 {
            return bit(current);
        }
        if current == IN_MEMORY && operand.constraint == Constraint::RegisterOrMemory {
            let used_again_soon = self.liveness.next_use[index].saturating_sub(self.now) < CALL;
            if !used_again_soon || (allowed & !taken & !self.occupied).count_ones() < 2 {
                return 0;
            }
        }
        let reg = self.obtain(vreg, allowed & !taken);
        if operand.role == Role::Temp {
            self.regs[index] = reg;
        } else if current == IN_MEMORY {
            self.copy(vreg, Spot::Home(vreg), Spot::Reg(reg));
            self.place(vreg, reg, false);
        } else {
            self.relocate(current, reg);
        }
        bit(reg)
    }

    /// Empties the clobbered registers, and then fills the fixed inputs.
    fn fixed_inputs(&mut self, inst: &Inst, operands: &[Operand], taken: RegSet) {
        let mut parallel = smallvec::SmallVec::<[Move; 8]>::new();
        let mut dying = 0;
        for (index, operand) in
            (inst.operands.start as usize..).zip(operands).filter(|(_, operand)| operand.role.is_use())
        {
            let to = match operand.constraint {
                Constraint::Fixed(reg) => Spot::Reg(reg),
                Constraint::Stack(slot) => Spot::Outgoing(slot),
                _ => continue,
            };
            let (vreg, reg) = (operand.vreg, self.values[operand.vreg].reg);
            let from = if reg == IN_MEMORY { Spot::Home(vreg) } else { Spot::Reg(reg) };
            if reg != IN_MEMORY && self.liveness.next_use[index] == DEAD {
                dying |= bit(reg);
            }
            if let Spot::Reg(reg) = to {
                debug_assert_ne!(inst.clobbers & bit(reg), 0);
                self.regs[index] = reg;
            }
            parallel.push(Move { before: self.inst, vreg, from, to, parallel: true, source_stored: false });
        }
        for reg in members(self.occupied & inst.clobbers) {
            let vreg = self.contents[reg as usize];
            let free = self.class_of(vreg) & !(self.occupied | inst.clobbers | taken);
            if dying & bit(reg) != 0 {
                self.release(reg);
            } else if free != 0 && !self.function.is_constant(vreg) {
                self.relocate(reg, self.choose(vreg, free));
            } else {
                self.evict(reg);
            }
        }
        self.moves.extend_from_slice(&parallel);
    }

    fn site(&mut self, site: Site, kind: SiteKind) {
        let start = self.spilled_references.len();
        if kind == SiteKind::Resumes {
            let spilled =
                |vreg: &&VReg| self.values[**vreg].reg == IN_MEMORY && self.function.rep(**vreg) == Rep::Reference;
            self.spilled_references.extend(self.live.iter().filter(spilled));
        }
        let spilled_references = Span::new(start, self.spilled_references.len());
        self.snapshots[site] = Snapshot { held: self.record_registers(), spilled_references };
        while let [earlier @ .., (inst, vreg)] = self.state_deaths
            && *inst == self.inst
        {
            self.state_deaths = earlier;
            self.kill(*vreg);
        }
    }

    #[inline]
    fn define(&mut self, operand: &Operand, reg: Reg, first_use: Distance) {
        let vreg = operand.vreg;
        self.begin_life(vreg, self.inst + 1);
        let value = &mut self.values[vreg];
        (value.next_use, value.definitions) = (first_use, self.frequency);
        if let Constraint::Stack(slot) = operand.constraint {
            value.incoming = Some(slot);
            return;
        }
        self.place(vreg, reg, true);
        // The other arguments of the same phi should follow suit.
        if let Some(like) = self.hints[vreg].like.expand()
            && self.hints[like].reg == IN_MEMORY
            && self.hints[like].like.is_none()
        {
            self.hints[like].reg = reg;
        }
    }
}
