//! Verification by type inference (JVMS 4.10.2), for files without stack maps: frames are merged until none changes.

use super::{Frame, Hierarchy, Outcome, Type, Verifier};
use crate::bytecode::{Insn, InvokeKind};
use crate::error::ensure;
use crate::subroutines::{Exit, Graph};
use std::collections::BTreeSet;

struct Solution<'g> {
    graph: &'g Graph,
    catch_types: Vec<Type>,
    /// The frame on entry to each node that has been reached.
    entries: Vec<Option<Frame>>,
    /// The nodes whose frame has changed, as `(block, node)`. Bytecode order needs few rounds.
    pending: BTreeSet<(usize, usize)>,
}

impl<'a, H: Hierarchy<'a>> Verifier<'_, '_, 'a, H> {
    pub(super) fn infer_types(&mut self) -> Outcome<(), H::Error> {
        self.check_structure()?;
        let catch_types = self.catch_types()?;
        let graph = &Graph::new(self.code)?;
        let mut solution =
            Solution { graph, catch_types, entries: vec![None; graph.nodes.len()], pending: BTreeSet::new() };
        self.flow_to(&mut solution, 0, None)?;
        while let Some((_, node)) = solution.pending.pop_first() {
            self.run_node(&mut solution, node)?;
        }
        Ok(())
    }

    fn run_node(&mut self, solution: &mut Solution, number: usize) -> Outcome<(), H::Error> {
        let graph = solution.graph;
        let (node, code) = (&graph.nodes[number], self.code);
        let block = &graph.blocks[node.block];
        self.frame = solution.entries[number].clone().unwrap_or_default();
        self.have_locals_changed = true;
        self.spend(self.frame.size() + (block.end - block.start) as usize)?;
        for (bci, insn) in block.instructions(code) {
            self.bci = bci;
            self.flow_to_handlers(solution, number)?;
            match (insn, node.exit) {
                (Insn::Jsr(_), Exit::Enters(call)) => self.push(Type::ReturnAddress(call as u32))?,
                (Insn::Ret(local), Exit::Leaves(call)) => {
                    let address = self.frame.local(local.into());
                    ensure!(
                        address == Type::ReturnAddress(call as u32),
                        "Register {local} does not contain return address"
                    );
                }
                _ => self.execute(insn)?,
            }
            if matches!(insn, Insn::Invoke(InvokeKind::Special, _)) {
                // A constructor may throw half-way, so its handlers must fit the object both before and after.
                self.flow_to_handlers(solution, number)?;
            }
        }
        node.successors.iter().try_for_each(|&next| self.flow_to(solution, next, None))
    }

    fn flow_to_handlers(&mut self, solution: &mut Solution, number: usize) -> Outcome<(), H::Error> {
        if std::mem::take(&mut self.have_locals_changed) {
            let Graph { blocks, nodes } = solution.graph;
            for (&entry, &handler) in blocks[nodes[number].block].handlers.iter().zip(&nodes[number].handlers) {
                self.flow_to(solution, handler, Some(solution.catch_types[usize::from(entry)]))?;
            }
        }
        Ok(())
    }

    /// Merges the current frame into a node's. An exception, if given, replaces the stack.
    fn flow_to(&mut self, solution: &mut Solution, node: usize, exception: Option<Type>) -> Outcome<(), H::Error> {
        self.spend(self.frame.size())?;
        let frame = &self.frame;
        let stack = if exception.is_some() { exception.as_slice() } else { &frame.stack };
        let place = (solution.graph.nodes[node].block, node);
        let Some(entry) = &mut solution.entries[node] else {
            let (locals, stack) = (frame.locals.clone(), stack.to_vec());
            solution.entries[node] = Some(Frame { locals, stack, unset_fields: Default::default(), ..*frame });
            solution.pending.insert(place);
            return Ok(());
        };
        ensure!(entry.stack.len() == stack.len(), "Inconsistent stack height {} != {}", stack.len(), entry.stack.len());
        let mut has_changed =
            entry.locals.len() > frame.locals.len() || (frame.is_this_uninitialized && !entry.is_this_uninitialized);
        entry.is_this_uninitialized |= frame.is_this_uninitialized;
        entry.locals.truncate(frame.locals.len());
        for (old, &new) in entry.stack.iter_mut().zip(stack).chain(entry.locals.iter_mut().zip(&frame.locals)) {
            if *old != new {
                let merged = self.types.merge(*old, new)?;
                has_changed |= std::mem::replace(old, merged) != merged;
            }
        }
        ensure!(!entry.stack.contains(&Type::Top), "Mismatched stack types");
        if has_changed {
            solution.pending.insert(place);
        }
        Ok(())
    }
}
