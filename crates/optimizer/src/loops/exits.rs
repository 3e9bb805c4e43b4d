//! Closes loops, so that they can be copied without touching the code after them.
//!
//! An exit of a closed loop does nothing but jump to a merge of its own, and what the loop computes is used outside
//! only through the phis of those merges. Tidying the graph undoes this.

use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::body::Body;
use super::copy::Copier;
use crate::ir::*;

/// Adds blocks, but `cfg` stays right for the old ones: an exit becomes the merge after a new exit.
pub fn close(graph: &mut Graph, cfg: &Cfg, loops: &[Body]) {
    let Some(first) = loops.iter().map(|body| cfg.position(body.header)).min() else { return };
    let mut closed = EntitySet::new();
    loops.iter().for_each(|body| _ = closed.insert(body.id));
    let mut closer = Closer { graph, cfg, closed, known: HashMap::new(), made: EntitySet::new(), anchors: Vec::new() };
    cfg.order[first as usize..].iter().for_each(|&block| closer.visit(block));
    for (block, anchor) in closer.anchors {
        graph[block].nodes.insert(0, anchor);
    }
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

struct Closer<'a> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    closed: EntitySet<Loop>,
    /// What stands for a value from the start of a block on.
    known: HashMap<(Node, Block), Node>,
    made: EntitySet<Node>,
    anchors: Vec<(Block, Node)>,
}

impl Closer<'_> {
    fn visit(&mut self, block: Block) {
        let mut last: Option<(State, State)> = None;
        for index in 0..=self.graph[block].nodes.len() {
            let node = self.graph[block].nodes.get(index).copied().unwrap_or(self.graph[block].end);
            for input in 0..self.graph.inputs(node).len() {
                self.graph.inputs_mut(node)[input] = self.value(self.graph.input(node, input), block);
            }
            if let Some(state) = self.graph.state(node) {
                let new = last.filter(|last| last.0 == state).map_or_else(|| self.state(state, block), |last| last.1);
                self.graph.set_state(node, Some(new));
                last = Some((state, new));
            }
        }
        if let [succ] = self.graph[block].succs[..] {
            let index = self.graph.pred_index(succ, block);
            for phi in self.graph[succ].phis.clone() {
                if !self.made.contains(phi) {
                    self.graph.inputs_mut(phi)[index] = self.value(self.graph.input(phi, index), block);
                }
            }
        }
    }

    fn state(&mut self, state: State, block: Block) -> State {
        let mut leaving = SmallVec::<[Node; 8]>::new();
        self.graph.for_each_state_value(state, |value| leaving.extend(self.left_loop(value, block).map(|_| value)));
        if leaving.is_empty() {
            return state;
        }
        let mut copier = Copier::default();
        leaving.into_iter().for_each(|value| copier.insert(value, self.value(value, block)));
        copier.state(self.graph, state)
    }

    /// The innermost closed loop that holds `value`, if it does not hold `block`.
    fn left_loop(&self, value: Node, block: Block) -> Option<Loop> {
        let around =
            std::iter::successors(self.cfg.loop_of(self.graph.block_of(value)), |&id| self.cfg.loops[id].parent);
        around.take_while(|&id| !self.cfg.contains(id, block)).find(|&id| self.closed.contains(id))
    }

    /// What `block` must use for `value`.
    fn value(&mut self, mut value: Node, block: Block) -> Node {
        while let Some(id) = self.left_loop(value, block) {
            let mut first_outside = block;
            while !self.cfg.contains(id, self.cfg.dominators.parent(first_outside)) {
                first_outside = self.cfg.dominators.parent(first_outside);
            }
            value = self.merged(value, first_outside);
        }
        value
    }

    fn merged(&mut self, value: Node, block: Block) -> Node {
        if let Some(&known) = self.known.get(&(value, block)) {
            return known;
        }
        if self.graph.kind(value) == Kind::Void {
            let anchor = self.graph.add(Op::Anchor, Kind::Void, Stamp::Any, &[]);
            self.graph.set_block(anchor, block);
            self.anchors.push((block, anchor));
            self.known.insert((value, block), anchor);
            return anchor;
        }
        let preds = self.graph[block].preds.clone();
        let inputs: SmallVec<[Node; 4]> = preds.iter().map(|_| value).collect();
        let phi = self.graph.add_phi(block, self.graph.kind(value), self.graph.stamp(value), &inputs);
        self.made.insert(phi);
        self.known.insert((value, block), phi);
        for (index, pred) in preds.into_iter().enumerate() {
            self.graph.inputs_mut(phi)[index] = self.value(value, pred);
        }
        phi
    }
}
