//! Cuts unreachable blocks off.

use cranelift_entity::EntitySet;

use crate::ir::*;

/// Gives the reachable blocks, each after one of its predecessors.
pub fn drop_unreachable_edges(graph: &mut Graph) -> Vec<Block> {
    let (mut blocks, mut seen) = (vec![Block::ENTRY], EntitySet::<Block>::with_capacity(graph.block_count()));
    seen.insert(Block::ENTRY);
    let mut next = 0;
    while let Some(&block) = blocks.get(next) {
        blocks.extend(graph[block].succs.iter().filter(|&&succ| seen.insert(succ)));
        next += 1;
    }
    for &block in &blocks {
        while let Some(index) = graph[block].preds.iter().position(|&pred| !seen.contains(pred)) {
            graph.remove_pred(block, index);
        }
    }
    blocks
}
