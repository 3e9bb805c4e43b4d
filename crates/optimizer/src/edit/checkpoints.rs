//! Finds the state that a guard or an allocation may use at a given place, if there is one.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

/// The usable state after `node`, given the one before it.
pub fn after(graph: &Graph, node: Node, before: Option<State>) -> Option<State> {
    match graph.op(node) {
        Op::Checkpoint => graph.state(node),
        _ => before.filter(|_| !graph.has_side_effect(node)),
    }
}

/// The usable state at the start and at the end of each block.
pub struct Checkpoints(SecondaryMap<Block, [Option<State>; 2]>);

impl Checkpoints {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut states = SecondaryMap::<Block, [Option<State>; 2]>::with_capacity(graph.block_count());
        for &block in &cfg.order {
            // A back edge has no state yet, so none passes a loop's header.
            let inherited = graph[block].preds.iter().map(|&pred| states[pred][1]).reduce(|a, b| a.filter(|_| a == b));
            let first = graph[block].nodes.iter().find(|&&node| !matches!(graph.op(node), Op::Anchor | Op::Value(_)));
            let own = first.filter(|&&node| graph.op(node) == Op::Checkpoint).and_then(|&node| graph.state(node));
            let start = own.or(inherited.flatten());
            states[block] = [start, graph[block].nodes.iter().fold(start, |state, &node| after(graph, node, state))];
        }
        Self(states)
    }

    /// It may name the block's phis, and the values that are made of them.
    pub fn at_start(&self, block: Block) -> Option<State> {
        self.0[block][0]
    }

    pub fn at_end(&self, block: Block) -> Option<State> {
        self.0[block][1]
    }
}
