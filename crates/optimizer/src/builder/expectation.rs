//! Which layouts an access expects, in shared code that has met adaptive arrays.
//!
//! The profile of `ArrayList.get` has the arrays of all its callers. But a caller that casts the result, or that passes
//! a value, shows which of those are its own. If that guess fails, it is the caller that learns.

use classfile::bytecode::{self, Insn};
use layout::ClassId;
use layout::hub::flags;
use smallvec::SmallVec;

use super::{Builder, Scope};
use crate::interface::TypeProfile;
use crate::ir::{Node, Reason, Speculation};

pub(super) struct Expectation {
    /// The hubs of arrays that hold their own elements.
    pub direct: SmallVec<[ClassId; 4]>,
    /// The hubs of the storage of facades.
    pub stored: SmallVec<[ClassId; 4]>,
    pub may_be_undecided: bool,
    pub speculation: Speculation,
}

fn at(scope: &Scope, reason: Reason) -> Speculation {
    Speculation { method: scope.method, bci: scope.bci as u16, reason }
}

impl<'a> Builder<'a> {
    pub(super) fn value_class_of(&self, object: Node) -> Option<ClassId> {
        self.known(object).object().exact_class().filter(|&class| self.cx.is_value_class(class))
    }

    pub(super) fn is_union(&self, object: Node) -> bool {
        matches!(self.graph.op(self.graph.uncast(object)), crate::ir::Op::Value(shape) if self.graph.shapes[shape].is_union())
    }

    pub(super) fn is_storage(&self, hub: ClassId) -> bool {
        self.env.class(hub).has(flags::STORAGE)
    }

    /// The class to which the result of the scope's instruction is cast, if that says which arrays can hold it.
    fn cast_after(&self, scope: &Scope) -> Option<ClassId> {
        let next = bytecode::decode(&scope.code.bytecode, scope.bci).1;
        let Insn::CheckCast(index) = bytecode::decode(&scope.code.bytecode, next).0 else { return None };
        let class = self.env.class_at(scope.method, index)?;
        let is_vague = class == self.cx.object_class || self.cx.is_interface(class);
        (!is_vague || self.env.packed_storage(class).is_some()).then_some(class)
    }

    /// The likely class of the element, and the scope that says so.
    fn element_hint(&self, stored: Option<Node>) -> Option<(ClassId, &Scope<'a>)> {
        let known = stored.and_then(|value| self.known(value).object().exact_class());
        let from_callers = self.scopes.iter().enumerate().rev().find_map(|(depth, scope)| {
            let caller = &self.scopes[depth.saturating_sub(1)];
            let is_first_to_get_it = depth == 0 || caller.value_argument != scope.value_argument;
            let passed = scope.value_argument.filter(|_| is_first_to_get_it).map(|class| (class, caller));
            self.cast_after(scope).map(|class| (class, scope)).or(passed)
        });
        match known {
            Some(known) => Some((known, from_callers.map_or(&self.scopes[0], |(_, scope)| scope))),
            None => from_callers,
        }
    }

    /// Whether arrays with this hub are likely to have elements of the class.
    fn suits(&self, hub: ClassId, class: ClassId) -> bool {
        let element = self.env.class(hub).element.and_then(|element| element.class);
        element.is_some_and(|element| self.env.is_subtype(class, element) || self.env.is_subtype(element, class))
    }

    fn expectation_by_example(&self, array: Node) -> Option<Expectation> {
        let (hub, speculation) = (self.example_of(array)?.class, self.tailoring_speculation(Reason::ArrayLayout)?);
        let (stored, direct) = [hub].into_iter().partition(|&hub| self.is_storage(hub));
        Some(Expectation { direct, stored, may_be_undecided: false, speculation })
    }

    /// `None` if no adaptive array is likely, or if there is no telling which. `stored` is the value of a store.
    pub(super) fn expectation(&self, array: Node, profile: &TypeProfile, stored: Option<Node>) -> Option<Expectation> {
        if let Some(expectation) = self.expectation_by_example(array) {
            return Some(expectation);
        }
        let mut hubs: SmallVec<[ClassId; 4]> = profile.classes.iter().map(|&(hub, _)| hub).collect();
        let hint = self.element_hint(stored);
        if let Some((class, _)) = hint.filter(|_| profile.others > 0) {
            let likely = [self.env.packed_storage(class), self.env.array_of(self.cx.object_class)];
            let may_have = |&hub: &ClassId| self.fits(self.array_type(array), hub) && !hubs.contains(&hub);
            let missing: SmallVec<[ClassId; 2]> = likely.into_iter().flatten().filter(may_have).collect();
            hubs.extend(missing);
        }
        let scope = hint.map_or(self.scope(), |(_, scope)| scope);
        let is_complete = hint.is_some() || profile.others == 0;
        if !is_complete
            || !hubs.iter().any(|&hub| self.is_storage(hub))
            || self.env.has_failed(at(scope, Reason::ArrayLayout))
        {
            return None;
        }
        hubs.retain(|&mut hub| hint.is_none_or(|(class, _)| self.suits(hub, class)));
        let may_be_undecided = stored.is_some() && (profile.undecided_seen || profile.others > 0);
        let is_packed = |&hub: &ClassId| self.is_storage(hub) && self.env.class(hub).has(flags::SPECIAL_ARRAY);
        let tries_packed_alone =
            hint.is_some() && hubs.iter().any(is_packed) && !self.env.has_failed(at(scope, Reason::PackedArray));
        if tries_packed_alone && !(may_be_undecided && profile.undecided_seen) {
            let (stored, speculation) = (hubs.into_iter().filter(is_packed).collect(), at(scope, Reason::PackedArray));
            return Some(Expectation { direct: SmallVec::new(), stored, may_be_undecided: false, speculation });
        }
        let may_be_undecided = may_be_undecided && hubs.iter().any(is_packed);
        let (stored, direct): (SmallVec<_>, SmallVec<_>) = hubs.into_iter().partition(|&hub| self.is_storage(hub));
        let speculation = at(scope, Reason::ArrayLayout);
        (!stored.is_empty() || !direct.is_empty()).then_some(Expectation {
            direct,
            stored,
            may_be_undecided,
            speculation,
        })
    }
}
