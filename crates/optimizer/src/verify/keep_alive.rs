//! The object of a `KeepAlive` outlives every safepoint before it. One graph cannot break that, but a pass can, so this
//! compares the graphs before and after.

use hashbrown::HashSet;

use super::{Fault, Rule};
use crate::ir::*;

/// Which objects a graph keeps alive across which safepoints.
pub struct KeptAlive {
    pairs: HashSet<(Node, Node)>,
    /// Each block with its successors.
    edges: Vec<(Block, Vec<Block>)>,
}

impl KeptAlive {
    /// `None` if the graph has no `KeepAlive`.
    pub fn of(graph: &Graph, cfg: &Cfg) -> Option<Self> {
        let pairs = kept_pairs(graph, cfg, &[]);
        (!pairs.is_empty()).then(|| Self { pairs, edges: edges(graph, cfg) })
    }

    /// Checks the same graph after a pass. One that changes edges may have shown that a `KeepAlive` is never reached.
    pub fn check(&self, graph: &Graph, cfg: &Cfg) -> Result<(), Fault> {
        if edges(graph, cfg) != self.edges {
            return Ok(());
        }
        let nodes: Vec<Node> = cfg.nodes(graph).collect();
        let initializes = |node: &Node| matches!(graph.op(*node), Op::Store(Mem { order: Order::Initializing, .. }));
        let stores: Vec<Node> = nodes.iter().copied().filter(initializes).collect();
        let kept = kept_pairs(graph, cfg, &stores);
        for (position, &safepoint) in nodes.iter().enumerate().filter(|(_, node)| graph.is_safepoint(**node)) {
            let objects = self.pairs.iter().filter(|pair| pair.0 == safepoint).map(|pair| pair.1);
            // An object that is now made later, or never, needs no keeping.
            for object in objects.filter(|object| nodes[..position].contains(object)) {
                let exists = cfg.dominators.dominates(graph.block_of(object), graph.block_of(safepoint));
                let is_kept = !exists || kept.contains(&(safepoint, object));
                Rule::KeepAlive.require(is_kept, "an object no longer outlives a safepoint", (safepoint, object))?;
            }
        }
        Ok(())
    }
}

fn edges(graph: &Graph, cfg: &Cfg) -> Vec<(Block, Vec<Block>)> {
    cfg.order.iter().map(|&block| (block, graph[block].succs.to_vec())).collect()
}

/// Each safepoint with each object that exists there and has a `KeepAlive` ahead. What one of `stores` puts into
/// such an object counts too, as the box of a value keeps its parts.
fn kept_pairs(graph: &Graph, cfg: &Cfg, stores: &[Node]) -> HashSet<(Node, Node)> {
    let (mut pairs, mut visited) = (HashSet::new(), HashSet::new());
    // Each object, with a block and the number of its nodes that it outlives.
    let mut pending = Vec::new();
    for &block in &cfg.order {
        for (index, &node) in graph[block].nodes.iter().enumerate().filter(|it| graph.op(*it.1) == Op::KeepAlive) {
            pending.push((graph.input(node, 0), block, index));
        }
    }
    while let Some((object, block, count)) = pending.pop() {
        let object = graph.uncast(object);
        if let Op::Value(_) = graph.op(object) {
            // A value may be taken apart, so the references in it count.
            let references = graph.inputs(object).iter().filter(|&&part| graph.kind(part) == Kind::Ref);
            pending.extend(references.map(|&part| (part, block, count)));
            continue;
        }
        if graph.op(object).is_floating() {
            continue;
        }
        if !visited.insert((object, block, count)) {
            continue;
        }
        let own_stores = stores.iter().filter(|&&store| graph.uncast(graph.input(store, 0)) == object);
        pending.extend(own_stores.map(|&store| (graph.input(store, 2), block, count)));
        let earlier = graph[block].nodes[..count].iter().rev().take_while(|&&node| node != object);
        pairs.extend(earlier.filter(|&&node| graph.is_safepoint(node)).map(|&safepoint| (safepoint, object)));
        if graph.block_of(object) != block {
            pending.extend(graph[block].preds.iter().map(|&pred| (object, pred, graph[pred].nodes.len())));
        }
    }
    pairs
}
