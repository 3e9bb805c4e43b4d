//! The arenas that hold nodes, blocks and states, and the basic ways to edit them.

mod states;

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use super::node::Span;
use super::*;

#[derive(Clone)]
struct NodeData {
    op: Op,
    stamp: Stamp,
    inputs: Span,
    state: PackedOption<State>,
    block: Block,
    kind: Kind,
    position: Position,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub phis: SmallVec<[Node; 4]>,
    /// In order, without the phis and the end.
    pub nodes: SmallVec<[Node; 8]>,
    /// The jump, branch or exit.
    pub end: Node,
    /// A loop header's first predecessor is its only way in; the others are back edges.
    pub preds: SmallVec<[Block; 4]>,
    pub succs: SmallVec<[Block; 4]>,
    /// For a successor of a block with several: how likely control is to come this way.
    pub probability: f32,
}

/// How far a graph has come. Each pass takes only some stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// It has Java's operations, and value objects may be given by their parts.
    Parsed,
    /// Every value object that is needed as a pointer has its allocation, so there is no `Value`.
    Boxed,
    /// It has the machine's operations.
    Lowered,
    /// Every node sits where it is to run.
    Scheduled,
}

#[derive(Clone)]
pub struct Graph {
    pub stage: Stage,
    nodes: PrimaryMap<Node, NodeData>,
    /// For each node: itself, or what replaced it.
    replacements: Vec<Node>,
    blocks: PrimaryMap<Block, BlockData>,
    constants: HashMap<(Op, Kind), Node>,
    pool: Vec<Node>,
    pub states: PrimaryMap<State, StateData>,
    pub shapes: PrimaryMap<ShapeId, Shape>,
    pub lanes: PrimaryMap<LanesId, Box<[u8]>>,
    pub calls: PrimaryMap<CallId, Call>,
    pub switches: PrimaryMap<SwitchId, SwitchCases>,
    pub inlinings: Vec<Inlining>,
    /// What [`Graph::hub`] has been given, and the other `Long` constants that are as large. Equal constants share a
    /// node, so only these tell which is an address that another run must change.
    pub hubs: HashSet<layout::ClassId>,
    pub large_longs: HashSet<i64>,
    /// What new nodes get.
    pub current_position: Position,
    /// What each duplicate is a copy of. Only `--explain` keeps this.
    pub originals: Option<HashMap<Node, Node>>,
}

impl Index<Block> for Graph {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

impl IndexMut<Block> for Graph {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }
}

impl Default for Graph {
    /// A graph with an empty entry block.
    fn default() -> Self {
        let mut graph = Self {
            stage: Stage::Parsed,
            nodes: PrimaryMap::with_capacity(512),
            replacements: Vec::with_capacity(512),
            blocks: PrimaryMap::with_capacity(64),
            constants: HashMap::with_capacity(64),
            pool: Vec::with_capacity(2048),
            states: PrimaryMap::with_capacity(64),
            shapes: PrimaryMap::new(),
            lanes: PrimaryMap::new(),
            calls: PrimaryMap::new(),
            switches: PrimaryMap::new(),
            inlinings: Vec::new(),
            hubs: HashSet::new(),
            large_longs: HashSet::new(),
            current_position: Position::UNKNOWN,
            originals: None,
        };
        for (kind, bits) in [(Kind::Void, 0), (Kind::Ref, 0), (Kind::Int, 0), (Kind::Int, 1), (Kind::Long, 0)] {
            graph.constant(kind, bits);
        }
        graph.add_block();
        graph
    }
}

impl Graph {
    /// One more than the highest node index, dead nodes included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// One more than the highest block index, unreachable blocks included.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    pub fn op(&self, node: Node) -> Op {
        self.nodes[node].op
    }

    #[inline]
    pub fn kind(&self, node: Node) -> Kind {
        self.nodes[node].kind
    }

    #[inline]
    pub fn stamp(&self, node: Node) -> Stamp {
        self.nodes[node].stamp
    }

    /// The bounds of an integer.
    #[inline]
    pub fn range(&self, node: Node) -> (i64, i64) {
        self.stamp(node).range(self.kind(node))
    }

    #[inline]
    pub fn inputs(&self, node: Node) -> &[Node] {
        &self.pool[self.nodes[node].inputs.range()]
    }

    #[inline]
    pub fn input(&self, node: Node, index: usize) -> Node {
        self.inputs(node)[index]
    }

    #[inline]
    pub fn state(&self, node: Node) -> Option<State> {
        self.nodes[node].state.expand()
    }

    #[inline]
    pub fn position(&self, node: Node) -> Position {
        self.nodes[node].position
    }

    /// The block that holds the node; the entry for one that floats.
    #[inline]
    pub fn block_of(&self, node: Node) -> Block {
        self.nodes[node].block
    }

    /// The bits of a constant number or null.
    #[inline]
    pub fn as_constant(&self, node: Node) -> Option<i64> {
        match self.op(node) {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn as_object(&self, node: Node) -> Option<ObjectId> {
        match self.op(node) {
            Op::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The value under any casts.
    #[inline]
    pub fn uncast(&self, mut node: Node) -> Node {
        while matches!(self.nodes[node].op, Op::Cast) {
            node = self.resolve(self.input(node, 0));
        }
        node
    }

    /// An `Int` as another one and a constant that is added to it, modulo 2^32. The other one is zero for a constant.
    pub fn split_constant(&self, int: Node) -> (Node, i32) {
        let (mut root, mut sum) = (self.uncast(int), 0i32);
        while self.op(root) == Op::Binary(super::BinaryOp::Add)
            && let Some(constant) = self.as_constant(self.input(root, 1))
        {
            (root, sum) = (self.uncast(self.input(root, 0)), sum.wrapping_add(constant as i32));
        }
        self.as_constant(root).map_or((root, sum), |constant| (Node::ZERO, sum.wrapping_add(constant as i32)))
    }

    /// Whether the node depends on nothing but its inputs, and so may run wherever they are available.
    pub fn is_pure(&self, node: Node) -> bool {
        match self.op(node) {
            Op::Binary(op) if op.is_division() && self.kind(node).is_integer() => {
                self.as_constant(self.input(node, 1)).is_some_and(|divisor| divisor != 0)
            }
            Op::Thread | Op::Unary(_) | Op::Binary(_) | Op::Fma | Op::Select(_) | Op::Vector(_) => true,
            Op::Compare(_) | Op::HubOf | Op::Length | Op::IsSubtype | Op::Cast => true,
            _ => false,
        }
    }

    /// What the node may write, or make visible of other threads' writes; `IMMUTABLE` for nothing.
    pub fn writes(&self, node: Node) -> Alias {
        match self.op(node) {
            Op::Load(mem) if matches!(mem.order, Order::Acquire | Order::Volatile) => Alias::ANY,
            Op::Store(mem) if mem.order == Order::Volatile => Alias::ANY,
            Op::Store(mem) if mem.order != Order::Initializing => mem.alias,
            Op::StoreLanes(_, mem) => mem.alias,
            Op::Atomic(_, mem) if mem.order == Order::Opaque => mem.alias,
            Op::Fence(Fence::Acquire | Fence::Full | Fence::SpinWait) | Op::Atomic(..) | Op::Lock => Alias::ANY,
            Op::Call(call) => self.calls[call].writes,
            _ => Alias::IMMUTABLE,
        }
    }

    /// Whether running the node twice differs from running it once, so that no earlier state may be used after it.
    pub fn has_side_effect(&self, node: Node) -> bool {
        match self.op(node) {
            Op::Store(mem) => mem.order != Order::Initializing,
            Op::StoreLanes(..) | Op::Atomic(..) | Op::Address(_) | Op::Lock | Op::Unlock => true,
            Op::Call(call) => self.calls[call].writes != Alias::IMMUTABLE,
            _ => false,
        }
    }

    /// Whether objects may move while the node runs. A guard is not one, as it never comes back.
    pub fn is_safepoint(&self, node: Node) -> bool {
        match self.op(node) {
            Op::Call(call) => !matches!(self.calls[call].target, CallTarget::Leaf(_)),
            op => matches!(op, Op::Poll | Op::New { .. } | Op::NewArray { .. } | Op::Value(_) | Op::Lock),
        }
    }

    fn intern(&mut self, nodes: &[Node]) -> Span {
        let span = Span { start: self.pool.len() as u32, len: nodes.len() as u32 };
        self.pool.extend_from_slice(nodes);
        span
    }

    /// A node that is in no block yet.
    pub fn add(&mut self, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node]) -> Node {
        let (inputs, position) = (self.intern(inputs), self.current_position);
        let node =
            self.nodes.push(NodeData { op, stamp, inputs, state: None.into(), block: Block::ENTRY, kind, position });
        self.replacements.push(node);
        node
    }

    /// A node with the same operation, inputs and state, in no block yet.
    pub fn duplicate(&mut self, node: Node) -> Node {
        let mut data = self.nodes[node].clone();
        let start = self.pool.len() as u32;
        self.pool.extend_from_within(data.inputs.range());
        data.inputs.start = start;
        let copy = self.nodes.push(data);
        self.replacements.push(copy);
        if let Some(originals) = &mut self.originals {
            originals.insert(copy, node);
        }
        copy
    }

    /// `node`, what it is a duplicate of, and so on.
    pub fn lineage(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |copy| self.originals.as_ref()?.get(copy).copied())
    }

    pub fn constant(&mut self, kind: Kind, bits: i64) -> Node {
        if kind == Kind::Long && bits >= 1 << 24 {
            self.large_longs.insert(bits);
        }
        let stamp = if kind.is_integer() { Stamp::Range(bits, bits) } else { Stamp::Any };
        self.floating(Op::Const(bits), kind, stamp)
    }

    pub fn int(&mut self, value: i32) -> Node {
        self.constant(Kind::Int, value.into())
    }

    pub fn long(&mut self, value: i64) -> Node {
        self.constant(Kind::Long, value)
    }

    pub fn float(&mut self, value: f32) -> Node {
        self.constant(Kind::Float, value.to_bits().into())
    }

    pub fn double(&mut self, value: f64) -> Node {
        self.constant(Kind::Double, value.to_bits() as i64)
    }

    pub fn vector_constant(&mut self, bytes: &[u8]) -> Node {
        let known = self.lanes.iter().find(|(_, lanes)| ***lanes == *bytes).map(|(id, _)| id);
        let id = known.unwrap_or_else(|| self.lanes.push(bytes.into()));
        self.floating(Op::Lanes(id), Kind::vector(bytes.len() as u32), Stamp::Any)
    }

    pub fn as_vector_constant(&self, node: Node) -> Option<&[u8]> {
        match self.op(node) {
            Op::Lanes(id) => Some(&self.lanes[id]),
            _ => None,
        }
    }

    /// All bits clear.
    pub fn zero(&mut self, kind: Kind) -> Node {
        match kind {
            Kind::Vector(bytes) => self.vector_constant(&vec![0; bytes.into()]),
            _ => self.constant(kind, 0),
        }
    }

    /// Equal shapes have one id.
    pub fn shape(&mut self, shape: Shape) -> ShapeId {
        let known = self.shapes.iter().rev().find(|(_, other)| **other == shape).map(|(id, _)| id);
        known.unwrap_or_else(|| self.shapes.push(shape))
    }

    /// The address of a hub.
    pub fn hub(&mut self, class: layout::ClassId) -> Node {
        let bits = class.get().into();
        self.hubs.insert(class);
        self.floating(Op::Const(bits), Kind::Long, Stamp::Range(bits, bits))
    }

    pub fn object(&mut self, object: ObjectId, class: layout::ClassId) -> Node {
        self.floating(Op::Object(object), Kind::Ref, Stamp::exactly(class))
    }

    fn floating(&mut self, op: Op, kind: Kind, stamp: Stamp) -> Node {
        if let Some(&node) = self.constants.get(&(op, kind)) {
            return node;
        }
        let node = self.add(op, kind, stamp, &[]);
        self.constants.insert((op, kind), node);
        node
    }

    /// Makes the node another in all but its place and its state.
    pub fn redefine(&mut self, node: Node, op: Op, kind: Kind, stamp: Stamp, inputs: &[Node]) {
        self.set_inputs(node, inputs);
        self.nodes[node] = NodeData { op, kind, stamp, ..self.nodes[node] };
    }

    pub fn set_op(&mut self, node: Node, op: Op) {
        self.nodes[node].op = op;
    }

    pub fn set_stamp(&mut self, node: Node, stamp: Stamp) {
        self.nodes[node].stamp = stamp;
    }

    pub fn set_state(&mut self, node: Node, state: Option<State>) {
        self.nodes[node].state = state.into();
    }

    /// Records where the node is, for one that the caller puts into the block's lists itself.
    pub fn set_block(&mut self, node: Node, block: Block) {
        self.nodes[node].block = block;
    }

    pub fn inputs_mut(&mut self, node: Node) -> &mut [Node] {
        &mut self.pool[self.nodes[node].inputs.range()]
    }

    pub fn set_inputs(&mut self, node: Node, inputs: &[Node]) {
        if inputs.len() > self.inputs(node).len() {
            self.nodes[node].inputs = self.intern(inputs);
        } else {
            self.nodes[node].inputs.len = inputs.len() as u32;
            self.inputs_mut(node).copy_from_slice(inputs);
        }
    }

    pub fn push_input(&mut self, node: Node, input: Node) {
        let span = &mut self.nodes[node].inputs;
        if span.range().end != self.pool.len() {
            let start = self.pool.len() as u32;
            self.pool.extend_from_within(span.range());
            span.start = start;
        }
        span.len += 1;
        self.pool.push(input);
    }

    /// Makes every use of `old` mean `new`. There are no use lists: inputs keep naming `old` until
    /// [`resolve_inputs`](Self::resolve_inputs) or [`apply_replacements`](Self::apply_replacements) runs.
    pub fn replace(&mut self, old: Node, new: Node) {
        self.replacements[old.index()] = self.resolve(new);
    }

    /// What has replaced `node`, or itself.
    #[inline]
    pub fn resolve(&self, mut node: Node) -> Node {
        while self.replacements[node.index()] != node {
            node = self.replacements[node.index()];
        }
        node
    }

    pub fn resolve_inputs(&mut self, node: Node) {
        for index in self.nodes[node].inputs.range() {
            self.pool[index] = self.resolve(self.pool[index]);
        }
    }

    /// Brings all inputs and states up to date.
    pub fn apply_replacements(&mut self) {
        for index in 0..self.pool.len() {
            self.pool[index] = self.resolve(self.pool[index]);
        }
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.push(BlockData { probability: 1.0, ..BlockData::default() })
    }

    /// Puts `node` last in `block`, before its end.
    pub fn append(&mut self, block: Block, node: Node) {
        self.nodes[node].block = block;
        self.blocks[block].nodes.push(node);
    }

    pub fn add_phi(&mut self, block: Block, kind: Kind, stamp: Stamp, inputs: &[Node]) -> Node {
        let phi = self.add(Op::Phi, kind, stamp, inputs);
        self.nodes[phi].block = block;
        self.blocks[block].phis.push(phi);
        phi
    }

    /// Gives `block` its end. The caller adds the edges.
    pub fn set_end(&mut self, block: Block, op: Op, inputs: &[Node]) -> Node {
        let end = self.add(op, Kind::Void, Stamp::Any, inputs);
        self.nodes[end].block = block;
        self.blocks[block].end = end;
        end
    }

    /// The caller adds an input to each phi of `to`.
    pub fn add_edge(&mut self, from: Block, to: Block) {
        self.blocks[from].succs.push(to);
        self.blocks[to].preds.push(from);
    }

    pub fn jump(&mut self, from: Block, to: Block) {
        self.set_end(from, Op::Jump, &[]);
        self.add_edge(from, to);
    }

    /// A new successor for a block that has several.
    pub fn add_successor(&mut self, from: Block, probability: f32) -> Block {
        let to = self.add_block();
        self.blocks[to].probability = probability;
        self.add_edge(from, to);
        to
    }

    /// Which input of the phis of `block` comes from `pred`.
    pub fn pred_index(&self, block: Block, pred: Block) -> usize {
        self.blocks[block].preds.iter().position(|&other| other == pred).expect("a predecessor")
    }

    /// What the phis of `block` take from its predecessor number `index`.
    pub fn phi_inputs(&self, block: Block, index: usize) -> SmallVec<[Node; 8]> {
        self.blocks[block].phis.iter().map(|&phi| self.input(phi, index)).collect()
    }

    /// What the jump at the end of `from` gives the phis of its successor.
    pub fn jump_values(&self, from: Block) -> SmallVec<[Node; 8]> {
        let to = self.blocks[from].succs[0];
        self.phi_inputs(to, self.pred_index(to, from))
    }

    /// Drops a predecessor of `block`, and its input to each phi.
    pub fn remove_pred(&mut self, block: Block, index: usize) {
        self.blocks[block].preds.remove(index);
        for &phi in &self.blocks[block].phis {
            let span = &mut self.nodes[phi].inputs;
            self.pool[span.range()][index..].rotate_left(1);
            span.len -= 1;
        }
    }

    /// Hands the end and the successors of `from` to `to`.
    pub fn move_end(&mut self, from: Block, to: Block) {
        let end = std::mem::take(&mut self.blocks[from].end);
        let succs = std::mem::take(&mut self.blocks[from].succs);
        for &succ in &succs {
            let index = self.pred_index(succ, from);
            self.blocks[succ].preds[index] = to;
        }
        self.nodes[end].block = to;
        self.blocks[to].end = end;
        self.blocks[to].succs = succs;
    }

    /// The phis, the nodes and the end of a block.
    pub fn all_nodes(&self, block: Block) -> impl DoubleEndedIterator<Item = Node> + '_ {
        let data = &self.blocks[block];
        data.phis.iter().chain(&data.nodes).copied().chain([data.end])
    }
}
