//! Loads only the lane that is used of a vector, such as the null marker of a flat value.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

/// The graph must be lowered, and have no dead nodes. Gives false if no lane of a load is used.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let candidates: Vec<(Node, Mem)> =
        cfg.nodes(graph).filter_map(|node| Some((node, lane_in_memory(graph, node)?))).collect();
    if candidates.is_empty() {
        return false;
    }
    let mut uses = SecondaryMap::<Node, u32>::new();
    for node in cfg.nodes(graph) {
        graph.inputs(node).iter().for_each(|&input| uses[input] += 1);
        if let Some(state) = graph.state(node) {
            graph.for_each_state_value(state, |value| uses[value] += 1);
        }
    }
    for (extract, mem) in candidates {
        let vector = graph.input(extract, 0);
        if uses[vector] > 1 {
            continue;
        }
        let inputs = [graph.input(vector, 0), graph.input(vector, 1)];
        let scalar = graph.add(Op::Load(mem), graph.kind(extract), mem.access.stamp(), &inputs);
        let (block, user) = (graph.block_of(vector), graph.block_of(extract));
        graph.set_block(scalar, block);
        graph[block].nodes.iter_mut().filter(|node| **node == vector).for_each(|node| *node = scalar);
        graph[user].nodes.retain(|node| *node != extract);
        graph.replace(extract, scalar);
    }
    graph.apply_replacements();
    true
}

/// The access to just the lane that the node takes from a loaded vector.
pub fn lane_in_memory(graph: &Graph, node: Node) -> Option<Mem> {
    let Op::Vector(VectorOp::Extract(lane, index)) = graph.op(node) else { return None };
    let Op::Load(mem) = graph.op(graph.input(node, 0)) else { return None };
    let offset = mem.offset.checked_add((lane.size() * u32::from(index)) as i32)?;
    mem.is_plain().then_some(Mem { access: lane.into(), offset, ..mem })
}
