//! Closes loops, so that they can be copied without touching the code after them.
//!
//! An exit of a closed loop does nothing but jump to a merge of its own, and what the loop computes is used outside
//! only through the phis of those merges. Tidying the graph undoes this.

use cranelift_entity::EntitySet;

use super::body::Body;
use crate::edit::closing::{self, Regions};
use crate::ir::*;

struct ClosedLoops(EntitySet<Loop>);

impl Regions for ClosedLoops {
    type Id = Loop;

    fn left(&self, cfg: &Cfg, from: Block, to: Block) -> Option<Loop> {
        let around = std::iter::successors(cfg.loop_of(from), |&id| cfg.loops[id].parent);
        around.take_while(|&id| !cfg.contains(id, to)).find(|&id| self.0.contains(id))
    }

    fn contains(&self, cfg: &Cfg, id: Loop, block: Block) -> bool {
        cfg.contains(id, block)
    }
}

/// Adds blocks, but `cfg` stays right for the old ones: an exit becomes the merge after a new exit.
pub fn close(graph: &mut Graph, cfg: &Cfg, loops: &[Body]) {
    let Some(first) = loops.iter().map(|body| cfg.position(body.header)).min() else { return };
    let mut closed = EntitySet::new();
    for body in loops {
        closed.insert(body.id);
    }
    closing::close(graph, cfg, &ClosedLoops(closed), first);
    let mut exits: Vec<Block> = loops.iter().flat_map(|body| body.exits(graph)).collect();
    exits.sort_unstable();
    exits.dedup();
    exits.into_iter().for_each(|exit| split(graph, exit));
}

fn split(graph: &mut Graph, merge: Block) {
    let (from, exit) = (graph[merge].preds[0], graph.add_block());
    let slot = graph[from].succs.iter_mut().find(|succ| **succ == merge).expect("an edge");
    *slot = exit;
    graph[exit].probability = std::mem::replace(&mut graph[merge].probability, 1.0);
    graph[exit].preds.push(from);
    graph[merge].preds.clear();
    graph.jump(exit, merge);
    if let Some(at) = graph[merge].nodes.iter().position(|&node| graph.op(node) == Op::Exception) {
        let phi = graph[merge].nodes.remove(at);
        let exception = graph.duplicate(phi);
        graph.append(exit, exception);
        graph.set_op(phi, Op::Phi);
        graph.set_inputs(phi, &[exception]);
        graph[merge].phis.push(phi);
    }
}
