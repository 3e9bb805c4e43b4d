//! Verification by type checking (JVMS 4.10.1): one pass, in which each jump must fit the frame declared at its target.

use super::stack_map::{Declared, StackMap};
use super::{Hierarchy, Outcome, Type, Verifier};
use crate::bytecode::{Insn, InvokeKind};
use crate::error::ensure;
use smallvec::SmallVec;

/// The handlers that cover the current instruction: what each catches, and its frame.
type Covering<'m> = SmallVec<[(Type, &'m Declared); 4]>;

impl<'a, H: Hierarchy<'a>> Verifier<'_, '_, 'a, H> {
    pub(super) fn check_types(&mut self) -> Outcome<(), H::Error> {
        let code = self.code;
        let starts = self.check_structure()?;
        let catch_types = self.catch_types()?;
        self.check_variable_ranges(&starts)?;
        let map = self.read_stack_map(&starts)?;
        let mut frames = map.frames.iter().peekable();
        let (mut covering, mut covering_ends) = (Covering::new(), 0);
        let mut is_reached = true;
        let mut targets = Vec::new();
        for (bci, insn) in code.instructions() {
            self.bci = bci;
            if let Some(declared) = frames.next_if(|frame| frame.bci == bci) {
                if is_reached {
                    self.check_jump(&map, declared, None)?;
                }
                self.adopt(&map, declared);
            } else {
                ensure!(is_reached, "Expecting a stack map frame");
            }
            if bci >= covering_ends {
                (covering, covering_ends) = self.covering_handlers(&map, &catch_types)?;
                self.have_locals_changed = true;
            }
            self.check_handlers(&map, &covering)?;
            let was_this_uninitialized = self.frame.is_this_uninitialized;
            self.execute(insn)?;
            if matches!(insn, Insn::Invoke(InvokeKind::Special, _)) {
                // A constructor may throw half-way, so its handlers must fit the object both before and after.
                let is_this_uninitialized =
                    std::mem::replace(&mut self.frame.is_this_uninitialized, was_this_uninitialized);
                self.check_handlers(&map, &covering)?;
                self.frame.is_this_uninitialized = is_this_uninitialized;
            }
            insn.for_each_target(|target| targets.push(target));
            while let Some(target) = targets.pop() {
                self.check_jump(&map, map.at(target)?, None)?;
            }
            is_reached = insn.falls_through();
        }
        ensure!(!is_reached, "Control flow falls through code end");
        Ok(())
    }

    /// The handlers of the current instruction, and the index at which they next change.
    fn covering_handlers<'m>(
        &mut self,
        map: &'m StackMap,
        catch_types: &[Type],
    ) -> Outcome<(Covering<'m>, u32), H::Error> {
        self.spend(catch_types.len())?;
        let (mut covering, mut next_change) = (Covering::new(), u32::MAX);
        for (handler, &caught) in self.code.handlers.iter().zip(catch_types) {
            if handler.covers(self.bci) {
                covering.push((caught, map.at(handler.target)?));
                next_change = next_change.min(handler.end);
            } else if handler.start > self.bci {
                next_change = next_change.min(handler.start);
            }
        }
        Ok((covering, next_change))
    }

    #[inline]
    fn check_handlers(&mut self, map: &StackMap, covering: &Covering) -> Outcome<(), H::Error> {
        if std::mem::take(&mut self.have_locals_changed) {
            covering.iter().try_for_each(|&(caught, declared)| self.check_jump(map, declared, Some(caught)))?;
        }
        Ok(())
    }

    fn adopt(&mut self, map: &StackMap, declared: &Declared) {
        let frame = &mut self.frame;
        map.slots[declared.locals.clone()].clone_into(&mut frame.locals);
        map.slots[declared.stack.clone()].clone_into(&mut frame.stack);
        frame.is_this_uninitialized = declared.is_this_uninitialized;
        frame.unset_fields =
            if declared.is_this_uninitialized { declared.unset_fields.clone() } else { Default::default() };
        self.have_locals_changed = true;
    }

    /// Checks that the current frame fits a declared one. An exception, if given, replaces the stack.
    fn check_jump(&mut self, map: &StackMap, declared: &Declared, exception: Option<Type>) -> Outcome<(), H::Error> {
        self.spend(declared.locals.len() + declared.stack.len() + self.frame.unset_fields.words())?;
        let (frame, target) = (&self.frame, declared.bci);
        let what = || format!("Inconsistent stackmap frames at branch target {target}");
        let stack = if exception.is_some() { exception.as_slice() } else { &frame.stack };
        ensure!(stack.len() == declared.stack.len(), "{}\nCurrent frame's stack size doesn't match stackmap.", what());
        let locals = map.slots[declared.locals.clone()].iter().enumerate().map(|(index, &to)| (frame.local(index), to));
        let operands = stack.iter().copied().zip(map.slots[declared.stack.clone()].iter().copied());
        for (from, to) in locals.chain(operands) {
            if !self.types.is_assignable(from, to)? {
                return Err(self.mismatch(&what(), from, &self.types.describe(to)).into());
            }
        }
        if frame.is_this_uninitialized {
            ensure!(declared.is_this_uninitialized, "{}\nThe stack map has no uninitializedThis", what());
            ensure!(frame.unset_fields.is_subset(&declared.unset_fields), "{}\nA strict field is still unset", what());
        }
        Ok(())
    }
}
