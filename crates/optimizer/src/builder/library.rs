//! What the builder needs to know of the library's methods that it does not parse.

use super::{Builder, Invocation, Step};
use crate::interface::Environment;
use crate::ir::{MethodId, Node};
use crate::remarks::Remark;

/// Intrinsics are written with the builder, so it is given them and does not name them.
#[derive(Clone, Copy)]
pub struct Library {
    pub intrinsic: fn(&dyn Environment, MethodId) -> Option<Intrinsic>,
    /// What to tell `--explain` if the method is parsed or called after all.
    pub fallback_remark: fn(&Builder, MethodId) -> Option<Remark>,
}

/// Builds a call in place, and gives its result, or `NONE`. It may decline until it has branched or had a side effect.
pub type Intrinsic = fn(&mut Builder, &Invocation) -> Step<Node>;

/// The names that identify a method of the class library.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

impl<'a> Signature<'a> {
    pub fn of(env: &'a dyn Environment, method: MethodId) -> Self {
        let info = env.method(method);
        Self { class: env.class(info.holder).name.0, name: info.name.0, descriptor: info.descriptor.0.0 }
    }
}
