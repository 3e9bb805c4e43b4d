//! `valueOf` for the boxes that are cached. It stays one node, so that a box that is only unboxed leaves no trace.

use layout::array::LENGTH_OFFSET;

use crate::builder::{Builder, Invocation, Step, Stop};
use crate::interface::{Constant, Initialization};
use crate::ir::*;

pub fn value_of(b: &mut Builder, call: &Invocation) -> Step<Node> {
    let (class, number) = (b.env.method(call.method).holder, call.arguments[0]);
    // The bytecode does as well for a constant, and for a value class, whose boxes have no identity.
    if b.graph.as_constant(number).is_some() || b.cx.is_value_class(class) {
        return Err(Stop::Decline);
    }
    let shape = shape_of(b, class).ok_or(Stop::Decline)?;
    Ok(b.allocate(Op::Value(shape), Stamp::exactly(class), &[number, Node::ONE, Node::NULL]))
}

fn shape_of(b: &mut Builder, class: layout::ClassId) -> Option<ShapeId> {
    let (holder, low) = match b.env.class(class).name.0 {
        b"java/lang/Integer" => ("java/lang/Integer$IntegerCache", -128),
        b"java/lang/Long" => ("java/lang/Long$LongCache", -128),
        b"java/lang/Short" => ("java/lang/Short$ShortCache", -128),
        _ => ("java/lang/Character$CharacterCache", 0),
    };
    let holder = b.env.boot_class(holder).filter(|&it| b.env.class(it).initialization == Initialization::Done)?;
    let (boxes, value) = (b.env.field_named(holder, "cache")?.slot, b.env.field_named(class, "value")?.slot);
    let Constant::Object(array) = b.env.read(b.env.mirror(holder), boxes.offset, Access::Reference) else {
        return None;
    };
    let Constant::Int(length) = b.env.read(array, LENGTH_OFFSET, Access::I32) else { return None };
    let (slots, cache) = (vec![(value.offset, value.storage.into())], BoxCache { array, low, length: length as u32 });
    Some(b.graph.shape(Shape { class, length: None, slots, nullable: false, cache: Some(cache) }))
}
