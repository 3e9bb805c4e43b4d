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
pub struct Checkpoints(SecondaryMap<Block, Ends>);

#[derive(Clone, Copy, Default)]
struct Ends {
    at_start: Option<State>,
    at_end: Option<State>,
}

impl Checkpoints {
    pub fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let mut states = SecondaryMap::<Block, Ends>::with_capacity(graph.block_count());
        for &block in &cfg.order {
            // A back edge has no state yet, so none passes a loop's header.
            let incoming = graph[block].preds.iter().map(|&pred| states[pred].at_end);
            let inherited = incoming.reduce(|a, b| if a == b { a } else { None });
            let first = graph[block].nodes.iter().find(|&&node| !matches!(graph.op(node), Op::Anchor | Op::Value(_)));
            let own = first.filter(|&&node| graph.op(node) == Op::Checkpoint).and_then(|&node| graph.state(node));
            let at_start = own.or(inherited.flatten());
            let at_end = graph[block].nodes.iter().fold(at_start, |state, &node| after(graph, node, state));
            states[block] = Ends { at_start, at_end };
        }
        Self(states)
    }

    /// It may name the block's phis, and the values that are made of them.
    pub fn at_start(&self, block: Block) -> Option<State> {
        self.0[block].at_start
    }

    pub fn at_end(&self, block: Block) -> Option<State> {
        self.0[block].at_end
    }
}
