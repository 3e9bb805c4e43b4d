//! Runs the instructions' closures in their final order, and gives them their registers, labels and slow paths.
//!
//! ```text
//! blocks | slow paths | exits of failed guards | jump tables | constants
//! ```

use std::cell::Cell;

use asm::{Assemble, Label};
use cranelift_entity::PrimaryMap;
use optimizer::Bailout;
use optimizer::ir::{CallTarget, Cond, Position};

use super::mir::{Block, Constant, Inst, InstKind, Reg, Site, SiteKind, VReg};
use super::placement::Placement;
use super::regalloc::{Allocation, Edit};
use super::selection::{Opd, Selection};
use crate::Cpu;
use crate::abi::{Entry, ORIGINAL_PC_OFFSET, SLOT_SIZE, STACK_ALIGNMENT, Saved};

/// A block that runs less often than this for each call of the method copies no successor.
const COPIES_FROM: f32 = 0.1;
/// How much a block in a busy loop may copy. Others may copy half as much.
const COPIED_INSTRUCTIONS: usize = 10;

pub type Emit<'a, C> = &'a dyn Fn(&mut Emitter<C>);

/// The instructions that shared code emits. They may change the flags, and any register that the allocator does not
/// own.
pub trait Instructions: Cpu {
    const LOOP_ALIGNMENT: u32;
    /// The size of the largest method whose branches all reach.
    const MAX_CODE_BYTES: u32;

    fn assembler(features: Self::Features, capacity: usize) -> Self::Assembler;
    /// The number of bytes so far, or a little less.
    fn code_bytes(assembler: &Self::Assembler) -> u32;
    /// Where a saving stub keeps `reg`, from its caller's stack pointer.
    fn saved_offset(reg: Reg) -> i32;

    fn copy(e: &mut Emitter<Self>, edit: &Edit);
    /// Clears the upper half of a general register.
    fn zero_extend(e: &mut Emitter<Self>, reg: Reg);
    fn push_frame(e: &mut Emitter<Self>);
    /// Leaves the stack as it was at the entry, whether or not the method has a frame.
    fn pop_frame(e: &mut Emitter<Self>);
    fn ret(e: &mut Emitter<Self>);
    /// An instruction that is never reached.
    fn trap(e: &mut Emitter<Self>);
    /// Jumps to `slow` if the stack pointer is at or below the thread's limit.
    fn poll(e: &mut Emitter<Self>, slow: Label);
    /// The arguments are in place. The widest vector among them has this size.
    fn call(e: &mut Emitter<Self>, target: CallTarget, vector_bytes: u32);
    /// Compares an `Int` as a signed number.
    fn branch_on_key(e: &mut Emitter<Self>, key: Opd, cond: Cond, constant: i32, target: Label);
    /// Jumps to entry `key - first` of `table`. With a bound, it jumps to its label for an index above its number.
    fn jump_by_table(
        e: &mut Emitter<Self>,
        key: Opd,
        scratch: Opd,
        first: i32,
        bound: Option<(u32, Label)>,
        table: Label,
    );
}

/// Finished code, with the places that the runtime must know.
pub struct Emitted {
    pub code: asm::Code,
    pub instruction_bytes: u32,
    pub frame_size: u32,
    /// Return addresses.
    pub calls: Vec<(Label, Site)>,
    /// Accesses that may fault, and where to go on if they do.
    pub null_checks: Vec<(Label, Label)>,
    pub blocks: PrimaryMap<Block, Label>,
    /// Where the code for each position starts, in order.
    pub positions: Vec<(Label, Position)>,
}

pub struct Emitter<'a, C: Instructions> {
    pub asm: C::Assembler,
    pub selection: &'a Selection<'a, C>,
    /// For each instruction.
    code: &'a [Emit<'a, C>],
    pub allocation: &'a Allocation,
    placement: &'a Placement,
    pub frame_size: u32,
    /// A method that needs no frame pushes one only to deoptimize.
    pub has_frame: bool,
    blocks: PrimaryMap<Block, Label>,
    next_block: Option<Block>,
    /// How many more instructions of its successors the current block may copy.
    copy_budget: usize,
    slow_paths: Vec<(Label, Position, Emit<'a, C>)>,
    exits: Vec<(Label, Site)>,
    exit_labels: PrimaryMap<Site, Option<Label>>,
    tables: Vec<(Label, Vec<Label>)>,
    /// For each of the function's constants, and whether any instruction reads it from memory.
    constants: Vec<(Label, Cell<bool>)>,
    calls: Vec<(Label, Site)>,
    null_checks: Vec<(Label, Label)>,
    positions: Vec<(Label, Position)>,
}

pub fn emit<C: Instructions>(
    selection: &Selection<C>,
    code: &[Emit<C>],
    allocation: &Allocation,
    placement: &Placement,
) -> Result<Emitted, Bailout> {
    let function = &selection.function;
    let mut asm = C::assembler(selection.context.features, function.insts.len() * 12);
    let below = ORIGINAL_PC_OFFSET.unsigned_abs() + allocation.slot_bytes + selection.outgoing_slots * SLOT_SIZE as u32;
    let mut emitter = Emitter {
        blocks: function.blocks.keys().map(|_| asm.new_label()).collect(),
        constants: function.constants.iter().map(|_| (asm.new_label(), Cell::new(false))).collect(),
        asm,
        selection,
        code,
        allocation,
        placement,
        frame_size: below.next_multiple_of(STACK_ALIGNMENT),
        has_frame: selection.needs_frame || allocation.slot_bytes > 0 || selection.outgoing_slots > 0,
        next_block: None,
        copy_budget: 0,
        exit_labels: vec![None; function.sites.len()].into(),
        slow_paths: Vec::new(),
        exits: Vec::with_capacity(function.sites.len()),
        tables: Vec::new(),
        calls: Vec::with_capacity(function.sites.len()),
        null_checks: Vec::new(),
        positions: Vec::with_capacity(function.insts.len() / 2),
    };
    if emitter.has_frame {
        C::push_frame(&mut emitter);
    }
    for (index, &block) in placement.order.iter().enumerate() {
        emitter.next_block = placement.order.get(index + 1).copied();
        emitter.block(block);
    }
    emitter.finish()
}

impl<'a, C: Instructions> Emitter<'a, C> {
    fn block(&mut self, block: Block) {
        if self.placement.aligned.contains(block) {
            self.asm.align(C::LOOP_ALIGNMENT);
        }
        self.asm.bind(self.blocks[block]);
        let data = &self.selection.function.blocks[block];
        self.copy_budget = match data.frequency {
            ..COPIES_FROM => 0,
            ..2.0 => COPIED_INSTRUCTIONS / 2,
            _ => COPIED_INSTRUCTIONS,
        };
        self.body(block);
    }

    /// The allocator's copies before this instruction and all later ones.
    fn edits_from(&self, inst: u32) -> &'a [Edit] {
        let edits = &self.allocation.edits;
        &edits[edits.partition_point(|edit| edit.before < inst)..]
    }

    fn body(&mut self, block: Block) {
        let (selection, code, allocation) = (self.selection, self.code, self.allocation);
        let insts = selection.function.blocks[block].insts;
        let mut edits = self.edits_from(insts.start);
        for index in insts.range() {
            while let [edit, rest @ ..] = edits
                && edit.before == index as u32
            {
                C::copy(self, edit);
                edits = rest;
            }
            if !allocation.dead[index] {
                self.move_to(selection.positions[index]);
                code[index](self);
            }
        }
    }

    fn position(&self) -> Position {
        self.positions.last().map_or(Position::UNKNOWN, |last| last.1)
    }

    /// The next instructions stand for this position.
    fn move_to(&mut self, position: Position) {
        if position != Position::UNKNOWN && position != self.position() {
            self.positions.push((self.asm.here(), position));
        }
    }

    /// Ends a block that has one successor. A copy of a short successor saves the jump to it.
    pub fn continue_with(&mut self, successor: Block) {
        let (function, block) = (&self.selection.function, self.placement.destinations[successor]);
        let insts = function.blocks[block].insts;
        if self.is_next(block) || insts.len() > 2 * self.copy_budget {
            return self.jump(block);
        }
        let live = insts.range().filter(|&index| !self.allocation.dead[index]).map(|index| &function.insts[index]);
        // Calls, divisions, locks and allocations are not worth a copy.
        let resumes = |inst: &Inst| inst.site.is_some_and(|site| function.sites[site].kind == SiteKind::Resumes);
        let is_long = |inst: &Inst| {
            inst.kind == InstKind::Call
                || inst.clobbers != 0 && inst.operands.len() > 2
                || resumes(inst) && !inst.operands.is_empty()
        };
        let length = |inst: &Inst| if is_long(inst) { COPIED_INSTRUCTIONS + 1 } else { 1 };
        let size =
            live.map(length).sum::<usize>() + self.edits_from(insts.start).len() - self.edits_from(insts.end).len();
        // A branch that is mostly not taken would need a jump after it, and so save none.
        let saves_jump = match *function.successors(block) {
            [a, b] => {
                let unlikelier = if self.frequency(a) < self.frequency(b) { a } else { b };
                let falls_through = self.is_next(a) || self.is_next(b);
                let goes_both_ways = self.frequency(unlikelier) > 0.2 * self.frequency(block);
                falls_through || goes_both_ways || self.ends_loop(block)
            }
            _ => true,
        };
        if size > self.copy_budget || !saves_jump {
            return self.jump(block);
        }
        self.copy_budget -= size;
        self.body(block);
    }

    /// Whether one of the successors of `block` is the header of its loop.
    fn ends_loop(&self, block: Block) -> bool {
        self.selection.function.successors(block).iter().any(|&to| self.placement.destinations[to] <= block)
    }

    fn finish(mut self) -> Result<Emitted, Bailout> {
        let mut next = 0;
        while let Some(&(label, position, emit)) = self.slow_paths.get(next) {
            self.asm.bind(label);
            self.move_to(position);
            emit(&mut self);
            next += 1;
        }
        for (label, site) in std::mem::take(&mut self.exits) {
            self.asm.bind(label);
            self.deoptimize(site);
        }
        // The last return address must still lie inside the code.
        C::trap(&mut self);
        let instructions_end = self.asm.here();
        self.data();
        if C::code_bytes(&self.asm) > C::MAX_CODE_BYTES {
            return Err(Bailout::TooLarge);
        }
        let blocks = self.placement.destinations.values().map(|&destination| self.blocks[destination]).collect();
        let Emitter { asm, frame_size, calls, null_checks, positions, .. } = self;
        let code = asm.finish();
        Ok(Emitted {
            instruction_bytes: code.offset_of(instructions_end),
            code,
            frame_size,
            calls,
            null_checks,
            blocks,
            positions,
        })
    }

    fn data(&mut self) {
        for (label, entries) in &self.tables {
            self.asm.align(8);
            self.asm.bind(*label);
            entries.iter().for_each(|&entry| self.asm.label_address64(entry));
        }
        let function = &self.selection.function;
        for (&(vreg, constant), (label, _)) in
            function.constants.iter().zip(&self.constants).filter(|pair| pair.1.1.get())
        {
            // Scalars take 16 bytes too, since the bitwise instructions read that much.
            let bytes = function.rep(vreg).bytes().max(16) as usize;
            self.asm.align(bytes as u32);
            self.asm.bind(*label);
            match constant {
                Constant::Bytes(offset) => self.asm.data(&function.constant_bytes[offset as usize..][..bytes]),
                Constant::Bits(bits) => (0..bytes / 8).for_each(|_| self.asm.data(&bits.to_le_bytes())),
                Constant::Root(_) => unreachable!("a root is read from its cell"),
            }
        }
    }

    /// The register of an operand, or `IN_MEMORY`.
    #[inline]
    pub fn reg(&self, operand: Opd) -> Reg {
        self.allocation.regs[operand.0 as usize]
    }

    /// The place in the constant pool of a constant that is no root.
    pub fn pooled(&self, constant: VReg) -> Label {
        let index = self.selection.function.constants.partition_point(|entry| entry.0 < constant);
        self.constants[index].1.set(true);
        self.constants[index].0
    }

    pub fn vreg(&self, operand: Opd) -> VReg {
        self.selection.function.operands[operand.0 as usize].vreg
    }

    /// Whether some use reads all 64 bits of this `Int`.
    pub fn wants_zero_extension(&self, result: Opd) -> bool {
        self.selection.zero_extended.contains(self.vreg(result))
    }

    pub fn label(&self, block: Block) -> Label {
        self.blocks[self.placement.destinations[block]]
    }

    pub fn is_next(&self, block: Block) -> bool {
        self.next_block == Some(self.placement.destinations[block])
    }

    pub fn jump(&mut self, block: Block) {
        if !self.is_next(block) {
            self.asm.jmp(self.label(block));
        }
    }

    /// Ends a block that has two successors. `jump_if` jumps to a label if whether the condition holds is as it is
    /// told.
    pub fn branch(&mut self, then: Block, otherwise: Block, jump_if: impl FnOnce(&mut Self, bool, Label)) {
        let ends_with_then =
            self.is_next(then) || !self.is_next(otherwise) && self.frequency(then) < self.frequency(otherwise);
        let (first, second) = if ends_with_then { (otherwise, then) } else { (then, otherwise) };
        jump_if(self, !ends_with_then, self.label(first));
        self.jump(second);
    }

    pub fn frequency(&self, block: Block) -> f32 {
        self.selection.function.frequency(block)
    }

    /// Code that is placed after all blocks, at the returned label.
    pub fn out_of_line(&mut self, emit: impl Fn(&mut Emitter<C>) + Copy + 'static) -> Label {
        let label = self.asm.new_label();
        self.slow_paths.push((label, self.position(), self.selection.arena.alloc(emit)));
        label
    }

    /// Like `out_of_line`, and then jumps to the second label, which the caller binds.
    pub fn slow_path(&mut self, emit: impl Fn(&mut Emitter<C>) + Copy + 'static) -> (Label, Label) {
        let back = self.asm.new_label();
        let start = self.out_of_line(move |e| {
            emit(e);
            e.asm.jmp(back);
        });
        (start, back)
    }

    /// Where to jump when the guard of `site` fails.
    pub fn exit(&mut self, site: Site) -> Label {
        *self.exit_labels[site].get_or_insert_with(|| {
            let label = self.asm.new_label();
            self.exits.push((label, site));
            label
        })
    }

    /// If there is a site: the next instruction stands for its null check.
    pub fn may_fault(&mut self, site: Option<Site>) {
        if let Some(site) = site {
            let check = (self.asm.here(), self.exit(site));
            self.null_checks.push(check);
        }
    }

    pub fn deoptimize(&mut self, site: Site) {
        if !self.has_frame {
            C::push_frame(self);
        }
        self.call_saving(Entry::Deoptimize, Some(site));
    }

    /// Calls the runtime and keeps all registers.
    pub fn call_saving(&mut self, entry: Entry, site: Option<Site>) {
        let saved = if self.selection.vector_bytes > 0 { Saved::Vectors } else { Saved::Scalars };
        self.asm.call_abs(self.selection.context.stubs.saving_entry(entry, saved) as usize);
        self.returns_here(site);
    }

    /// If there is a site: it describes the call that was just emitted.
    pub fn returns_here(&mut self, site: Option<Site>) {
        if let Some(site) = site {
            self.calls.push((self.asm.here(), site));
        }
    }

    /// A table of the addresses of `entries`, eight bytes each.
    pub fn jump_table(&mut self, entries: Vec<Label>) -> Label {
        if let Some(same) = self.tables.iter().find(|table| table.1 == entries) {
            return same.0;
        }
        let label = self.asm.new_label();
        self.tables.push((label, entries));
        label
    }
}
