//! Frame states: what deoptimization needs to rebuild baseline frames, and stack walks to name inlined methods.

use cranelift_entity::entity_impl;
use layout::ClassId;

use super::graph::Span;
use super::{Access, Graph, Node, Op};
use crate::interface::{MethodId, ObjectId};

/// One frame. It never changes, and many nodes may share it.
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShapeId(u32);
entity_impl!(ShapeId, "shape");

/// Says where the inputs of an [`Op::Virtual`] go. The rest of the object is zero.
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

/// Element `i` of `array` is the box for `low + i`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BoxCache {
    pub array: ObjectId,
    pub low: i32,
    pub length: u32,
}

impl Graph {
    /// `values` are the locals, then the operand stack, then the locked objects.
    pub fn add_state(
        &mut self,
        (method, bci, resume): (MethodId, u32, Resume),
        caller: Option<State>,
        (locals, stack): (usize, usize),
        values: &[Node],
    ) -> State {
        let values = self.intern(values);
        let (locals, stack) = (locals as u16, stack as u16);
        self.states.push(StateData { method, bci, resume, caller, locals, stack, holds_only_on_failure: false, values })
    }

    /// `state`, for a guard that stands for the branch which led to it.
    pub fn state_on_failure(&mut self, state: State) -> State {
        self.states.push(StateData { holds_only_on_failure: true, ..self.states[state] })
    }

    /// The state of `node`, if the program may go on from it whenever control gets to the node.
    pub fn restart_state(&self, node: Node) -> Option<State> {
        let has_failed = matches!(self.op(node), Op::Deoptimize(_));
        let holds = |data: &StateData| data.resume == Resume::Before && (has_failed || !data.holds_only_on_failure);
        self.state(node).filter(|&state| self.op(node) != Op::Lock && holds(&self.states[state]))
    }

    /// A state like `state`, with another caller and other values.
    pub fn copy_state(&mut self, state: State, caller: Option<State>, values: &[Node]) -> State {
        let values = self.intern(values);
        self.states.push(StateData { caller, values, ..self.states[state] })
    }

    /// Locals, operands and locks, in that order. A dead slot, like the second of a `long` or `double`, is
    /// [`Node::NONE`].
    pub fn state_values(&self, state: State) -> &[Node] {
        &self.pool[self.states[state].values.range()]
    }

    pub fn state_values_mut(&mut self, state: State) -> &mut [Node] {
        &mut self.pool[self.states[state].values.range()]
    }

    pub fn state_locals(&self, state: State) -> &[Node] {
        &self.state_values(state)[..self.states[state].locals as usize]
    }

    pub fn state_stack(&self, state: State) -> &[Node] {
        let data = &self.states[state];
        &self.state_values(state)[data.locals as usize..][..data.stack as usize]
    }

    /// The locked objects, oldest first; a synchronized method's own comes first. The lock of a virtual object was
    /// never taken, so deoptimization takes it.
    pub fn state_locks(&self, state: State) -> &[Node] {
        let data = &self.states[state];
        &self.state_values(state)[data.locals as usize + data.stack as usize..]
    }

    /// `state` and its callers, innermost first.
    pub fn frames(&self, state: State) -> impl Iterator<Item = State> + '_ {
        std::iter::successors(Some(state), |&frame| self.states[frame].caller)
    }

    /// Visits each computed value that `state` keeps alive, through callers and virtual objects, maybe repeatedly.
    /// Constants are left out.
    pub fn for_each_state_value(&self, state: State, mut visit: impl FnMut(Node)) {
        let mut objects = smallvec::SmallVec::<[Node; 16]>::new();
        let mut see = |value: Node, objects: &mut smallvec::SmallVec<[Node; 16]>| match self.op(value) {
            Op::Virtual(_) if !objects.contains(&value) => objects.push(value),
            op if op.is_floating() => {}
            _ => visit(value),
        };
        for frame in self.frames(state) {
            self.state_values(frame).iter().for_each(|&value| see(value, &mut objects));
        }
        let mut next = 0;
        while let Some(&object) = objects.get(next) {
            self.inputs(object).iter().for_each(|&value| see(value, &mut objects));
            next += 1;
        }
    }
}
