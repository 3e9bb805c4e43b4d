//! Tailors the long loops of shared code to their callers.
//!
//! The loop of a stream calls a chain of objects whose classes differ from one pipeline to the next, so its profile says
//! nothing. Its ordinary code therefore counts trips, and is left once there have been many. The runtime then enters
//! code that has been compiled for an [`Example`](crate::example::Example) with the same classes.

use classfile::bytecode::Insn;
use smallvec::SmallVec;

use super::{Builder, Step};
use crate::emit::Test;
use crate::example::{ExampleObject, TRIPS_BEFORE_TAILORING};
use crate::interface::FieldInfo;
use crate::ir::{Cond, Node, Reason, Speculation, Stamp};

impl<'a> Builder<'a> {
    /// Whether the call at `bci` is of an interface that a parameter has, and has met several classes.
    fn calls_varying_parameter(&self, bci: u32) -> bool {
        let scope = self.scope();
        let varies = self.env.type_profile(scope.method, bci).is_some_and(|it| it.classes.len() > 1 || it.others > 0);
        let Some(site) = self.env.call_site(scope.method, bci).filter(|_| varies) else { return false };
        let holder = self.env.method(site.method).holder;
        let declared = (0..scope.info.descriptor.parameters().count())
            .filter_map(|it| self.env.signature_class(scope.method, Some(it)));
        declared.filter(|&class| self.cx.is_interface(class)).any(|class| self.env.is_subtype(class, holder))
    }

    /// Whether the loop that begins here is to count its trips.
    pub(super) fn may_want_tailoring(&self) -> bool {
        let (scope, callers) = self.scopes.split_last().expect("a method is being parsed");
        let (map, header) = (&scope.map, scope.map.parts[scope.part as usize].block);
        let is_in_loop = |caller: &super::Scope| caller.map.is_in_loop(caller.map.parts[caller.part as usize].block);
        let has_operands = self.path.frame.values.len() > scope.code.max_locals.into();
        if has_operands
            || self.env.example().is_some()
            || callers.iter().any(is_in_loop)
            || map.outermost_header(header) != Some(header)
        {
            return false;
        }
        let blocks = (0..map.blocks.len()).filter(|&block| map.outermost_header(block) == Some(header));
        let mut instructions = blocks.flat_map(|block| map.blocks[block].instructions(scope.code));
        !self.passes_lambda(&self.path.frame.values)
            && instructions.any(|(bci, insn)| {
                matches!(insn, Insn::Invoke(classfile::bytecode::InvokeKind::Interface, _))
                    && self.calls_varying_parameter(bci)
            })
            && self.may_speculate(Reason::ShortLoop)
    }

    /// At a loop's header, whose phi `trips` counts from zero. Gives the count for the next trip.
    pub(super) fn leave_if_long(&mut self, trips: Node) -> Step<Node> {
        let limit = self.graph.int(TRIPS_BEFORE_TAILORING);
        self.guard(Test(Cond::Ne, trips, limit), Reason::ShortLoop)?;
        Ok(self.binary_with(crate::ir::BinaryOp::Add, trips, 1))
    }

    /// `None` if that has failed.
    pub(super) fn tailoring_speculation(&self, reason: Reason) -> Option<Speculation> {
        let (bci, _) = self.cx.request.osr?;
        Some(Speculation { method: self.cx.request.method, bci: bci as u16, reason })
            .filter(|&it| !self.env.has_failed(it))
    }

    pub(super) fn example_of(&self, object: Node) -> Option<&'a ExampleObject> {
        let index = *self.examples.get(&self.graph.uncast(object))?;
        Some(&self.env.example()?.objects[usize::from(index)])
    }

    /// Speculates that the object is like one of the example's. An array's layout is tested where it is accessed.
    fn follow_example(&mut self, object: Node, index: u16) -> Step<Node> {
        let Some(speculation) = self.tailoring_speculation(Reason::TypeProfile) else { return Ok(object) };
        self.examples.insert(self.graph.uncast(object), index);
        let class = self.example_of(object).expect("an example").class;
        if self.env.class(class).element.is_some() {
            return Ok(object);
        }
        self.guard_for(Test::is_null(object).negated(), speculation)?;
        let object = self.cast_non_null(object);
        let test = self.class_test(object, class);
        self.guard_for(test, speculation)?;
        Ok(self.cast_to(object, Stamp::exactly(class)))
    }

    /// `value` has just been loaded from that field.
    pub(super) fn follow_example_field(&mut self, holder: Node, field: &FieldInfo, value: Node) -> Step<Node> {
        let known = self.example_of(holder).and_then(|it| it.fields.iter().find(|known| known.0 == field.slot.offset));
        known.map_or(Ok(value), |&(_, index)| self.follow_example(value, index))
    }

    pub(super) fn follow_example_locals(&mut self) -> Step {
        let locals: SmallVec<[_; 8]> =
            self.env.example().into_iter().flat_map(|example| example.locals.iter().copied()).collect();
        for (local, index) in locals {
            let value = self.path.frame.values[usize::from(local)];
            if self.graph.kind(value) == crate::ir::Kind::Ref {
                self.path.frame.values[usize::from(local)] = self.follow_example(value, index)?;
            }
        }
        Ok(())
    }
}
