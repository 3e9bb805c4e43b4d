//! Compares two graphs in all but the numbers of their nodes, blocks and states. It does not look at their texts, so it
//! notices whatever the printer or the parser drops.

use cranelift_entity::SecondaryMap;

use crate::ir::*;

/// `None` if the graphs are the same.
pub fn first_difference(left: &Graph, right: &Graph) -> Option<String> {
    if left.stage != right.stage {
        return Some("the stages differ".into());
    }
    let orders = [left, right].map(|graph| Cfg::new(graph).order);
    if orders[0].len() != orders[1].len() {
        return Some("the numbers of blocks differ".into());
    }
    let block_pairs = || orders[0].iter().copied().zip(orders[1].iter().copied());
    let mut matching = Matching { left, right, blocks: Pairs::new(), nodes: Pairs::new(), states: Pairs::new() };
    for (a, b) in block_pairs() {
        matching.blocks.pair(a, b);
        for (x, y) in left.all_nodes(a).zip(right.all_nodes(b)) {
            matching.nodes.pair(x, y);
        }
    }
    for (a, b) in block_pairs() {
        if !matching.same_block(a, b) {
            return Some(format!("{a} differs"));
        }
        if let Some((x, y)) = left.all_nodes(a).zip(right.all_nodes(b)).find(|&(x, y)| !matching.same_node(x, y)) {
            return Some(format!("{x} differs: {:?} and {:?}", left.op(x), right.op(y)));
        }
    }
    None
}

/// Which thing on the left is which on the right. Each has one partner at most.
struct Pairs<T: cranelift_entity::EntityRef>([SecondaryMap<T, Option<T>>; 2]);

impl<T: cranelift_entity::EntityRef> Pairs<T> {
    fn new() -> Self {
        Self([SecondaryMap::new(), SecondaryMap::new()])
    }

    /// Says whether both were free.
    fn pair(&mut self, a: T, b: T) -> bool {
        let are_free = self.0[0][a].is_none() && self.0[1][b].is_none();
        if are_free {
            (self.0[0][a], self.0[1][b]) = (Some(b), Some(a));
        }
        are_free
    }

    fn are_paired(&self, a: T, b: T) -> bool {
        self.0[0][a] == Some(b)
    }
}

struct Matching<'g> {
    left: &'g Graph,
    right: &'g Graph,
    blocks: Pairs<Block>,
    nodes: Pairs<Node>,
    states: Pairs<State>,
}

impl Matching<'_> {
    fn same_block(&self, a: Block, b: Block) -> bool {
        let BlockData { phis, nodes, end: _, preds, succs, probability } = &self.left[a];
        let other = &self.right[b];
        let same_blocks = |own: &[Block], others: &[Block]| {
            own.len() == others.len() && own.iter().zip(others).all(|(&a, &b)| self.blocks.are_paired(a, b))
        };
        let has_probability = preds.iter().any(|&pred| self.left[pred].succs.len() > 1);
        (phis.len(), nodes.len()) == (other.phis.len(), other.nodes.len())
            && same_blocks(preds, &other.preds)
            && same_blocks(succs, &other.succs)
            && (!has_probability || *probability == other.probability)
    }

    fn same_node(&mut self, a: Node, b: Node) -> bool {
        let (left, right) = (self.left, self.right);
        let same_state = match (left.state(a), right.state(b)) {
            (Some(a), Some(b)) => self.states.are_paired(a, b) || self.states.pair(a, b) && self.same_frames(a, b),
            (a, b) => a.is_none() && b.is_none(),
        };
        same_state
            && self.same_operation(left.op(a), right.op(b))
            && (left.kind(a), left.stamp(a)) == (right.kind(b), right.stamp(b))
            && self.same_operands(left.inputs(a), right.inputs(b))
    }

    fn same_operation(&self, a: Op, b: Op) -> bool {
        let (left, right) = (self.left, self.right);
        match (a, b) {
            (Op::Value(a), Op::Value(b)) | (Op::Virtual(a), Op::Virtual(b)) => left.shapes[a] == right.shapes[b],
            (Op::Lanes(a), Op::Lanes(b)) => left.lanes[a] == right.lanes[b],
            (Op::Call(a), Op::Call(b)) => left.calls[a] == right.calls[b],
            (Op::Switch(a), Op::Switch(b)) => left.switches[a] == right.switches[b],
            _ => a == b,
        }
    }

    /// Constants and virtual objects are in no block, so they are paired where they are first used.
    fn same_operands(&mut self, own: &[Node], others: &[Node]) -> bool {
        let same = |(&a, &b): (&Node, &Node)| {
            self.nodes.are_paired(a, b)
                || self.left.op(a).is_floating() && self.nodes.pair(a, b) && self.same_node(a, b)
        };
        own.len() == others.len() && own.iter().zip(others).all(same)
    }

    /// Whether callers are shared means nothing.
    fn same_frames(&mut self, a: State, b: State) -> bool {
        let (left, right) = (self.left, self.right);
        let head = |data: StateData| {
            let StateData { method, bci, resume, caller, locals, stack, holds_only_on_failure, .. } = data;
            (method, bci, resume, caller.is_some(), locals, stack, holds_only_on_failure)
        };
        left.frames(a).zip(right.frames(b)).all(|(a, b)| {
            head(left.states[a]) == head(right.states[b])
                && self.same_operands(left.state_values(a), right.state_values(b))
        })
    }
}
