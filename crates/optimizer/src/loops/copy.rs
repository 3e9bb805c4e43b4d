//! Copies nodes, states and whole trips of a loop.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::body::{Body, make_anchor};
use crate::ir::*;

pub type Values = SmallVec<[Node; 8]>;

/// What stands for each node in one copy. A node that has no entry stands for itself.
#[derive(Default)]
pub struct Copier {
    nodes: HashMap<Node, Node>,
    states: HashMap<State, State>,
}

impl Copier {
    /// For the trip that starts with these values of the header's phis.
    pub fn entering(graph: &Graph, header: Block, values: &[Node]) -> Self {
        let nodes = graph[header].phis.iter().copied().zip(values.iter().copied()).collect();
        Self { nodes, states: HashMap::new() }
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
        let copy = if is_same { state } else { graph.copy_state(state, caller, &values) };
        self.states.insert(state, copy);
        copy
    }

    /// A copy that is in no block yet.
    pub fn node(&mut self, graph: &mut Graph, node: Node) -> Node {
        let copy = graph.duplicate(node);
        graph.inputs_mut(copy).iter_mut().for_each(|input| *input = self.get(*input));
        let state = graph.state(node).map(|state| self.state(graph, state));
        graph.set_state(copy, state);
        self.insert(node, copy);
        copy
    }

    /// Ends `from` with a jump to where the closed exit `exit` leads, with this copy's values.
    pub fn leave(&self, graph: &mut Graph, from: Block, exit: Block) {
        let merge = graph[exit].succs[0];
        let values = self.phi_inputs(graph, merge, graph.pred_index(merge, exit));
        jump_with(graph, from, merge, &values);
    }

    /// Continues `start`, which has no end, with one trip of a closed innermost loop that has one latch. Gives the block
    /// in which the trip is over, again without an end. The guard or branch `passed` is known to keep control in the
    /// loop, and is left out; so is the poll, unless `polls`.
    pub fn trip(&mut self, graph: &mut Graph, body: &Body, start: Block, passed: Node, polls: bool) -> Block {
        let copies: SmallVec<[Block; 8]> =
            body.blocks().iter().map(|&block| if block == body.header { start } else { graph.add_block() }).collect();
        let copy_of = |block: Block| copies[(body.cfg.position(block) - body.cfg.position(body.header)) as usize];
        let latch = body.latch(graph).expect("one latch");
        for (&block, &copy) in body.blocks().iter().zip(&copies) {
            if block != body.header {
                graph[copy].probability = graph[block].probability;
                graph[copy].preds = graph[block].preds.iter().map(|&pred| copy_of(pred)).collect();
                for phi in graph[block].phis.clone() {
                    let phi = self.node(graph, phi);
                    graph.set_block(phi, copy);
                    graph[copy].phis.push(phi);
                }
            }
            self.contents(graph, block, copy, polls);
            let end = graph[block].end;
            if block == latch {
                continue;
            }
            if end == passed {
                let stay = body.exit_test(graph, block).expect("a test of an exit").stay;
                graph.set_end(copy, Op::Jump, &[]);
                graph[copy].succs.push(copy_of(stay));
                continue;
            }
            graph[copy].end = self.node(graph, end);
            graph.set_block(graph[copy].end, copy);
            for succ in graph[block].succs.clone() {
                if body.contains(succ) {
                    graph[copy].succs.push(copy_of(succ));
                } else {
                    let exit = graph.add_successor(copy, graph[succ].probability);
                    self.contents(graph, succ, exit, false);
                    self.leave(graph, exit, succ);
                }
            }
        }
        if matches!(graph.op(passed), Op::Guard(..)) {
            make_anchor(graph, self.get(passed));
        }
        copy_of(latch)
    }

    fn contents(&mut self, graph: &mut Graph, from: Block, to: Block, polls: bool) {
        for index in 0..graph[from].nodes.len() {
            let node = graph[from].nodes[index];
            // Only a header's state is of use to later passes.
            let is_kept = match graph.op(node) {
                Op::Poll | Op::Checkpoint => polls,
                _ => true,
            };
            if is_kept {
                let copy = self.node(graph, node);
                graph.append(to, copy);
            }
        }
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

/// Cuts the way into a loop. Gives the preheader, which then has no end, and the first values of the phis.
pub fn detach(graph: &mut Graph, header: Block) -> (Block, Values) {
    let preheader = graph[header].preds[0];
    graph[preheader].succs.clear();
    graph[preheader].end = Node::NONE;
    (preheader, Copier::default().phi_inputs(graph, header, 0))
}

/// Makes `from`, which has no end, the way into a loop that was detached.
pub fn attach(graph: &mut Graph, from: Block, header: Block, values: &[Node]) {
    graph.set_end(from, Op::Jump, &[]);
    graph[from].succs.push(header);
    graph[header].preds[0] = from;
    for (index, &value) in values.iter().enumerate() {
        graph.inputs_mut(graph[header].phis[index])[0] = value;
    }
}
