//! Loads only the lane that is used of a vector, such as the null marker of a flat value.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

/// The graph must be lowered, and have no dead nodes. Gives false if no lane of a load is used.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let nodes = || cfg.order.iter().flat_map(|&block| graph.all_nodes(block));
    let candidates = nodes().filter_map(|node| match (graph.op(node), graph.inputs(node)) {
        (Op::Vector(VectorOp::Extract(lane, index)), &[vector]) => match graph.op(vector) {
            Op::Load(mem) if mem.is_plain() => {
                let offset = mem.offset.checked_add((lane.size() * u32::from(index)) as i32)?;
                Some((node, vector, Mem { access: lane.into(), offset, ..mem }))
            }
            _ => None,
        },
        _ => None,
    });
    let candidates: Vec<(Node, Node, Mem)> = candidates.collect();
    if candidates.is_empty() {
        return false;
    }
    let mut uses = SecondaryMap::<Node, u32>::new();
    for node in nodes() {
        graph.inputs(node).iter().for_each(|&input| uses[input] += 1);
        graph.state(node).into_iter().for_each(|state| graph.for_each_state_value(state, |value| uses[value] += 1));
    }
    for (extract, vector, mem) in candidates.into_iter().filter(|&(_, vector, _)| uses[vector] == 1) {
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
