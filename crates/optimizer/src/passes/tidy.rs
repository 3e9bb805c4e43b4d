//! Restores the graph's simplest shape: no unreachable edges, no phi with one value, no jump to a block that has no
//! other way in, no branch that can only deoptimize.

use smallvec::SmallVec;

use crate::context::Context;
use crate::edit::copier::Copier;
use crate::edit::unreachable::drop_unreachable_edges;
use crate::emit::decide_by_ranges;
use crate::ir::*;

/// How many phis a search for the values of a loop's phi looks through.
const PHI_SEARCH_LIMIT: usize = 16;
const DEAD_END_PROBABILITY: f32 = 1e-5;

pub fn run(cx: &Context, graph: &mut Graph) -> Cfg {
    let mut blocks = drop_unreachable_edges(graph);
    if blocks.iter().filter(|&&block| end_doomed_ways(graph, block)).count() > 0 {
        blocks = drop_unreachable_edges(graph);
    }
    let mut is_changed = false;
    while remove_trivial_phis(cx, graph, &blocks) {
        is_changed = true;
    }
    if is_changed {
        graph.apply_replacements();
    }
    blocks.iter().for_each(|&block| absorb_successors(graph, block));
    for &block in blocks.iter().rev() {
        if guard_against_dead_end(graph, block) {
            absorb_successors(graph, block);
        }
    }
    let cfg = Cfg::new(graph);
    cfg.loops.values().for_each(|data| sharpen_phis(cx, graph, data.header));
    cfg
}

/// Where a merge begins with a guard on a phi, the ways that are sure to fail it deoptimize at once. That leaves a guard
/// where an inlined method has a branch that only other callers take. Says whether there were any.
fn end_doomed_ways(graph: &mut Graph, merge: Block) -> bool {
    let is_merge = !graph[merge].phis.is_empty();
    let first = graph[merge].nodes.iter().find(|&&node| is_merge && graph.op(node) != Op::Checkpoint);
    let Some((guard, Op::Guard(cond, speculation))) = first.map(|&node| (node, graph.op(node))) else { return false };
    let (phi, Some(constant)) = (graph.resolve(graph.input(guard, 0)), graph.as_constant(graph.input(guard, 1))) else {
        return false;
    };
    if !graph[merge].phis.contains(&phi) || graph.kind(phi).is_floating() {
        return false;
    }
    let fails = |graph: &Graph, index: usize| {
        let value = graph.as_constant(graph.input(phi, index));
        value.is_some_and(|value| decide_by_ranges(cond, (value, value), (constant, constant)) == Some(false))
    };
    let doomed: SmallVec<[usize; 2]> =
        (0..graph[merge].preds.len()).rev().filter(|&index| fails(graph, index)).collect();
    for &index in &doomed {
        let (pred, state) = (graph[merge].preds[index], graph.state(guard).expect("a guard has a state"));
        let state = Copier::entering(graph, merge, &graph.phi_inputs(merge, index)).state(graph, state);
        graph.remove_pred(merge, index);
        graph[pred].succs.clear();
        let end = graph.set_end(pred, Op::Deoptimize(speculation), &[]);
        graph.set_state(end, Some(state));
    }
    !doomed.is_empty()
}

/// Says whether there were any. Removing one may make another trivial.
fn remove_trivial_phis(cx: &Context, graph: &mut Graph, blocks: &[Block]) -> bool {
    let mut has_removed = false;
    for &block in blocks {
        for index in (0..graph[block].phis.len()).rev() {
            let phi = graph[block].phis[index];
            graph.resolve_inputs(phi);
            let first = graph.input(phi, 0);
            if graph.inputs(phi).iter().all(|&value| value == first || graph.uncast(value) == phi) {
                graph[block].phis.remove(index);
                let value = with_stamp(cx, graph, first, graph.stamp(phi), block);
                graph.replace(phi, value);
                has_removed = true;
            }
        }
    }
    has_removed
}

/// `value`, cast at the start of `block` if it needs that to have `stamp`.
fn with_stamp(cx: &Context, graph: &mut Graph, value: Node, stamp: Stamp, block: Block) -> Node {
    if graph.op(value).is_floating() || cx.implies(graph.stamp(value), stamp) {
        return value;
    }
    let anchor = graph.add(Op::Anchor, Kind::Void, Stamp::Any, &[]);
    let cast = graph.add(Op::Cast, graph.kind(value), cx.both(graph.stamp(value), stamp), &[value, anchor]);
    [anchor, cast].into_iter().for_each(|node| graph.set_block(node, block));
    graph[block].nodes.insert_from_slice(0, &[anchor, cast]);
    cast
}

fn absorb_successors(graph: &mut Graph, block: Block) {
    while let [next] = graph[block].succs[..]
        && graph[next].preds.len() == 1
    {
        for node in std::mem::take(&mut graph[next].nodes) {
            graph.append(block, node);
        }
        graph[next].preds.clear();
        graph.move_end(next, block);
    }
}

/// Turns a branch into a guard if one of its ways is sure to deoptimize. That happens where a profile is shared by
/// several callers, and its probability would make the code on the other way look cold.
fn guard_against_dead_end(graph: &mut Graph, block: Block) -> bool {
    let branch = graph[block].end;
    let Op::Branch(cond) = graph.op(branch) else { return false };
    let as_dead_end = |way: usize| Some((way, dead_end(graph, graph[block].succs[way])?));
    let Some((way, (speculation, state))) = as_dead_end(0).or_else(|| as_dead_end(1)) else {
        discount_dead_end(graph, block);
        return false;
    };
    let state = graph.state_on_failure(state);
    let cond = if way == 0 { cond.negated() } else { cond };
    let operands = [graph.input(branch, 0), graph.input(branch, 1)];
    let guard = graph.add(Op::Guard(cond, speculation), Kind::Void, Stamp::Any, &operands);
    graph.set_state(guard, Some(state));
    graph.append(block, guard);
    graph.set_end(block, Op::Jump, &[]);
    let arm = graph[block].succs.remove(way);
    graph[arm].preds.clear();
    true
}

/// For a block that deoptimizes: why, and a state for it that needs nothing of the block.
fn dead_end(graph: &Graph, arm: Block) -> Option<(Speculation, State)> {
    let Op::Deoptimize(speculation) = graph.op(graph[arm].end) else { return None };
    let first = graph.all_nodes(arm).find(|&node| graph.state(node).is_some() || graph.has_side_effect(node))?;
    if !matches!(graph.op(first), Op::Checkpoint | Op::Guard(..) | Op::Deoptimize(_)) {
        return None;
    }
    let state = graph.restart_state(first)?;
    let needs_arm = graph.any_state_value(state, |value| graph.block_of(value) == arm);
    (!needs_arm).then_some((speculation, state))
}

/// Where such a branch has to stay, at least its other way looks hot.
fn discount_dead_end(graph: &mut Graph, block: Block) {
    let ways = [0, 1].map(|way| graph[block].succs[way]);
    let is_dead = ways.map(|arm| matches!(graph.op(graph[arm].end), Op::Deoptimize(_)));
    if is_dead[0] != is_dead[1] {
        for (arm, is_dead) in ways.into_iter().zip(is_dead) {
            graph[arm].probability = if is_dead { DEAD_END_PROBABILITY } else { 1.0 - DEAD_END_PROBABILITY };
        }
    }
}

/// A loop's phi was made before its later values were known.
fn sharpen_phis(cx: &Context, graph: &mut Graph, header: Block) {
    for phi in graph[header].phis.clone() {
        if graph.kind(phi) != Kind::Ref {
            continue;
        }
        let (mut phis, mut stamps) = (SmallVec::<[Node; 8]>::from_slice(&[phi]), SmallVec::<[Option<Stamp>; 8]>::new());
        let mut next = 0;
        while let Some(&member) = phis.get(next) {
            for &value in graph.inputs(member) {
                let root = graph.uncast(value);
                if phis.contains(&root) {
                    continue;
                }
                if graph.op(value) == Op::Phi && graph.stamp(value) == Stamp::Any && phis.len() < PHI_SEARCH_LIMIT {
                    phis.push(value);
                } else {
                    stamps.push((value != Node::NULL).then(|| graph.stamp(value)));
                }
            }
            next += 1;
        }
        graph.set_stamp(phi, cx.both(graph.stamp(phi), cx.any_of(stamps)));
    }
}
