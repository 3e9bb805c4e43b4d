//! The nodes that need a frame state have one that they may use.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Checked, Rule, types};
use crate::ir::*;

pub fn check(graph: &Graph, node: Node) -> Checked {
    let require = |holds, what| Rule::States.require(holds, what, node);
    let op = graph.op(node);
    let may_fail = matches!(op, Op::Guard(..) | Op::Deoptimize(_));
    let restarts = may_fail || op == Op::Checkpoint;
    let Some(state) = graph.state(node) else {
        return require(!restarts && !graph.is_safepoint(node), "a node lacks its state");
    };
    let own = &graph.states[state];
    require(!restarts || own.resume == Resume::Before, "a guard's or checkpoint's state runs no instruction again")?;
    require(may_fail || !own.holds_only_on_failure, "a node borrows a state that holds only if a guard fails")?;
    let mut seen = Vec::new();
    for frame in graph.frames(state) {
        require(frame == state || graph.states[frame].resume == Resume::During, "a caller is not in its call")?;
        for &value in graph.state_values(frame) {
            let fits = value == Node::NONE || types::is_java(graph.kind(value));
            Rule::States.require(fits, "a baseline frame cannot hold a value of this kind", (node, value))?;
            check_virtual(graph, node, value, &mut seen)?;
        }
    }
    Ok(())
}

/// Checks a value of the state of `user` if it is a virtual object, and those that it refers to.
fn check_virtual(graph: &Graph, user: Node, value: Node, seen: &mut Vec<Node>) -> Checked {
    let Op::Virtual(shape) = graph.op(value) else { return Ok(()) };
    if seen.contains(&value) {
        return Ok(());
    }
    seen.push(value);
    let Shape { slots, nullable, .. } = &graph.shapes[shape];
    let kinds = slots.iter().map(|(_, access)| access.kind()).chain(nullable.then_some(Kind::Int));
    let fits = kinds.eq(graph.inputs(value).iter().map(|&part| graph.kind(part)));
    Rule::States.require(fits, "the parts of a virtual object do not fit its shape", (user, value))?;
    graph.inputs(value).iter().try_for_each(|&part| check_virtual(graph, user, part, seen))
}

/// A run of code without side effects. It is named by the side effect, or the end of the merging block, that starts it.
type Stretch = Node;

/// A state that runs an instruction again stands for one moment, so no side effect lies between two of its uses.
///
/// Lowering adds stores that no program can see, and no later pass moves a guard.
pub fn check_side_effects(graph: &Graph, cfg: &Cfg) -> Checked {
    if graph.stage >= Stage::Lowered {
        return Ok(());
    }
    let mut at_end = SecondaryMap::<Block, Stretch>::with_capacity(graph.block_count());
    // The stretch that each side effect ends.
    let mut before = SecondaryMap::<Node, Stretch>::new();
    let mut first_uses = SecondaryMap::<State, SmallVec<[(Block, Stretch); 1]>>::new();
    for &block in &cfg.order {
        let mut stretch = inherited_stretch(graph, cfg, block, &at_end).unwrap_or(graph[block].end);
        for node in graph.all_nodes(block) {
            if let Some(state) = graph.state(node).filter(|&state| runs_again(graph, node, state)) {
                let earlier = first_uses[state].iter().find(|first| cfg.dominators.dominates(first.0, block));
                let has_failed = |since: Stretch| follows_failure(graph, node, stretch) && before[stretch] == since;
                let is_current = earlier.is_none_or(|&(_, since)| since == stretch || has_failed(since));
                Rule::States.require(is_current, "a side effect lies between a state and its use", node)?;
                if earlier.is_none() {
                    first_uses[state].push((block, stretch));
                }
            }
            if is_visible_effect(graph, node) {
                before[node] = std::mem::replace(&mut stretch, node);
            }
        }
        at_end[block] = stretch;
    }
    Ok(())
}

/// The stretch that goes on in `block`, if all ways to it are in the same one.
fn inherited_stretch(graph: &Graph, cfg: &Cfg, block: Block, at_end: &SecondaryMap<Block, Stretch>) -> Option<Stretch> {
    let (&first, others) = graph[block].preds.split_first()?;
    let goes_on = match cfg.loop_at(block) {
        Some(id) => {
            let mut nodes = cfg.blocks_of(id).iter().flat_map(|&block| &graph[block].nodes);
            !nodes.any(|&node| is_visible_effect(graph, node))
        }
        None => others.iter().all(|&pred| at_end[pred] == at_end[first]),
    };
    goes_on.then_some(at_end[first])
}

/// Whether `node` deoptimizes because a kernel or an atomic update has answered that it did nothing.
fn follows_failure(graph: &Graph, node: Node, effect: Node) -> bool {
    let can_fail = match graph.op(effect) {
        Op::Call(call) => matches!(graph.calls[call].target, CallTarget::Leaf(_)),
        op => matches!(op, Op::Atomic(AtomicOp::CompareAndSet | AtomicOp::CompareAndExchange, _)),
    };
    let is_test = |other: Node| matches!(graph.op(other), Op::Guard(..) | Op::Branch(_));
    let block = &graph[graph.block_of(node)];
    let mut earlier = block.nodes.iter().copied().chain(block.preds.iter().map(|&pred| graph[pred].end));
    let is_tested = earlier.any(|other| is_test(other) && graph.inputs(other).contains(&effect));
    can_fail && is_tested && matches!(graph.op(node), Op::Deoptimize(_))
}

/// The state of a lock is the one after it.
fn runs_again(graph: &Graph, node: Node, state: State) -> bool {
    graph.states[state].resume == Resume::Before && graph.op(node) != Op::Lock
}

/// The thread's own words, such as the images of lent values, are written again with no harm.
fn is_visible_effect(graph: &Graph, node: Node) -> bool {
    graph.has_side_effect(node) && graph.writes(node) != Alias::THREAD && !matches!(graph.op(node), Op::Address(_))
}
