//! Copies whole trips of a loop.

use smallvec::SmallVec;

use super::body::{Body, make_anchor};
use crate::edit::copier::{Copier, Values};
use crate::ir::*;

impl Copier {
    /// Continues `start`, which has no end, with one trip of a closed innermost loop that has one latch. Gives the
    /// block in which the trip is over, again without an end. The guard or branch `passed` is known to keep control in
    /// the loop, and is left out; so is the poll, unless `polls`.
    pub fn trip(&mut self, graph: &mut Graph, body: &Body, start: Block, passed: Node, polls: bool) -> Block {
        let copies: SmallVec<[Block; 8]> =
            body.blocks().iter().map(|&block| if block == body.header { start } else { graph.add_block() }).collect();
        let copy_of = |block: Block| copies[(body.cfg.position(block) - body.cfg.position(body.header)) as usize];
        let latch = body.latch(graph).expect("one latch");
        for (&block, &copy) in body.blocks().iter().zip(&copies) {
            if block != body.header {
                graph[copy].probability = graph[block].probability;
                graph[copy].preds = graph[block].preds.iter().map(|&pred| copy_of(pred)).collect();
                for phi in graph[block].phis.clone() {
                    let phi = self.node(graph, phi);
                    graph.set_block(phi, copy);
                    graph[copy].phis.push(phi);
                }
            }
            self.contents(graph, block, copy, polls);
            let end = graph[block].end;
            if block == latch {
                continue;
            }
            if end == passed {
                let stay = body.exit_test(graph, block).expect("a test of an exit").stay;
                graph.set_end(copy, Op::Jump, &[]);
                graph[copy].succs.push(copy_of(stay));
                continue;
            }
            graph[copy].end = self.node(graph, end);
            graph.set_block(graph[copy].end, copy);
            for succ in graph[block].succs.clone() {
                if body.contains(succ) {
                    graph[copy].succs.push(copy_of(succ));
                } else {
                    let exit = graph.add_successor(copy, graph[succ].probability);
                    self.contents(graph, succ, exit, false);
                    self.leave(graph, exit, succ);
                }
            }
        }
        if matches!(graph.op(passed), Op::Guard(..)) {
            make_anchor(graph, self.get(passed));
        }
        copy_of(latch)
    }

    fn contents(&mut self, graph: &mut Graph, from: Block, to: Block, polls: bool) {
        for index in 0..graph[from].nodes.len() {
            let node = graph[from].nodes[index];
            // Only a header's state is of use to later passes.
            let is_kept = match graph.op(node) {
                Op::Poll | Op::Checkpoint => polls,
                _ => true,
            };
            if is_kept {
                let copy = self.node(graph, node);
                graph.append(to, copy);
            }
        }
    }
}

/// Cuts the way into a loop. Gives the preheader, which then has no end, and the first values of the phis.
pub fn detach(graph: &mut Graph, header: Block) -> (Block, Values) {
    let preheader = graph[header].preds[0];
    graph[preheader].succs.clear();
    graph[preheader].end = Node::NONE;
    (preheader, graph.phi_inputs(header, 0))
}

/// Makes `from`, which has no end, the way into a loop that was detached.
pub fn attach(graph: &mut Graph, from: Block, header: Block, values: &[Node]) {
    graph.set_end(from, Op::Jump, &[]);
    graph[from].succs.push(header);
    graph[header].preds[0] = from;
    for (index, &value) in values.iter().enumerate() {
        graph.inputs_mut(graph[header].phis[index])[0] = value;
    }
}
