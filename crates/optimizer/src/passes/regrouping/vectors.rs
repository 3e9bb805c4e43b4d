//! Turns `sum + a + b + c` into `sum + (a + b + c)` where a loop carries `sum` in a vector, as it does once unrolled.
//!
//! Only one addition then has to wait for the trip before. The same goes for any operation on integer lanes whose
//! order does not matter.

use super::{Uses, count_uses};
use crate::ir::*;

/// The graph must have no dead nodes. Gives false if there is no such chain.
pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let phis = cfg.loops.values().flat_map(|each| graph.all_nodes(each.header)).filter(|&it| graph.op(it) == Op::Phi);
    let carried: Vec<Node> = phis.filter(|&phi| matches!(graph.kind(phi), Kind::Vector(_))).collect();
    if carried.is_empty() {
        return false;
    }
    // Regrouping changes none of these counts.
    let (uses, mut has_gained) = (count_uses(graph, cfg), false);
    for phi in carried {
        if let Some(chain) = chain_to(graph, &uses, phi) {
            regroup(graph, phi, &chain);
            has_gained = true;
        }
    }
    has_gained
}

fn is_order_free(op: Op) -> bool {
    use LaneOp::*;
    match op {
        Op::Vector(VectorOp::Bitwise(op)) => op != BitwiseOp::AndNot,
        Op::Vector(VectorOp::Lanewise(Add | Mul | Min | Max | UnsignedMin | UnsignedMax, lane)) => {
            lane < layout::Primitive::Float
        }
        _ => false,
    }
}

/// The two or more operations that lead from `phi` to its next value, in order. Nothing else uses any but the last.
fn chain_to(graph: &Graph, uses: &Uses, phi: Node) -> Option<Vec<Node>> {
    let last = Some(*graph.inputs(phi).last()?).filter(|&last| is_order_free(graph.op(last)))?;
    let is_link = |node: Node| {
        graph.op(node) == graph.op(last) && uses[node] == 1 && graph.block_of(node) == graph.block_of(last)
    };
    // Each link has one user, so this searches a tree.
    let mut pending = vec![(last, 0)];
    let mut chain = Vec::new();
    while let Some((node, depth)) = pending.pop() {
        chain.truncate(depth);
        chain.push(node);
        if graph.inputs(node).contains(&phi) {
            chain.reverse();
            return (chain.len() > 1).then_some(chain);
        }
        pending.extend(graph.inputs(node).iter().filter(|&&input| is_link(input)).map(|&input| (input, depth + 1)));
    }
    None
}

/// The first link is no longer needed in its place, and takes in the last term instead.
fn regroup(graph: &mut Graph, phi: Node, chain: &[Node]) {
    let &[first, ref middle @ .., last] = chain else { return };
    let other = |graph: &Graph, link: Node, known: Node| graph.input(link, usize::from(graph.input(link, 0) == known));
    let (mut before, mut partial) = (first, other(graph, first, phi));
    for &link in middle {
        let term = other(graph, link, before);
        graph.set_inputs(link, &[partial, term]);
        (before, partial) = (link, link);
    }
    let (term, block) = (other(graph, last, before), graph.block_of(last));
    graph.set_inputs(first, &[partial, term]);
    graph.set_inputs(last, &[phi, first]);
    graph[block].nodes.retain(|node| *node != first);
    let place = graph[block].nodes.iter().position(|&node| node == last).expect("it is in its block");
    graph[block].nodes.insert(place, first);
}
