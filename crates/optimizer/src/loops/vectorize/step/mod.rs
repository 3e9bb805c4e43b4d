//! Emits several consecutive trips of a loop as operations on vectors, with one lane for each trip.
//!
//! Accesses and checks keep their order. Other values are made when they are needed, and in lanes no wider than their
//! user needs: the low byte of a sum depends only on the low bytes of its terms.

mod arithmetic;
mod division;
mod filter;
mod positions;
mod previous;
mod stops;
mod strides;

use hashbrown::HashMap;
use layout::Primitive::{self, Double, Float, Int, Long};
use smallvec::SmallVec;

pub use self::stops::Stop;
use super::Refusal;
use super::access_size;
use super::carried::{CHAINED, Carried};
use super::plan::Plan;
use crate::edit::copier::Values;
use crate::emit::{Emitter, Test};
use crate::ir::*;
use crate::linear::Linear;
use crate::loops::body::{Body, test_before};

const UNSUPPORTED: Refusal = "it has an operation that vectors lack";

/// How many operations a comparison looks through for the loads that its operands come from.
const SOURCE_DEPTH: u32 = 4;

/// A node of the vector code, or why there can be none.
type Made = Result<Node, Refusal>;

/// With the size of the lanes that it was made for.
#[derive(Clone, Copy)]
pub struct Mask(pub Node, pub u32);

pub struct Step<'h, 'a> {
    pub e: &'h mut Emitter<'a>,
    body: &'h Body<'h>,
    plan: &'h Plan,
    lanes: u32,
    /// For the header's phis: an induction's value in the first trip, or the vector that a reduction has gathered.
    values: &'h [Node],
    vectors: HashMap<(Node, u32), Node>,
    /// The trips that run each block; `None` for all.
    masks: HashMap<Block, Option<Mask>>,
    /// The size of the widest lanes so far.
    pub widest: u32,
    pub stops: SmallVec<[Stop; 2]>,
    /// In a search: the trips that would leave the loop, of those tested so far.
    finds: Option<Mask>,
}

/// The lanes that hold all of a scalar.
pub fn lane_of(kind: Kind) -> Result<Primitive, Refusal> {
    match kind {
        Kind::Int => Ok(Int),
        Kind::Long => Ok(Long),
        Kind::Float => Ok(Float),
        Kind::Double => Ok(Double),
        _ => Err("it works on references"),
    }
}

/// A constant vector whose lane `i` has the bits `value(i)`.
pub fn constant_lanes(e: &mut Emitter, lane: Primitive, count: u32, value: impl Fn(u32) -> i64) -> Node {
    e.lanes(Kind::vector(count * lane.size()), lane, value)
}

pub fn as_reduction(op: BinaryOp) -> Reduction {
    match op {
        BinaryOp::And => Reduction::Bitwise(BitwiseOp::And),
        BinaryOp::Or => Reduction::Bitwise(BitwiseOp::Or),
        BinaryOp::Xor => Reduction::Bitwise(BitwiseOp::Xor),
        BinaryOp::Mul => Reduction::Lanewise(LaneOp::Mul),
        BinaryOp::Min => Reduction::Lanewise(LaneOp::Min),
        BinaryOp::Max => Reduction::Lanewise(LaneOp::Max),
        _ => Reduction::Lanewise(LaneOp::Add),
    }
}

impl<'h, 'a> Step<'h, 'a> {
    pub fn new(e: &'h mut Emitter<'a>, body: &'h Body<'h>, plan: &'h Plan, lanes: u32, values: &'h [Node]) -> Self {
        Self {
            e,
            body,
            plan,
            lanes,
            values,
            vectors: HashMap::new(),
            masks: HashMap::new(),
            widest: 1,
            stops: SmallVec::new(),
            finds: None,
        }
    }

    /// Runs the trips that `active` selects, or all. Gives the phis' next values, with
    /// the inductions `count` trips on.
    pub fn run(&mut self, active: Option<Mask>, count: Node) -> Result<Values, Refusal> {
        let cursor = self.plan.cursor.as_ref();
        cursor.map(|cursor| self.require_room(cursor)).transpose()?;
        for &block in self.body.blocks() {
            let mask = if self.body.always_passes(self.e.graph, block) { active } else { self.mask_of(block)? };
            self.masks.insert(block, mask);
            for node in self.e.graph[block].nodes.clone().into_iter().chain([self.e.graph[block].end]) {
                match self.e.graph.op(node) {
                    _ if self.plan.passed.contains(&node) || cursor.is_some_and(|it| it.guards.contains(&node)) => {}
                    Op::Store(mem) if cursor.is_some_and(|it| it.stores.contains(&node)) => {
                        self.store_packed(cursor.expect("a cursor"), node, mem)?;
                    }
                    Op::Load(mem) | Op::Store(mem) => self.access(node, mem, mask)?,
                    Op::Guard(cond, _) => self.stop_unless(Test::made_by(self.e.graph, cond, node), mask)?,
                    Op::Branch(_) => {
                        if let Some(exit) = self.body.exit_test(self.e.graph, block) {
                            self.stop_unless(exit.test, mask)?;
                        }
                    }
                    _ => {}
                }
            }
        }
        self.finds.map(|finds| self.stop_at_first(finds)).transpose()?;
        self.next_values(active, count)
    }

    fn next_values(&mut self, active: Option<Mask>, count: Node) -> Result<Values, Refusal> {
        (0..self.plan.carried.len()).map(|index| self.next_value(index, active, count)).collect()
    }

    fn next_value(&mut self, index: usize, active: Option<Mask>, count: Node) -> Made {
        let (phi, value) = (self.e.graph[self.body.header].phis[index], self.values[index]);
        let lane = lane_of(self.e.graph.kind(phi))?;
        match &self.plan.carried[index] {
            Carried::Induction(step) => {
                let (count, step) = (self.e.convert(count, step.kind), step.emit(self.e));
                let travel = self.e.binary(BinaryOp::Mul, step, count);
                Ok(self.e.binary(BinaryOp::Add, value, travel))
            }
            Carried::Bits => Ok(self.later_positions(value)),
            Carried::Previous => self.in_last_trip(self.e.graph.input(phi, 1)),
            &Carried::Running(op, term) => self.total_after_step(op, value, term),
            Carried::Cursor => self.moved_cursor(self.plan.cursor.as_ref().expect("a cursor")),
            Carried::Reduction(_) => {
                let next = self.vector(self.e.graph.input(phi, 1), lane)?;
                Ok(active.map_or(next, |mask| self.blend(lane, value, next, mask)))
            }
            Carried::InOrder(operations) => {
                let operands = operations.iter().map(|&(_, operand)| self.vector(operand, lane));
                let (operands, mut result) = (operands.collect::<Result<Values, _>>()?, value);
                for trip in 0..self.lanes {
                    let at = if self.plan.is_descending { self.lanes - 1 - trip } else { trip };
                    for (&(op, _), &vector) in operations.iter().zip(&operands) {
                        let extract = Op::Vector(VectorOp::Extract(lane, at as u8));
                        let operand = self.e.value(extract, Kind::of_lane(lane), &[vector]);
                        result = self.e.binary(op, result, operand);
                    }
                }
                Ok(result)
            }
            Carried::Polynomial(factor, rest) => {
                let mut sum = self.times(value, lane, factor.wrapping_pow(self.lanes));
                let constant = (rest.constant != 0).then(|| self.splat(lane, rest.constant));
                let mut terms = Values::new();
                for &(term, factor) in &rest.terms {
                    let vector = self.vector(term, lane)?;
                    terms.push(self.times(vector, lane, factor));
                }
                for term in terms.into_iter().chain(constant) {
                    sum = self.lanewise(LaneOp::Add, lane, &[sum, term]);
                }
                Ok(sum)
            }
        }
    }

    /// The kind of a vector of such lanes. It takes note of the widest.
    fn kind(&mut self, lane: Primitive) -> Kind {
        self.widest = self.widest.max(lane.size());
        Kind::vector(self.lanes * lane.size())
    }

    fn op(&mut self, op: VectorOp, lane: Primitive, inputs: &[Node]) -> Node {
        let kind = self.kind(lane);
        self.e.value(Op::Vector(op), kind, inputs)
    }

    fn lanewise(&mut self, op: LaneOp, lane: Primitive, inputs: &[Node]) -> Node {
        self.op(VectorOp::Lanewise(op, lane), lane, inputs)
    }

    fn splat(&mut self, lane: Primitive, bits: i64) -> Node {
        self.kind(lane);
        constant_lanes(self.e, lane, self.lanes, |_| bits)
    }

    fn times(&mut self, vector: Node, lane: Primitive, factor: i64) -> Node {
        let factors = self.splat(lane, factor);
        if factor == 1 { vector } else { self.lanewise(LaneOp::Mul, lane, &[vector, factors]) }
    }

    fn broadcast(&mut self, scalar: Node, lane: Primitive) -> Node {
        if let Some(bits) = self.e.graph.as_constant(scalar) {
            return self.splat(lane, bits);
        }
        let scalar = self.e.convert(scalar, Kind::of_lane(lane));
        self.op(VectorOp::Broadcast(lane), lane, &[scalar])
    }

    fn convert(&mut self, vector: Node, from: Primitive, to: Primitive) -> Node {
        if from == to { vector } else { self.op(VectorOp::Convert(from, to), to, &[vector]) }
    }

    /// What `node` is in the first of the trips. It must depend on inductions and invariants alone.
    fn scalar(&mut self, node: Node) -> Made {
        let node = if self.body.is_invariant(self.e.graph, node) { node } else { self.e.graph.uncast(node) };
        if self.body.is_invariant(self.e.graph, node) {
            return Ok(node);
        }
        if let Some(index) = self.e.graph[self.body.header].phis.iter().position(|&phi| phi == node) {
            return Ok(self.values[index]);
        }
        let op = self.e.graph.op(node);
        if !matches!(op, Op::Unary(_) | Op::Binary(_)) || !self.e.graph.is_pure(node) {
            return Err(UNSUPPORTED);
        }
        let inputs = Values::from_slice(self.e.graph.inputs(node));
        let inputs: Values = inputs.into_iter().map(|input| self.scalar(input)).collect::<Result<_, _>>()?;
        Ok(self.e.value(op, self.e.graph.kind(node), &inputs))
    }

    fn lane_of_access(access: Access) -> Result<Primitive, Refusal> {
        if access.kind().is_floating() { lane_of(access.kind()) } else { access_size(access).map(Primitive::integer) }
    }

    /// The base and the index of an access in the first of the trips.
    fn address(&mut self, node: Node) -> Result<[Node; 2], Refusal> {
        let (own_base, own_index) = (self.e.graph.input(node, 0), self.e.graph.input(node, 1));
        let (mut base, mut index) = (self.scalar(own_base)?, self.scalar(own_index)?);
        // The loop's casts are tied to its own checks, so the step needs new ones.
        if self.e.graph.kind(base) == Kind::Ref {
            base = self.e.cast_here(base, self.e.graph.stamp(own_base));
        }
        if self.body.always_passes(self.e.graph, self.e.graph.block_of(node)) {
            index = self.e.cast_here(index, self.e.graph.stamp(own_index));
        }
        Ok([base, index])
    }

    fn access(&mut self, node: Node, own: Mem, mask: Option<Mask>) -> Result<(), Refusal> {
        if self.plan.stride(node) > 1 {
            return self.strided_access(node, own);
        }
        let [base, index] = self.address(node)?;
        let size = access_size(own.access)?;
        let lane = Self::lane_of_access(own.access)?;
        if self.plan.is_fixed(node) {
            let scalar = self.e.pin(Op::Load(own), self.e.graph.kind(node), self.e.graph.stamp(node), &[base, index]);
            let scalar = self.e.convert(scalar, Kind::of_lane(lane));
            let vector = self.op(VectorOp::Broadcast(lane), lane, &[scalar]);
            self.vectors.insert((node, size), vector);
            return Ok(());
        }
        if mask.is_some() && size < 4 && !self.e.cx.target.has_mask_registers {
            return Err("only some trips make an access to bytes or shorts");
        }
        let (kind, falls) = (self.kind(lane), self.plan.falls(node));
        let (behind, is_word) = (if falls { (self.lanes - 1) * size } else { 0 }, self.lanes * size < MIN_VECTOR_BYTES);
        let access = if is_word { Access::I32 } else { Access::Vector(kind.vector_bytes() as u8) };
        let mem = Mem { access, offset: own.offset - behind as i32, ..own };
        let mut inputs = SmallVec::<[Node; 4]>::from_slice(&[base, index]);
        let is_store = matches!(self.e.graph.op(node), Op::Store(_));
        if is_store {
            let vector = self.vector(self.e.graph.input(node, 2), lane)?;
            let vector = self.in_order_of_step(vector, lane, falls);
            inputs.push(if is_word { self.e.vector(VectorOp::Extract(Int, 0), Kind::Int, &[vector]) } else { vector });
        }
        inputs.extend(mask.map(|mask| self.mask_for(mask, size)));
        let op = match (is_store, mask.is_some()) {
            (true, false) => Op::Store(mem),
            (true, true) => Op::StoreLanes(Selection::Masked(lane), mem),
            (false, false) => Op::Load(mem),
            (false, true) => Op::LoadLanes(Selection::Masked(lane), mem),
        };
        let result = self.e.pin(op, if is_store { Kind::Void } else { access.kind() }, Stamp::Any, &inputs);
        if !is_store {
            let vector = if is_word { self.e.vector(VectorOp::FromScalar(Int), kind, &[result]) } else { result };
            let vector = self.in_order_of_step(vector, lane, falls);
            self.vectors.insert((node, size), vector);
        }
        Ok(())
    }

    /// Reverses the lanes of an access that goes against the others, on their way from memory or to it.
    fn in_order_of_step(&mut self, vector: Node, lane: Primitive, falls: bool) -> Node {
        if falls == self.plan.is_descending {
            return vector;
        }
        let last = i64::from(self.lanes) - 1;
        let indexes =
            constant_lanes(self.e, Primitive::integer(lane.size()), self.lanes, |at| (last - i64::from(at)).max(0));
        self.op(VectorOp::Permute(lane), lane, &[vector, indexes])
    }

    fn mask_for(&mut self, Mask(mask, own): Mask, size: u32) -> Node {
        if self.e.cx.target.has_mask_registers {
            return mask;
        }
        self.convert(mask, Primitive::integer(own), Primitive::integer(size))
    }

    fn combine(&mut self, op: BitwiseOp, first: Mask, second: Mask) -> Mask {
        let other = self.mask_for(second, first.1);
        Mask(self.e.value(Op::Vector(VectorOp::Bitwise(op)), self.e.graph.kind(other), &[first.0, other]), first.1)
    }

    fn blend(&mut self, lane: Primitive, otherwise: Node, then: Node, mask: Mask) -> Node {
        let mask = self.mask_for(mask, lane.size());
        self.op(VectorOp::Blend(lane), lane, &[otherwise, then, mask])
    }

    /// The trips among `within` in which the test holds.
    fn compare(&mut self, Test(cond, x, y): Test, within: Option<Mask>) -> Result<Mask, Refusal> {
        let is_equality = matches!(cond, Cond::Eq | Cond::Ne);
        let lane = match lane_of(self.e.graph.kind(x))? {
            lane if lane.is_floating() => lane,
            full => {
                // A mask must have no lanes that are undefined. And narrowing costs more than it saves.
                let loaded = self.loaded_size(x, SOURCE_DEPTH).max(self.loaded_size(y, SOURCE_DEPTH)).min(full.size());
                let least = Primitive::integer(loaded.max(MIN_VECTOR_BYTES.div_ceil(self.lanes)));
                self.exact_lane(&[x, y], least, is_equality).0
            }
        };
        let (inputs, kind) = ([self.vector(x, lane)?, self.vector(y, lane)?], self.kind(lane));
        let mask = self.e.value(Op::Vector(VectorOp::Compare(cond, lane)), self.e.cx.target.mask_kind(kind), &inputs);
        let mask = Mask(mask, lane.size());
        Ok(within.map_or(mask, |within| self.combine(BitwiseOp::And, mask, within)))
    }

    /// The size of the widest elements that `node` is computed from, in at most `depth` operations.
    fn loaded_size(&self, node: Node, depth: u32) -> u32 {
        let (graph, node) = (&*self.e.graph, self.e.graph.uncast(node));
        match graph.op(node) {
            _ if self.body.is_invariant(graph, node) => 1,
            Op::Load(mem) => access_size(mem.access).unwrap_or(1),
            _ if depth == 0 || !graph.is_pure(node) => 1,
            _ => graph.inputs(node).iter().map(|&input| self.loaded_size(input, depth - 1)).max().unwrap_or(1),
        }
    }

    fn mask_of(&mut self, block: Block) -> Result<Option<Mask>, Refusal> {
        let preds = self.e.graph[block].preds.clone();
        let mut mask = self.masks[&preds[0]];
        // A trip that took an exit has stopped all of them.
        let follows_exit = self.body.exit_test(self.e.graph, preds[0]).is_some();
        if let Some(test) = test_before(self.e.graph, block).filter(|_| !follows_exit) {
            return self.compare(test, mask).map(Some);
        }
        for pred in &preds[1..] {
            mask = mask.zip(self.masks[pred]).map(|(a, b)| self.combine(BitwiseOp::Or, a, b));
        }
        Ok(mask)
    }

    /// `node` in each trip. Of an integer, the lanes hold as many low bits as they can; they are no wider than it is.
    fn vector(&mut self, node: Node, lane: Primitive) -> Made {
        lane_of(self.e.graph.kind(node))?;
        let node = self.e.graph.uncast(node);
        if let Some(&known) = self.vectors.get(&(node, lane.size())) {
            return Ok(known);
        }
        let inputs = Values::from_slice(self.e.graph.inputs(node));
        let vector = match self.e.graph.op(node) {
            _ if self.body.is_invariant(self.e.graph, node) => self.broadcast(node, lane),
            Op::Phi => self.phi(node, lane)?,
            Op::Load(mem) => {
                let own = Primitive::integer(access_size(mem.access)?);
                let loaded = *self.vectors.get(&(node, own.size())).ok_or(CHAINED)?;
                let is_unsigned = matches!(mem.access, Access::U8 | Access::U16);
                if is_unsigned && own.size() < lane.size() {
                    self.op(VectorOp::ZeroExtend(own, lane), lane, &[loaded])
                } else {
                    self.convert(loaded, own, lane)
                }
            }
            Op::Unary(UnaryOp::TrailingZeros) if let Some(all) = self.positions_of(inputs[0]) => {
                self.first_positions(all, lane)
            }
            Op::Unary(op) => self.unary(op, node, inputs[0], lane)?,
            Op::Binary(_) if let Some(index) = self.total_updated_by(node) => self.running_total(index, lane)?,
            Op::Binary(op) => self.binary(op, inputs[0], inputs[1], lane)?,
            Op::Fma => {
                let inputs: Values = inputs.iter().map(|&input| self.vector(input, lane)).collect::<Result<_, _>>()?;
                self.lanewise(LaneOp::Fma, lane, &inputs)
            }
            Op::Select(cond) => {
                let mask = self.compare(Test(cond, inputs[0], inputs[1]), None)?;
                let (then, otherwise) = (self.vector(inputs[2], lane)?, self.vector(inputs[3], lane)?);
                self.blend(lane, otherwise, then, mask)
            }
            _ => return Err(UNSUPPORTED),
        };
        self.vectors.insert((node, lane.size()), vector);
        Ok(vector)
    }

    fn phi(&mut self, phi: Node, lane: Primitive) -> Made {
        let block = self.e.graph.block_of(phi);
        if block != self.body.header {
            let mut merged = self.vector(self.e.graph.input(phi, 0), lane)?;
            for (index, pred) in self.e.graph[block].preds.clone().into_iter().enumerate().skip(1) {
                let (value, mask) =
                    (self.vector(self.e.graph.input(phi, index), lane)?, *self.masks.get(&pred).ok_or(CHAINED)?);
                merged = mask.map_or(value, |mask| self.blend(lane, merged, value, mask));
            }
            return Ok(merged);
        }
        let index = self.e.graph[block].phis.iter().position(|&other| other == phi).expect("a phi of the header");
        let step = match &self.plan.carried[index] {
            Carried::Induction(step) => step,
            Carried::Bits => return Err(UNSUPPORTED),
            Carried::Previous | Carried::Running(..) => {
                return self.one_trip_late(self.e.graph.input(phi, 1), self.values[index], lane);
            }
            _ => {
                self.kind(lane);
                return Ok(self.values[index]);
            }
        };
        let (lanes, is_descending) = (self.lanes, self.plan.is_descending);
        let trip = |at: u32| i64::from(if is_descending { lanes.wrapping_sub(at + 1) } else { at });
        let offsets = self.multiples(step, lane, trip);
        let first = self.broadcast(self.values[index], lane);
        Ok(self.lanewise(LaneOp::Add, lane, &[first, offsets]))
    }

    fn multiples(&mut self, step: &Linear, lane: Primitive, factor: impl Fn(u32) -> i64) -> Node {
        let scale = step.as_constant();
        let factors = constant_lanes(self.e, lane, self.lanes, |at| factor(at).wrapping_mul(scale.unwrap_or(1)));
        if scale.is_some() {
            return factors;
        }
        let step = step.emit(self.e);
        let steps = self.broadcast(step, lane);
        self.lanewise(LaneOp::Mul, lane, &[steps, factors])
    }
}
