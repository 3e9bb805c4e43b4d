//! The objects that an optimized frame describes and has never allocated.

use codegen::backend::metadata::FrameState;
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
pub fn blueprints<'s>(_: &Frame<'s>, state: &FrameState) -> Vec<Blueprint<'s>> {
    let blueprint = |object: &codegen::backend::metadata::VirtualObject| Blueprint {
        // SAFETY: the code needs the class, and the frame keeps what its code needs.
        hub: unsafe { Class::hub_at(object.class.get()) },
        length: object.length,
    };
    state.objects.iter().map(blueprint).collect()
}
