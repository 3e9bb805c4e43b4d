//! Makes one unsigned comparison of `low <= x && x < high`, so that there is one branch to predict.
//!
//! It runs after lowering, when nothing relies on the separate tests any more.

use crate::ir::*;

/// A branch that goes one way if a value is on one side of a bound.
#[derive(Clone, Copy)]
struct Limit {
    value: Node,
    cond: Cond,
    bound: Node,
    inside: Block,
    outside: Block,
}

/// Says whether any edge changed.
pub fn run(graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let mut is_changed = false;
    for &block in &cfg.order {
        is_changed |= (0..2).any(|way| merge(graph, block, way).is_some());
    }
    if is_changed {
        *cfg = Cfg::new(graph);
    }
    is_changed
}

/// The branch at the end of `block`, with its successor number `way` as the inside.
fn limit(graph: &Graph, block: Block, way: usize) -> Option<Limit> {
    let (end, succs) = (graph[block].end, &graph[block].succs);
    let Op::Branch(cond @ (Cond::Lt | Cond::Le | Cond::Gt | Cond::Ge)) = graph.op(end) else { return None };
    let (inside, outside) = (*succs.get(way)?, succs[1 - way]);
    let cond = if way == 0 { cond } else { cond.negated() };
    Some(Limit { value: graph.input(end, 0), cond, bound: graph.input(end, 1), inside, outside })
}

/// Whether two empty blocks lead to the same place with the same values.
fn are_alike(graph: &Graph, a: Block, b: Block) -> bool {
    let ([merge], [other]) = (&graph[a].succs[..], &graph[b].succs[..]) else { return false };
    let input = |phi: Node, pred: Block| graph.input(phi, graph.pred_index(*merge, pred));
    let have_same_values = || graph[*merge].phis.iter().all(|&phi| input(phi, a) == input(phi, b));
    merge == other && is_empty(graph, a) && is_empty(graph, b) && have_same_values()
}

fn is_empty(graph: &Graph, block: Block) -> bool {
    graph[block].nodes.is_empty() && graph[block].phis.is_empty()
}

/// Makes one of the branch at the end of `block` and that of its successor number `way`. Gives `None` if it cannot.
fn merge(graph: &mut Graph, block: Block, way: usize) -> Option<()> {
    let first = limit(graph, block, way).filter(|first| is_empty(graph, first.inside))?;
    let middle = first.inside;
    let fits = |second: &Limit| second.value == first.value && are_alike(graph, first.outside, second.outside);
    let second = (0..2).filter_map(|way| limit(graph, middle, way)).find(fits)?;
    let (lower, upper) = match (first.cond, second.cond) {
        (Cond::Gt | Cond::Ge, Cond::Lt | Cond::Le) => (first, second),
        (Cond::Lt | Cond::Le, Cond::Gt | Cond::Ge) => (second, first),
        _ => return None,
    };

    let kind = graph.kind(first.value);
    let low = graph.as_constant(lower.bound)?.checked_add((lower.cond == Cond::Gt).into())?;
    let (value, bound) = match graph.as_constant(upper.bound) {
        _ if low == 0 && graph.range(upper.bound).0 >= 0 => (first.value, upper.bound),
        Some(high) if low <= high => {
            let shift = graph.constant(kind, kind.wrap(low.wrapping_neg()));
            let shifted = graph.add(Op::Binary(BinaryOp::Add), kind, Stamp::Any, &[first.value, shift]);
            graph.append(block, shifted);
            (shifted, graph.constant(kind, kind.wrap(high.wrapping_sub(low))))
        }
        _ => return None,
    };
    let cond = if upper.cond == Cond::Lt { Cond::Below } else { Cond::BelowEq };
    graph.set_end(block, Op::Branch(cond), &[value, bound]);
    let probability = graph[middle].probability * graph[second.inside].probability;
    (graph[second.inside].probability, graph[first.outside].probability) = (probability, 1.0 - probability);
    graph[block].succs = [second.inside, first.outside].into_iter().collect();
    graph[second.inside].preds[0] = block;
    let after = graph[second.outside].succs[0];
    graph.remove_pred(after, graph.pred_index(after, second.outside));
    graph[middle].succs.clear();
    graph[second.outside].succs.clear();
    Some(())
}
