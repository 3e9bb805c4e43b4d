//! Library methods that the optimizer knows.

pub mod kernel_table;

pub use self::kernel_table::kernel_for;

/// The names that identify a method of the class library.
#[derive(Clone, Copy)]
pub struct Signature<'a> {
    pub class: &'a [u8],
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
}

use crate::builder::{Builder, Invocation, Step};
use crate::interface::{Environment, MethodId};
use crate::ir::Node;

pub type Intrinsic = fn(&mut Builder, &Invocation) -> Step<Node>;

pub fn find(_: &dyn Environment, _: MethodId) -> Option<Intrinsic> {
    None
}
