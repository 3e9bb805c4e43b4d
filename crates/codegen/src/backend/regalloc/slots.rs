//! Decides where values are stored, and gives them frame slots.
//!
//! A phi shares its slot with the arguments that do not overlap it, so that no copy goes from slot to slot.
//! Other values share a slot when one's life is over before the other's starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::PrimaryMap;

use super::scan::{Scan, Stretch};
use super::table;
use crate::abi::{SLOT_SIZE, STACK_ARGUMENTS_OFFSET};
use crate::backend::mir::{Span, VReg};

pub const NO_SLOT: i32 = 0;
/// Slots have 8, 16, 32 or 64 bytes.
const SIZE_CLASSES: usize = 4;
/// A group with this many stretches stops growing, which keeps merging linear.
const GROUP_LIMIT: usize = 512;

pub struct Frame {
    pub slots: PrimaryMap<VReg, i32>,
    pub stored_at_definition: PrimaryMap<VReg, bool>,
    pub bytes: u32,
    scratch: [i32; SIZE_CLASSES],
}

fn size_class(bytes: u32) -> usize {
    (bytes.max(SLOT_SIZE as u32) / SLOT_SIZE as u32).ilog2() as usize
}

impl Frame {
    fn new_slot(&mut self, class: usize) -> i32 {
        let size = (SLOT_SIZE as u32) << class;
        self.bytes = (self.bytes + size).next_multiple_of(size.min(16));
        -(self.bytes as i32)
    }

    /// A slot that no value lives in.
    pub fn scratch(&mut self, bytes: u32) -> i32 {
        let class = size_class(bytes);
        if self.scratch[class] == NO_SLOT {
            self.scratch[class] = self.new_slot(class);
        }
        self.scratch[class]
    }
}

/// Values that share a slot, as a union-find forest. A root knows its group's stretches, sorted.
struct Groups {
    parents: PrimaryMap<VReg, VReg>,
    lives: PrimaryMap<VReg, Span>,
    stretches: Vec<Stretch>,
}

impl Groups {
    fn root(&mut self, mut vreg: VReg) -> VReg {
        while self.parents[vreg] != vreg {
            self.parents[vreg] = self.parents[self.parents[vreg]];
            vreg = self.parents[vreg];
        }
        vreg
    }

    fn merge_if_disjoint(&mut self, a: VReg, b: VReg) {
        let (a, b) = (self.root(a), self.root(b));
        if a == b || self.lives[a].len() + self.lives[b].len() > GROUP_LIMIT {
            return;
        }
        let (mut left, mut right) = (self.lives[a].range().peekable(), self.lives[b].range().peekable());
        let start = self.stretches.len();
        loop {
            let next = match (left.peek(), right.peek()) {
                (Some(&l), Some(&r)) if self.stretches[r].start < self.stretches[l].start => right.next(),
                _ => left.next().or_else(|| right.next()),
            };
            let Some(next) = next.map(|index| self.stretches[index]) else { break };
            match self.stretches[start..].last_mut() {
                Some(last) if last.end > next.start => return self.stretches.truncate(start),
                Some(last) if last.end == next.start => last.end = next.end,
                _ => self.stretches.push(next),
            }
        }
        self.parents[b] = a;
        self.lives[a] = Span::new(start, self.stretches.len());
    }
}

pub fn assign(scan: &mut Scan, reserved_bytes: u32) -> Frame {
    let function = scan.function;
    let count = function.vregs.len();
    let mut frame = Frame {
        slots: table(count, NO_SLOT),
        stored_at_definition: table(count, false),
        bytes: reserved_bytes,
        scratch: [NO_SLOT; SIZE_CLASSES],
    };
    let mut spilled = Vec::new();
    for (vreg, value) in scan.values.iter() {
        if let Some(index) = value.incoming {
            frame.slots[vreg] = STACK_ARGUMENTS_OFFSET + SLOT_SIZE * i32::from(index);
            frame.stored_at_definition[vreg] = true;
        } else if value.needs_slot {
            // Frequencies are estimates, so near a tie the smaller code wins.
            frame.stored_at_definition[vreg] = value.stores >= 0.9 * value.definitions;
            spilled.push(vreg);
        }
    }
    if spilled.is_empty() {
        return frame;
    }

    let is_spilled = |vreg: VReg| scan.values[vreg].needs_slot && scan.values[vreg].incoming.is_none();
    let mut stretches = std::mem::take(&mut scan.stretches);
    stretches.retain(|stretch| is_spilled(stretch.vreg));
    stretches.sort_unstable_by_key(|stretch| u64::from(stretch.vreg.as_u32()) << 32 | u64::from(stretch.start));
    let mut lives = table(count, Span::default());
    let mut start = 0;
    for life in stretches.chunk_by(|a, b| a.vreg == b.vreg) {
        lives[life[0].vreg] = Span::new(start, start + life.len());
        start += life.len();
    }
    let mut groups = Groups { parents: function.vregs.keys().collect(), lives, stretches };

    let mut jumps: Vec<_> = function.blocks.keys().filter(|&block| !function.arguments(block).is_empty()).collect();
    jumps.sort_by(|&a, &b| function.frequency(b).total_cmp(&function.frequency(a)));
    for block in jumps {
        for (&phi, &argument) in function.phis(function.successors(block)[0]).iter().zip(function.arguments(block)) {
            if is_spilled(phi) && is_spilled(argument) && function.rep(phi) == function.rep(argument) {
                groups.merge_if_disjoint(phi, argument);
            }
        }
    }

    let roots = spilled.iter().filter(|&&vreg| groups.parents[vreg] == vreg);
    let mut hulls: Vec<_> = roots
        .map(|&vreg| {
            let life = &groups.stretches[groups.lives[vreg].range()];
            (life[0].start, life[life.len() - 1].end, vreg)
        })
        .collect();
    hulls.sort_unstable();
    let mut in_use: [BinaryHeap<Reverse<(u32, i32)>>; SIZE_CLASSES] = Default::default();
    for (start, end, vreg) in hulls {
        let class = size_class(function.rep(vreg).bytes());
        let slot = match in_use[class].peek() {
            Some(&Reverse((free_from, slot))) if free_from <= start => in_use[class].pop().map_or(slot, |_| slot),
            _ => frame.new_slot(class),
        };
        in_use[class].push(Reverse((end, slot)));
        frame.slots[vreg] = slot;
    }
    for vreg in spilled {
        frame.slots[vreg] = frame.slots[groups.root(vreg)];
    }
    frame
}
