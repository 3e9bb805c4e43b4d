//! Checks the rules that every pass must keep, and panics if one is broken.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

pub fn run(graph: &Graph, phase: &str) {
    if let Err(fault) = check(graph) {
        panic!("the graph is broken after {phase}: {fault}");
    }
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}

fn check(graph: &Graph) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    let mut places = SecondaryMap::<Node, Option<(Block, usize)>>::new();
    for &block in &cfg.order {
        check_edges(graph, &cfg, block)?;
        for (index, node) in graph.all_nodes(block).enumerate() {
            require(places[node].replace((block, index)).is_none(), || format!("{node} is in two places"))?;
            require(graph.block_of(node) == block, || format!("{node} does not know that it is in {block}"))?;
        }
    }
    let is_available = |value: Node, (block, index): (Block, usize)| {
        graph.op(value).is_floating()
            || places[value].is_some_and(
                |(home, at)| if home == block { at < index } else { cfg.dominators.dominates(home, block) },
            )
    };
    for &block in &cfg.order {
        for (index, node) in graph.all_nodes(block).enumerate() {
            let is_phi = graph.op(node) == Op::Phi;
            let fault = |what: String| format!("{what}, at {} in {block}", graph.describe(node));
            require(is_phi == (index < graph[block].phis.len()), || fault("a misplaced phi".into()))?;
            require(!is_phi || graph.inputs(node).len() == graph[block].preds.len(), || fault("a wrong phi".into()))?;
            require(has_fitting_kinds(graph, node), || fault("inputs of the wrong kind".into()))?;
            for (number, &input) in graph.inputs(node).iter().enumerate() {
                let place = if is_phi { (graph[block].preds[number], usize::MAX) } else { (block, index) };
                let is_usable = is_available(input, place) && !matches!(graph.op(input), Op::Virtual(_));
                require(is_usable, || fault(format!("{input} is not available")))?;
            }
            let needs_state = graph.is_safepoint(node) || matches!(graph.op(node), Op::Guard(..) | Op::Deoptimize(_));
            require(!needs_state || graph.state(node).is_some(), || fault("no state".into()))?;
            let is_conditional = graph.state(node).is_some_and(|state| graph.states[state].holds_only_on_failure);
            require(!is_conditional || matches!(graph.op(node), Op::Guard(..) | Op::Deoptimize(_)), || {
                fault("a state that holds only if a guard fails".into())
            })?;
            let mut missing = None;
            if let Some(state) = graph.state(node) {
                graph.for_each_state_value(state, |value| {
                    // A value that is made of phis is in its own state.
                    let is_parts = matches!(graph.op(value), Op::Value(_)) && graph.block_of(value) == block;
                    if !is_parts && !is_available(value, (block, index)) {
                        missing = Some(value);
                    }
                });
            }
            require(missing.is_none(), || {
                fault(format!("{} of the state is not available", missing.unwrap_or_default()))
            })?;
        }
    }
    Ok(())
}

fn check_edges(graph: &Graph, cfg: &Cfg, block: Block) -> Result<(), String> {
    let BlockData { preds, succs, nodes, end, .. } = &graph[block];
    let has_right_ends = match graph.op(*end) {
        Op::Jump => succs.len() == 1,
        Op::Branch(_) => succs.len() == 2,
        Op::Catch => succs.len() == 2 && nodes.last().is_some_and(|&last| matches!(graph.op(last), Op::Call(_))),
        Op::Switch(_) => succs.len() >= 2,
        Op::Return | Op::Unwind | Op::Deoptimize(_) | Op::Unreachable => succs.is_empty(),
        _ => false,
    };
    require(has_right_ends, || format!("{block} ends wrongly"))?;
    for &succ in succs {
        require(graph[succ].preds.contains(&block), || format!("{succ} does not know {block}"))?;
        require(succs.len() == 1 || graph[succ].preds.len() == 1, || {
            format!("the edge {block} to {succ} is critical")
        })?;
    }
    for (index, &pred) in preds.iter().enumerate() {
        require(cfg.is_reachable(pred) && graph[pred].succs.contains(&block), || {
            format!("{pred} is no way to {block}")
        })?;
        let is_back_edge = cfg.position(pred) >= cfg.position(block);
        require(is_back_edge == (index > 0 && cfg.loop_at(block).is_some()), || format!("{block} is entered wrongly"))?;
        require(!is_back_edge || cfg.dominators.dominates(block, pred), || {
            format!("{block} heads an irreducible loop")
        })?;
    }
    Ok(())
}

fn has_fitting_kinds(graph: &Graph, node: Node) -> bool {
    let (kind, input) = (graph.kind(node), |index| graph.kind(graph.input(node, index)));
    match graph.op(node) {
        Op::Phi => graph.inputs(node).iter().all(|&value| graph.kind(value) == kind),
        Op::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr | BinaryOp::RotateLeft) => {
            input(0) == kind && input(1) == Kind::Int
        }
        Op::Binary(_) => input(0) == kind && input(1) == kind,
        Op::Guard(..) | Op::Branch(_) | Op::Compare(_) => input(0) == input(1),
        Op::Select(_) => input(0) == input(1) && input(2) == kind && input(3) == kind,
        Op::Cast => input(0) == kind,
        Op::Load(_) => matches!(input(0), Kind::Ref | Kind::Long) && input(1).is_integer(),
        Op::Store(mem) => mem.access.kind() == input(2),
        _ => true,
    }
}
