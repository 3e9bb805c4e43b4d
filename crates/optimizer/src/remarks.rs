//! What the optimizer tells `--explain` of its decisions. Nothing here changes a decision.
//!
//! A pass that settles for something slow calls `Context::remark` with the nodes that bear the cost. If they survive
//! the later passes, the code counts how often they run.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use layout::ClassId;

use crate::ir::MethodId;

/// An instruction, then the calls through which it was inlined.
pub type Place = Rc<[(MethodId, u32)]>;

/// The reason for a decision, in a user's terms. `cause` follows "because". `advice` is a sentence, or empty if the
/// user can do nothing about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Why {
    pub cause: &'static str,
    pub advice: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Remark {
    /// A value or a vector is allocated.
    Boxed(ClassId, Use),
    /// This method of `VectorSupport` runs as Java code.
    VectorFallback(MethodId, Why),
    NotInlined(MethodId, Why),
    /// A loop over arrays is not vectorized. Name one node that runs on each trip, best a store.
    ScalarLoop(Why),
}

/// What needs a value as a pointer.
#[derive(Clone, Copy, Debug)]
pub enum Use {
    /// Of a call that is not inlined, for this reason.
    Argument(MethodId, Why),
    Result,
    /// The class of the object, if it is known, and the offset.
    Field(Option<ClassId>, u32),
    /// The class of the array, if it is known.
    Element(Option<ClassId>),
    /// It meets other objects in one variable.
    Merge,
    Other,
}

#[derive(Clone, Copy)]
pub enum Inlining {
    Inlined,
    Intrinsic,
    Refused(Why),
}

/// Receives the remarks of one compilation.
pub trait Observer {
    /// A call has been met, `frequency` times for each run of the root.
    fn call(&self, place: &Place, callee: MethodId, frequency: f32, outcome: Inlining);
    fn wants_graphs(&self) -> bool;
    fn graph(&self, phase: &str, text: String);
    /// The address of a 64-bit counter for the code to raise, unless the remark is of no interest.
    fn counter(&self, place: &Place, remark: Remark) -> Option<u64>;
}

#[derive(Default)]
pub struct Remarks {
    /// The builder made the nodes from each number on at this place; later passes made those with none.
    pub origins: RefCell<Vec<(usize, Option<Place>)>>,
    /// Each with the numbers of the nodes that it is about.
    pub made: RefCell<Vec<(Range<usize>, Place, Remark)>>,
    /// Why the intrinsic that is being built has declined, if it has said so.
    pub declined: Cell<Option<Why>>,
}
