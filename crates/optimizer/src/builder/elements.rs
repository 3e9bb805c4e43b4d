//! `aaload` and `aastore` on arrays that may be special.

use layout::hub::flags;
use layout::{ClassId, array};

use super::expectation::Expectation;
use super::flat::{FlatPlace, Slow};
use super::layouts::Layout;
use super::{Builder, Step, finished};
use crate::emit::Test;
use crate::interface::Leaf;
use crate::ir::{Access, Alias, Kind, Mem, Node, Reason, RuntimeCall, Stamp};

/// An element. Its array is the one that the program knows, and `holder` the one in which it lies.
#[derive(Clone, Copy)]
struct Element {
    array: Node,
    holder: Node,
    index: Node,
}

impl Builder<'_> {
    /// The index, cast so that an access with it stays after the tests that lead here. No stamp says that an array is
    /// plain.
    fn tied(&mut self, index: Node) -> Node {
        let stamp = self.graph.stamp(index);
        self.cast_here(index, stamp)
    }

    pub(super) fn element_place(&self, holder: Node, index: Node, hub: ClassId) -> Option<FlatPlace> {
        let info = self.env.class(hub);
        let tagged = info.element.and_then(|element| element.class).filter(|_| info.has(flags::TAGGED));
        let flat = tagged.map(|sealed| layout::Flat::tagged(sealed, layout::adaptive::tagged::SIZE)).or(info.flat)?;
        let mem = Mem { shift: flat.element_shift(), ..Mem::new(Access::I8, array::BASE_OFFSET, Alias::field(hub, 0)) };
        Some(FlatPlace { flat, base: holder, index, mem })
    }

    /// What `check` gives for the object, which it gets cast to not null, or else null.
    pub(super) fn guard_unless_null(
        &mut self,
        object: Node,
        check: impl FnOnce(&mut Self, Node) -> Step<Node>,
    ) -> Step<Node> {
        let present = |builder: &mut Self| {
            let object = builder.cast_non_null(object);
            check(builder, object)
        };
        self.choose(Test::is_null(object), 0.03, |_| Ok(Node::NULL), present)
    }

    /// An `aaload` whose array and index have been checked.
    pub(super) fn load_any_element(&mut self, array: Node, index: Node) -> Step {
        let (expectation, mut exits) = (self.expectation(array, &self.likely_layouts(array), None), Vec::new());
        finished(self.by_layout(array, expectation.as_ref(), &mut exits, &|builder, holder, layout| {
            let element = builder.load_element(Element { array, holder, index }, layout)?;
            match (layout, &expectation) {
                (Layout::References, Some(expectation)) => builder.as_expected(element, expectation),
                _ => Ok(element),
            }
        }))?;
        self.finish_with(2, exits)
    }

    /// Where the other arrays have flat values of one class, speculates that this element has that class too. The two
    /// then meet as parts.
    fn as_expected(&mut self, element: Node, expectation: &Expectation) -> Step<Node> {
        let mut classes = expectation.stored.iter().filter_map(|&hub| self.env.class(hub).flat);
        let (Some(flat), None) = (classes.next(), classes.next()) else { return Ok(element) };
        self.guard_unless_null(element, |builder, object| {
            let test = builder.class_test(object, flat.class);
            builder.guard_for(test, expectation.speculation)?;
            Ok(builder.cast_to(object, Stamp::exactly(flat.class)))
        })
    }

    fn load_element(&mut self, Element { array, holder, index }: Element, layout: Layout) -> Step<Node> {
        let stamp = self.element_stamp(if matches!(layout, Layout::Unknown) { array } else { holder });
        let slow = |builder: &mut Builder| {
            builder.call_runtime(RuntimeCall::LoadElement, Alias::IMMUTABLE, (Kind::Ref, stamp), &[array, index])
        };
        if let Layout::Unknown = layout {
            let leaf = self.env.leaf(Leaf::LoadFlatElement);
            let boxed = self.call_leaf(leaf, Alias::IMMUTABLE, Kind::Ref, &[array, index]);
            self.graph.set_stamp(boxed, stamp);
            return self.choose(Test::is_null(boxed), 0.01, |builder| Ok(slow(builder)), |_| Ok(boxed));
        }
        if let Layout::Special(hub) = layout {
            if self.is_storage(hub) {
                self.pay_toll(array)?;
            }
            if let Some(place) = self.element_place(holder, index, hub) {
                return self.load_flat(&place, &slow);
            }
        }
        let index = if self.may_be_special(holder) { self.tied(index) } else { index };
        Ok(self.load(self.element_mem(Access::Reference), stamp, holder, index))
    }

    /// An `aastore` whose array and index have been checked.
    pub(super) fn store_any_element(&mut self, array: Node, index: Node, value: Node) -> Step {
        let (expectation, mut exits) = (self.expectation(array, &self.likely_layouts(array), Some(value)), Vec::new());
        let slow = |builder: &mut Builder| {
            let arguments = [array, index, value];
            builder.call_runtime(RuntimeCall::StoreElement, Alias::ANY, (Kind::Void, Stamp::Any), &arguments)
        };
        finished(self.by_layout(array, expectation.as_ref(), &mut exits, &|builder, holder, layout| {
            builder.store_element(Element { array, holder, index }, value, layout, &slow).map(|()| Node::NONE)
        }))?;
        self.finish_with(3, exits)
    }

    fn store_element(
        &mut self,
        element @ Element { holder, index, .. }: Element,
        value: Node,
        layout: Layout,
        slow: Slow,
    ) -> Step {
        match layout {
            Layout::Unknown => return self.store_in_unknown_layout([element.array, index, value], slow),
            Layout::Special(hub) if self.is_storage(hub) => return self.store_packed(element, hub, value, slow),
            _ => self.check_array_store(holder, value)?,
        }
        if let Layout::Special(hub) = layout {
            if self.env.class(hub).has(flags::NULL_RESTRICTED_ARRAY) {
                self.guard(Test::is_null(value).negated(), Reason::Unhandled)?;
            }
            if let Some(place) = self.element_place(holder, index, hub) {
                return self.store_flat(&place, value, slow);
            }
        }
        self.store(self.element_mem(Access::Reference), holder, index, value);
        Ok(())
    }

    /// Leaves an object that does not fit to baseline code, where the array gets another layout.
    fn store_packed(&mut self, element: Element, hub: ClassId, value: Node, slow: Slow) -> Step {
        if self.decide(Test::is_null(value)).is_none() && self.may_speculate(Reason::NullProfile) {
            self.guard(Test::is_null(value).negated(), Reason::NullProfile)?;
        }
        let place = self.element_place(element.holder, element.index, hub).expect("packed storage");
        if !place.flat.is_of_one_class() {
            return self.store_flat(&place, value, slow);
        }
        self.guard_unless_null(value, |builder, object| {
            builder.guard_class(object, place.flat.class, Reason::Unhandled)
        })?;
        self.store_flat(&place, value, slow)
    }

    /// A leaf function tries first, as it needs no safepoint.
    fn store_in_unknown_layout(&mut self, arguments: [Node; 3], slow: Slow) -> Step {
        let leaf = self.env.leaf(Leaf::StoreFlatElement);
        let is_done = self.call_leaf(leaf, Alias::ANY, Kind::Int, &arguments);
        self.note_effects(is_done);
        let [done, declined] = self.split(Test::is_true(is_done), 0.99);
        let mut exits = Vec::new();
        self.run_arm(done, &mut exits, |_| Ok(Node::NONE))?;
        self.run_arm(declined, &mut exits, |builder| {
            slow(builder);
            Ok(Node::NONE)
        })?;
        self.merge_exits(exits).map(drop)
    }
}
