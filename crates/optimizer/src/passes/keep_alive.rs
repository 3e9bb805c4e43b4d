//! Moves each `KeepAlive` up to the safepoints before it, which alone can tell. So a loop without one holds no register
//! for it.

use hashbrown::HashSet;

use crate::ir::*;

/// Gives false if there is no `KeepAlive`.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    // Each object, with a block and the number of its nodes that it must outlive.
    let mut pending = Vec::new();
    for &block in &cfg.order {
        let mut index = 0;
        while let Some(&node) = graph[block].nodes.get(index) {
            if graph.op(node) == Op::KeepAlive {
                graph[block].nodes.remove(index);
                pending.push((graph.input(node, 0), block, index));
            } else {
                index += 1;
            }
        }
    }
    if pending.is_empty() {
        return false;
    }
    let (mut entered, mut places) = (HashSet::new(), Vec::new());
    while let Some((object, block, count)) = pending.pop() {
        // Where the object is fetched, the mark keeps whatever it is fetched from.
        let is_barrier = |&node: &Node| node == object || graph.is_safepoint(node) || graph.op(node) == Op::Exception;
        let follows_call = graph[block].preds.iter().any(|&pred| graph.op(graph[pred].end) == Op::Catch);
        match graph[block].nodes[..count].iter().rposition(is_barrier) {
            Some(index) => places.push((block, index + 1, object)),
            None if follows_call || graph[block].phis.contains(&object) => places.push((block, 0, object)),
            None if entered.insert((object, block)) => {
                pending.extend(graph[block].preds.iter().map(|&pred| (object, pred, graph[pred].nodes.len())));
            }
            None => {}
        }
    }
    places.sort_unstable();
    places.dedup();
    for (block, index, object) in places.into_iter().rev().filter(|&(.., object)| object != Node::NULL) {
        let is_first = |&&node: &&Node| matches!(graph.op(node), Op::Parameter(_) | Op::Exception);
        let index = index.max(graph[block].nodes.iter().take_while(is_first).count());
        let mark = graph.add(Op::KeepAlive, Kind::Void, Stamp::Any, &[object]);
        graph.set_block(mark, block);
        graph[block].nodes.insert(index, mark);
    }
    true
}
