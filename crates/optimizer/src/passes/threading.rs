//! Sends a predecessor of a merge straight to the successor that its value of a tested phi would pick.
//!
//! Inlined methods that return a `boolean`, a null or a sign leave many such merges, and so does a switch on strings.
//! Needs: a lowered graph without dead nodes. Nothing is copied, so the merge must hold only phis and its branch, and a
//! successor is open to others only if none of those phis is used from there on.

use crate::edit::copier::jump_with;
use cranelift_entity::SecondaryMap;

use crate::edit::unreachable::drop_unreachable_edges;
use crate::emit::{Test, decide_by_ranges};
use crate::ir::*;

/// What a predecessor's value says of the branch.
#[derive(Clone, Copy)]
enum Way {
    Known(usize),
    /// The first successor if this holds.
    Depends(Test),
}

/// Returns whether the control flow has changed.
pub fn run(graph: &mut Graph, cfg: &mut Cfg) -> bool {
    let is_candidate = |&block: &Block| {
        is_test_of_phi(graph, block)
            && cfg.loop_at(block).is_none()
            && (0..graph[block].preds.len()).any(|index| way(graph, block, index).is_some())
    };
    let merges: Vec<Block> = cfg.order.iter().copied().filter(is_candidate).collect();
    if merges.is_empty() {
        return false;
    }
    let users = users_of_phis(graph, cfg, &merges);
    let mut is_changed = false;
    for merge in merges {
        is_changed |= thread(graph, cfg, merge, users[merge]);
    }
    if is_changed {
        drop_unreachable_edges(graph);
        *cfg = Cfg::new(graph);
    }
    is_changed
}

fn is_test_of_phi(graph: &Graph, block: Block) -> bool {
    let data = &graph[block];
    let has_constant_choices = match graph.op(data.end) {
        Op::Branch(_) => graph.as_constant(graph.input(data.end, 1)).is_some(),
        op => matches!(op, Op::Switch(_)),
    };
    data.nodes.is_empty()
        && has_constant_choices
        && data.phis.contains(&graph.input(data.end, 0))
        && data.succs.iter().all(|&succ| graph[succ].phis.is_empty())
}

/// The successor that `merge` picks if its phi is `value`.
fn successor_for(graph: &Graph, merge: Block, value: Node) -> Option<usize> {
    let range = match graph.kind(value) {
        Kind::Int | Kind::Long => graph.range(value),
        Kind::Ref if value == Node::NULL => (0, 0),
        Kind::Ref if graph.stamp(value).object().non_null => (1, 1),
        _ => return None,
    };
    successor_for_range(graph, merge, range)
}

fn successor_for_range(graph: &Graph, merge: Block, range: (i64, i64)) -> Option<usize> {
    let end = graph[merge].end;
    if let Op::Switch(cases) = graph.op(end) {
        let case = graph.switches[cases].iter().find(|case| i64::from(case.0) == range.0);
        return (range.0 == range.1).then(|| case.map_or(graph[merge].succs.len() - 1, |case| case.1 as usize));
    }
    let (Op::Branch(cond), Some(constant)) = (graph.op(end), graph.as_constant(graph.input(end, 1))) else {
        return None;
    };
    decide_by_ranges(cond, range, (constant, constant)).map(|holds| usize::from(!holds))
}

/// The tests under which a lowered three-way comparison is 1, and -1.
fn as_comparison(graph: &Graph, value: Node) -> Option<[Test; 2]> {
    let as_test = |truth: Node| match (graph.op(truth), graph.inputs(truth)) {
        (Op::Select(cond), &[x, y, Node::ONE, Node::ZERO]) => Some(Test(cond, x, y)),
        _ => None,
    };
    let (Op::Binary(BinaryOp::Sub), &[greater, less]) = (graph.op(value), graph.inputs(value)) else { return None };
    let (greater, less) = (as_test(greater)?, as_test(less)?);
    let opposite = Test(greater.0.swapped(), greater.1, greater.2);
    let is_comparison = matches!(greater.0, Cond::Gt | Cond::Lt) && (less == opposite || less == opposite.swapped());
    is_comparison.then_some([greater, less])
}

fn way(graph: &Graph, merge: Block, index: usize) -> Option<Way> {
    let value = graph.input(graph.input(graph[merge].end, 0), index);
    if let Some(side) = successor_for(graph, merge, value) {
        return Some(Way::Known(side));
    }
    let (test, sides) = match (as_comparison(graph, value), graph.op(value), graph.inputs(value)) {
        _ if matches!(graph.op(graph[merge].end), Op::Switch(_)) => return None,
        (Some([greater, less]), ..) => {
            let side = |sign: i64| successor_for_range(graph, merge, (sign, sign));
            match [side(-1)?, side(0)?, side(1)?] {
                [below, equal, above] if equal == above => (less, [below, equal]),
                [below, equal, above] if equal == below => (greater, [above, equal]),
                [unequal, equal, _] => (Test(Cond::Eq, less.1, less.2), [equal, unequal]),
            }
        }
        (None, Op::Select(cond), &[x, y, then, otherwise])
            if graph.block_of(value) == graph[merge].preds[index] && graph.kind(x) != Kind::Narrow =>
        {
            (Test(cond, x, y), [successor_for(graph, merge, then)?, successor_for(graph, merge, otherwise)?])
        }
        _ => return None,
    };
    match sides {
        [0, 1] => Some(Way::Depends(test)),
        [1, 0] => Some(Way::Depends(Test(test.0.negated(), test.1, test.2))),
        _ => None,
    }
}

/// For each merge, the common dominator of the blocks that use its phis, leaving out its own branch.
fn users_of_phis(graph: &Graph, cfg: &Cfg, merges: &[Block]) -> SecondaryMap<Block, Option<Block>> {
    let mut users = SecondaryMap::<Block, Option<Block>>::with_capacity(graph.block_count());
    let mut note = |value: Node, block: Block| {
        if graph.op(value) == Op::Phi {
            let common = &mut users[graph.block_of(value)];
            *common = Some(common.map_or(block, |other| cfg.dominators.common(other, block)));
        }
    };
    for &block in &cfg.order[cfg.position(merges[0]) as usize..] {
        let data = &graph[block];
        if let [succ] = data.succs[..] {
            let index = graph.pred_index(succ, block);
            graph[succ].phis.iter().for_each(|&phi| note(graph.input(phi, index), block));
        }
        if merges.binary_search_by_key(&cfg.position(block), |&merge| cfg.position(merge)).is_ok() {
            continue;
        }
        let mut last_state = None;
        for &node in data.nodes.iter().chain([&data.end]) {
            graph.inputs(node).iter().for_each(|&input| note(input, block));
            if let Some(state) = graph.state(node).filter(|&state| last_state != Some(state)) {
                last_state = Some(state);
                graph.for_each_state_value(state, |value| note(value, block));
            }
        }
    }
    users
}

fn thread(graph: &mut Graph, cfg: &Cfg, merge: Block, users: Option<Block>) -> bool {
    let succs = graph[merge].succs.to_vec();
    // A side can be reached without the merge if only another side uses its phis.
    let using_side = users.map(|users| succs.iter().position(|&succ| cfg.dominators.dominates(succ, users)));
    let is_open = |side: usize| using_side.is_none_or(|using| using.is_some_and(|using| using != side));
    let mut flows: Vec<f32> = succs.iter().map(|&succ| cfg.frequency(succ)).collect();
    let mut undecided = Vec::new();
    let mut arrivals = Vec::new();
    for index in (0..graph[merge].preds.len()).rev() {
        let pred = graph[merge].preds[index];
        match way(graph, merge, index) {
            Some(Way::Known(side)) if is_open(side) => {
                flows[side] -= cfg.frequency(pred);
                arrivals.push((pred, side));
            }
            Some(Way::Depends(test)) if is_open(0) || is_open(1) => {
                undecided.push((pred, test, graph.phi_inputs(merge, index)))
            }
            _ => continue,
        }
        graph.remove_pred(merge, index);
        graph[pred].succs.clear();
    }
    if arrivals.is_empty() && undecided.is_empty() {
        return false;
    }

    // The counts are estimates, so no side is taken to be impossible.
    flows.iter_mut().for_each(|flow| *flow = flow.max(0.0) + 0.001 * cfg.frequency(merge));
    let total: f32 = flows.iter().sum();
    let fork = |graph: &mut Graph, from: Block| -> Vec<_> {
        flows.iter().enumerate().map(|(side, flow)| (graph.add_successor(from, flow / total), side)).collect()
    };
    graph[merge].succs.clear();
    arrivals.extend(fork(graph, merge));
    for (pred, Test(cond, x, y), values) in undecided {
        graph.set_end(pred, Op::Branch(cond), &[x, y]);
        for (from, side) in fork(graph, pred) {
            if is_open(side) { arrivals.push((from, side)) } else { jump_with(graph, from, merge, &values) }
        }
    }
    succs.iter().for_each(|&succ| graph[succ].preds.clear());
    arrivals.into_iter().for_each(|(from, side)| graph.jump(from, succs[side]));
    true
}
