//! The objects that an optimized frame describes and has never allocated.

use codegen::backend::metadata::{FrameState, Value, VirtualObject};
use layout::Hub;
use model::Class;

use super::Frame;

/// What it takes to allocate one.
#[derive(Clone, Copy)]
pub struct Blueprint<'s> {
    pub hub: &'s Hub,
    /// Of an array.
    pub length: Option<u32>,
}

/// `state` must be that of `frame`.
pub fn blueprints<'s>(frame: &Frame<'s>, state: &FrameState) -> Vec<Blueprint<'s>> {
    let blueprint = |object: &VirtualObject| Blueprint {
        // SAFETY: the code needs the class, or a sealed supertype that keeps it. The frame keeps what its code needs.
        hub: unsafe { Class::hub_at(tag_of(frame, object).unwrap_or(object.class.get())) },
        length: object.length,
    };
    state.objects.iter().map(blueprint).collect()
}

/// The class of a union, which is one of its parts. `None` for any other object, and for null.
fn tag_of(frame: &Frame, object: &VirtualObject) -> Option<u32> {
    let tag = match object.fields.iter().find(|field| field.offset == layout::header::CLASS_OFFSET)?.value {
        Value::Slot(offset, _) => frame.read(offset).0 as u32,
        Value::Bits(bits) => bits as u32,
        _ => 0,
    };
    (tag != 0).then_some(tag)
}
