//! Machine IR: what the register allocator sees of the selected instructions.
//!
//! It is in SSA form, in flat arrays. What an instruction does is the CPU's business, and is kept beside it.
//! Blocks are in reverse postorder. No edge leads from a block with several successors to one with several
//! predecessors. The last instruction of a block is its jump, and defines nothing. No flags are live between
//! instructions.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VReg(u32);
entity_impl!(VReg, "v");

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State(u32);
entity_impl!(State, "s");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Site(u32);
entity_impl!(Site, "site");

/// A machine register of any class, in the CPU's own numbering.
pub type Reg = u8;
/// One bit for each `Reg`.
pub type RegSet = u64;
pub const REG_COUNT: usize = RegSet::BITS as usize;

pub const fn bit(reg: Reg) -> RegSet {
    1 << reg
}

pub fn members(mut set: RegSet) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as Reg);
        set &= set.wrapping_sub(1);
        lowest
    })
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    General,
    Vector,
    Mask,
}

pub const CLASSES: [Class; 3] = [Class::General, Class::Vector, Class::Mask];

/// The registers that the allocator may use.
#[derive(Clone, Copy, Debug)]
pub struct RegisterFile {
    pub by_class: [RegSet; CLASSES.len()],
    /// Those that satisfy `Constraint::Restricted`.
    pub restricted: RegSet,
    /// Those to hand out first, because instructions and calls rarely ask for them by name.
    pub unsought: RegSet,
}

/// What a virtual register holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Rep {
    Int32,
    Int64,
    /// The full address of an object, or null.
    Reference,
    Float32,
    Float64,
    /// This many bytes.
    Vector(u8),
    Mask,
}

impl Rep {
    pub const fn class(self) -> Class {
        match self {
            Rep::Int32 | Rep::Int64 | Rep::Reference => Class::General,
            Rep::Float32 | Rep::Float64 | Rep::Vector(_) => Class::Vector,
            Rep::Mask => Class::Mask,
        }
    }

    pub const fn bytes(self) -> u32 {
        match self {
            Rep::Int32 | Rep::Float32 => 4,
            Rep::Vector(bytes) => bytes as u32,
            _ => 8,
        }
    }
}

/// A value that no instruction defines: it is made afresh wherever it is needed, and never spilled.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Constant {
    Bits(i64),
    /// What the root cell at this address holds.
    Root(u32),
    /// The bytes at this offset in `Function::constant_bytes`.
    Bytes(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct VRegData {
    pub rep: Rep,
    pub is_constant: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// Read before any result is written, so a result may take its register.
    Use,
    /// Read after a result may have been written.
    LateUse,
    /// Differs from every other operand's register.
    Temp,
    Def,
    /// A result that is cheapest in the register of a `Use`, as with two-address instructions. It may get any other.
    TiedDef,
}

impl Role {
    pub fn is_use(self) -> bool {
        matches!(self, Role::Use | Role::LateUse)
    }

    pub fn is_def(self) -> bool {
        matches!(self, Role::Def | Role::TiedDef)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Constraint {
    Register,
    /// A register that every encoding can name.
    Restricted,
    RegisterOrMemory,
    /// A use gets a copy there, which the instruction may destroy. The register must be among the clobbers.
    Fixed(Reg),
    /// The slot of a stack argument: outgoing for a use, incoming for a definition.
    Stack(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub vreg: VReg,
    pub role: Role,
    pub constraint: Constraint,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum InstKind {
    /// Dropped if its results are unused.
    Pure,
    Effect,
    /// Destroys all or most registers.
    Call,
}

/// A part of one of the function's arrays.
#[derive(Clone, Copy, Default, Debug)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub operands: Span,
    /// Registers that the instruction destroys. Only `Fixed` operands get them.
    pub clobbers: RegSet,
    pub site: Option<Site>,
    pub kind: InstKind,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SiteKind {
    /// The collector may run and the code go on afterwards, with the registers that are not clobbered preserved.
    Resumes,
    /// The frame is left for good, before the instruction has written any result.
    Exits,
}

/// A place where the runtime looks at the frame.
#[derive(Clone, Copy, Debug)]
pub struct SiteData {
    pub kind: SiteKind,
    pub state: State,
}

/// Values that must be somewhere at a site, in a register or not. States share their callers' parts.
#[derive(Clone, Copy, Debug)]
pub struct StateData {
    pub parent: Option<State>,
    /// In `Function::lists`. No constants.
    pub values: Span,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockData {
    pub insts: Span,
    /// In `Function::edges`, each block once.
    pub successors: Span,
    pub predecessors: Span,
    /// In `Function::lists`.
    pub phis: Span,
    /// In `Function::lists`: the values for the phis of the only successor.
    pub arguments: Span,
    /// Executions for each execution of the entry block.
    pub frequency: f32,
    pub innermost_loop: Option<Loop>,
}

#[derive(Clone, Copy, Debug)]
pub struct LoopData {
    pub header: Block,
    /// It comes earlier in `Function::loops`.
    pub parent: Option<Loop>,
}

#[derive(Default)]
pub struct Function {
    pub vregs: PrimaryMap<VReg, VRegData>,
    /// Sorted.
    pub constants: Vec<(VReg, Constant)>,
    pub constant_bytes: Vec<u8>,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub loops: PrimaryMap<Loop, LoopData>,
    pub insts: Vec<Inst>,
    pub operands: Vec<Operand>,
    pub sites: PrimaryMap<Site, SiteData>,
    pub states: PrimaryMap<State, StateData>,
    pub edges: Vec<Block>,
    pub lists: Vec<VReg>,
}

impl Function {
    pub fn new_vreg(&mut self, rep: Rep) -> VReg {
        self.vregs.push(VRegData { rep, is_constant: false })
    }

    pub fn new_constant(&mut self, rep: Rep, constant: Constant) -> VReg {
        let vreg = self.vregs.push(VRegData { rep, is_constant: true });
        self.constants.push((vreg, constant));
        vreg
    }

    pub fn constant(&self, vreg: VReg) -> Constant {
        self.constants[self.constants.binary_search_by_key(&vreg, |entry| entry.0).expect("it is a constant")].1
    }

    #[inline]
    pub fn rep(&self, vreg: VReg) -> Rep {
        self.vregs[vreg].rep
    }

    #[inline]
    pub fn is_constant(&self, vreg: VReg) -> bool {
        self.vregs[vreg].is_constant
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks[block].successors.range()]
    }

    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.edges[self.blocks[block].predecessors.range()]
    }

    #[inline]
    pub fn phis(&self, block: Block) -> &[VReg] {
        &self.lists[self.blocks[block].phis.range()]
    }

    #[inline]
    pub fn arguments(&self, block: Block) -> &[VReg] {
        &self.lists[self.blocks[block].arguments.range()]
    }

    #[inline]
    pub fn frequency(&self, block: Block) -> f32 {
        self.blocks[block].frequency
    }

    /// The loop that starts at `block`.
    pub fn loop_headed_by(&self, block: Block) -> Option<Loop> {
        self.blocks[block].innermost_loop.filter(|&inner| self.loops[inner].header == block)
    }

    /// The loops that hold `block`, from the innermost.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.blocks[block].innermost_loop, |&inner| self.loops[inner].parent)
    }

    /// Every value of `state` and its parents.
    pub fn state_values(&self, state: State) -> impl Iterator<Item = VReg> {
        std::iter::successors(Some(state), |&part| self.states[part].parent)
            .flat_map(|part| self.lists[self.states[part].values.range()].iter().copied())
    }

    /// Derives the predecessors from the successors.
    pub fn link_predecessors(&mut self) {
        let mut counts = vec![0; self.blocks.len()];
        for data in self.blocks.values() {
            self.edges[data.successors.range()].iter().for_each(|to| counts[to.0 as usize] += 1);
        }
        let mut end = self.edges.len();
        for (data, count) in self.blocks.values_mut().zip(counts) {
            data.predecessors = Span::new(end, end);
            end += count;
        }
        self.edges.resize(end, Block(0));
        for from in self.blocks.keys() {
            for edge in self.blocks[from].successors.range() {
                let list = &mut self.blocks[self.edges[edge]].predecessors;
                self.edges[list.end as usize] = from;
                list.end += 1;
            }
        }
    }
}
