//! Orders the terms of integer sums in loops so that fewer operations wait for the trip before.

mod scalars;
mod vectors;

use cranelift_entity::SecondaryMap;

use crate::ir::*;

type Uses = SecondaryMap<Node, u32>;

/// The graph must have no dead nodes. Says whether it changed.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    vectors::run(graph, cfg) | scalars::run(graph, cfg)
}

fn count_uses(graph: &Graph, cfg: &Cfg) -> Uses {
    let mut uses = Uses::new();
    for node in cfg.order.iter().flat_map(|&block| graph.all_nodes(block)) {
        graph.inputs(node).iter().for_each(|&input| uses[input] += 1);
        if let Some(state) = graph.state(node) {
            graph.for_each_state_value(state, |value| uses[value] += 1);
        }
    }
    uses
}
