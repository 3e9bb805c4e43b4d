//! Computes the floating-point parts of a flat value in one vector, where they are about to be packed into one word and
//! the same operations lead to each, as in `new Point(x + o.x, y + o.y, z + o.z)`. Leaves dead nodes.

use cranelift_entity::SecondaryMap;
use layout::Primitive;
use smallvec::{SmallVec, smallvec};

use crate::context::Context;
use crate::emit::words::WIDE;
use crate::ir::*;

const PAIR: Kind = Kind::vector(8);
const MAX_DEPTH: u32 = 8;

/// A scalar for each of the first lanes.
type Scalars = SmallVec<[Node; 4]>;

/// Says whether there were any.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> bool {
    if !cx.target.has_value_classes || cx.target.vector_bytes < 16 {
        return false;
    }
    let nodes = cfg.order.iter().flat_map(|&block| &graph[block].nodes);
    let words: Vec<Word> = nodes.filter_map(|&node| Word::of(graph, node)).collect();
    if words.is_empty() {
        return false;
    }
    let uses = count_uses(graph, cfg);
    let is_unfinished = |word: &Word| words.iter().any(|other| graph.inputs(other.node).first() == Some(&word.node));
    let finished: Vec<&Word> = words.iter().filter(|word| word.kind == PAIR || !is_unfinished(word)).collect();
    let mut is_changed = false;
    for word in finished {
        let mut planner = Planner { graph, cfg, uses: &uses, word, gain: word.gain_of_not_packing() };
        let plan = planner.plan(&word.parts, 0);
        if planner.gain > 0 && matches!(plan, Plan::Lanewise(..)) {
            word.replace(graph, &plan);
            is_changed = true;
        }
    }
    is_changed
}

/// Checkpoints do not count, since lowering drops them.
fn count_uses(graph: &Graph, cfg: &Cfg) -> SecondaryMap<Node, u32> {
    let mut uses = SecondaryMap::new();
    for node in cfg.nodes(graph).filter(|&node| graph.op(node) != Op::Checkpoint) {
        graph.inputs(node).iter().for_each(|&input| uses[input] += 1);
        graph.state(node).inspect(|&state| graph.for_each_state_value(state, |value| uses[value] += 1));
    }
    uses
}

/// A node that packs floating-point numbers into a `Long` or a vector.
struct Word {
    node: Node,
    /// The vector in which they would be computed.
    kind: Kind,
    lane: Primitive,
    parts: Scalars,
    /// The constant that gives the last lane, if no part does.
    rest: Option<Node>,
}

fn input_of(graph: &Graph, node: Node, op: UnaryOp) -> Option<Node> {
    (graph.op(node) == Op::Unary(op)).then(|| graph.input(node, 0))
}

fn shifted_by_half(graph: &Graph, node: Node, op: BinaryOp) -> Option<Node> {
    (graph.op(node) == Op::Binary(op) && graph.as_constant(graph.input(node, 1)) == Some(32))
        .then(|| graph.input(node, 0))
}

impl Word {
    fn of(graph: &Graph, node: Node) -> Option<Self> {
        match (graph.op(node), graph.inputs(node)) {
            (Op::Binary(BinaryOp::Or), &[x, y]) => {
                Self::of_halves(graph, node, x, y).or(Self::of_halves(graph, node, y, x))
            }
            (Op::Vector(VectorOp::Insert(lane, last)), _) if lane.is_floating() && graph.kind(node) == WIDE => {
                Self::of_insertions(graph, node, lane, last)
            }
            _ => None,
        }
    }

    fn of_halves(graph: &Graph, node: Node, low: Node, high: Node) -> Option<Self> {
        let float = |bits| input_of(graph, input_of(graph, bits, UnaryOp::ZeroExtend)?, UnaryOp::Reinterpret);
        let parts = smallvec![float(low)?, float(shifted_by_half(graph, high, BinaryOp::Shl)?)?];
        Some(Self { node, kind: PAIR, lane: Primitive::Float, parts, rest: None })
    }

    fn of_insertions(graph: &Graph, node: Node, lane: Primitive, last: u8) -> Option<Self> {
        let (mut parts, mut vector) = (Scalars::new(), node);
        for index in (0..=last).rev() {
            let (part, before) = match (graph.op(vector), graph.inputs(vector)) {
                (Op::Vector(op), &[before, part]) if op == VectorOp::Insert(lane, index) => (part, before),
                (Op::Vector(op), &[part]) if op == VectorOp::FromScalar(lane) && index == 0 => (part, Node::NONE),
                _ => return None,
            };
            parts.insert(0, part);
            vector = before;
        }
        let rest = (parts.len() as u32 * lane.size() < WIDE.vector_bytes()).then_some(vector);
        let is_known = rest.is_none_or(|rest| graph.as_vector_constant(rest).is_some());
        (parts.len() > 1 && is_known).then_some(Self { node, kind: WIDE, lane, parts, rest })
    }

    /// In instructions.
    fn gain_of_not_packing(&self) -> i32 {
        if self.kind == PAIR { 3 } else { self.parts.len() as i32 - if self.rest.is_some() { 2 } else { 1 } }
    }

    /// Set in the lanes of the parts.
    fn mask(&self, graph: &mut Graph) -> Node {
        let used = self.parts.len() * self.lane.size() as usize;
        let bytes: Vec<u8> =
            (0..self.kind.vector_bytes() as usize).map(|at| if at < used { 0xff } else { 0 }).collect();
        graph.vector_constant(&bytes)
    }

    fn replace(&self, graph: &mut Graph, plan: &Plan) {
        let (block, mut made) = (graph.block_of(self.node), Vec::new());
        graph.current_position = graph.position(self.node);
        let mut maker = Maker { graph, word: self, made: &mut made };
        let vector = maker.make(plan);
        maker.finish(vector);
        graph.current_position = Position::UNKNOWN;
        let last = made.pop().expect("an operation");
        let inputs = Scalars::from_slice(graph.inputs(last));
        graph.redefine(self.node, graph.op(last), graph.kind(self.node), Stamp::Any, &inputs);
        made.iter().for_each(|&node| graph.set_block(node, block));
        let place = graph[block].nodes.iter().position(|&node| node == self.node).expect("it is in its block");
        graph[block].nodes.insert_from_slice(place, &made);
    }
}

/// How to get some scalars into the lanes of a vector.
enum Plan {
    /// They were taken from this vector or `Long`, in which they lie in the right order.
    Source(Node),
    Gather(Scalars),
    Lanewise(LaneOp, Vec<Plan>),
}

struct Planner<'a> {
    graph: &'a Graph,
    cfg: &'a Cfg,
    uses: &'a SecondaryMap<Node, u32>,
    word: &'a Word,
    /// In instructions.
    gain: i32,
}

impl Planner<'_> {
    fn plan(&mut self, scalars: &Scalars, depth: u32) -> Plan {
        let (graph, count) = (self.graph, scalars.len() as i32);
        let dying = scalars.iter().filter(|&&scalar| self.uses[scalar] == 1).count() as i32;
        if let Some(source) = self.source_of(scalars) {
            self.gain += if self.word.kind == PAIR { dying } else { dying - i32::from(self.word.rest.is_some()) } - 1;
            return Plan::Source(source);
        }
        let op = lane_op(graph.op(scalars[0])).filter(|_| depth < MAX_DEPTH && dying == count);
        let are_alike = scalars.iter().all(|&scalar| graph.op(scalar) == graph.op(scalars[0]));
        // Zeros in a lane that has no part stay harmless under any operation but a division.
        if let Some(op) = op.filter(|&op| are_alike && (op != LaneOp::Div || self.word.rest.is_none())) {
            self.gain += count - 1;
            let operands = (0..graph.inputs(scalars[0]).len())
                .map(|side| self.plan(&scalars.iter().map(|&scalar| graph.input(scalar, side)).collect(), depth + 1));
            return Plan::Lanewise(op, operands.collect());
        }
        let own_loop = self.cfg.loop_of(graph.block_of(self.word.node));
        let is_fixed = |&scalar: &Node| {
            graph.op(scalar).is_floating() || own_loop.is_some_and(|id| !self.cfg.contains(id, graph.block_of(scalar)))
        };
        if !scalars.iter().all(is_fixed) {
            self.gain -= if scalars.iter().all(|&scalar| scalar == scalars[0]) { 1 } else { count };
        }
        Plan::Gather(scalars.clone())
    }

    fn source_of(&self, scalars: &Scalars) -> Option<Node> {
        let graph = self.graph;
        let origin = |(index, &scalar): (usize, &Node)| {
            if self.word.kind == WIDE {
                let is_lane = graph.op(scalar) == Op::Vector(VectorOp::Extract(self.word.lane, index as u8));
                return is_lane.then(|| graph.input(scalar, 0)).filter(|&vector| graph.kind(vector) == WIDE);
            }
            let half = input_of(graph, input_of(graph, scalar, UnaryOp::Reinterpret)?, UnaryOp::Convert)?;
            let word = if index == 0 { half } else { shifted_by_half(graph, half, BinaryOp::UShr)? };
            (graph.kind(word) == Kind::Long).then_some(word)
        };
        let mut origins = scalars.iter().enumerate().map(origin);
        let first = origins.next()??;
        origins.all(|origin| origin == Some(first)).then_some(first)
    }
}

fn lane_op(op: Op) -> Option<LaneOp> {
    Some(match op {
        Op::Binary(BinaryOp::Add) => LaneOp::Add,
        Op::Binary(BinaryOp::Sub) => LaneOp::Sub,
        Op::Binary(BinaryOp::Mul) => LaneOp::Mul,
        Op::Binary(BinaryOp::Div) => LaneOp::Div,
        Op::Unary(UnaryOp::Neg) => LaneOp::Neg,
        Op::Unary(UnaryOp::Abs) => LaneOp::Abs,
        Op::Fma => LaneOp::Fma,
        _ => return None,
    })
}

struct Maker<'a> {
    graph: &'a mut Graph,
    word: &'a Word,
    made: &'a mut Vec<Node>,
}

impl Maker<'_> {
    fn add(&mut self, op: VectorOp, inputs: &[Node]) -> Node {
        let node = self.graph.add(Op::Vector(op), self.word.kind, Stamp::Any, inputs);
        self.made.push(node);
        node
    }

    /// Makes the last node the one that gives the word.
    fn finish(&mut self, vector: Node) {
        if self.word.kind == PAIR {
            self.add(VectorOp::Extract(Primitive::Long, 0), &[vector]);
        } else if let Some(rest) = self.word.rest {
            let mask = self.word.mask(self.graph);
            let parts = self.add(VectorOp::Bitwise(BitwiseOp::And), &[vector, mask]);
            let others = self.add(VectorOp::Bitwise(BitwiseOp::AndNot), &[rest, mask]);
            self.add(VectorOp::Bitwise(BitwiseOp::Or), &[parts, others]);
        }
    }

    fn make(&mut self, plan: &Plan) -> Node {
        let lane = self.word.lane;
        match plan {
            &Plan::Source(word) if self.word.kind == PAIR => self.add(VectorOp::FromScalar(Primitive::Long), &[word]),
            // A null marker is a denormal number, which some CPUs are very slow to compute with.
            &Plan::Source(vector) if self.word.rest.is_some() => {
                let mask = self.word.mask(self.graph);
                self.add(VectorOp::Bitwise(BitwiseOp::And), &[vector, mask])
            }
            &Plan::Source(vector) => vector,
            Plan::Gather(scalars) if scalars.iter().all(|&scalar| scalar == scalars[0]) => {
                self.add(VectorOp::Broadcast(lane), &scalars[..1])
            }
            Plan::Gather(scalars) => {
                let zeros = self.graph.zero(self.word.kind);
                (0..)
                    .zip(scalars)
                    .fold(zeros, |vector, (at, &part)| self.add(VectorOp::Insert(lane, at), &[vector, part]))
            }
            Plan::Lanewise(op, operands) => {
                let operands: Vec<Node> = operands.iter().map(|operand| self.make(operand)).collect();
                self.add(VectorOp::Lanewise(*op, lane), &operands)
            }
        }
    }
}
