//! Makes and reads frame states.

use crate::ir::*;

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

    /// The speculation with this reason at the state's own instruction.
    pub fn speculation_at(&self, state: State, reason: Reason) -> Speculation {
        let StateData { method, bci, .. } = self.states[state];
        Speculation { method, bci: bci as u16, reason }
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

    /// Whether `is_wanted` accepts one of the values that [`for_each_state_value`](Self::for_each_state_value) visits.
    pub fn any_state_value(&self, state: State, is_wanted: impl Fn(Node) -> bool) -> bool {
        let mut is_found = false;
        self.for_each_state_value(state, |value| is_found |= is_wanted(value));
        is_found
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
