//! Each node is in one place that suits it, and its inputs are computed on every way there.

use cranelift_entity::SecondaryMap;

use super::{Checked, Culprit, Fault, Rule};
use crate::ir::*;

fn require(holds: bool, what: &'static str, culprit: impl Into<Culprit>) -> Checked {
    Rule::Places.require(holds, what, culprit)
}

/// A block, and how many of its phis and nodes have run.
pub type Point = (Block, usize);

/// Where each node is.
pub struct Places(SecondaryMap<Node, Option<Point>>);

impl Places {
    pub fn check(graph: &Graph, cfg: &Cfg) -> Result<Self, Fault> {
        let mut places = Self(SecondaryMap::with_capacity(graph.node_count()));
        for &block in &cfg.order {
            for (index, node) in graph.all_nodes(block).enumerate() {
                require(places.0[node].replace((block, index)).is_none(), "a node is in two places", node)?;
                require(graph.block_of(node) == block, "a node names another block than its own", node)?;
                check_position(graph, node, (block, index))?;
            }
        }
        for node in cfg.nodes(graph) {
            places.check_uses(graph, cfg, node)?;
        }
        Ok(places)
    }

    /// The point just before a node that is in a block.
    pub fn of(&self, node: Node) -> Point {
        self.0[node].expect("the node is in a block")
    }

    /// Where `user` takes its input with this number. For a phi that is the end of a predecessor.
    pub fn of_use(&self, graph: &Graph, user: Node, number: usize) -> Point {
        if graph.op(user) != Op::Phi {
            return self.of(user);
        }
        let pred = graph[graph.block_of(user)].preds[number];
        self.of(graph[pred].end)
    }

    fn is_available(&self, cfg: &Cfg, value: Node, (block, index): Point) -> bool {
        match self.0[value] {
            Some((home, at)) if home == block => at < index,
            Some((home, _)) => cfg.dominators.dominates(home, block),
            None => false,
        }
    }

    fn check_uses(&self, graph: &Graph, cfg: &Cfg, node: Node) -> Checked {
        for (number, &input) in graph.inputs(node).iter().enumerate() {
            let op = graph.op(input);
            require(!matches!(op, Op::Virtual(_)), "a virtual object is used outside a state", (node, input))?;
            let is_available = op.is_floating() || self.is_available(cfg, input, self.of_use(graph, node, number));
            require(is_available, "an input is not available", (node, input))?;
        }
        let Some(state) = graph.state(node) else { return Ok(()) };
        let mut missing = None;
        graph.for_each_state_value(state, |value| {
            // A value that is made of phis is in its own state, and so are its neighbours.
            let is_neighbour = matches!(graph.op(value), Op::Value(_)) && graph.block_of(value) == graph.block_of(node);
            if !is_neighbour && !self.is_available(cfg, value, self.of(node)) {
                missing = Some(value);
            }
        });
        missing.map_or(Ok(()), |value| require(false, "a value of a state is not available", (node, value)))
    }
}

fn check_position(graph: &Graph, node: Node, (block, index): Point) -> Checked {
    let BlockData { phis, nodes, end, preds, .. } = &graph[block];
    let op = graph.op(node);
    require(!op.is_floating(), "a constant is in a block", node)?;
    require((op == Op::Phi) == (index < phis.len()), "phis do not come first", node)?;
    require(op.is_end() == (node == *end), "an end is in the middle of a block", node)?;
    let catches =
        |node: Node| matches!(graph.op(node), Op::Call(id) if graph.calls[id].on_exception == OnException::Catch);
    let earlier = || graph.all_nodes(block).take(index).map(|other| graph.op(other));
    match op {
        Op::Phi => require(graph.inputs(node).len() == preds.len(), "a phi lacks an input for each predecessor", node),
        Op::Parameter(_) => {
            let is_first = earlier().all(|op| matches!(op, Op::Parameter(_) | Op::Anchor));
            require(block == Block::ENTRY && is_first, "a parameter is not at the start of the entry", node)
        }
        Op::Exception => {
            let follows_throw = |&pred: &Block| graph.op(graph[pred].end) == Op::Catch && graph[pred].succs[1] == block;
            let is_first = earlier().all(|op| matches!(op, Op::Phi | Op::Anchor));
            require(is_first && preds.first().is_some_and(follows_throw), "an exception does not follow a catch", node)
        }
        Op::Catch => require(nodes.last().is_some_and(|&last| catches(last)), "a catch does not follow its call", node),
        _ if catches(node) => {
            require(nodes.last() == Some(&node) && graph.op(*end) == Op::Catch, "a call lacks its catch", node)
        }
        _ => Ok(()),
    }
}
