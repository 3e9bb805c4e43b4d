//! Accesses to flat storage that `Unsafe` names by an offset, in the order that the caller asks for.

use layout::Flat;
use layout::flat::Encoding;

use super::flat::FlatPlace;
use super::{Builder, Step, Stop};
use crate::emit::Test;
use crate::interface::{FieldInfo, Leaf};
use crate::ir::*;

/// A flat field or element of one class of values. The object is cast to not null.
#[derive(Clone, Copy)]
pub enum FlatSlot {
    Field(Node, FieldInfo),
    /// The array, the index, and the array's hub.
    Element(Node, Node, layout::ClassId),
}

impl Builder<'_> {
    fn place_of(&self, slot: FlatSlot, order: Order) -> FlatPlace {
        let place = match slot {
            FlatSlot::Field(object, field) => {
                self.field_place(object, &field, Alias::field(field.holder, field.slot.offset))
            }
            FlatSlot::Element(array, index, hub) => self.element_place(array, index, hub),
        };
        let place = place.expect("flat storage");
        FlatPlace { mem: place.mem.ordered(order), ..place }
    }

    pub fn flat_of(&self, slot: FlatSlot) -> Flat {
        self.place_of(slot, Order::Plain).flat
    }

    /// Whether one instruction loads or stores the slot, in any order.
    pub fn takes_one_access(&self, slot: FlatSlot) -> bool {
        let place = self.place_of(slot, Order::Volatile);
        matches!(place.flat.encoding, Encoding::Atomic { .. } | Encoding::Masked) && !self.is_left_to_runtime(&place)
    }

    /// An order other than `Plain` needs a slot that takes one access.
    pub fn load_flat_slot(&mut self, slot: FlatSlot, order: Order) -> Step<Node> {
        match slot {
            _ if order != Order::Plain => self.load_flat(&self.place_of(slot, order), &|_| unreachable!("one access")),
            FlatSlot::Field(object, field) => self.load_flat_field(object, &plain(field)),
            FlatSlot::Element(array, index, _) => self.load_flat(&self.place_of(slot, order), &|builder| {
                let result = (Kind::Ref, builder.element_stamp(array));
                builder.call_runtime(RuntimeCall::LoadElement, Alias::IMMUTABLE, result, &[array, index])
            }),
        }
    }

    /// A plain store of a value of the slot's class, or of null.
    pub fn store_flat_slot(&mut self, slot: FlatSlot, value: Node) -> Step {
        let (array, index) = match slot {
            FlatSlot::Field(object, field) => return self.store_special_field(object, &plain(field), value).map(drop),
            FlatSlot::Element(array, index, _) => (array, index),
        };
        if !self.flat_of(slot).kind.is_nullable() {
            self.guard(Test::is_null(value).negated(), Reason::Unhandled)?;
        }
        self.store_flat(&self.place_of(slot, Order::Plain), value, &|builder| {
            builder.call_runtime(
                RuntimeCall::StoreElement,
                Alias::ANY,
                (Kind::Void, Stamp::Any),
                &[array, index, value],
            )
        })
    }

    /// Speculates that the object is null or has the slot's class.
    pub fn fit_to_slot(&mut self, slot: FlatSlot, object: Node) -> Step<Node> {
        let flat = self.flat_of(slot);
        if !flat.kind.is_nullable() {
            self.guard(Test::is_null(object).negated(), Reason::Intrinsic)?;
        }
        self.guard_unless_null(object, |builder, object| builder.guard_class(object, flat.class, Reason::Intrinsic))
    }

    /// Two values are the same if their stored forms are. Declines unless the slot takes one access, of 4 bytes or more.
    pub fn compare_and_set_slot(&mut self, slot: FlatSlot, [expected, value]: [Node; 2]) -> Step<Node> {
        let place = self.place_of(slot, Order::Volatile);
        if !self.takes_one_access(slot) || place.flat.size() < 4 || !self.may_speculate(Reason::Intrinsic) {
            return Err(Stop::Decline);
        }
        let mut stored_word =
            |object| self.fit_to_slot(slot, object).and_then(|object| self.stored_word(&place, object));
        let (expected, value) = (stored_word(expected)?, stored_word(value)?);
        self.prepare_escape();
        let is_set = if place.flat.size() == 16 {
            self.compare_and_set_wide(&place, [expected, value])
        } else {
            let op = Op::Atomic(AtomicOp::CompareAndSet, place.whole(self.cx.target));
            self.pin(op, Kind::Int, Stamp::BOOLEAN, &[place.base, place.index, expected, value])
        };
        self.note_effects(is_set);
        Ok(is_set)
    }

    fn compare_and_set_wide(&mut self, place: &FlatPlace, words: [Node; 2]) -> Node {
        let index = self.convert(place.index, Kind::Long);
        let scaled = self.binary_with(BinaryOp::Shl, index, place.mem.shift.into());
        let mut arguments = vec![place.base, self.binary_with(BinaryOp::Add, scaled, place.mem.offset.into())];
        for word in words {
            arguments.extend([0, 8].map(|offset| self.extract(word, offset, Access::I64)));
        }
        let leaf = self.env.leaf(Leaf::CompareAndSetWide);
        self.call_leaf(leaf, Alias::ANY, Kind::Int, &arguments)
    }
}

fn plain(mut field: FieldInfo) -> FieldInfo {
    field.slot.volatile = false;
    field
}
