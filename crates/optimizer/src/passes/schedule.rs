//! Gives each pure node its final place: out of the loops that it does not depend on, and down into the branches that
//! need it. A node that gains nothing by moving stays where it is.

use cranelift_entity::{EntitySet, SecondaryMap};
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
    let earliest = earliest_blocks(graph, cfg);
    let mut latest = SecondaryMap::<Node, Option<Block>>::with_capacity(graph.node_count());
    let use_in = |latest: &mut SecondaryMap<Node, Option<Block>>, value: Node, block: Block| {
        if earliest[value].is_some() {
            latest[value] = Some(latest[value].map_or(block, |other| cfg.dominators.common(other, block)));
        }
    };
    for &block in &cfg.order {
        for &phi in &graph[block].phis {
            graph.inputs(phi).iter().zip(&graph[block].preds).for_each(|(&it, &pred)| use_in(&mut latest, it, pred));
        }
    }
    let mut arrivals = SecondaryMap::<Block, Vec<Node>>::new();
    let mut moved = EntitySet::<Node>::with_capacity(graph.node_count());
    for &block in cfg.order.iter().rev() {
        let mut last_state = None;
        for index in (0..=graph[block].nodes.len()).rev() {
            let node = graph[block].nodes.get(index).copied().unwrap_or(graph[block].end);
            let home = earliest[node].zip(latest[node]).map_or(block, |range| best_block(graph, cfg, block, range));
            if home != block {
                graph.set_block(node, home);
                arrivals[home].push(node);
                moved.insert(node);
            }
            graph.inputs(node).iter().for_each(|&input| use_in(&mut latest, input, home));
            if let Some(state) = graph.state(node).filter(|&state| last_state.replace(state) != Some(state)) {
                graph.for_each_state_value(state, |value| use_in(&mut latest, value, block));
            }
        }
    }
    let mut waiting = hashbrown::HashSet::new();
    for &block in &cfg.order {
        graph[block].nodes.retain(|node| !moved.contains(*node));
        if !arrivals[block].is_empty() {
            waiting.extend(&arrivals[block]);
            place_arrivals(graph, block, &arrivals[block], &mut waiting);
        }
    }
    graph.stage = Stage::Scheduled;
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
        if block == earliest || cfg.loop_of(block).is_none() && cfg.loop_of(own).is_none() && block == own {
            return best;
        }
        block = match cfg.loop_of(block) {
            Some(id) if !cfg.contains(id, earliest) => graph[cfg.loops[id].header].preds[0],
            _ => cfg.dominators.parent(block),
        };
        if cfg.loop_of(block).is_none() && cfg.frequency(block) >= least && cfg.dominators.dominates(block, own) {
            return best;
        }
    }
}

/// Puts each node that has moved here just before its first use, or else last.
fn place_arrivals(graph: &mut Graph, block: Block, arrivals: &[Node], waiting: &mut hashbrown::HashSet<Node>) {
    let stayed = std::mem::take(&mut graph[block].nodes);
    let mut nodes = SmallVec::with_capacity(stayed.len() + arrivals.len());
    let mut stack = Vec::new();
    let count = stayed.len();
    for (index, node) in stayed.into_iter().chain(arrivals.iter().rev().copied()).enumerate() {
        if index >= count && !waiting.remove(&node) {
            continue;
        }
        stack.push((node, false));
        while let Some((node, is_ready)) = stack.pop() {
            if is_ready {
                nodes.push(node);
                continue;
            }
            let mut next = graph.inputs(node).iter().copied().find(|&it| waiting.contains(&it));
            if let (None, Some(state)) = (next, graph.state(node)) {
                graph.for_each_state_value(state, |it| {
                    next = next.or(waiting.contains(&it).then_some(it));
                });
            }
            stack.push((node, next.is_none()));
            if let Some(next) = next {
                waiting.remove(&next);
                stack.push((next, false));
            }
        }
    }
    graph[block].nodes = nodes;
}
