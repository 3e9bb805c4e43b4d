//! Register allocation: one linear scan over the blocks, which may split a value's life at any instruction.
//!
//! 1. `liveness` finds how far off each value's next use is. Loop exits, rare branches and calls count as long ways,
//!    and frame states as no use at all. It also finds dead instructions and gathers hints.
//! 2. `scan` carries the contents of the registers along, and evicts the value that is needed last. `boundaries`
//!    starts a merge from its most frequent predecessor, so that rare paths pay for their own calls, and a loop with
//!    the values that it uses.
//! 3. `slots` stores a value once at its definition if that is cheaper than wherever it was evicted, and shares slots.
//! 4. `moves` puts all copies in order.
//!
//! `checker` proves the result, and shares no logic with the rest.

mod boundaries;
pub mod checker;
mod liveness;
mod loop_facts;
mod moves;
mod scan;
mod slots;
#[cfg(test)]
mod tests;

use cranelift_entity::{EntityRef, PrimaryMap};

use super::mir::{Function, Reg, RegisterFile, Site, Span, VReg};

/// In place of a register: the value is in its slot, or is a constant.
pub const IN_MEMORY: Reg = Reg::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Place {
    Reg(Reg),
    /// An offset from the frame pointer.
    Slot(i32),
    /// The slot of an outgoing stack argument.
    Outgoing(u8),
    /// As a source: the value is a constant.
    Constant,
}

/// A copy that the allocator adds before an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    pub before: u32,
    pub vreg: VReg,
    pub from: Place,
    pub to: Place,
}

/// A value in a register.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub vreg: VReg,
    pub reg: Reg,
    /// Its slot holds it too.
    pub stored: bool,
}

#[derive(Clone, Copy, Default)]
struct Snapshot {
    held: Span,
    /// Only at sites that resume: the live references that are in no register.
    spilled_references: Span,
}

pub struct Allocation {
    /// For each operand, its register or `IN_MEMORY`.
    pub regs: Vec<Reg>,
    /// For each instruction.
    pub dead: Vec<bool>,
    /// Sorted by instruction.
    pub edits: Vec<Edit>,
    /// The bytes below the frame pointer that slots take.
    pub slot_bytes: u32,
    slots: PrimaryMap<VReg, i32>,
    stored_at_definition: PrimaryMap<VReg, bool>,
    snapshots: PrimaryMap<Site, Snapshot>,
    held: Vec<Held>,
    spilled_references: Vec<VReg>,
}

impl Allocation {
    /// The frame offset of a value that is not always in a register.
    #[inline]
    pub fn slot(&self, vreg: VReg) -> i32 {
        debug_assert_ne!(self.slots[vreg], slots::NO_SLOT, "{vreg} has no slot");
        self.slots[vreg]
    }

    /// Whether the value's slot holds it for all its life.
    #[inline]
    pub fn always_stored(&self, vreg: VReg) -> bool {
        self.stored_at_definition[vreg]
    }

    /// The values that are in registers at `site`. All other live ones are in their slots.
    pub fn held_at(&self, site: Site) -> &[Held] {
        &self.held[self.snapshots[site].held.range()]
    }

    /// Every place that holds a reference which is used after `site`.
    pub fn references_at(&self, function: &Function, site: Site, mut visit: impl FnMut(Place)) {
        for held in self.held_at(site).iter().filter(|held| function.rep(held.vreg) == super::mir::Rep::Reference) {
            visit(Place::Reg(held.reg));
            if !function.is_constant(held.vreg) && (held.stored || self.always_stored(held.vreg)) {
                visit(Place::Slot(self.slot(held.vreg)));
            }
        }
        for &vreg in &self.spilled_references[self.snapshots[site].spilled_references.range()] {
            visit(Place::Slot(self.slot(vreg)));
        }
    }
}

/// Slots start `reserved_bytes` below the frame pointer.
pub fn allocate(function: &Function, registers: &RegisterFile, reserved_bytes: u32) -> Allocation {
    let liveness = liveness::analyze(function);
    let mut scan = scan::Scan::new(function, registers, &liveness);
    scan.run();
    let mut frame = slots::assign(&mut scan, reserved_bytes);
    let edits = moves::order(&scan, &mut frame);
    let scan::Scan { regs, snapshots, held, spilled_references, .. } = scan;
    let slots::Frame { slots, stored_at_definition, bytes, .. } = frame;
    Allocation {
        regs,
        dead: liveness.dead,
        edits,
        slot_bytes: bytes - reserved_bytes,
        slots,
        stored_at_definition,
        snapshots,
        held,
        spilled_references,
    }
}

fn table<K: EntityRef, V: Clone>(len: usize, value: V) -> PrimaryMap<K, V> {
    vec![value; len].into()
}
