//! Adds neighbouring lanes in sums of which only the total is ever seen, as in a dot product of bytes.
//!
//! Widening both halves of a vector and adding them puts lanes `i` and `i + n/2` together. Any other pairs give the
//! same total, and the CPU widens, multiplies and adds neighbours in one instruction. Leaves dead nodes.

use cranelift_entity::EntitySet;
use layout::Primitive::{Byte, Int, Short};

use crate::context::Context;
use crate::ir::*;

const ADD: Op = Op::Vector(VectorOp::Lanewise(LaneOp::Add, Int));
const WIDEN: Op = Op::Vector(VectorOp::Convert(Short, Int));
const LOWER: Op = Op::Vector(VectorOp::Lower);
const UPPER: Op = Op::Vector(VectorOp::Upper);
const TOTAL: Op = Op::Vector(VectorOp::Reduce(Reduction::Lanewise(LaneOp::Add), Int));

/// Gives false if there is no such sum.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> bool {
    let nodes = || cfg.order.iter().flat_map(|&block| graph[block].nodes.iter().copied());
    if !cx.target.has_pair_products || !nodes().any(|node| graph.op(node) == TOTAL) {
        return false;
    }
    let seen = seen_lane_by_lane(graph, cfg);
    let sums: Vec<Node> = nodes().filter(|&node| graph.op(node) == ADD && !seen.contains(node)).collect();
    for sum in sums {
        let Some((rest, shorts)) = as_sum_of_halves(graph, sum) else { continue };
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
    true
}

/// The vectors that a frame state or any operation but a total depends on, also through sums and phis.
fn seen_lane_by_lane(graph: &Graph, cfg: &Cfg) -> EntitySet<Node> {
    let passes_on = |node| graph.op(node) == ADD || graph.op(node) == Op::Phi;
    let (mut seen, mut pending) = (EntitySet::new(), Vec::new());
    for node in cfg.order.iter().flat_map(|&block| graph.all_nodes(block)) {
        if !passes_on(node) && graph.op(node) != TOTAL {
            pending.extend_from_slice(graph.inputs(node));
        }
        // Lowering drops checkpoints.
        if let Some(state) = graph.state(node).filter(|_| graph.op(node) != Op::Checkpoint) {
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
