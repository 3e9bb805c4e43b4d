//! Frame states: what deoptimization needs to rebuild baseline frames, and stack walks to name inlined methods.

use cranelift_entity::entity_impl;

use super::MethodId;
use super::node::Span;

/// One frame at one moment. It never changes, and many nodes may share it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct State(u32);
entity_impl!(State, "s");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// Run the instruction at `bci`. At index 0 of a synchronized method, its lock is already held.
    Before,
    /// The instruction at `bci` has popped its operands, and is waiting for a result or an exception.
    During,
}

#[derive(Clone, Copy, Debug)]
pub struct StateData {
    pub method: MethodId,
    pub bci: u32,
    pub resume: Resume,
    /// The frame that this one is inlined into. It always resumes `During`.
    pub caller: Option<State>,
    pub locals: u16,
    pub stack: u16,
    /// The state lies on the way that its guard's failure leads to. So that guard must fail only when its test does,
    /// and no other node may borrow the state. It says nothing at a `Deoptimize`, where the guard has failed.
    pub holds_only_on_failure: bool,
    pub(super) values: Span,
}
