//! Begins a trip with the floating-point arithmetic that leads to the next, such as the turning of an FFT's factor.
//!
//! Of the instructions that wait for one value, a CPU starts the oldest first. Source code mostly steps its variables
//! last, so the one chain that limits the loop's speed would wait for all the other users.

use smallvec::SmallVec;

use crate::ir::*;

/// Each may keep one more register busy.
const MOST_NODES: usize = 12;

type Chain = SmallVec<[Node; MOST_NODES]>;

/// Says whether any loop was ordered anew.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    for (id, data) in cfg.loops.iter().filter(|(_, data)| data.is_innermost) {
        if let Some(chain) = chain_of(graph, cfg, id).filter(|chain| has_rivals(graph, cfg, id, chain)) {
            cfg.blocks_of(id).iter().for_each(|&block| graph[block].nodes.retain(|node| !chain.contains(node)));
            chain.iter().for_each(|&node| graph.set_block(node, data.header));
            // A poll's state has the old values, and need not keep the new ones too.
            let start = graph[data.header].nodes.iter().take_while(|&&node| graph.op(node) == Op::Poll).count();
            graph[data.header].nodes.insert_from_slice(start, &chain);
            is_changed = true;
        }
    }
    is_changed
}

fn is_in_vector_register(graph: &Graph, node: Node) -> bool {
    matches!(graph.kind(node), Kind::Float | Kind::Double | Kind::Vector(_))
}

/// In order, the nodes of the recurrences that take more than one operation, and need only phis and invariants.
fn chain_of(graph: &Graph, cfg: &Cfg, id: Loop) -> Option<Chain> {
    let header = cfg.loops[id].header;
    let [_, latch] = graph[header].preds[..] else { return None };
    let mut chain = Chain::new();
    for &phi in graph[header].phis.iter().filter(|&&phi| is_in_vector_register(graph, phi)) {
        let mut longer = chain.clone();
        if (Search { graph, cfg, id, latch }).add(graph.input(phi, 1), &mut longer, 0).is_some_and(|depth| depth > 1) {
            chain = longer;
        }
    }
    (!chain.is_empty()).then_some(chain)
}

struct Search<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    id: Loop,
    latch: Block,
}

impl Search<'_> {
    /// Adds the node after its inputs. Gives the number of operations that lead to it, if it may be part of a chain.
    fn add(&self, node: Node, chain: &mut Chain, users: usize) -> Option<usize> {
        let (graph, block) = (self.graph, self.graph.block_of(node));
        let is_given = graph.op(node) == Op::Phi && block == self.cfg.loops[self.id].header;
        if is_given || !self.cfg.contains(self.id, block) {
            return Some(0);
        }
        let may_move = graph.is_pure(node) && is_in_vector_register(graph, node);
        (may_move && users < 4 && self.cfg.dominators.dominates(block, self.latch)).then_some(())?;
        let mut inputs = graph.inputs(node).iter();
        let depth = inputs.try_fold(0, |depth, &input| Some(self.add(input, chain, users + 1)?.max(depth)))?;
        chain.extend((!chain.contains(&node)).then_some(node));
        (chain.len() <= MOST_NODES).then_some(depth + 1)
    }
}

/// Whether other arithmetic that waits for the same phis comes before the chain.
fn has_rivals(graph: &Graph, cfg: &Cfg, id: Loop, chain: &Chain) -> bool {
    let header = &graph[cfg.loops[id].header];
    let is_shared =
        |input: &Node| header.phis.contains(input) && chain.iter().any(|&it| graph.inputs(it).contains(input));
    let mut before =
        cfg.blocks_of(id).iter().flat_map(|&block| &graph[block].nodes).take_while(|node| !chain.contains(node));
    before.any(|&node| is_in_vector_register(graph, node) && graph.inputs(node).iter().any(is_shared))
}
