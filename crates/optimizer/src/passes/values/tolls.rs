//! Removes the tolls on loads from adaptive arrays whose values are not boxed after all. The builder adds one to each.

use hashbrown::HashMap;

use crate::context::Context;
use crate::ir::{Cfg, Graph, Node, Op, Position, Reason};

/// A load pays if its value is boxed at least this often.
const LEAST_SHARE: f32 = 0.5;

/// `boxed` has the values that will be allocated, with how often. Says whether there were tolls.
pub fn waive(cx: &Context, graph: &mut Graph, cfg: &Cfg, boxed: impl Iterator<Item = (Node, f32)>) -> bool {
    let is_toll = |graph: &Graph, node| matches!(graph.op(node), Op::Guard(_, it) if it.reason == Reason::Boxing);
    let mut balances = HashMap::<Position, f32>::new();
    for &block in &cfg.order {
        for &node in graph[block].nodes.iter().filter(|&&node| is_toll(graph, node)) {
            *balances.entry(graph.position(node)).or_default() -= LEAST_SHARE * cfg.frequency(block);
        }
    }
    if balances.is_empty() {
        return false;
    }
    for (value, frequency) in boxed {
        let at_most = cfg.frequency(graph.block_of(value));
        balances.entry(graph.position(value)).and_modify(|balance| *balance += frequency.min(at_most));
    }
    let payment = Op::Store(cx.credit().ordered(crate::ir::Order::Initializing));
    for &block in &cfg.order {
        let mut nodes = std::mem::take(&mut graph[block].nodes);
        let is_waived = |graph: &Graph, node| balances.get(&graph.position(node)).is_none_or(|&balance| balance <= 0.0);
        nodes.retain(|&mut node| graph.op(node) != payment || !is_waived(graph, node));
        for &node in &nodes {
            if is_toll(graph, node) && is_waived(graph, node) {
                graph.set_op(node, Op::Anchor);
                graph.set_inputs(node, &[]);
                graph.set_state(node, None);
            }
        }
        graph[block].nodes = nodes;
    }
    true
}
