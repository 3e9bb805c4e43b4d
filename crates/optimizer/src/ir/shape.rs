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
    /// All that the shape itself says of an object.
    pub const fn stamp(&self) -> Stamp {
        Stamp::Object(ObjectStamp { class: Some(self.class), exact: true, non_null: !self.nullable })
    }
}

/// Element `i` of `array` is the box for `low + i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoxCache {
    pub array: ObjectId,
    pub low: i32,
    pub length: u32,
}
