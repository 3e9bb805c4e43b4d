//! Adds neighbouring lanes in sums of which only the total is ever seen, as in a dot product of bytes.
//!
//! Widening both halves of a vector and adding them puts lanes `i` and `i + n/2` together. Any other pairs give the
//! same total, and the CPU widens, multiplies and adds neighbours in one instruction. That also holds
//! where each half has a sum of its own, if those are added in the end. Leaves dead nodes.

use cranelift_entity::{EntitySet, SecondaryMap};
use layout::Primitive::{Byte, Int, Short};

use crate::context::Context;
use crate::ir::*;

const ADD: Op = Op::Vector(VectorOp::Lanewise(LaneOp::Add, Int));
const WIDEN: Op = Op::Vector(VectorOp::Convert(Short, Int));
const LOWER: Op = Op::Vector(VectorOp::Lower);
const UPPER: Op = Op::Vector(VectorOp::Upper);
const TOTAL: Op = Op::Vector(VectorOp::Reduce(Reduction::Lanewise(LaneOp::Add), Int));

/// Two sums are followed through at most so many additions and phis.
const MOST_PAIRS: usize = 100;

/// Gives false if there is no such sum.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> bool {
    let nodes = || cfg.order.iter().flat_map(|&block| graph[block].nodes.iter().copied());
    if !cx.target.has_pair_products || !nodes().any(|node| graph.op(node) == TOTAL) {
        return false;
    }
    let seen = seen_lane_by_lane(graph, cfg);
    let sums: Vec<Node> = nodes().filter(|&node| graph.op(node) == ADD && !seen.contains(node)).collect();
    for &sum in &sums {
        as_sum_of_halves(graph, sum).into_iter().for_each(|(rest, shorts)| add_pairs(graph, sum, rest, shorts));
    }
    let uses = Uses::of(graph, cfg, &seen);
    let halves = sums.into_iter().filter_map(|sum| Half::in_sum(graph, sum));
    let (lowers, mut uppers): (Vec<Half>, Vec<Half>) = halves.partition(|half| graph.op(half.part) == LOWER);
    for lower in lowers {
        let is_twin = |upper: &Half| {
            graph.input(upper.part, 0) == graph.input(lower.part, 0)
                && uses.hide_all_but_sum(graph, [lower.sum, upper.sum], &mut Vec::new())
        };
        let Some(upper) = uppers.iter().position(is_twin).map(|index| uppers.swap_remove(index)) else { continue };
        add_pairs(graph, lower.sum, Some(lower.rest), graph.input(lower.part, 0));
        let zero = graph.zero(graph.kind(upper.sum));
        graph.set_inputs(upper.sum, &[upper.rest, zero]);
    }
    true
}

/// Makes `sum` that of `rest` and the neighbouring lanes of `shorts`.
fn add_pairs(graph: &mut Graph, sum: Node, rest: Option<Node>, shorts: Node) {
    let kind = graph.kind(sum);
    let factors = as_byte_product(graph, shorts).unwrap_or_else(|| [shorts, short_ones(graph, kind)]);
    let pairs = graph.add(Op::Vector(VectorOp::PairProducts), kind, Stamp::Any, &factors);
    let block = graph.block_of(sum);
    let place = graph[block].nodes.iter().position(|&node| node == sum).expect("it is in its block");
    graph.set_block(pairs, block);
    graph[block].nodes.insert(place, pairs);
    let rest = rest.unwrap_or_else(|| graph.zero(kind));
    graph.set_inputs(sum, &[rest, pairs]);
}

/// `sum` is `rest` plus the widened `part` of a vector, whose other half goes into another sum.
#[derive(Clone, Copy)]
struct Half {
    sum: Node,
    rest: Node,
    part: Node,
}

impl Half {
    fn in_sum(graph: &Graph, sum: Node) -> Option<Self> {
        let (x, y) = (graph.input(sum, 0), graph.input(sum, 1));
        let (rest, widened) = [(x, y), (y, x)].into_iter().find(|&(_, widened)| graph.op(widened) == WIDEN)?;
        let part = graph.input(widened, 0);
        let is_half = [LOWER, UPPER].contains(&graph.op(part)) && graph.kind(graph.input(part, 0)) == graph.kind(sum);
        is_half.then_some(Self { sum, rest, part })
    }
}

struct Uses<'a> {
    /// A user is listed once for each of its inputs.
    users: SecondaryMap<Node, Vec<Node>>,
    in_states: EntitySet<Node>,
    seen_lane_by_lane: &'a EntitySet<Node>,
}

impl<'a> Uses<'a> {
    fn of(graph: &Graph, cfg: &Cfg, seen_lane_by_lane: &'a EntitySet<Node>) -> Self {
        let (mut users, mut in_states) = (SecondaryMap::<Node, Vec<Node>>::new(), EntitySet::new());
        for node in cfg.order.iter().flat_map(|&block| graph.all_nodes(block)) {
            let matters = |&&input: &&Node| input != Node::NONE && [ADD, TOTAL, Op::Phi].contains(&graph.op(input));
            graph.inputs(node).iter().filter(matters).for_each(|&input| users[input].push(node));
            if let Some(state) = lasting_state(graph, node) {
                graph.for_each_state_value(state, |value| _ = value != Node::NONE && in_states.insert(value));
            }
        }
        Self { users, in_states, seen_lane_by_lane }
    }

    /// Whether moving any amount from the total of one to that of the other changes nothing that is seen. That is taken
    /// for granted of the pairs in `assumed`, which loops lead back to.
    fn hide_all_but_sum(&self, graph: &Graph, pair @ [a, b]: [Node; 2], assumed: &mut Vec<[Node; 2]>) -> bool {
        if assumed.contains(&pair) {
            return true;
        }
        let are_alike = graph.block_of(a) == graph.block_of(b) && self.users[a].len() == self.users[b].len();
        if !are_alike || pair.iter().any(|&node| self.in_states.contains(node)) || assumed.len() > MOST_PAIRS {
            return false;
        }
        assumed.push(pair);
        // Users are listed in the order of the blocks, so twins have the same place.
        self.users[a].iter().zip(&self.users[b]).all(|(&x, &y)| match graph.op(x) {
            ADD if x == y => !self.seen_lane_by_lane.contains(x),
            Op::Binary(BinaryOp::Add) => x == y,
            op if x == y || op != graph.op(y) => false,
            Op::Phi if graph.inputs(x).iter().zip(graph.inputs(y)).any(|(&p, &q)| (p == a) != (q == b)) => false,
            ADD | TOTAL | Op::Phi => self.hide_all_but_sum(graph, [x, y], assumed),
            _ => false,
        })
    }
}

/// Lowering drops checkpoints.
fn lasting_state(graph: &Graph, node: Node) -> Option<State> {
    graph.state(node).filter(|_| graph.op(node) != Op::Checkpoint)
}

/// The vectors that a frame state or any operation but a total depends on, also through sums and phis.
fn seen_lane_by_lane(graph: &Graph, cfg: &Cfg) -> EntitySet<Node> {
    let passes_on = |node| graph.op(node) == ADD || graph.op(node) == Op::Phi;
    let (mut seen, mut pending) = (EntitySet::new(), Vec::new());
    for node in cfg.order.iter().flat_map(|&block| graph.all_nodes(block)) {
        if !passes_on(node) && graph.op(node) != TOTAL {
            pending.extend_from_slice(graph.inputs(node));
        }
        if let Some(state) = lasting_state(graph, node) {
            graph.for_each_state_value(state, |value| pending.push(value));
        }
        while let Some(value) = pending.pop() {
            if graph.kind(value).has_lanes() && seen.insert(value) && passes_on(value) {
                pending.extend_from_slice(graph.inputs(value));
            }
        }
    }
    seen
}

/// Matches `rest + low + high` or `low + high`, where those are the widened halves of one vector of `Short` lanes.
fn as_sum_of_halves(graph: &Graph, sum: Node) -> Option<(Option<Node>, Node)> {
    let in_both_orders = |node: Node| {
        let (x, y) = (graph.input(node, 0), graph.input(node, 1));
        [(x, y), (y, x)]
    };
    let whole = |a: Node, b: Node| as_halves(graph, a, b).filter(|&whole| graph.kind(whole) == graph.kind(sum));
    in_both_orders(sum).into_iter().find_map(|(inner, last)| match graph.op(inner) {
        ADD => in_both_orders(inner).into_iter().find_map(|(rest, first)| Some((Some(rest), whole(first, last)?))),
        _ => Some((None, whole(inner, last)?)),
    })
}

/// The vector of `Short` lanes whose two halves these widen.
fn as_halves(graph: &Graph, a: Node, b: Node) -> Option<Node> {
    let widened = |node: Node| (graph.op(node) == WIDEN).then(|| graph.input(node, 0));
    let (a, b) = (widened(a)?, widened(b)?);
    let are_halves = matches!((graph.op(a), graph.op(b)), (LOWER, UPPER) | (UPPER, LOWER));
    (are_halves && graph.input(a, 0) == graph.input(b, 0)).then(|| graph.input(a, 0))
}

fn short_ones(graph: &mut Graph, kind: Kind) -> Node {
    graph.vector_constant(&1i16.to_le_bytes().repeat(kind.vector_bytes() as usize / 2))
}

/// The factors of a product that cannot have overflowed its `Short` lanes: two bytes, of which one is signed.
fn as_byte_product(graph: &Graph, shorts: Node) -> Option<[Node; 2]> {
    let signed = Op::Vector(VectorOp::Convert(Byte, Short));
    let unsigned = Op::Vector(VectorOp::ZeroExtend(Byte, Short));
    let factors: [Node; 2] = graph.inputs(shorts).try_into().ok()?;
    let ops = factors.map(|factor| graph.op(factor));
    let fits = ops.contains(&signed) && ops.iter().all(|op| [signed, unsigned].contains(op));
    (fits && graph.op(shorts) == Op::Vector(VectorOp::Lanewise(LaneOp::Mul, Short))).then_some(factors)
}
