//! What each local and operand holds before any instruction. The collector finds a baseline frame's references by this.
//!
//! In verified code, all paths to a point agree on the kinds of the live locals, and of the operands unless a stack map
//! declares one as `top`. So one path to each block is enough for the locals, and operands rarely need merging.

use super::{Blocks, Liveness, StackEffect};
use crate::bytecode::{Insn, Instructions};
use crate::{Code, ConstantPool, Kind, MethodInfo};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// Objects whose constructor has not run are references too.
    Value(Kind),
    /// The second slot of a long or double.
    Unusable,
    /// A local that no path reads again, or an operand on whose kind the paths differ. It may hold a stale address.
    Dead,
}

impl Slot {
    pub fn kind(self) -> Option<Kind> {
        if let Slot::Value(kind) = self { Some(kind) } else { None }
    }

    pub fn is_reference(self) -> bool {
        self == Slot::Value(Kind::Reference)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SlotMap {
    /// One for each of `max_locals`.
    pub locals: Vec<Slot>,
    /// From the bottom up; its length is the stack's depth.
    pub stack: Vec<Slot>,
}

impl SlotMap {
    fn on_entry(method: &MethodInfo, code: &Code) -> Self {
        let mut locals = Vec::with_capacity(code.max_locals.into());
        let receiver = (!method.is_static()).then_some(Kind::Reference);
        let parameters = method.method_descriptor().parameters().map(|parameter| parameter.kind());
        receiver.into_iter().chain(parameters).for_each(|kind| push(&mut locals, kind));
        locals.resize(code.max_locals.into(), Slot::Dead);
        SlotMap { locals, stack: Vec::new() }
    }

    /// Returns whether one has become dead.
    fn merge_operands(&mut self, other: &Self) -> bool {
        let mut has_changed = false;
        for (own, other) in self.stack.iter_mut().zip(&other.stack) {
            if *own != Slot::Dead && own != other {
                *own = Slot::Dead;
                has_changed = true;
            }
        }
        has_changed
    }

    fn run(&mut self, instructions: Instructions, pool: &ConstantPool) {
        for (_, insn) in instructions {
            if let Insn::Store(kind, local) = insn {
                self.locals[usize::from(local)] = Slot::Value(kind);
            }
            match StackEffect::of(&insn, pool) {
                StackEffect::Shuffle(op) => op.apply(&mut self.stack),
                StackEffect::Replace(popped, pushed) => {
                    self.stack.truncate(self.stack.len() - popped);
                    if let Some(kind) = pushed {
                        push(&mut self.stack, kind);
                    }
                }
            }
        }
    }
}

fn push(slots: &mut Vec<Slot>, kind: Kind) {
    slots.push(Slot::Value(kind));
    if kind.is_wide() {
        slots.push(Slot::Unusable);
    }
}

#[derive(Debug)]
pub struct SlotMaps<'c> {
    pool: &'c ConstantPool<'c>,
    code: &'c Code<'c>,
    blocks: Blocks,
    liveness: Liveness,
    /// The state where each reachable block starts. Only its live locals mean anything.
    entries: Vec<Option<SlotMap>>,
}

impl<'c> SlotMaps<'c> {
    /// For a method whose code was rewritten.
    pub fn for_code(pool: &'c ConstantPool<'c>, method: &MethodInfo, code: &'c Code<'c>) -> Self {
        let blocks = Blocks::new(code);
        let mut entries = vec![None; blocks.len()];
        entries[0] = Some(SlotMap::on_entry(method, code));
        let mut pending: Vec<usize> = blocks.reverse_postorder().iter().rev().copied().collect();
        while let Some(number) = pending.pop() {
            let mut map = entries[number].clone().expect("a predecessor comes first");
            for handler in blocks.handlers_of(number) {
                let caught = || SlotMap { locals: map.locals.clone(), stack: vec![Slot::Value(Kind::Reference)] };
                entries[handler].get_or_insert_with(caught);
            }
            map.run(blocks[number].instructions(code), pool);
            for &next in &blocks[number].successors {
                if entries[next].get_or_insert_with(|| map.clone()).merge_operands(&map) {
                    pending.push(next);
                }
            }
        }
        SlotMaps { pool, code, liveness: Liveness::new(code, &blocks), blocks, entries }
    }

    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    pub fn liveness(&self) -> &Liveness {
        &self.liveness
    }

    /// The operands where a block starts; `None` if it is unreachable.
    pub fn stack_on_entry(&self, block: usize) -> Option<&[Slot]> {
        self.entries[block].as_ref().map(|map| &map.stack[..])
    }

    /// The state just before the instruction at `bci`, which must be reachable. Costs a walk over its block.
    pub fn at(&self, bci: u32) -> SlotMap {
        let number = self.blocks.containing(bci);
        let mut map = self.entries[number].clone().expect("a reachable instruction");
        map.run(Instructions::between(&self.code.bytecode, self.blocks[number].start, bci), self.pool);
        let live = self.liveness.at(&self.blocks, bci);
        let mut follows_wide = false;
        for (local, slot) in map.locals.iter_mut().enumerate() {
            if follows_wide {
                *slot = Slot::Unusable;
            } else if !live.contains(local) {
                *slot = Slot::Dead;
            }
            follows_wide = slot.kind().is_some_and(Kind::is_wide);
        }
        map
    }
}
