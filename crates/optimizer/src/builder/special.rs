//! Fields and arrays that are flat or refuse null, and the arrays of objects that might.

use crate::interface::Leaf;
use layout::hub::{self, flags};
use layout::{ClassId, Storage, array};
use smallvec::SmallVec;

use super::flat::{FlatPlace, Slow};
use super::invoke::Exits;
use super::{Builder, Step, Stop, finished};
use crate::emit::Test;
use crate::interface::{FieldInfo, TypeProfile};
use crate::ir::*;

/// How many special layouts one instruction tests for.
const MOST_LAYOUTS: usize = 3;

/// How an array keeps its elements.
#[derive(Clone, Copy)]
enum Layout {
    References,
    Special(ClassId),
    Unknown,
}

impl Builder<'_> {
    fn field_place(&self, object: Node, field: &FieldInfo, alias: Alias) -> Option<FlatPlace> {
        let Storage::Flat(flat) = field.slot.storage else { return None };
        let order = if field.slot.volatile { Order::Volatile } else { Order::Plain };
        Some(FlatPlace {
            flat,
            base: object,
            index: Node::NO_INDEX,
            mem: Mem::new(Access::I8, field.slot.offset, alias).ordered(order),
        })
    }

    pub fn load_flat_field(&mut self, object: Node, field: &FieldInfo) -> Step<Node> {
        let place = self.field_place(object, field, self.alias_for_loads(field)).expect("a flat field");
        let writes = if field.slot.volatile { Alias::ANY } else { Alias::IMMUTABLE };
        self.load_flat(&place, &|builder| {
            let (stamp, id) = (builder.stored_stamp(field.slot.storage, None), builder.graph.long(field.id as i64));
            builder.call_runtime(RuntimeCall::LoadField, writes, (Kind::Ref, stamp), &[object, id])
        })
    }

    /// Does all that storing to the field takes beyond a plain store, and says whether that was the store too.
    pub fn store_special_field(&mut self, object: Node, field: &FieldInfo, value: Node) -> Step<bool> {
        if field.slot.null_restricted {
            self.guard(Test::is_null(value).negated(), Reason::Unhandled)?;
        }
        let alias = Alias::field(field.holder, field.slot.offset);
        let Some(place) = self.field_place(object, field, alias) else { return Ok(false) };
        self.store_flat(&place, value, &|builder| {
            let id = builder.graph.long(field.id as i64);
            builder.call_runtime(RuntimeCall::StoreField, Alias::ANY, (Kind::Void, Stamp::Any), &[object, id, value])
        })?;
        Ok(true)
    }

    fn is_special(&self, hub: ClassId) -> bool {
        self.env.class(hub).has(flags::SPECIAL_ARRAY)
    }

    pub fn may_be_special(&self, array: Node) -> bool {
        let stamp = self.known(array).object();
        if !self.cx.target.has_value_classes {
            return false;
        }
        let Some(class) = stamp.class else { return true };
        if stamp.exact {
            return self.is_special(class);
        }
        let Some(element) = self.env.class(class).element else { return true };
        element.class.is_some_and(|element| self.cx.may_be_value(self.cx.instance_of(element)))
    }

    /// The hubs that the array has had here. If its elements have one class and the profile has none, its usual hub.
    fn likely_layouts(&self, array: Node) -> TypeProfile {
        let mut profile = self.profile_of(array).unwrap_or_default();
        let element = self.known(array).object().class.and_then(|class| self.env.class(class).element?.class);
        if let Some(element) = element.filter(|&element| self.cx.is_leaf(element)) {
            // What the profile has seen of other arrays says nothing of this one.
            profile.others = 0;
            if profile.classes.is_empty() {
                profile.classes.extend(self.env.array_of(element).map(|hub| (hub, 1)));
            }
        }
        profile
    }

    /// Runs `access` for each layout that the array may have, with the array cast to it.
    fn by_layout(
        &mut self,
        array: Node,
        exits: &mut Exits,
        access: &dyn Fn(&mut Self, Node, Layout) -> Step<Node>,
    ) -> Step {
        let run = |builder: &mut Self, exits: &mut Exits, array: Node, layout: Layout| {
            let path = builder.suspend();
            builder.run_arm(Some(path), exits, |builder| access(builder, array, layout))
        };
        let layout_of =
            |builder: &Self, hub| if builder.is_special(hub) { Layout::Special(hub) } else { Layout::References };
        let stamp = self.known(array).object();
        if let Some(hub) = stamp.exact_class() {
            return run(self, exits, array, layout_of(self, hub));
        }
        let profile = self.likely_layouts(array);
        if let Some(hub) = profile.only_class()
            && self.may_speculate(Reason::TypeProfile)
        {
            let array = self.guard_class(array, hub, Reason::TypeProfile)?;
            return run(self, exits, array, layout_of(self, hub));
        }
        let mut remaining = profile.total();
        let special: SmallVec<[_; 4]> =
            profile.classes.iter().copied().filter(|seen| self.is_special(seen.0)).collect();
        for &(hub, count) in special.iter().take(MOST_LAYOUTS) {
            let test = self.class_test(array, hub);
            let [matched, other] = self.split(test, (count as f32 / remaining.max(1.0)).clamp(0.01, 0.99));
            remaining -= count as f32;
            self.run_arm(matched, exits, |builder| {
                let array = builder.cast_to(array, Stamp::exactly(hub));
                access(builder, array, Layout::Special(hub))
            })?;
            self.resume(other.ok_or(Stop::Ended)?);
        }
        let hub = self.hub_of(array);
        let bits = self.load_fixed(Access::I32, hub, hub::FLAGS_OFFSET);
        let is_plain = Test::is_true(self.binary_with(BinaryOp::And, bits, flags::SPECIAL_ARRAY.into())).negated();
        // Where some arrays are special, those that the profile had no room for may well be too.
        let has_tested_all = special.len() <= MOST_LAYOUTS && (special.is_empty() || profile.others == 0);
        if has_tested_all && self.may_speculate(Reason::ValueObject) {
            self.guard(is_plain, Reason::ValueObject)?;
        } else {
            let [plain, other] = self.split(is_plain, 0.95);
            self.run_arm(other, exits, |builder| access(builder, array, Layout::Unknown))?;
            self.resume(plain.ok_or(Stop::Ended)?);
        }
        run(self, exits, array, Layout::References)
    }

    /// The index, cast so that an access with it stays after the tests that lead here. No stamp says that an array is
    /// plain.
    fn tied(&mut self, index: Node) -> Node {
        let stamp = self.graph.stamp(index);
        self.cast_here(index, stamp)
    }

    fn element_place(&self, array: Node, index: Node, hub: ClassId) -> Option<FlatPlace> {
        let flat = self.env.class(hub).flat?;
        let mem = Mem { shift: flat.element_shift(), ..Mem::new(Access::I8, array::BASE_OFFSET, Alias::field(hub, 0)) };
        Some(FlatPlace { flat, base: array, index, mem })
    }

    /// An `aaload` whose array and index have been checked.
    pub(super) fn load_any_element(&mut self, array: Node, index: Node) -> Step {
        let mut exits = Vec::new();
        finished(
            self.by_layout(array, &mut exits, &|builder, array, layout| builder.load_element(array, index, layout)),
        )?;
        self.finish_with(2, exits)
    }

    fn load_element(&mut self, array: Node, index: Node, layout: Layout) -> Step<Node> {
        let stamp = self.element_stamp(array);
        let slow = |builder: &mut Builder| {
            builder.call_runtime(RuntimeCall::LoadElement, Alias::IMMUTABLE, (Kind::Ref, stamp), &[array, index])
        };
        if let Layout::Unknown = layout {
            let leaf = self.env.leaf(Leaf::LoadFlatElement);
            let boxed = self.call_leaf(leaf, Alias::IMMUTABLE, Kind::Ref, &[array, index]);
            self.graph.set_stamp(boxed, stamp);
            return self.choose(Test::is_null(boxed), 0.01, |builder| Ok(slow(builder)), |_| Ok(boxed));
        }
        if let Layout::Special(hub) = layout
            && let Some(place) = self.element_place(array, index, hub)
        {
            return self.load_flat(&place, &slow);
        }
        let index = if self.may_be_special(array) { self.tied(index) } else { index };
        Ok(self.load(self.element_mem(Access::Reference), stamp, array, index))
    }

    /// An `aastore` whose array and index have been checked.
    pub(super) fn store_any_element(&mut self, array: Node, index: Node, value: Node) -> Step {
        let mut exits = Vec::new();
        let slow = |builder: &mut Builder| {
            let arguments = [array, index, value];
            builder.call_runtime(RuntimeCall::StoreElement, Alias::ANY, (Kind::Void, Stamp::Any), &arguments)
        };
        finished(self.by_layout(array, &mut exits, &|builder, array, layout| {
            builder.store_element([array, index, value], layout, &slow).map(|()| Node::NONE)
        }))?;
        self.finish_with(3, exits)
    }

    fn store_element(&mut self, [array, index, value]: [Node; 3], layout: Layout, slow: Slow) -> Step {
        if let Layout::Unknown = layout {
            return self.store_in_unknown_layout([array, index, value], slow);
        }
        self.check_array_store(array, value)?;
        if let Layout::Special(hub) = layout {
            if self.env.class(hub).has(flags::NULL_RESTRICTED_ARRAY) {
                self.guard(Test::is_null(value).negated(), Reason::Unhandled)?;
            }
            if let Some(place) = self.element_place(array, index, hub) {
                return self.store_flat(&place, value, slow);
            }
        }
        self.store(self.element_mem(Access::Reference), array, index, value);
        Ok(())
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
