//! Finds what is live at each block, how far off each next use is, which instructions are dead, and register hints.
//!
//! Distances count instructions from the start of the current block. One backward pass suffices without loops, and two
//! with reducible ones.

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{IN_MEMORY, table};
use crate::backend::mir::{Block, CLASSES, Class, Constraint, Function, Inst, InstKind, Reg, Role, Span, State, VReg};

pub type Distance = u32;
/// The length of a call: what is next used behind one is not worth a register before it.
pub const CALL: Distance = 1 << 10;
/// The length of a loop exit or a rare branch.
pub const FAR: Distance = 1 << 20;
/// Live, but only frame states want it.
pub const NEVER: Distance = 1 << 30;
pub const DEAD: Distance = Distance::MAX;
/// A constant is forgotten when its next use is further off than this.
const CONSTANT_REACH: Distance = 300;
/// A branch that is taken less often than this is rare.
pub const RARE: f32 = 0.02;

#[derive(Clone, Copy)]
pub struct Hint {
    pub reg: Reg,
    /// A value that would best share the register.
    pub like: PackedOption<VReg>,
}

pub struct Liveness {
    live_in: PrimaryMap<Block, Span>,
    entries: Vec<(VReg, Distance)>,
    /// For each operand: the next use of its value after the instruction.
    pub next_use: Vec<Distance>,
    /// For each phi, by its place in `Function::lists`: its first use.
    pub first_use: Vec<Distance>,
    /// Values whose life ends in a frame state, with that instruction, the last first.
    pub state_deaths: Vec<(u32, VReg)>,
    pub dead: Vec<bool>,
    pub hints: PrimaryMap<VReg, Hint>,
    /// The most values at once, by class, whose next use is not far.
    pub pressure: PrimaryMap<Block, [u16; CLASSES.len()]>,
}

impl Liveness {
    /// The values that are live at the start of `block`, without its phis.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[(VReg, Distance)] {
        &self.entries[self.live_in[block].range()]
    }
}

#[inline]
pub fn length(inst: &Inst) -> Distance {
    if inst.kind == InstKind::Call { CALL } else { 1 }
}

fn further(distance: Distance, by: Distance) -> Distance {
    (distance + by).min(NEVER)
}

struct Analysis<'a> {
    function: &'a Function,
    result: Liveness,
    /// `DEAD` for all but the values in `working`.
    distance: PrimaryMap<VReg, Distance>,
    /// May hold values that have since been defined.
    working: Vec<VReg>,
    near: [u16; CLASSES.len()],
    /// The visit of a block in which each state was last seen.
    state_visits: PrimaryMap<State, u32>,
    visit: u32,
}

pub fn analyze(function: &Function) -> Liveness {
    let (blocks, vregs) = (function.blocks.len(), function.vregs.len());
    let result = Liveness {
        live_in: table(blocks, Span::default()),
        entries: Vec::with_capacity(blocks * 16),
        next_use: vec![DEAD; function.operands.len()],
        first_use: vec![0; function.lists.len()],
        state_deaths: Vec::new(),
        dead: vec![false; function.insts.len()],
        hints: table(vregs, Hint { reg: IN_MEMORY, like: None.into() }),
        pressure: table(blocks, [0; CLASSES.len()]),
    };
    let mut analysis = Analysis {
        function,
        result,
        distance: table(vregs, DEAD),
        working: Vec::new(),
        near: [0; CLASSES.len()],
        state_visits: table(function.states.len(), 0),
        visit: 0,
    };
    let has_back_edge = |&block: &Block| function.predecessors(block).iter().any(|&from| from >= block);
    let headers: Vec<Block> = function.blocks.keys().filter(has_back_edge).collect();
    analysis.pass();
    if !headers.is_empty() {
        analysis.carry_into_inner_loops();
        loop {
            let assumed = analysis.count_variables(&headers);
            analysis.pass();
            if analysis.count_variables(&headers) == assumed {
                break;
            }
        }
    }
    analysis.result
}

impl Analysis<'_> {
    fn pass(&mut self) {
        self.result.state_deaths.clear();
        for block in self.function.blocks.keys().rev() {
            self.block(block);
        }
    }

    /// The number of values and phis that are live into `blocks`.
    fn count_variables(&self, blocks: &[Block]) -> usize {
        let count = |&block: &Block| {
            let values = self.result.live_in(block).iter().filter(|entry| !self.function.is_constant(entry.0));
            let phis = self.result.first_use[self.function.blocks[block].phis.range()].iter();
            values.count() + phis.filter(|&&first_use| first_use != DEAD).count()
        };
        blocks.iter().map(count).sum()
    }

    /// What is live into a loop is live into the loops within it. Saying so saves a pass for each level.
    fn carry_into_inner_loops(&mut self) {
        for inner in self.function.loops.values() {
            let Some(parent) = inner.parent else { continue };
            self.join(inner.header, 0);
            self.join(self.function.loops[parent].header, FAR);
            self.finish(inner.header);
        }
    }

    #[inline]
    fn note_use(&mut self, vreg: VReg, at: Distance) {
        let old = self.distance[vreg];
        if old == DEAD {
            self.working.push(vreg);
        }
        if old >= FAR && at < FAR {
            self.near[self.function.rep(vreg).class() as usize] += 1;
        }
        self.distance[vreg] = old.min(at);
    }

    /// Ends the backward life of `vreg`, and returns its first use.
    #[inline]
    fn define(&mut self, vreg: VReg) -> Distance {
        let first_use = std::mem::replace(&mut self.distance[vreg], DEAD);
        if first_use < FAR {
            self.near[self.function.rep(vreg).class() as usize] -= 1;
        }
        first_use
    }

    fn join(&mut self, successor: Block, away: Distance) {
        for index in self.result.live_in[successor].range() {
            let (vreg, distance) = self.result.entries[index];
            self.note_use(vreg, further(distance, away));
        }
    }

    fn finish(&mut self, block: Block) {
        let (start, in_loop) = (self.result.entries.len(), self.function.blocks[block].innermost_loop.is_some());
        for vreg in self.working.drain(..) {
            let distance = std::mem::replace(&mut self.distance[vreg], DEAD);
            let is_kept = |vreg: VReg| {
                // A loop may keep a vector across one inner loop, if that has registers to spare.
                let may_wait = in_loop && self.function.rep(vreg).class() == Class::Vector;
                !self.function.is_constant(vreg) || may_wait && (FAR..FAR + CONSTANT_REACH).contains(&distance)
            };
            if distance < CONSTANT_REACH || distance != DEAD && is_kept(vreg) {
                self.result.entries.push((vreg, distance));
            }
        }
        self.result.live_in[block] = Span::new(start, self.result.entries.len());
        self.near = [0; CLASSES.len()];
    }

    fn edge_length(&self, from: Block, to: Block) -> Distance {
        let function = self.function;
        let leaves_loop = function.blocks[from].innermost_loop.is_some_and(|inner| {
            function.blocks[to].innermost_loop != Some(inner) && !function.loops_around(to).any(|other| other == inner)
        });
        let (before, after) = (function.frequency(from), function.frequency(to));
        if leaves_loop || after < before * RARE {
            FAR
        } else if after < before {
            (4.0 * (before / after - 1.0)) as Distance
        } else {
            0
        }
    }

    fn block(&mut self, block: Block) {
        let function = self.function;
        let data = &function.blocks[block];
        self.visit += 1;
        let mut at = function.insts[data.insts.range()].iter().map(length).sum::<Distance>().min(NEVER / 2);
        let is_rare = data.frequency
            < RARE * data.innermost_loop.map_or(1.0, |inner| function.frequency(function.loops[inner].header));

        for &successor in function.successors(block) {
            self.join(successor, at + self.edge_length(block, successor));
            for (phi, &argument) in function.blocks[successor].phis.range().zip(function.arguments(block)) {
                let first_use = self.result.first_use[phi];
                if first_use != DEAD && !function.is_constant(argument) {
                    self.note_use(argument, further(first_use, at));
                    let like = &mut self.result.hints[argument].like;
                    if like.is_none() || successor <= block {
                        *like = function.lists[phi].into();
                    }
                }
            }
        }
        let mut pressure = self.near;
        for index in data.insts.range().rev() {
            at = at.saturating_sub(length(&function.insts[index]));
            self.inst(index, at, is_rare);
            pressure = std::array::from_fn(|class| pressure[class].max(self.near[class]));
        }
        self.result.pressure[block] = pressure;
        for phi in data.phis.range() {
            self.result.first_use[phi] = self.define(function.lists[phi]);
        }
        self.finish(block);
    }

    #[inline]
    fn inst(&mut self, index: usize, at: Distance, is_rare: bool) {
        let function = self.function;
        let inst = &function.insts[index];
        let operands = &function.operands[inst.operands.range()];
        let first = inst.operands.start as usize;

        let mut needed = inst.kind != InstKind::Pure;
        let mut tied = None;
        for (offset, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.role.is_def()) {
            let first_use = self.define(operand.vreg);
            self.result.next_use[first + offset] = first_use;
            needed |= first_use != DEAD;
            if operand.role == Role::TiedDef {
                tied = Some(operand.vreg);
            }
        }
        self.result.dead[index] = !needed;
        if !needed {
            return;
        }
        if let Some(site) = inst.site {
            self.state(function.sites[site].state, index as u32);
        }
        // Two loops, so that a value that is used twice here sees the same next use both times.
        for (offset, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.role.is_use()) {
            self.result.next_use[first + offset] = self.distance[operand.vreg];
        }
        for operand in operands.iter().filter(|operand| operand.role.is_use()) {
            let hint = &mut self.result.hints[operand.vreg];
            match operand.constraint {
                Constraint::Fixed(reg) if !is_rare => hint.reg = reg,
                _ if operand.role == Role::Use && self.distance[operand.vreg] == DEAD && hint.like.is_none() => {
                    hint.like = tied.take().into();
                }
                _ => {}
            }
            // A constant that is only copied somewhere need not wait in a register.
            let is_copied = matches!(operand.constraint, Constraint::Fixed(_) | Constraint::Stack(_));
            if !(is_copied && function.is_constant(operand.vreg)) {
                self.note_use(operand.vreg, at);
            }
        }
    }

    fn state(&mut self, state: State, inst: u32) {
        let mut part = Some(state);
        // A part that a later instruction of this block uses has made its values live already.
        while let Some(unseen) = part.filter(|&part| self.state_visits[part] != self.visit) {
            self.state_visits[unseen] = self.visit;
            let data = &self.function.states[unseen];
            for &vreg in &self.function.lists[data.values.range()] {
                if self.distance[vreg] == DEAD {
                    self.note_use(vreg, NEVER);
                    self.result.state_deaths.push((inst, vreg));
                }
            }
            part = data.parent;
        }
    }
}
