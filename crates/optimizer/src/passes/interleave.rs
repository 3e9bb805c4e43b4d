//! Interleaves independent chains of floating-point and vector arithmetic in innermost loops.
//!
//! Source code finishes one long expression before it starts the next. A CPU looks only so many waiting instructions
//! ahead, so it runs such chains one after the other, with most of its units idle.

use std::ops::Range;

use hashbrown::HashMap;
use layout::Primitive;

use crate::context::Context;
use crate::ir::*;

/// The CPU overlaps a shorter stretch by itself, and a longer one takes too long to order.
const STRETCH_LENGTHS: Range<usize> = 40..1000;
/// One is enough: constants and values that wait long make good memory operands.
const SPARE_REGISTERS: u32 = 1;
/// Mask registers are this many times scarcer than vector registers.
const MASK_WEIGHT: u32 = 5;

/// Where a value is defined and last used, counted in nodes from the start of the loop.
type Lives = HashMap<Node, Range<usize>>;

/// Gives false if no stretch was ordered anew.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> bool {
    let mut is_changed = false;
    let budget = cx.target.vector_registers - SPARE_REGISTERS;
    for (id, _) in cfg.loops.iter().filter(|(_, data)| data.is_innermost) {
        let mut lives = None;
        let mut block_start = 0;
        for &block in cfg.blocks_of(id) {
            for range in stretches(graph, block) {
                let lives = lives.get_or_insert_with(|| lives_in(graph, cfg.blocks_of(id)));
                let stretch = Stretch::new(graph, &graph[block].nodes[range.clone()], block_start + range.start, lives);
                if let Some(order) = stretch.interleaved(budget) {
                    graph[block].nodes[range].copy_from_slice(&order);
                    is_changed = true;
                }
            }
            block_start += graph[block].nodes.len() + 1;
        }
    }
    is_changed
}

/// How much of the vector registers a value takes.
fn weight(graph: &Graph, node: Node) -> u32 {
    match graph.kind(node) {
        _ if graph.op(node).is_floating() => 0,
        Kind::Float | Kind::Double | Kind::Vector(_) => 1,
        Kind::Mask => MASK_WEIGHT,
        _ => 0,
    }
}

/// Cycles, roughly, on any recent CPU.
fn latency(op: Op) -> u32 {
    match op {
        Op::Binary(BinaryOp::Div) | Op::Unary(UnaryOp::Sqrt) => 12,
        Op::Vector(VectorOp::Lanewise(LaneOp::Div | LaneOp::Sqrt, _)) => 12,
        Op::Vector(VectorOp::Lanewise(LaneOp::Abs | LaneOp::Neg, _)) | Op::Unary(UnaryOp::Abs | UnaryOp::Neg) => 1,
        Op::Vector(
            VectorOp::Lanewise(LaneOp::Mul, _) | VectorOp::Lanewise(_, Primitive::Float | Primitive::Double),
        ) => 4,
        Op::Vector(VectorOp::Lanewise(..) | VectorOp::Bitwise(_) | VectorOp::ShiftAll(..) | VectorOp::Blend(_)) => 1,
        _ => 4,
    }
}

/// The long runs of nodes that only compute in vector registers. Any order of one that respects its inputs is right.
fn stretches(graph: &Graph, block: Block) -> Vec<Range<usize>> {
    let mut start = 0;
    let runs = graph[block].nodes.split(|&node| !graph.is_pure(node) || weight(graph, node) == 0).map(|run| {
        let range = start..start + run.len();
        start = range.end + 1;
        range
    });
    runs.filter(|range| STRETCH_LENGTHS.contains(&range.len())).collect()
}

fn lives_in(graph: &Graph, blocks: &[Block]) -> Lives {
    let mut lives = Lives::new();
    let mut position = 0;
    for &block in blocks {
        lives.extend(graph[block].phis.iter().map(|&phi| (phi, position..position)));
        for &node in graph[block].nodes.iter().chain([&graph[block].end]) {
            for &input in graph.inputs(node) {
                // What comes from outside lives through the whole loop.
                let life = lives.entry(input).or_insert(0..usize::MAX);
                life.end = life.end.max(position);
            }
            lives.insert(node, position..position);
            position += 1;
        }
    }
    for &phi in blocks.iter().flat_map(|&block| &graph[block].phis) {
        for &input in graph.inputs(phi) {
            lives.entry(input).and_modify(|life| life.end = usize::MAX);
        }
    }
    lives
}

/// A value that a stretch computes or uses.
#[derive(Clone)]
struct Value {
    node: Node,
    weight: u32,
    /// Distinct indexes of values. None for a value from outside.
    inputs: Vec<usize>,
    /// The cycles from its start to the end of the stretch.
    height: u32,
    /// The users that have yet to run. Use after the stretch counts as one.
    users_left: u32,
    is_computed: bool,
}

/// A stretch, part of the way through one order of it.
#[derive(Clone)]
struct Stretch {
    /// Its own nodes in their first order, then their other inputs.
    values: Vec<Value>,
    length: usize,
    pressure: u32,
}

impl Stretch {
    fn new(graph: &Graph, nodes: &[Node], start: usize, lives: &Lives) -> Self {
        let value = |node: Node, is_computed: bool| {
            let users_left = u32::from(lives[&node].end >= start + nodes.len());
            Value { node, weight: weight(graph, node), inputs: Vec::new(), height: 0, users_left, is_computed }
        };
        let mut values: Vec<Value> = nodes.iter().map(|&node| value(node, false)).collect();
        let mut indexes: HashMap<Node, usize> = nodes.iter().copied().zip(0..).collect();
        for (user, &node) in nodes.iter().enumerate().rev() {
            values[user].height += latency(graph.op(node));
            for &input in graph.inputs(node) {
                let index = *indexes.entry(input).or_insert_with(|| {
                    values.push(value(input, true));
                    values.len() - 1
                });
                if !values[user].inputs.contains(&index) {
                    values[user].inputs.push(index);
                    values[index].users_left += 1;
                    values[index].height = values[index].height.max(values[user].height);
                }
            }
        }
        let is_own = |node: Node| indexes.get(&node).is_some_and(|&index| index < nodes.len());
        let live = lives.iter().filter(|&(&node, life)| life.start <= start && life.end >= start && !is_own(node));
        Self { values, length: nodes.len(), pressure: live.map(|(&node, _)| weight(graph, node)).sum() }
    }

    fn pressure_after(&self, index: usize) -> u32 {
        let inputs = self.values[index].inputs.iter().map(|&input| &self.values[input]);
        let freed: u32 = inputs.filter(|input| input.users_left == 1).map(|input| input.weight).sum();
        (self.pressure + self.values[index].weight).saturating_sub(freed)
    }

    /// Gives the pressure from then on.
    fn compute(&mut self, index: usize) -> u32 {
        self.pressure = self.pressure_after(index);
        self.values[index].is_computed = true;
        for input in std::mem::take(&mut self.values[index].inputs) {
            self.values[input].users_left -= 1;
        }
        self.pressure
    }

    /// The most interleaved order that fits into `budget` registers, or into as many as the first order needs.
    fn interleaved(&self, budget: u32) -> Option<Vec<Node>> {
        let mut unchanged = self.clone();
        let limit = (0..self.length).map(|index| unchanged.compute(index)).fold(budget, u32::max);
        // Chains that have been started need more registers to finish, so the first tries may not fit.
        (budget / 2..=budget).rev().step_by(2).find_map(|eager| self.clone().longest_chain_first(eager, limit))
    }

    /// Takes nodes out of turn while the pressure stays within `eager`, and fails if it ever exceeds `limit`.
    fn longest_chain_first(mut self, eager: u32, limit: u32) -> Option<Vec<Node>> {
        let mut order = Vec::with_capacity(self.length);
        while let Some(first) = self.values.iter().position(|value| !value.is_computed) {
            let ready = (first..self.length).rev().filter(|&index| {
                let value = &self.values[index];
                !value.is_computed && value.inputs.iter().all(|&input| self.values[input].is_computed)
            });
            let affordable = ready.filter(|&index| self.pressure_after(index) <= eager.max(self.pressure));
            let next = affordable.max_by_key(|&index| self.values[index].height).unwrap_or(first);
            if self.compute(next) > limit {
                return None;
            }
            order.push(self.values[next].node);
        }
        Some(order)
    }
}
