//! Describes an object that is given by its parts.

use cranelift_entity::entity_impl;
use layout::ClassId;

use super::{Access, ObjectId, ObjectStamp, Stamp};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShapeId(u32);
entity_impl!(ShapeId, "shape");

/// Says where the inputs of an `Op::Virtual` or `Op::Value` go. The rest of the object is zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub class: ClassId,
    /// For an array.
    pub length: Option<u32>,
    /// An offset from the object's start, and what lies there, for each input.
    pub slots: Vec<(u32, Access)>,
    /// A virtual object of this shape has one more input, an `Int`. If that is zero, it stands for null.
    pub nullable: bool,
    /// For a box with identity: where `valueOf` finds the boxes of small numbers.
    pub cache: Option<BoxCache>,
}

impl Shape {
    /// A *union*: a value of any taggable class, given by its class id and the words of its payload. `object` is the
    /// class `Object`.
    pub fn union(object: ClassId) -> Self {
        let words = layout::adaptive::tagged::WORDS.map(|offset| (offset, Access::I64));
        let slots = [(layout::header::CLASS_OFFSET, Access::U32)].into_iter().chain(words).collect();
        Self { class: object, length: None, slots, nullable: false, cache: None }
    }

    pub fn is_union(&self) -> bool {
        self.slots.first().is_some_and(|slot| slot.0 == layout::header::CLASS_OFFSET)
    }

    /// All that the shape itself says of an object.
    pub fn stamp(&self) -> Stamp {
        let exact = !self.is_union();
        Stamp::Object(ObjectStamp { class: exact.then_some(self.class), exact, non_null: !self.nullable })
    }
}

/// Element `i` of `array` is the box for `low + i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoxCache {
    pub array: ObjectId,
    pub low: i32,
    pub length: u32,
}
