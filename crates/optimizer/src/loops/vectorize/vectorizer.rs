//! The vector code of one loop while it is being built: what goes into its steps, and what comes out of them.

use super::Refusal;
use super::carried::{Carried, ORDERED};
use super::plan::Plan;
use super::step::{Mask, Step, Stop, as_reduction, constant_lanes, lane_of};
use crate::edit::copier::{Copier, Values, jump_with};
use crate::emit::Emitter;
use crate::ir::*;
use crate::loops::body::Body;
use layout::Primitive;

/// A scalar loop does so many operations while it waits for one addition of a floating-point sum.
const WORK_FOR_AN_OPERAND: usize = 10;

/// What one point of the vector code knows: a value for each phi of the header, then the number of trips that are left.
pub type Progress = Values;

pub struct Vectorizer<'h, 'a> {
    pub e: &'h mut Emitter<'a>,
    pub body: &'h Body<'h>,
    pub plan: Plan,
    pub lanes: u32,
    /// Where steps have given up.
    pub stops: Vec<(Block, Progress)>,
}

impl<'h, 'a> Vectorizer<'h, 'a> {
    pub fn new(e: &'h mut Emitter<'a>, body: &'h Body<'h>, plan: Plan) -> Self {
        Self { e, body, plan, lanes: MIN_VECTOR_BYTES, stops: Vec::new() }
    }

    /// Emits a step where it never runs. Gives the size of its widest lanes, and its number of operations.
    pub fn dry_run(&mut self) -> Result<(u32, usize), Refusal> {
        let (preheader, before) = (self.e.block, self.e.graph.node_count());
        self.e.block = self.e.graph.add_block();
        let phis = Values::from_slice(&self.e.graph[self.body.header].phis);
        phis.iter().try_for_each(|&phi| lane_of(self.e.graph.kind(phi)).map(drop))?;
        let values = self.start(&phis);
        let mut step = Step::new(self.e, self.body, &self.plan, self.lanes, &values);
        step.run(None, Node::ONE)?;
        let (widest, graph) = (step.widest, &*self.e.graph);
        let made = (before..graph.node_count()).map(|index| Node::from_u32(index as u32));
        let ops = made.filter(|&node| graph.kind(node).has_lanes()).map(|node| graph.op(node));
        let is_slow = |op: &Op| matches!(op, Op::Vector(VectorOp::Lanewise(LaneOp::Div | LaneOp::Sqrt, _)));
        let (size, slow) = (ops.clone().filter(|op| !op.is_floating()).count(), ops.filter(is_slow).count());
        self.e.block = preheader;
        let in_order =
            |carried: &Carried| if let Carried::InOrder(operations) = carried { operations.len() } else { 0 };
        let extracted: usize = self.plan.carried.iter().map(in_order).sum();
        if size / WORK_FOR_AN_OPERAND + slow < extracted { Err(ORDERED) } else { Ok((widest, size)) }
    }

    /// Steps have no safepoint, so it is enough that what the loop keeps alive outlives the last one before them.
    pub fn keep_alive(&mut self) {
        let graph = &*self.e.graph;
        let marks = self.body.nodes(graph).filter(|&node| graph.op(node) == Op::KeepAlive);
        for object in marks.map(|mark| graph.uncast(graph.input(mark, 0))).collect::<Values>() {
            self.e.effect(Op::KeepAlive, &[object]);
        }
    }

    /// Enters a new block, in which the progress is that of the way that led there.
    pub fn merge(&mut self, ways: &[(Block, Progress)]) -> Progress {
        let graph = &mut *self.e.graph;
        let block = graph.add_block();
        let phis = ways[0].1.iter().map(|&value| graph.add_phi(block, graph.kind(value), Stamp::Any, &[])).collect();
        ways.iter().for_each(|(from, values)| jump_with(graph, *from, block, values));
        self.e.block = block;
        phis
    }

    pub fn step(&mut self, progress: &Progress, active: Option<Mask>, count: Node) -> Progress {
        let (&left, values) = progress.split_last().expect("a count");
        let mut step = Step::new(self.e, self.body, &self.plan, self.lanes, values);
        let mut next = step.run(active, count).expect("the dry run went well");
        let go_on = step.e.block;
        for Stop { block, trips, mut values } in step.stops {
            self.e.block = block;
            values.push(self.e.binary(BinaryOp::Sub, left, trips));
            self.stops.push((block, values));
        }
        self.e.block = go_on;
        next.push(self.e.binary(BinaryOp::Sub, left, count));
        next
    }

    /// One step of `count` trips, which may be fewer than the lanes.
    pub fn partial_step(&mut self, before: &Progress, count: Node) -> Progress {
        let one = self.e.graph.long(1);
        let above = self.e.binary(BinaryOp::Shl, one, count);
        let mut bits = self.e.binary_with(BinaryOp::Sub, above, 1);
        if self.plan.is_descending {
            let lanes = self.e.graph.int(self.lanes as i32);
            let unused = self.e.binary(BinaryOp::Sub, lanes, count);
            bits = self.e.binary(BinaryOp::Shl, bits, unused);
        }
        let mask = self.e.value(Op::Vector(VectorOp::MaskFromBits(Primitive::Byte)), Kind::Mask, &[bits]);
        self.step(before, Some(Mask(mask, 1)), count)
    }

    /// Whether all that is used after this exit is what the next trip would start with.
    pub fn can_leave_by(&self, exit: Block) -> bool {
        let (graph, body) = (&*self.e.graph, self.body);
        let (used, next) = (graph.jump_values(exit), graph.phi_inputs(body.header, 1));
        used.iter().all(|value| body.is_invariant(graph, *value) || next.contains(value))
    }

    /// Puts `values` in the place of what the next trip would start with.
    pub fn leaving_with(&self, values: &[Node]) -> Copier {
        let mut copier = Copier::default();
        for (&phi, &value) in self.e.graph[self.body.header].phis.iter().zip(values) {
            copier.insert(self.e.graph.input(phi, 1), value);
        }
        copier
    }

    /// Turns the phis' first values into what steps take.
    pub fn start(&mut self, first: &[Node]) -> Values {
        let mut values = Values::from_slice(first);
        for (value, carried) in values.iter_mut().zip(&self.plan.carried) {
            let lane = lane_of(self.e.graph.kind(*value)).expect("a number");
            let kind = Kind::vector(self.lanes * lane.size());
            *value = match carried {
                Carried::Induction(_)
                | Carried::InOrder(_)
                | Carried::Previous
                | Carried::Running(..)
                | Carried::Cursor => *value,
                Carried::Bits => positions_of_bits(self.e, *value),
                Carried::Reduction(BinaryOp::Add | BinaryOp::Xor) | Carried::Polynomial(..) => self.e.graph.zero(kind),
                Carried::Reduction(BinaryOp::Mul) => constant_lanes(self.e, lane, self.lanes, |_| 1),
                // It does no harm to count the first value in every lane.
                Carried::Reduction(_) => self.e.value(Op::Vector(VectorOp::Broadcast(lane)), kind, &[*value]),
            };
        }
        for ((value, &first), carried) in values.iter_mut().zip(first).zip(&self.plan.carried) {
            if let (Carried::Polynomial(..), Ok(lane)) = (carried, lane_of(self.e.graph.kind(first))) {
                let insert = Op::Vector(VectorOp::Insert(lane, self.lanes as u8 - 1));
                *value = self.e.value(insert, self.e.graph.kind(*value), &[*value, first]);
            }
        }
        values
    }

    /// The reverse of [`start`](Self::start). Steps over the bits of a word have used them all up.
    pub fn finish(&mut self, first: &[Node], values: &[Node]) -> Values {
        let (e, lanes) = (&mut *self.e, self.lanes);
        let scalar = |((&value, &first), carried): ((&Node, &Node), &Carried)| {
            let kind = e.graph.kind(first);
            let lane = lane_of(kind).expect("a number");
            let reduce = |op: BinaryOp| Op::Vector(VectorOp::Reduce(as_reduction(op), lane));
            match *carried {
                Carried::Induction(_)
                | Carried::InOrder(_)
                | Carried::Previous
                | Carried::Running(..)
                | Carried::Cursor => value,
                Carried::Bits => e.graph.zero(kind),
                Carried::Reduction(op) => {
                    let gathered = e.value(reduce(op), kind, &[value]);
                    e.binary(op, first, gathered)
                }
                Carried::Polynomial(factor, _) => {
                    let powers = constant_lanes(e, lane, lanes, |at| factor.wrapping_pow(lanes - 1 - at));
                    let multiply = Op::Vector(VectorOp::Lanewise(LaneOp::Mul, lane));
                    let weighted = e.value(multiply, e.graph.kind(value), &[value, powers]);
                    e.value(reduce(BinaryOp::Add), kind, &[weighted])
                }
            }
        };
        values.iter().zip(first).zip(&self.plan.carried).map(scalar).collect()
    }
}

/// A vector of 64 bytes that begins with those of the word's set bits, the lowest first.
fn positions_of_bits(e: &mut Emitter, word: Node) -> Node {
    let bits = if e.graph.kind(word) == Kind::Int { e.unary(UnaryOp::ZeroExtend, Kind::Long, word) } else { word };
    let mask = e.vector(VectorOp::MaskFromBits(Primitive::Byte), Kind::Mask, &[bits]);
    let all = constant_lanes(e, Primitive::Byte, u64::BITS, i64::from);
    e.vector(VectorOp::Compress(Primitive::Byte), e.graph.kind(all), &[all, mask])
}
