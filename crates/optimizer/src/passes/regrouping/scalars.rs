//! Adds last the term that is ready last, as `rotated` is in the `rotated + f + e + k + w[t]` of a hash function's round.
//!
//! The same goes for "and", "or" and "exclusive or".

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Uses, count_uses};
use crate::ir::*;

const LEAST_TRIPS: f32 = 3.0;
const MOST_TERMS: usize = 8;

/// How many cycles after the start of a trip each node can be ready. Those that do not wait for the trip before, but
/// for counters, have no entry.
type Times = HashMap<Node, u32>;
type Nodes = SmallVec<[Node; MOST_TERMS]>;

pub fn run(graph: &mut Graph, cfg: &Cfg) -> bool {
    let (mut uses, mut has_gained) = (None, false);
    for (id, data) in cfg.loops.iter().filter(|(_, data)| data.is_innermost && data.trips >= LEAST_TRIPS) {
        let is_carried = |&&phi: &&Node| graph.kind(phi).is_integer() && !is_counter(graph, phi);
        let mut times: Times = graph[data.header].phis.iter().filter(is_carried).map(|&phi| (phi, 0)).collect();
        if times.is_empty() {
            continue;
        }
        for &block in cfg.blocks_of(id) {
            for node in graph[block].nodes.clone() {
                note_time(graph, &mut times, node);
                if times.contains_key(&node) && graph.inputs(node).iter().any(|&input| is_alike(graph, node, input)) {
                    let uses = uses.get_or_insert_with(|| count_uses(graph, cfg));
                    has_gained |= Sum::ending_at(graph, uses, node).regroup(graph, &mut times);
                }
            }
        }
    }
    has_gained
}

fn is_counter(graph: &Graph, phi: Node) -> bool {
    let steps = |&next: &Node| {
        graph.op(next) == Op::Binary(BinaryOp::Add)
            && graph.input(next, 0) == phi
            && graph.as_constant(graph.input(next, 1)).is_some()
    };
    graph.inputs(phi)[1..].iter().all(steps)
}

fn note_time(graph: &Graph, times: &mut Times, node: Node) {
    let latency = match graph.op(node) {
        Op::Load(_) => 4,
        Op::Binary(BinaryOp::Mul | BinaryOp::MulHigh) => 3,
        _ => 1,
    };
    match graph.inputs(node).iter().filter_map(|input| times.get(input)).max() {
        Some(&start) => times.insert(node, start + latency),
        None => times.remove(&node),
    };
}

fn is_alike(graph: &Graph, node: Node, other: Node) -> bool {
    use BinaryOp::*;
    let is_order_free = matches!(graph.op(node), Op::Binary(Add | And | Or | Xor)) && graph.kind(node).is_integer();
    is_order_free && graph.op(other) == graph.op(node) && graph.block_of(other) == graph.block_of(node)
}

/// A tree of one operation, whose partial results nothing else uses.
struct Sum {
    /// The last one first.
    operations: Nodes,
    terms: Nodes,
}

impl Sum {
    fn ending_at(graph: &Graph, uses: &Uses, last: Node) -> Self {
        let mut sum = Self { operations: Nodes::from_slice(&[last]), terms: Nodes::new() };
        let mut next = 0;
        while let Some(&operation) = sum.operations.get(next) {
            for &input in graph.inputs(operation) {
                let is_partial =
                    is_alike(graph, last, input) && uses[input] == 1 && sum.operations.len() + 1 < MOST_TERMS;
                if is_partial { sum.operations.push(input) } else { sum.terms.push(input) }
            }
            next += 1;
        }
        sum
    }

    /// Makes it a chain in the order in which the terms are ready, if it then ends sooner. Says whether it does.
    fn regroup(mut self, graph: &mut Graph, times: &mut Times) -> bool {
        // A constant must be a second operand.
        self.terms.sort_by_key(|&term| (times.get(&term).copied(), graph.as_constant(term).is_some()));
        let ready = self.terms.iter().map(|term| times.get(term).copied());
        let end = ready.reduce(|partial, term| partial.max(term).map(|start| start + 1)).flatten();
        let (last, block) = (self.operations[0], graph.block_of(self.operations[0]));
        let constants = self.terms.iter().filter(|&&term| graph.as_constant(term).is_some()).count();
        if end >= times.get(&last).copied() || constants > 1 {
            return false;
        }
        if graph.as_constant(self.terms[0]).is_some() {
            self.terms.swap(0, 1);
        }
        self.operations.reverse();
        let mut partial = self.terms[0];
        for (&operation, &term) in self.operations.iter().zip(&self.terms[1..]) {
            graph.set_inputs(operation, &[partial, term]);
            note_time(graph, times, operation);
            partial = operation;
        }
        let partials = &self.operations[..self.operations.len() - 1];
        partials.iter().for_each(|&node| graph.set_stamp(node, Stamp::Any));
        graph[block].nodes.retain(|node| !partials.contains(node));
        let place = graph[block].nodes.iter().position(|&node| node == last).expect("it is in its block");
        graph[block].nodes.insert_from_slice(place, partials);
        true
    }
}
