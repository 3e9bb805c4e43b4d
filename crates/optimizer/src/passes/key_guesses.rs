//! Shortens the wait for a key in a search of flat values, such as a heap's, where each trip needs the choice of the last.
//!
//! A value must be loaded whole, and taking a number out of a vector takes as long again. So the number is also loaded by
//! itself, and stands in for the lane unless another thread has made them differ. `Select(Eq) guess lane guess lane` says
//! so: it is the lane, but a back end may give the guess before it has compared them.

use smallvec::SmallVec;

use super::narrow_loads::lane_in_memory;
use crate::ir::*;

const MAX_DEPTH: u32 = 3;

/// The graph must be lowered. Says whether there was any such search.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut keys = SmallVec::<[Node; 4]>::new();
    for data in cfg.loops.values().filter(|data| data.is_innermost) {
        let nexts = graph[data.header].phis.iter().flat_map(|&phi| &graph.inputs(phi)[1..]);
        for &choice in nexts.filter(|&&next| matches!(graph.op(next), Op::Select(_))) {
            let operands = &graph.inputs(choice)[..2];
            operands.iter().for_each(|&operand| find_keys(graph, cfg, operand, 0, &mut keys));
        }
    }
    keys.retain(|key| waits_for_choice(graph, cfg, *key));
    keys.iter().for_each(|&key| guess(graph, key));
    !keys.is_empty()
}

fn find_keys(graph: &Graph, cfg: &Cfg, node: Node, depth: u32, keys: &mut SmallVec<[Node; 4]>) {
    let is_merge = graph.op(node) == Op::Phi && cfg.loop_at(graph.block_of(node)).is_none();
    if graph.kind(node).is_integer() && lane_in_memory(graph, node).is_some() {
        keys.extend(Some(node).filter(|node| !keys.contains(node)));
    } else if depth < MAX_DEPTH && (is_merge || graph.op(node) == Op::Unary(UnaryOp::Convert)) {
        graph.inputs(node).iter().for_each(|&input| find_keys(graph, cfg, input, depth + 1, keys));
    }
}

/// Whether the key's index follows from a selection. In a search for a minimum it is known long before.
fn waits_for_choice(graph: &Graph, cfg: &Cfg, key: Node) -> bool {
    const MAX_STEPS: usize = 24;
    let mut pending = SmallVec::<[Node; 8]>::from_slice(&[graph.input(graph.input(key, 0), 1)]);
    let is_selected = |phi: Node| graph.inputs(phi)[1..].iter().any(|&next| matches!(graph.op(next), Op::Select(_)));
    for _ in 0..MAX_STEPS {
        let Some(node) = pending.pop() else { break };
        match graph.op(node) {
            Op::Unary(_) | Op::Binary(_) => pending.extend_from_slice(graph.inputs(node)),
            Op::Phi if cfg.loop_at(graph.block_of(node)).is_some() && is_selected(node) => return true,
            _ => {}
        }
    }
    false
}

fn guess(graph: &mut Graph, key: Node) {
    let (vector, mem) = (graph.input(key, 0), lane_in_memory(graph, key).expect("a key"));
    let (kind, address) = (graph.kind(key), [graph.input(vector, 0), graph.input(vector, 1)]);
    let (guess, lane) = (graph.add(Op::Load(mem), kind, mem.access.stamp(), &address), graph.duplicate(key));
    graph.redefine(key, Op::Select(Cond::Eq), kind, graph.stamp(key), &[guess, lane, guess, lane]);
    for (before, new) in [(vector, guess), (key, lane)] {
        let block = graph.block_of(before);
        let place = graph[block].nodes.iter().position(|&node| node == before).expect("it is in its block");
        graph.set_block(new, block);
        graph[block].nodes.insert(place, new);
    }
}
