//! Does an operation after a merge instead of on each way to it.
//!
//! A test of merged three-way comparisons, as of a `compareTo` with several keys, then compares two numbers at once and
//! can become a selection. A counter whose step has been copied into the arms of a `switch` counts again.

use smallvec::SmallVec;

use crate::ir::*;

/// Says whether there were any. Their tests still need simplifying.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    for &block in cfg.order.iter().filter(|&&block| cfg.loop_at(block).is_none()) {
        for phi in graph[block].phis.clone() {
            if let Some(model) = usual_comparison(graph, cfg, phi) {
                compare_after_merge(graph, phi, model);
                is_changed = true;
            } else if let Some(model) = repeated_arithmetic(graph, phi) {
                put_after_merge(graph, phi, graph.op(model), [0, 1].map(|index| graph.input(model, index)));
                is_changed = true;
            }
        }
    }
    is_changed
}

/// One of the inputs, if they all compute the same from the same.
fn repeated_arithmetic(graph: &Graph, phi: Node) -> Option<Node> {
    let first = graph.input(phi, 0);
    let is_same = |&other: &Node| graph.op(other) == graph.op(first) && graph.inputs(other) == graph.inputs(first);
    let is_arithmetic = matches!(graph.op(first), Op::Binary(_)) && graph.is_pure(first);
    (is_arithmetic && graph.inputs(phi).iter().all(is_same)).then_some(first)
}

fn put_after_merge(graph: &mut Graph, phi: Node, op: Op, operands: [Node; 2]) {
    let block = graph.block_of(phi);
    graph.redefine(phi, op, graph.kind(phi), graph.stamp(phi), &operands);
    graph[block].phis.retain(|other| *other != phi);
    graph[block].nodes.insert(0, phi);
}

fn are_alike(graph: &Graph, model: Node, other: Node) -> bool {
    graph.op(model) == graph.op(other) && graph.kind(graph.input(model, 0)) == graph.kind(graph.input(other, 0))
}

/// A comparison like those that most runs bring, if all other inputs are signs too.
fn usual_comparison(graph: &Graph, cfg: &Cfg, phi: Node) -> Option<Node> {
    let is_sign = |&input: &Node| matches!(graph.op(input), Op::Compare(_) | Op::Const(-1..=1));
    if graph.kind(phi) != Kind::Int || !graph.inputs(phi).iter().all(is_sign) {
        return None;
    }
    let block = graph.block_of(phi);
    let share_of = |model: Node| {
        let alike =
            graph.inputs(phi).iter().zip(&graph[block].preds).filter(|(input, _)| are_alike(graph, model, **input));
        alike.map(|(_, &pred)| cfg.frequency(pred)).sum::<f32>() / cfg.frequency(block)
    };
    graph.inputs(phi).iter().copied().find(|&input| matches!(graph.op(input), Op::Compare(_)) && share_of(input) > 0.5)
}

/// Ways that bring another sign compare that with zero.
fn compare_after_merge(graph: &mut Graph, phi: Node, model: Node) {
    let (block, kind) = (graph.block_of(phi), graph.kind(graph.input(model, 0)));
    let mut operands = SmallVec::<[[Node; 2]; 4]>::new();
    for (index, pred) in graph[block].preds.clone().into_iter().enumerate() {
        let sign = graph.input(phi, index);
        operands.push(match are_alike(graph, model, sign) {
            true => [graph.input(sign, 0), graph.input(sign, 1)],
            false => [converted(graph, sign, kind, pred), graph.zero(kind)],
        });
    }
    let merged = [0, 1].map(|side| {
        let inputs: SmallVec<[Node; 4]> = operands.iter().map(|pair| pair[side]).collect();
        graph.add_phi(block, kind, Stamp::Any, &inputs)
    });
    put_after_merge(graph, phi, graph.op(model), merged);
}

fn converted(graph: &mut Graph, sign: Node, kind: Kind, block: Block) -> Node {
    if kind == Kind::Int {
        return sign;
    }
    let number = graph.add(Op::Unary(UnaryOp::Convert), kind, Stamp::Any, &[sign]);
    graph.append(block, number);
    number
}
