//! Adds nodes to a graph, folding and value-numbering them on the way. The builder and the passes all write through it.
//!
//! It needs blocks to be entered after their dominators.

mod arithmetic;
mod conditions;
mod constants;
mod facts;
mod lowest_bit;
mod memory;
mod objects;
mod ranges;
mod unions;
mod vectors;
pub mod words;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;

pub use conditions::{Test, Verdict, decide_by_ranges};
pub use memory::KnownMemory;

use crate::context::Context;
use crate::interface::Constant;
use crate::ir::*;

/// How many equal nodes in other branches a search for a dominating one looks past.
const SEARCH_LIMIT: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ValueKey {
    op: Op,
    kind: Kind,
    inputs: [Node; 4],
}

pub struct Emitter<'a> {
    pub cx: &'a Context<'a>,
    pub graph: &'a mut Graph,
    /// Where nodes go.
    pub block: Block,
    pub dominators: Dominators,
    /// The newest node for each computation.
    numbers: HashMap<ValueKey, Node>,
    /// The one before it.
    older: SecondaryMap<Node, Node>,
    facts: facts::Facts,
}

impl<'a> Emitter<'a> {
    pub fn new(cx: &'a Context<'a>, graph: &'a mut Graph) -> Self {
        let numbers = HashMap::with_capacity((graph.node_count() / 4).max(64));
        let (dominators, older, facts) = Default::default();
        Self { cx, graph, block: Block::ENTRY, dominators, numbers, older, facts }
    }

    /// Whether what happened in `block` has happened by now.
    pub fn is_past(&self, block: Block) -> bool {
        self.dominators.dominates(block, self.block)
    }

    /// Appends a node as it is.
    pub fn pin(&mut self, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node]) -> Node {
        let node = self.graph.add(op, kind, stamp, inputs);
        self.graph.append(self.block, node);
        node
    }

    /// Appends a node that has no result.
    pub fn effect(&mut self, op: Op, inputs: &[Node]) -> Node {
        self.pin(op, Kind::Void, Stamp::Any, inputs)
    }

    /// The result of an operation that depends on its inputs alone.
    pub fn value(&mut self, op: Op, kind: Kind, inputs: &[Node]) -> Node {
        self.stamped(op, kind, Stamp::Any, inputs)
    }

    /// As [`value`](Self::value), for a result that is known to have `stamp`.
    pub fn stamped(&mut self, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node]) -> Node {
        self.simplest(op, kind, stamp, inputs, None)
    }

    /// Puts back a node of the kind that `value` makes, or gives something simpler in its stead.
    pub fn revalue(&mut self, node: Node) -> Node {
        let mut inputs = [Node::NONE; 4];
        let inputs = &mut inputs[..self.graph.inputs(node).len()];
        inputs.copy_from_slice(self.graph.inputs(node));
        self.simplest(self.graph.op(node), self.graph.kind(node), self.graph.stamp(node), inputs, Some(node))
    }

    /// Folds the operation, or finds an equal one that dominates, or else appends `original` or a new node.
    fn simplest(&mut self, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node], original: Option<Node>) -> Node {
        if let Some(simpler) = self.fold(op, kind, stamp, inputs) {
            return simpler;
        }
        let stamp = self.cx.both(self.infer(op, kind, inputs), stamp);
        if let Stamp::Range(min, max) = stamp
            && min == max
            && !matches!(op, Op::Cast)
        {
            return self.graph.constant(kind, min);
        }
        let key = self.key(op, kind, inputs);
        let newest = self.numbers.entry(key).or_insert(Node::NONE);
        let mut candidate = *newest;
        for _ in 0..SEARCH_LIMIT {
            if candidate == Node::NONE {
                break;
            }
            let is_same = !matches!(op, Op::Cast) || self.graph.stamp(candidate) == stamp;
            if is_same && self.dominators.dominates(self.graph.block_of(candidate), self.block) {
                return candidate;
            }
            candidate = self.older[candidate];
        }
        let node = original.unwrap_or_else(|| self.graph.add(op, kind, stamp, inputs));
        self.graph.set_stamp(node, stamp);
        self.graph.append(self.block, node);
        self.older[node] = std::mem::replace(newest, node);
        node
    }

    /// What all nodes that compute the same value have in common.
    #[inline]
    fn key(&self, op: Op, kind: Kind, inputs: &[Node]) -> ValueKey {
        let mut key = ValueKey { op, kind, inputs: [Node::NONE; 4] };
        key.inputs[..inputs.len()].copy_from_slice(inputs);
        if matches!(op, Op::HubOf | Op::Length | Op::Load(_)) {
            key.inputs = key.inputs.map(|input| self.graph.uncast(input));
        }
        if matches!(op, Op::Binary(op) if op.is_commutative() && kind.is_integer()) {
            key.inputs[..2].sort_unstable();
        }
        key
    }

    fn fold(&mut self, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node]) -> Option<Node> {
        match (op, inputs) {
            (Op::Vector(op), _) => self.fold_vector(op, kind, inputs),
            (Op::Unary(op), &[x]) => self.fold_unary(op, kind, x),
            (Op::Binary(op), &[x, y]) => self.fold_binary(op, kind, x, y),
            (Op::Compare(unordered), &[x, y]) => self.fold_compare(unordered, x, y),
            (Op::Select(cond), &[x, y, then, otherwise]) => self.fold_select(Test(cond, x, y), then, otherwise),
            (Op::Cast, &[x, anchor]) => self.fold_cast(x, anchor, stamp),
            (Op::HubOf, &[object]) => self.fold_hub(object),
            (Op::Length, &[array]) => self.fold_length(array),
            (Op::IsSubtype, &[hub, of]) => self.fold_subtype(hub, of),
            (Op::Load(mem), &[base, index]) => self.fold_load(mem, base, index),
            _ => None,
        }
    }

    fn infer(&self, op: Op, kind: Kind, inputs: &[Node]) -> Stamp {
        match op {
            Op::Cast => self.graph.stamp(inputs[0]),
            Op::Select(_) => self.cx.any_of(inputs[2..].iter().map(|&value| self.own_stamp(value))),
            Op::Length => Stamp::LENGTH,
            Op::IsSubtype => Stamp::BOOLEAN,
            Op::Compare(_) => Stamp::Range(-1, 1),
            Op::Load(mem) => mem.access.stamp(),
            Op::Unary(op) if kind.is_integer() => ranges::of_unary(self.graph, op, kind, inputs[0]),
            Op::Binary(op) if kind.is_integer() => ranges::of_binary(self.graph, op, kind, inputs[0], inputs[1]),
            _ => Stamp::Any,
        }
    }

    /// In the form that [`Context::any_of`] takes.
    pub fn own_stamp(&self, value: Node) -> Option<Stamp> {
        (value != Node::NULL).then(|| self.graph.stamp(value))
    }

    pub fn constant(&mut self, constant: Constant) -> Node {
        match constant {
            Constant::Int(value) => self.graph.int(value),
            Constant::Long(value) => self.graph.long(value),
            Constant::Float(value) => self.graph.float(value),
            Constant::Double(value) => self.graph.double(value),
            Constant::Null => Node::NULL,
            Constant::Object(object) => self.graph.object(object, self.cx.env.class_of(object)),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, kind: Kind, x: Node) -> Node {
        self.value(Op::Unary(op), kind, &[x])
    }

    /// Java's conversion of a number to `kind`.
    pub fn convert(&mut self, x: Node, kind: Kind) -> Node {
        self.unary(UnaryOp::Convert, kind, x)
    }

    pub fn binary(&mut self, op: BinaryOp, x: Node, y: Node) -> Node {
        self.value(Op::Binary(op), self.graph.kind(x), &[x, y])
    }

    /// With an integer constant on the right.
    pub fn binary_with(&mut self, op: BinaryOp, x: Node, y: i64) -> Node {
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr | BinaryOp::UShr | BinaryOp::RotateLeft);
        let kind = if is_shift { Kind::Int } else { self.graph.kind(x) };
        let y = self.graph.constant(kind, kind.wrap(y));
        self.binary(op, x, y)
    }

    pub fn select(&mut self, Test(cond, x, y): Test, then: Node, otherwise: Node) -> Node {
        self.value(Op::Select(cond), self.graph.kind(then), &[x, y, then, otherwise])
    }

    /// 1 if the test holds, else 0.
    pub fn truth(&mut self, test: Test) -> Node {
        self.select(test, Node::ONE, Node::ZERO)
    }

    /// `value` as a load would give it back after a store with this access.
    pub fn narrow(&mut self, access: Access, value: Node) -> Node {
        match access {
            Access::I8 => self.unary(UnaryOp::SignExtend8, Kind::Int, value),
            Access::I16 => self.unary(UnaryOp::SignExtend16, Kind::Int, value),
            Access::U8 => self.binary_with(BinaryOp::And, value, 0xff),
            Access::U16 => self.binary_with(BinaryOp::And, value, 0xffff),
            Access::U32 => self.binary_with(BinaryOp::And, value, 0xffff_ffff),
            _ => value,
        }
    }

    pub fn call(&mut self, call: Call, kind: Kind, stamp: Stamp, arguments: &[Node]) -> Node {
        let call = self.graph.calls.push(call);
        self.pin(Op::Call(call), kind, stamp, arguments)
    }

    /// Calls a C function that neither collects nor throws. It may read any memory, and write `writes`.
    pub fn call_leaf(&mut self, address: u64, writes: Alias, kind: Kind, arguments: &[Node]) -> Node {
        let call = Call { target: CallTarget::Leaf(address), on_exception: OnException::Pass, writes };
        self.call(call, kind, Stamp::Any, arguments)
    }

    /// Ends the block with a branch, and gives the blocks for true and for false. Neither is entered.
    pub fn branch(&mut self, test: Test, probability: f32) -> [Block; 2] {
        let from = self.block;
        self.graph.set_end(from, Op::Branch(test.0), &[test.1, test.2]);
        [probability, 1.0 - probability].map(|probability| self.add_successor(from, probability))
    }

    pub fn add_successor(&mut self, from: Block, probability: f32) -> Block {
        let block = self.graph.add_successor(from, probability);
        self.dominators.insert(block, from);
        block
    }

    /// Ends the given blocks with jumps to a new one, and enters that.
    pub fn join(&mut self, from: impl IntoIterator<Item = Block>) -> Block {
        self.block = self.graph.add_block();
        from.into_iter().for_each(|pred| self.graph.jump(pred, self.block));
        self.find_dominator(self.graph[self.block].preds.len());
        self.block
    }

    /// Records the dominator of the current block, whose first `forward` predecessors have been entered.
    pub fn find_dominator(&mut self, forward: usize) {
        let preds = self.graph[self.block].preds[..forward].iter().copied();
        if let Some(parent) = preds.reduce(|a, b| self.dominators.common(a, b)) {
            self.dominators.insert(self.block, parent);
        }
    }

    /// What is known of each value at the end of the matching predecessor of the current block.
    pub fn merged_stamp(&self, values: &[Node]) -> Stamp {
        let pairs = values.iter().zip(&self.graph[self.block].preds);
        self.cx.any_of(pairs.map(|(&value, &pred)| (value != Node::NULL).then(|| self.known_in(value, pred))))
    }

    /// The value that is `values[i]` when control came from predecessor `i` of the current block.
    pub fn merge_values(&mut self, values: &[Node]) -> Node {
        let first = values[0];
        if values.iter().all(|&value| value == first) {
            return first;
        }
        let (stamp, root) = (self.merged_stamp(values), self.graph.uncast(first));
        if values.iter().all(|&value| self.graph.uncast(value) == root) {
            return self.cast_here(root, stamp);
        }
        self.graph.add_phi(self.block, self.graph.kind(first), stamp, values)
    }
}
