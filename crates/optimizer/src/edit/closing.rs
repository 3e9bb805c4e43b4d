//! Makes what a region computes leave it only through phis, so that a copy of it needs no change to the code after it.

use cranelift_entity::EntitySet;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::copier::Copier;
use crate::ir::*;

/// Sets of blocks, each with one way in.
pub trait Regions {
    type Id: Copy;

    /// The innermost one that holds `from` and not `to`.
    fn left(&self, cfg: &Cfg, from: Block, to: Block) -> Option<Self::Id>;
    fn contains(&self, cfg: &Cfg, id: Self::Id, block: Block) -> bool;
}

/// No region starts before the position `first`. Tidying the graph undoes this.
pub fn close(graph: &mut Graph, cfg: &Cfg, regions: &impl Regions, first: u32) {
    let mut closer = Closer { graph, cfg, regions, known: HashMap::new(), made: EntitySet::new(), anchors: Vec::new() };
    cfg.order[first as usize..].iter().for_each(|&block| closer.visit(block));
    for (block, anchor) in closer.anchors {
        graph[block].nodes.insert(0, anchor);
    }
}

struct Closer<'a, R> {
    graph: &'a mut Graph,
    cfg: &'a Cfg,
    regions: &'a R,
    /// What stands for a value from the start of a block on.
    known: HashMap<(Node, Block), Node>,
    made: EntitySet<Node>,
    anchors: Vec<(Block, Node)>,
}

impl<R: Regions> Closer<'_, R> {
    fn visit(&mut self, block: Block) {
        let mut last: Option<(State, State)> = None;
        for index in 0..=self.graph[block].nodes.len() {
            let node = self.graph[block].nodes.get(index).copied().unwrap_or(self.graph[block].end);
            for input in 0..self.graph.inputs(node).len() {
                self.graph.inputs_mut(node)[input] = self.value(self.graph.input(node, input), block);
            }
            if let Some(state) = self.graph.state(node) {
                let new = match last {
                    Some((old, new)) if old == state => new,
                    _ => self.state(state, block),
                };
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
        self.graph.for_each_state_value(state, |value| {
            if self.left_region(value, block).is_some() {
                leaving.push(value);
            }
        });
        if leaving.is_empty() {
            return state;
        }
        let mut copier = Copier::default();
        leaving.into_iter().for_each(|value| copier.insert(value, self.value(value, block)));
        copier.state(self.graph, state)
    }

    fn left_region(&self, value: Node, block: Block) -> Option<R::Id> {
        self.regions.left(self.cfg, self.graph.block_of(value), block)
    }

    /// What `block` must use for `value`.
    fn value(&mut self, mut value: Node, block: Block) -> Node {
        while let Some(id) = self.left_region(value, block) {
            let mut first_outside = block;
            while !self.regions.contains(self.cfg, id, self.cfg.dominators.parent(first_outside)) {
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
