//! Turns branches that only choose between cheap values into selections, where they would be hard to predict.

use smallvec::SmallVec;

use super::tidy;
use crate::context::Context;
use crate::ir::*;

/// A branch that goes one way more often than this is left to the predictor.
const PREDICTABLE: f32 = 0.92;
/// How many instructions may run in vain, the selections included.
const BUDGET: usize = 6;

/// Leaves the graph tidy, and says whether it changed.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut is_changed = false;
    for &block in cfg.order.iter().rev() {
        is_changed |= convert(cx, graph, block);
    }
    if is_changed {
        *cfg = tidy::run(cx, graph);
    }
    is_changed
}

/// What running a node on both ways costs; `None` if that is not allowed.
fn cost(graph: &Graph, node: Node) -> Option<usize> {
    match graph.op(node) {
        Op::Checkpoint => Some(0),
        Op::Binary(op) if op.is_division() => None,
        Op::Unary(UnaryOp::Sqrt) => None,
        Op::Binary(_) | Op::Unary(_) | Op::Select(_) => Some(1),
        _ => None,
    }
}

/// The blocks from `first` on that have one way in and one out, and the merge after them.
fn arm(graph: &Graph, first: Block) -> Option<(SmallVec<[Block; 2]>, Block)> {
    let (mut blocks, mut next) = (SmallVec::new(), first);
    while graph[next].preds.len() == 1 {
        let [succ] = graph[next].succs[..] else { return None };
        graph[next].phis.is_empty().then_some(())?;
        blocks.push(std::mem::replace(&mut next, succ));
    }
    Some((blocks, next))
}

fn convert(cx: &Context, graph: &mut Graph, block: Block) -> bool {
    let end = graph[block].end;
    let Op::Branch(cond) = graph.op(end) else { return false };
    let (Some((then, merge)), Some((otherwise, other_merge))) =
        (arm(graph, graph[block].succs[0]), arm(graph, graph[block].succs[1]))
    else {
        return false;
    };
    if merge != other_merge {
        return false;
    }
    let nodes: SmallVec<[Node; 8]> =
        then.iter().chain(&otherwise).flat_map(|&arm| &graph[arm].nodes).copied().collect();
    let Some(work) = nodes.iter().map(|&node| cost(graph, node)).sum::<Option<usize>>() else { return false };
    let [kept, dropped] = [&then, &otherwise].map(|arm| graph.pred_index(merge, arm[arm.len() - 1]));
    let values = |graph: &Graph, phi: Node| [kept, dropped].map(|index| graph.resolve(graph.input(phi, index)));
    let mut choices = graph[merge].phis.clone();
    choices.retain(|phi| values(graph, *phi)[0] != values(graph, *phi)[1]);
    let is_truth = |phi: &Node| values(graph, *phi).iter().all(|&value| value == Node::ZERO || value == Node::ONE);
    let operands = [0, 1].map(|index| graph.resolve(graph.input(end, index)));
    let is_extreme = |phi: &Node| {
        let [a, b] = values(graph, *phi);
        matches!(cond, Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge) && [[a, b], [b, a]].contains(&operands)
    };
    let is_free = work == 0 && choices.len() <= 1 && choices.iter().all(|phi| is_truth(phi) || is_extreme(phi));
    let is_unpredictable = (1.0 - PREDICTABLE..=PREDICTABLE).contains(&graph[then[0]].probability);
    let is_scalar =
        |&phi: &Node| matches!(graph.kind(phi), Kind::Int | Kind::Long | Kind::Ref | Kind::Float | Kind::Double);
    if !(is_free || is_unpredictable && work + choices.len() <= BUDGET && choices.iter().all(is_scalar)) {
        return false;
    }

    for node in nodes.into_iter().filter(|&node| graph.op(node) != Op::Checkpoint).collect::<SmallVec<[Node; 8]>>() {
        graph.append(block, node);
    }
    for phi in choices {
        let [a, b] = values(graph, phi);
        let stamp = cx.any_of([a, b].map(|value| (value != Node::NULL).then(|| graph.stamp(value))));
        let select =
            graph.add(Op::Select(cond), graph.kind(phi), stamp, &[graph.input(end, 0), graph.input(end, 1), a, b]);
        graph.append(block, select);
        graph.inputs_mut(phi)[kept] = select;
    }
    graph[merge].preds[kept] = block;
    graph.remove_pred(merge, dropped);
    graph[block].succs = SmallVec::from_slice(&[merge]);
    graph.set_end(block, Op::Jump, &[]);
    true
}
