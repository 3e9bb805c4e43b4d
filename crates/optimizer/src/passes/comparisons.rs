//! Merges the operands of three-way comparisons instead of their results, as in a `compareTo` with several keys.
//!
//! A test of the merged sign then compares two numbers at once, and can become a selection.

use smallvec::SmallVec;

use crate::ir::*;

/// Says whether there were any. Their tests still need simplifying.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    for &block in cfg.order.iter().filter(|&&block| cfg.loop_at(block).is_none()) {
        for phi in graph[block].phis.clone() {
            if let Some(operands) = operands_of(graph, cfg, phi) {
                compare_after_merge(graph, phi, &operands);
                is_changed = true;
            }
        }
    }
    is_changed
}

/// For each input, two integers whose order gives it. Ways that bring a constant must be the rarer ones, since jump
/// threading spares those any test.
fn operands_of(graph: &Graph, cfg: &Cfg, phi: Node) -> Option<SmallVec<[[Node; 2]; 4]>> {
    let (block, mut compared) = (graph.block_of(phi), 0.0);
    let of_input = |(&input, &pred): (&Node, &Block)| match (graph.op(input), graph.inputs(input)) {
        (Op::Compare(_), &[x, y]) if graph.kind(x).is_integer() => {
            compared += cfg.frequency(pred);
            Some([x, y])
        }
        (Op::Const(-1..=1), _) if graph.kind(input) == Kind::Int => Some([input, Node::ZERO]),
        _ => None,
    };
    let operands = graph.inputs(phi).iter().zip(&graph[block].preds).map(of_input).collect::<Option<_>>()?;
    (compared > 0.5 * cfg.frequency(block)).then_some(operands)
}

fn compare_after_merge(graph: &mut Graph, phi: Node, operands: &[[Node; 2]]) {
    let block = graph.block_of(phi);
    let is_wide = operands.iter().any(|&[x, _]| graph.kind(x) == Kind::Long);
    let kind = if is_wide { Kind::Long } else { Kind::Int };
    let merged = [0, 1].map(|side| {
        let ways = operands.iter().zip(graph[block].preds.clone());
        let inputs: SmallVec<[Node; 4]> = ways.map(|(pair, pred)| widened(graph, pair[side], kind, pred)).collect();
        graph.add_phi(block, kind, Stamp::Any, &inputs)
    });
    graph.redefine(phi, Op::Compare(0), Kind::Int, Stamp::Range(-1, 1), &merged);
    graph[block].phis.retain(|other| *other != phi);
    graph[block].nodes.insert(0, phi);
}

fn widened(graph: &mut Graph, value: Node, kind: Kind, block: Block) -> Node {
    if graph.kind(value) == kind {
        return value;
    }
    let (least, greatest) = graph.range(value);
    let wide = graph.add(Op::Unary(UnaryOp::Convert), kind, Stamp::Range(least, greatest), &[value]);
    graph.append(block, wide);
    wide
}
