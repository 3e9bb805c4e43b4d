//! What the allocator knows of each loop before it scans the loop's blocks.

use cranelift_entity::PrimaryMap;

use super::liveness::{Liveness, RARE};
use super::table;
use crate::backend::mir::{CLASSES, Function, InstKind, Loop, RegSet};

/// What a loop does, leaving out its rare blocks.
#[derive(Clone, Copy, Default)]
pub struct LoopFacts {
    pub pressure: [u16; CLASSES.len()],
    pub call_frequency: f32,
    /// The registers that instructions other than calls destroy.
    pub clobbers: RegSet,
    pub has_inner_loop: bool,
    /// The registers that are occupied at its header.
    pub header_registers: RegSet,
}

impl LoopFacts {
    pub fn gather(function: &Function, liveness: &Liveness) -> PrimaryMap<Loop, LoopFacts> {
        let mut facts: PrimaryMap<Loop, LoopFacts> = table(function.loops.len(), LoopFacts::default());
        for (block, data) in function.blocks.iter().filter(|(_, data)| data.innermost_loop.is_some()) {
            let (mut calls, mut clobbers) = (false, 0);
            for inst in &function.insts[data.insts.range()] {
                calls |= inst.kind == InstKind::Call;
                clobbers |= if inst.kind == InstKind::Call { 0 } else { inst.clobbers };
            }
            for around in function.loops_around(block) {
                let facts = &mut facts[around];
                if data.frequency >= RARE * function.frequency(function.loops[around].header) {
                    facts.pressure =
                        std::array::from_fn(|class| facts.pressure[class].max(liveness.pressure[block][class]));
                    facts.call_frequency += if calls { data.frequency } else { 0.0 };
                    facts.clobbers |= clobbers;
                    facts.has_inner_loop |= data.innermost_loop != Some(around);
                }
            }
        }
        facts
    }
}
