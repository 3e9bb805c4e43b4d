//! What the optimizer tells `--explain` of its decisions. Nothing here changes a decision.
//!
//! A pass that settles for something slow calls [`Context::remark`] with the nodes that bear the cost. If they survive
//! the later passes, the code counts how often they run.

mod boxes;
mod counters;
mod loops;

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use layout::ClassId;

pub use self::boxes::{Use, remark_on_boxes};
pub use self::counters::add_counters;
pub use self::loops::remark_on_scalar_loop;
use crate::context::Context;
use crate::interface::MethodId;
use crate::ir::*;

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
    origins: RefCell<Vec<(usize, Option<Place>)>>,
    made: RefCell<Vec<(Range<usize>, Place, Remark)>>,
    /// Why the intrinsic that is being built has declined, if it has said so.
    pub declined: Cell<Option<Why>>,
}

impl Context<'_> {
    pub fn is_explaining(&self) -> bool {
        self.observer.is_some()
    }

    /// Remarks on one node, at the place that it came from.
    pub fn remark(&self, graph: &Graph, node: Node, remark: Remark) {
        if let Some(place) = self.is_explaining().then(|| self.place_of(graph, node)).flatten() {
            self.remark_at(place, node.index()..node.index() + 1, remark);
        }
    }

    /// Remarks on the nodes with these numbers. The first call, allocation or access among them is counted.
    pub fn remark_at(&self, place: Place, nodes: Range<usize>, remark: Remark) {
        self.remarks.made.borrow_mut().push((nodes, place, remark));
    }

    /// The nodes that are made from now on come from `place`.
    pub fn note_origin(&self, graph: &Graph, place: Option<Place>) {
        if self.is_explaining() {
            let mut origins = self.remarks.origins.borrow_mut();
            origins.pop_if(|(first, _)| *first == graph.node_count());
            origins.push((graph.node_count(), place));
        }
    }

    /// The instruction that the builder made the node for.
    fn origin_of(&self, graph: &Graph, node: Node) -> Option<Place> {
        let (origins, original) = (self.remarks.origins.borrow(), graph.lineage(node).last()?);
        origins[..origins.partition_point(|(first, _)| *first <= original.index())].last()?.1.clone()
    }

    pub fn place_of(&self, graph: &Graph, node: Node) -> Option<Place> {
        let of_state = |state| graph.frames(state).map(|it| (graph.states[it].method, graph.states[it].bci)).collect();
        let is_call = matches!(graph.op(node), Op::Call(_));
        let origin = || self.origin_of(graph, node);
        graph.state(node).filter(|_| is_call).map(of_state).or_else(origin).or_else(|| graph.state(node).map(of_state))
    }
}
