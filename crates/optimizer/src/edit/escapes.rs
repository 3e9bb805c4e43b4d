//! Estimates how often each object is needed as a pointer.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

/// For each call of the method. A test for null needs no pointer, and neither does an input that `is_harmless` accepts,
/// given its user and its number.
pub fn count_escapes(graph: &Graph, cfg: &Cfg, is_harmless: impl Fn(Node, usize) -> bool) -> SecondaryMap<Node, f32> {
    let mut escapes = SecondaryMap::<Node, f32>::with_capacity(graph.node_count());
    for &block in &cfg.order {
        for node in graph.all_nodes(block) {
            let (op, inputs) = (graph.op(node), graph.inputs(node));
            let tests_for_null = matches!(op, Op::Guard(..) | Op::Branch(_) | Op::Select(_)) && inputs[1] == Node::NULL;
            let tested_inputs = if tests_for_null { 2 } else { 0 };
            for (index, &input) in inputs.iter().enumerate().skip(tested_inputs) {
                if graph.kind(input) == Kind::Ref && !is_harmless(node, index) {
                    let place = if op == Op::Phi { graph[block].preds[index] } else { block };
                    escapes[graph.uncast(input)] += cfg.frequency(place);
                }
            }
        }
    }
    escapes
}
