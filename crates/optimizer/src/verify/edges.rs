//! The blocks form a reducible graph without critical edges, in which a loop's header has one way in.

use cranelift_entity::EntitySet;

use super::{Checked, Fault, Rule};
use crate::ir::*;

fn require(holds: bool, what: &'static str, block: Block) -> Checked {
    Rule::Edges.require(holds, what, block)
}

/// Gives what the edges imply, which can be worked out only once both ends of each agree.
pub fn check(graph: &Graph) -> Result<Cfg, Fault> {
    let (mut pending, mut seen) = (vec![Block::ENTRY], EntitySet::<Block>::with_capacity(graph.block_count()));
    require(graph[Block::ENTRY].preds.is_empty(), "the entry has a predecessor", Block::ENTRY)?;
    while let Some(block) = pending.pop() {
        check_successors(graph, block)?;
        pending.extend(graph[block].succs.iter().filter(|&&succ| seen.insert(succ)));
    }
    let cfg = Cfg::new(graph);
    for &block in &cfg.order {
        check_predecessors(graph, &cfg, block)?;
    }
    Ok(cfg)
}

fn check_successors(graph: &Graph, block: Block) -> Checked {
    let BlockData { succs, end, .. } = &graph[block];
    let fits_end = match graph.op(*end) {
        Op::Jump => succs.len() == 1,
        Op::Branch(_) | Op::Catch => succs.len() == 2,
        Op::Switch(cases) => succs.len() >= 2 && graph.switches[cases].iter().all(|case| case.1 < succs.len() as u32),
        op => op.is_end() && succs.is_empty(),
    };
    require(fits_end, "a block's successors do not fit its end", block)?;
    for &succ in succs {
        let preds = &graph[succ].preds;
        require(preds.contains(&block), "a successor does not list the block", block)?;
        require(succs.len() == 1 || preds.len() == 1, "an edge is critical", block)?;
    }
    Ok(())
}

fn check_predecessors(graph: &Graph, cfg: &Cfg, block: Block) -> Checked {
    for (index, &pred) in graph[block].preds.iter().enumerate() {
        let leads_here = cfg.is_reachable(pred) && graph[pred].succs.contains(&block);
        require(leads_here, "a predecessor is no way to the block", block)?;
        let is_back_edge = cfg.position(pred) >= cfg.position(block);
        require(!is_back_edge || cfg.dominators.dominates(block, pred), "a loop is irreducible", block)?;
        let must_be_back_edge = index > 0 && cfg.loop_at(block).is_some();
        require(is_back_edge == must_be_back_edge, "a header's first predecessor is not its only way in", block)?;
    }
    Ok(())
}
