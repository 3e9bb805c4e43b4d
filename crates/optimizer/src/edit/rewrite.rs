//! Walks a graph in order, and lets a pass put each node back through the emitter, or something else in its stead.

use cranelift_entity::EntitySet;

use crate::context::Context;
use crate::emit::Emitter;
use crate::ir::*;

pub trait Rewrite {
    /// The block's first `forward` predecessors are done. Its phis are still in place.
    fn enter(&mut self, _: &mut Emitter, _forward: usize) {}

    /// The node is in no block, and its inputs are up to date. The pass may add blocks, or end the current one, which
    /// drops the rest.
    fn node(&mut self, e: &mut Emitter, node: Node);

    /// The last chance to add code to `original`, whose successors still name it as their predecessor.
    fn before_end(&mut self, _: &mut Emitter, _original: Block, _end: Node, _succs: &[Block]) {}

    /// The current block has its end and its successors again.
    fn after_end(&mut self, _: &mut Emitter) {}
}

/// All predecessors of reachable blocks must be reachable. Afterwards `cfg` is out of date.
pub fn rewrite(cx: &Context, graph: &mut Graph, cfg: &Cfg, pass: &mut impl Rewrite) {
    let mut done = EntitySet::<Block>::with_capacity(graph.block_count());
    let e = &mut Emitter::new(cx, graph);
    for &block in &cfg.order {
        let forward = e.graph[block].preds.iter().take_while(|&&pred| done.contains(pred)).count();
        let succs = std::mem::take(&mut e.graph[block].succs);
        if forward == 0 && block != Block::ENTRY {
            disconnect(e.graph, block, &succs);
            continue;
        }
        let (nodes, end) = (std::mem::take(&mut e.graph[block].nodes), std::mem::take(&mut e.graph[block].end));
        e.block = block;
        e.find_dominator(forward);
        pass.enter(e, forward);
        for node in nodes {
            e.graph.resolve_inputs(node);
            e.graph.current_position = e.graph.position(node);
            pass.node(e, node);
            if e.graph[e.block].end != Node::NONE {
                break;
            }
        }
        if e.graph[e.block].end != Node::NONE {
            disconnect(e.graph, block, &succs);
            continue;
        }
        e.graph.resolve_inputs(end);
        e.graph.current_position = e.graph.position(end);
        pass.before_end(e, block, end, &succs);
        let last = e.block;
        for &succ in succs.iter().filter(|_| last != block) {
            let index = e.graph.pred_index(succ, block);
            e.graph[succ].preds[index] = last;
        }
        e.graph.set_block(end, last);
        (e.graph[last].end, e.graph[last].succs) = (end, succs);
        done.insert(last);
        pass.after_end(e);
    }
    graph.current_position = Position::UNKNOWN;
    graph.apply_replacements();
}

/// Takes `block` from the predecessors of `succs`.
pub fn disconnect(graph: &mut Graph, block: Block, succs: &[Block]) {
    for &succ in succs {
        graph.remove_pred(succ, graph.pred_index(succ, block));
    }
}
