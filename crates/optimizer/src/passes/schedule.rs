//! Gives each pure node its final place: out of the loops that it does not depend on, and down into the branches that
//! need it. A node that gains nothing by moving stays where it is.

use cranelift_entity::{EntitySet, SecondaryMap};
use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::ir::*;

/// A node moves only to a block that runs at most this often, relative to its own.
const WORTHWHILE: f32 = 0.8;

/// Narrow references must not cross a safepoint, so what makes or takes one keeps its place. So does what takes an
/// opaque load, which may give the address of a lent value or tell it from an object.
fn is_movable(graph: &Graph, node: Node) -> bool {
    graph.is_pure(node)
        && graph.kind(node) != Kind::Narrow
        && graph.inputs(node).iter().all(|&input| graph.kind(input) != Kind::Narrow && !is_opaque(graph, input))
}

fn is_opaque(graph: &Graph, node: Node) -> bool {
    matches!(graph.op(node), Op::Load(mem) if mem.order == Order::Opaque)
}

/// The graph must have no dead nodes.
pub fn run(graph: &mut Graph, cfg: &Cfg) {
    let mut bounds = Bounds::new(graph, cfg);
    let mut arrivals = SecondaryMap::<Block, Vec<Node>>::new();
    let mut moved = EntitySet::<Node>::with_capacity(graph.node_count());
    // Backwards, so that all uses of a node have their places before it gets its own.
    for &block in cfg.order.iter().rev() {
        let mut last_state = None;
        for index in (0..=graph[block].nodes.len()).rev() {
            let node = graph[block].nodes.get(index).copied().unwrap_or(graph[block].end);
            let home = bounds.of(node).map_or(block, |range| best_block(graph, cfg, block, range));
            if home != block {
                graph.set_block(node, home);
                arrivals[home].push(node);
                moved.insert(node);
            }
            graph.inputs(node).iter().for_each(|&input| bounds.note_use(cfg, input, home));
            if let Some(state) = graph.state(node).filter(|&state| last_state != Some(state)) {
                last_state = Some(state);
                graph.for_each_state_value(state, |value| bounds.note_use(cfg, value, block));
            }
        }
    }
    let mut waiting = HashSet::new();
    for &block in &cfg.order {
        graph[block].nodes.retain(|node| !moved.contains(*node));
        if !arrivals[block].is_empty() {
            waiting.extend(&arrivals[block]);
            place_arrivals(graph, block, &arrivals[block], &mut waiting);
        }
    }
    graph.stage = Stage::Scheduled;
}

/// The blocks between which each movable node may run.
struct Bounds {
    earliest: SecondaryMap<Node, Option<Block>>,
    /// The common dominator of the uses that are known so far.
    latest: SecondaryMap<Node, Option<Block>>,
}

impl Bounds {
    /// It starts with the uses by phis.
    fn new(graph: &Graph, cfg: &Cfg) -> Self {
        let latest = SecondaryMap::with_capacity(graph.node_count());
        let mut bounds = Self { earliest: earliest_blocks(graph, cfg), latest };
        for &block in &cfg.order {
            for &phi in &graph[block].phis {
                for (&input, &pred) in graph.inputs(phi).iter().zip(&graph[block].preds) {
                    bounds.note_use(cfg, input, pred);
                }
            }
        }
        bounds
    }

    fn of(&self, node: Node) -> Option<(Block, Block)> {
        self.earliest[node].zip(self.latest[node])
    }

    fn note_use(&mut self, cfg: &Cfg, value: Node, block: Block) {
        if self.earliest[value].is_some() {
            self.latest[value] = Some(self.latest[value].map_or(block, |other| cfg.dominators.common(other, block)));
        }
    }
}

/// For each movable node, the first block in which its inputs are available.
fn earliest_blocks(graph: &Graph, cfg: &Cfg) -> SecondaryMap<Node, Option<Block>> {
    let mut earliest = SecondaryMap::<Node, Option<Block>>::with_capacity(graph.node_count());
    for &node in cfg.order.iter().flat_map(|&block| &graph[block].nodes).filter(|&&node| is_movable(graph, node)) {
        let inputs = graph.inputs(node).iter().map(|&input| earliest[input].unwrap_or(graph.block_of(input)));
        earliest[node] = Some(inputs.max_by_key(|&block| cfg.dominators.depth(block)).unwrap_or(Block::ENTRY));
    }
    earliest
}

/// Walks up the dominators from `latest` to `earliest`, for the block that runs least often.
fn best_block(graph: &Graph, cfg: &Cfg, own: Block, (earliest, latest): (Block, Block)) -> Block {
    // Nothing fits between a call and its `Catch`.
    let is_open = |block: Block| graph.op(graph[block].end) != Op::Catch;
    let may_stay = cfg.dominators.dominates(own, latest);
    let mut best = if may_stay { own } else { latest };
    let mut least = cfg.frequency(best) * WORTHWHILE;
    let mut block = latest;
    loop {
        if cfg.frequency(block) < least && is_open(block) {
            (best, least) = (block, cfg.frequency(block) * WORTHWHILE);
        }
        // Outside loops, no dominator runs less often.
        if block == earliest || block == own && cfg.loop_of(own).is_none() {
            return best;
        }
        block = match cfg.loop_of(block) {
            Some(id) if !cfg.contains(id, earliest) => graph[cfg.loops[id].header].preds[0],
            _ => cfg.dominators.parent(block),
        };
        let gains_nothing = cfg.loop_of(block).is_none() && cfg.frequency(block) >= least;
        if gains_nothing && cfg.dominators.dominates(block, own) {
            return best;
        }
    }
}

/// Puts each node that has moved here just before its first use, or else last.
fn place_arrivals(graph: &mut Graph, block: Block, arrivals: &[Node], waiting: &mut HashSet<Node>) {
    let stayed = std::mem::take(&mut graph[block].nodes);
    let mut nodes = SmallVec::with_capacity(stayed.len() + arrivals.len());
    // Each node on it waits for the one above it.
    let mut stack = Vec::new();
    let mut place = |node: Node, waiting: &mut HashSet<Node>| {
        stack.push(node);
        while let Some(&top) = stack.last() {
            match waiting_operand(graph, top, waiting) {
                Some(operand) => {
                    waiting.remove(&operand);
                    stack.push(operand);
                }
                None => nodes.extend(stack.pop()),
            }
        }
    };
    for node in stayed {
        place(node, waiting);
    }
    for &node in arrivals.iter().rev() {
        if waiting.remove(&node) {
            place(node, waiting);
        }
    }
    graph[block].nodes = nodes;
}

/// The first input, or else value of its state, that has moved to the node's block and has no place there yet.
fn waiting_operand(graph: &Graph, node: Node, waiting: &HashSet<Node>) -> Option<Node> {
    let mut first = graph.inputs(node).iter().copied().find(|input| waiting.contains(input));
    if let (None, Some(state)) = (first, graph.state(node)) {
        graph.for_each_state_value(state, |value| {
            if first.is_none() && waiting.contains(&value) {
                first = Some(value);
            }
        });
    }
    first
}
