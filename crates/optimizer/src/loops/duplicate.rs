//! Copies of an innermost loop that simplification turns into gains: peeled trips, and a loop for each outcome of a
//! test.
//!
//! The loop must be closed and have one latch.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::body::{Body, branch_test};
use super::trips::{attach, detach};
use crate::edit::copier::{Copier, block_like, jump_with};
use crate::emit::{Emitter, Test};
use crate::ir::*;

/// How deep the arithmetic behind a test may be for its outcome to be worked out.
const MAX_DEPTH: u32 = 6;

/// Runs the first `trips` trips before the loop.
pub fn peel(graph: &mut Graph, body: &Body, trips: usize) {
    let (mut block, mut values) = detach(graph, body.header);
    for _ in 0..trips {
        let mut copier = Copier::entering(graph, body.header, &values);
        block = copier.trip(graph, body, block, Node::NONE, false);
        values = copier.phi_inputs(graph, body.header, 1);
    }
    attach(graph, block, body.header, &values);
}

/// The most frequent block of the loop that ends in a test which is the same in every trip.
pub fn fixed_branch(graph: &Graph, body: &Body) -> Option<Block> {
    let is_fixed = |&block: &Block| branch_test(graph, block).is_some_and(|test| body.is_fixed(graph, test));
    let fixed = body.blocks().iter().copied().filter(is_fixed);
    fixed.reduce(|best, block| if body.share(block) > body.share(best) { block } else { best })
}

/// Whether another block of the loop ends in the same test as `block`.
pub fn is_repeated(graph: &Graph, body: &Body, block: Block) -> bool {
    body.blocks().iter().any(|&other| other != block && branch_test(graph, other) == branch_test(graph, block))
}

/// Makes the test at the end of `block` before the loop, and gives the header of the loop for when it fails.
pub fn unswitch(graph: &mut Graph, body: &Body, block: Block) -> Block {
    let Test(cond, x, y) = branch_test(graph, block).expect("a branch");
    let (preheader, values) = detach(graph, body.header);
    graph.set_end(preheader, Op::Branch(cond), &[x, y]);
    let [then, otherwise] =
        [0, 1].map(|way| graph.add_successor(preheader, graph[graph[block].succs[way]].probability));
    let anchors = tie_storage_loads(graph, graph[block].succs[0], [then, otherwise]);
    attach(graph, then, body.header, &values);

    let header = block_like(graph, body.header);
    jump_with(graph, otherwise, header, &values);
    let mut copier = Copier::entering(graph, body.header, &graph[header].phis);
    anchors.inspect(|&[own, other]| copier.insert(own, other));
    let latch = copier.trip(graph, body, header, Node::NONE, true);
    let next = copier.phi_inputs(graph, body.header, 1);
    jump_with(graph, latch, header, &next);
    header
}

/// The load of a facade's storage relies only on the test that leads to it, so it may follow that out of the loop. Gives
/// the anchors for the two `ways` that the test takes there, if `arm` begins with such a load.
fn tie_storage_loads(graph: &mut Graph, arm: Block, ways: [Block; 2]) -> Option<[Node; 2]> {
    let mut unmarked = graph[arm].nodes.iter().copied().filter(|&node| !graph.op(node).is_mark());
    let (tie, load) = (unmarked.next()?, unmarked.next()?);
    let is_storage =
        matches!(graph.op(load), Op::Load(mem) if mem.is_storage_of_facade()) && graph.input(load, 1) == tie;
    if !is_storage || graph.op(tie) != Op::Cast || graph.block_of(graph.input(tie, 1)) != arm {
        return None;
    }
    let anchors = ways.map(|way| {
        let anchor = graph.add(Op::Anchor, Kind::Void, Stamp::Any, &[]);
        graph.append(way, anchor);
        anchor
    });
    graph.inputs_mut(tie)[1] = anchors[0];
    Some(anchors)
}

/// How many trips the loop makes at most, if constants alone decide that, and it is no more than `most`.
pub fn constant_trips(e: &mut Emitter, body: &Body, most: usize) -> Option<usize> {
    let graph = &*e.graph;
    let tests: SmallVec<[Test; 2]> = body.regular_tests(graph).collect();
    let mut phis = graph[body.header].phis.clone();
    phis.retain(|phi| graph.kind(*phi).is_integer());
    let mut known = HashMap::new();
    for trip in 0..most {
        let way_in = if trip == 0 { 0 } else { 1 };
        let with_value = |&phi: &Node| Some((phi, evaluate(e, &known, e.graph.input(phi, way_in), 0)?));
        known = phis.iter().filter_map(with_value).collect();
        if known.is_empty() {
            return None;
        }
        for &Test(cond, x, y) in &tests {
            if let (Some(x), Some(y)) = (evaluate(e, &known, x, 0), evaluate(e, &known, y, 0))
                && e.decide(Test(cond, x, y)) == Some(false)
            {
                return Some(trip + 1);
            }
        }
    }
    None
}

/// The constant that `node` is, given those of some phis.
fn evaluate(e: &mut Emitter, known: &HashMap<Node, Node>, node: Node, depth: u32) -> Option<Node> {
    let node = e.graph.uncast(node);
    match e.graph.op(node) {
        Op::Const(_) => Some(node),
        op @ (Op::Unary(_) | Op::Binary(_)) if depth < MAX_DEPTH && e.graph.is_pure(node) => {
            let mut inputs = SmallVec::<[Node; 2]>::from_slice(e.graph.inputs(node));
            for input in &mut inputs {
                *input = evaluate(e, known, *input, depth + 1)?;
            }
            let value = e.value(op, e.graph.kind(node), &inputs);
            e.graph.as_constant(value).map(|_| value)
        }
        _ => known.get(&node).copied(),
    }
}
