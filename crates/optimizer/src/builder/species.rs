//! Specializes calls into the Vector API on the species that their profiles have seen.
//!
//! The library turns into instructions only where the classes of its operands are exact and its species are constants.

use classfile::FieldType;
use classfile::bytecode::Insn;
use layout::ClassId;
use layout::vector::{self, VectorLayout};
use smallvec::SmallVec;

use super::invoke::Exits;
use super::{Builder, Invocation, Step, Stop, finished};
use crate::emit::Test;
use crate::interface::TypeProfile;
use crate::ir::*;

/// What to do with a call once its arguments are specialized.
type Continuation<'c, 'a> = &'c dyn Fn(&mut Builder<'a>, Invocation, &mut Exits) -> Step;

/// Hubs with their counts.
type SeenClasses = SmallVec<[(ClassId, u32); 4]>;

impl<'a> Builder<'a> {
    pub(super) fn is_in_vector_library(&self, method: MethodId) -> bool {
        vector::is_library(self.env.class(self.env.method(method).holder).name.0)
    }

    /// Whether it is an application's method that takes or returns vectors, which a call would have to box.
    pub(super) fn passes_vectors(&self, method: MethodId) -> bool {
        let descriptor = self.env.method(method).descriptor.0.0;
        descriptor.windows(vector::PACKAGE.len()).any(|part| part == vector::PACKAGE)
            && !self.is_in_vector_library(method)
    }

    pub(super) fn is_vector_parameter(&self, method: MethodId, index: usize) -> bool {
        let parameter = self.env.method(method).descriptor.parameters().nth(index);
        matches!(parameter, Some(FieldType::Object(class)) if vector::is_library(class.0))
    }

    /// Whether it is one of the library's few methods that do not ask to be inlined, though a constant or an unboxed
    /// vector depends on that, however rare the call.
    pub(super) fn is_vector_plumbing(&self, invocation: &Invocation) -> bool {
        let ops = || invocation.arguments.iter().map(|&argument| self.graph.op(self.graph.uncast(argument)));
        let is_exception = |result| matches!(result, FieldType::Object(class) if class.0.ends_with(b"Exception"));
        let has_foldable_arguments = ops().all(Op::is_floating) || ops().any(|op| matches!(op, Op::Value(_)));
        let makes_exception = || self.env.method(invocation.method).descriptor.result().is_some_and(is_exception);
        has_foldable_arguments && self.is_in_vector_library(invocation.method) && !makes_exception()
    }

    fn is_species(&self, method: MethodId, number: usize) -> bool {
        let info = self.env.method(method);
        let first = usize::from(!info.access.contains(classfile::Access::STATIC));
        match number.checked_sub(first).and_then(|index| info.descriptor.parameters().nth(index)) {
            Some(parameter) => matches!(parameter, FieldType::Object(name) if name == vector::SPECIES),
            None => self.env.class(info.holder).name == vector::SPECIES,
        }
    }

    fn exact_layout(&self, object: Node) -> Option<VectorLayout> {
        let stamp = self.known(object).object();
        self.env.class(stamp.exact_class()?).vector
    }

    /// The species of a class of vectors, as a constant.
    fn species_of(&mut self, class: ClassId) -> Option<Node> {
        let (field, mirror) = (self.env.field_named(class, "VSPECIES")?, self.env.mirror(class));
        self.fold_field(mirror, &field).filter(|&species| species != Node::NULL)
    }

    pub(super) fn specialize_on_species(
        &mut self,
        invocation: Invocation,
        exits: &mut Exits,
        go_on: Continuation<'_, 'a>,
    ) -> Step {
        let (caller, bci) = self.place();
        if !self.is_in_vector_library(invocation.method) || self.is_in_vector_library(caller) {
            return go_on(self, invocation, exits);
        }
        // The library's guards then share one short state.
        self.checkpoint();
        self.specialize(invocation, &self.env.species_profiles(caller, bci), exits, go_on)
    }

    fn specialize(
        &mut self,
        mut invocation: Invocation,
        profiles: &[(usize, TypeProfile)],
        exits: &mut Exits,
        go_on: Continuation<'_, 'a>,
    ) -> Step {
        let Some((&(number, ref profile), rest)) = profiles.split_first() else {
            return go_on(self, invocation, exits);
        };
        let (mut argument, is_species) = (invocation.arguments[number], self.is_species(invocation.method, number));
        let is_settled =
            self.graph.op(self.graph.uncast(argument)).is_floating() || self.exact_layout(argument).is_some();
        let may_guard = profile.others == 0 && self.may_speculate(Reason::TypeProfile);
        let classes = if is_settled { SmallVec::new() } else { self.likely_classes(&invocation, profile) };
        if !is_species && !classes.is_empty() {
            // The library would throw.
            self.guard(Test::is_null(argument).negated(), Reason::Unhandled)?;
            argument = self.cast_non_null(argument);
        }
        let mut remaining = classes.iter().map(|&(_, count)| count as f32).sum::<f32>() + profile.others as f32;
        for (index, &(class, count)) in classes.iter().enumerate() {
            let species = if is_species { self.species_of(class) } else { None };
            let test = match species {
                Some(species) => Test(Cond::Eq, argument, species),
                None if is_species => continue,
                None => self.class_test(argument, class),
            };
            let specialized = |builder: &mut Self| {
                let mut call = invocation.clone();
                call.arguments[number] = species.unwrap_or_else(|| builder.cast_to(argument, Stamp::exactly(class)));
                call
            };
            if may_guard && index + 1 == classes.len() {
                self.guard(test, Reason::TypeProfile)?;
                let call = specialized(self);
                return self.specialize(call, rest, exits, go_on);
            }
            let [matched, other] = self.split(test, (count as f32 / remaining).min(0.999));
            if let Some(matched) = matched {
                self.resume(matched);
                let call = specialized(self);
                finished(self.specialize(call, rest, exits, go_on))?;
            }
            self.resume(other.ok_or(Stop::Ended)?);
            remaining -= count as f32;
        }
        if !classes.is_empty() {
            return go_on(self, invocation, exits);
        }
        invocation.arguments[number] = self.witness(argument);
        self.specialize(invocation, rest, exits, go_on)
    }

    /// Parses the current scope's method. If it takes a species and has met several, each gets a copy of its own, in
    /// which no vectors of different classes meet.
    pub(super) fn parse_body_for_each_species(&mut self) -> Step {
        let Some((slot, classes)) = self.varying_species() else { return self.parse_body() };
        let (argument, entry) = (self.path.frame.values[slot], (self.scope().part, self.scope().bci));
        for (index, &(class, _)) in classes.iter().enumerate() {
            let Some(species) = self.species_of(class) else { continue };
            let share = if index + 1 == classes.len() { 0.99 } else { 1.0 / (classes.len() - index) as f32 };
            let [matched, other] = self.split(Test(Cond::Eq, argument, species), share);
            if let Some(matched) = matched {
                self.resume(matched);
                self.path.frame.values[slot] = species;
                self.parse_body()?;
                let scope = self.scope_mut();
                scope.loops.clear();
                (scope.part, scope.bci) = entry;
            }
            let Some(other) = other else { return Ok(()) };
            self.resume(other);
        }
        if self.may_speculate(Reason::TypeProfile) {
            return finished(self.deoptimize(Reason::TypeProfile));
        }
        self.parse_body()
    }

    /// The local of a parameter that is a species but no constant, and the classes of vectors that the method has met.
    fn varying_species(&self) -> Option<(usize, SeenClasses)> {
        let scope = self.scope();
        let parameters = || scope.info.descriptor.parameters();
        let before = parameters().position(|it| matches!(it, FieldType::Object(name) if name == vector::SPECIES))?;
        let receiver = usize::from(!scope.info.access.contains(classfile::Access::STATIC));
        let slot = receiver + parameters().take(before).map(|it| Kind::from(it.kind()).slots()).sum::<usize>();
        let argument = self.graph.uncast(self.path.frame.values[slot]);
        if self.graph.op(argument).is_floating()
            || self.graph.kind(argument) != Kind::Ref
            || self.is_in_vector_library(scope.method)
        {
            return None;
        }
        let calls = scope.map.blocks.iter().flat_map(|block| block.instructions(scope.code));
        let calls = calls.filter(|(_, insn)| matches!(insn, Insn::Invoke(..)));
        let mut profiles = calls.flat_map(|(bci, _)| self.env.species_profiles(scope.method, bci));
        profiles.find(|(_, profile)| profile.classes.len() > 1).map(|(_, profile)| (slot, profile.classes))
    }

    /// The class of a vector that enters the loop at the current place, unless that has been seen to change it.
    pub(super) fn lasting_vector_class(&self, value: Node) -> Option<ClassId> {
        let stamp = self.graph.stamp(value).object();
        let class =
            stamp.class.filter(|&class| stamp.exact && stamp.non_null && self.env.class(class).vector.is_some())?;
        self.may_speculate(Reason::ValueObject).then_some(class)
    }

    /// At a back edge: makes sure that a slot of the frame still holds a vector of this class.
    pub(super) fn keep_vector_class(&mut self, slot: usize, class: ClassId) -> Step {
        let value = self.path.frame.values[slot];
        if self.graph.kind(value) == Kind::Ref {
            self.guard(Test::is_null(value).negated(), Reason::ValueObject)?;
            let object = self.cast_non_null(value);
            self.path.frame.values[slot] = self.guard_class(object, class, Reason::ValueObject)?;
        }
        Ok(())
    }

    /// Of several classes, those that go with the receiver's, if any do.
    fn likely_classes(&self, invocation: &Invocation, profile: &TypeProfile) -> SmallVec<[(ClassId, u32); 4]> {
        let form = |layout: VectorLayout| (layout.lane.size(), layout.count);
        let mut classes = profile.classes.clone();
        let wanted = self.exact_layout(invocation.arguments[0]).map(form);
        let matches =
            |&(class, _): &(ClassId, u32)| wanted.is_some() && self.env.class(class).vector.map(form) == wanted;
        if classes.iter().any(matches) {
            classes.retain(|entry| matches(entry));
        }
        classes
    }
}
