//! Copies nodes and states, each with the copies of its inputs.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::ir::*;

pub type Values = SmallVec<[Node; 8]>;

/// What stands for each node in one copy. A node that has no entry stands for itself.
#[derive(Default)]
pub struct Copier {
    nodes: HashMap<Node, Node>,
    states: HashMap<State, State>,
    /// The copy runs at another time than the original, so it shares no state with it.
    is_other_trip: bool,
}

impl Copier {
    /// For the trip that starts with these values of the header's phis.
    pub fn entering(graph: &Graph, header: Block, values: &[Node]) -> Self {
        let nodes = graph[header].phis.iter().copied().zip(values.iter().copied()).collect();
        Self { nodes, states: HashMap::new(), is_other_trip: true }
    }

    pub fn insert(&mut self, original: Node, copy: Node) {
        self.nodes.insert(original, copy);
    }

    pub fn get(&self, node: Node) -> Node {
        self.nodes.get(&node).copied().unwrap_or(node)
    }

    /// What the phis of `block` take from its predecessor number `index`.
    pub fn phi_inputs(&self, graph: &Graph, block: Block, index: usize) -> Values {
        graph[block].phis.iter().map(|&phi| self.get(graph.input(phi, index))).collect()
    }

    fn state_value(&mut self, graph: &mut Graph, value: Node) -> Node {
        if !matches!(graph.op(value), Op::Virtual(_)) || self.nodes.contains_key(&value) {
            return self.get(value);
        }
        // It is known before its fields are, as they may lead back to it.
        let copy = graph.duplicate(value);
        self.insert(value, copy);
        for index in 0..graph.inputs(copy).len() {
            graph.inputs_mut(copy)[index] = self.state_value(graph, graph.input(copy, index));
        }
        copy
    }

    pub fn state(&mut self, graph: &mut Graph, state: State) -> State {
        if let Some(&copy) = self.states.get(&state) {
            return copy;
        }
        let caller = graph.states[state].caller.map(|caller| self.state(graph, caller));
        let mut values = SmallVec::<[Node; 16]>::from_slice(graph.state_values(state));
        values.iter_mut().for_each(|value| *value = self.state_value(graph, *value));
        let is_same = caller == graph.states[state].caller && values[..] == *graph.state_values(state);
        let is_other_moment = self.is_other_trip && graph.states[state].resume == Resume::Before;
        let copy = if is_same && !is_other_moment { state } else { graph.copy_state(state, caller, &values) };
        self.states.insert(state, copy);
        copy
    }

    /// A copy that is in no block yet.
    pub fn node(&mut self, graph: &mut Graph, node: Node) -> Node {
        let copy = graph.duplicate(node);
        self.connect(graph, copy);
        self.insert(node, copy);
        copy
    }

    /// Makes a duplicate use the copies of its inputs and its state.
    pub fn connect(&mut self, graph: &mut Graph, copy: Node) {
        graph.inputs_mut(copy).iter_mut().for_each(|input| *input = self.get(*input));
        let state = graph.state(copy).map(|state| self.state(graph, state));
        graph.set_state(copy, state);
    }

    /// Ends `from` with a jump to where the closed exit `exit` leads, with this copy's values.
    pub fn leave(&self, graph: &mut Graph, from: Block, exit: Block) {
        let merge = graph[exit].succs[0];
        let values = self.phi_inputs(graph, merge, graph.pred_index(merge, exit));
        jump_with(graph, from, merge, &values);
    }
}

/// Ends `from` with a jump that gives the phis of `to` these values.
pub fn jump_with(graph: &mut Graph, from: Block, to: Block, values: &[Node]) {
    graph.jump(from, to);
    for (index, &value) in values.iter().enumerate() {
        graph.push_input(graph[to].phis[index], value);
    }
}

/// A block without predecessors, with phis like those of `model` that have no inputs yet.
pub fn block_like(graph: &mut Graph, model: Block) -> Block {
    let block = graph.add_block();
    for phi in graph[model].phis.clone() {
        graph.add_phi(block, graph.kind(phi), graph.stamp(phi), &[]);
    }
    block
}
