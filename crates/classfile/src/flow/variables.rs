//! Keeps variables alive for a debugger, by pretending that they are read wherever they would otherwise die in scope.
//!
//! Nothing verifies a local variable table, so a variable counts only where all paths have given it a value of one
//! kind.

use std::ops::Range;

use super::Blocks;
use crate::bytecode::Insn;
use crate::reader::rows;
use crate::{Code, Kind};

/// For each local, the kind of value that it certainly holds.
#[derive(Clone)]
struct Assigned(Vec<Option<Kind>>);

impl Assigned {
    fn on_entry(parameters: &[Kind], max_locals: u16) -> Self {
        let slots = parameters.iter().flat_map(|&kind| [Some(kind), None].into_iter().take(kind.slots()));
        Self(slots.chain(std::iter::repeat(None)).take(max_locals.into()).collect())
    }

    /// The locals whose values a store destroys.
    fn overwritten_by(&self, kind: Kind, local: u16) -> Range<usize> {
        let local = usize::from(local);
        let splits_wide = local > 0 && self.0[local - 1].is_some_and(Kind::is_wide);
        local - usize::from(splits_wide)..local + kind.slots()
    }

    fn store(&mut self, kind: Kind, local: u16) {
        let overwritten = self.overwritten_by(kind, local);
        self.0[overwritten].fill(None);
        self.0[usize::from(local)] = Some(kind);
    }

    /// Returns whether `known` has changed.
    fn merge_into(&self, known: &mut Option<Self>) -> bool {
        let Some(known) = known else { return known.replace(self.clone()).is_none() };
        let differing = known.0.iter_mut().zip(&self.0).filter(|(known, own)| known.is_some() && known != own);
        differing.map(|(known, _)| *known = None).count() > 0
    }
}

/// `None` for a block that is not reached.
fn assigned_at_block_starts(code: &Code, blocks: &Blocks, parameters: &[Kind]) -> Vec<Option<Assigned>> {
    let mut starts = vec![None; blocks.len()];
    starts[0] = Some(Assigned::on_entry(parameters, code.max_locals));
    let mut pending = std::collections::BTreeSet::from([0]);
    while let Some(number) = pending.pop_first() {
        let mut assigned = starts[number].clone().expect("a block that was reached");
        let mut flow =
            |assigned: &Assigned, to: usize| pending.extend(assigned.merge_into(&mut starts[to]).then_some(to));
        blocks.handlers_of(number).for_each(|handler| flow(&assigned, handler));
        for (_, insn) in blocks[number].instructions(code) {
            if let Insn::Store(kind, local) = insn {
                assigned.store(kind, local);
                blocks.handlers_of(number).for_each(|handler| flow(&assigned, handler));
            }
        }
        blocks[number].successors.iter().for_each(|&next| flow(&assigned, next));
    }
    starts
}

/// Bytecode indices, ascending, each with a local that is to count as read just before that instruction.
pub(super) fn pretended_reads(code: &Code, blocks: &Blocks, parameters: &[Kind]) -> Vec<(u16, u16, Kind)> {
    // Without its arguments, a frame could not be popped and called again.
    let parameter_slots = parameters.iter().map(|kind| kind.slots()).sum::<usize>() as u16;
    let declared = rows(&code.variable_table)
        .map(|[start, length, _, _, slot]| (slot, u32::from(start)..u32::from(start) + u32::from(length)));
    let scopes: Vec<_> = (0..parameter_slots).map(|slot| (slot, 0..u32::MAX)).chain(declared).collect();

    let mut reads = Vec::new();
    for (block, assigned) in blocks.iter().zip(assigned_at_block_starts(code, blocks, parameters)) {
        let Some(mut assigned) = assigned else { continue };
        let mut instructions = block.instructions(code);
        while let Some((bci, insn)) = instructions.next() {
            let (here, next) = (code.original_bci(bci), instructions.next_bci());
            let store = if let Insn::Store(kind, local) = insn { Some((kind, local)) } else { None };
            let overwritten = store.map_or(0..0, |(kind, local)| assigned.overwritten_by(kind, local));
            for (slot, scope) in scopes.iter().filter(|(_, scope)| scope.contains(&here)) {
                let index = usize::from(*slot);
                let ends_here =
                    next == block.end || !scope.contains(&code.original_bci(next)) || overwritten.contains(&index);
                if let Some(&Some(kind)) = assigned.0.get(index).filter(|_| ends_here) {
                    reads.push((bci as u16, *slot, kind));
                }
            }
            store.inspect(|&(kind, local)| assigned.store(kind, local));
        }
    }
    reads
}
