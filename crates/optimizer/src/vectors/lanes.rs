//! Vectors and masks of any size, as the parts that each fit a register.

use layout::Primitive;

use super::Operation;
use crate::interface::Target;
use crate::ir::*;

/// The widest shape of bytes, converted to `Int` lanes, in the narrowest registers.
const MAX_PARTS: usize = 16;

/// How many lanes of which type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Form {
    pub lane: Primitive,
    pub count: u32,
}

impl Form {
    pub fn bytes(self) -> u32 {
        self.lane.size() * self.count
    }

    pub fn with(self, lane: Primitive) -> Form {
        Form { lane, ..self }
    }

    pub fn integers(self) -> Form {
        self.with(self.lane.as_integer())
    }

    /// The kind of each part.
    pub fn kind(self, target: &Target) -> Kind {
        Kind::vector(self.bytes().min(target.vector_bytes))
    }

    pub fn part_count(self, target: &Target) -> usize {
        self.bytes().div_ceil(target.vector_bytes) as usize
    }

    pub fn lanes_per_part(self, target: &Target) -> u32 {
        self.count / self.part_count(target) as u32
    }
}

/// A vector, or a mask for vectors of this form.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub form: Form,
    len: usize,
    parts: [Node; MAX_PARTS],
}

impl Lanes {
    pub fn new(form: Form, nodes: &[Node]) -> Lanes {
        let mut parts = [Node::NONE; MAX_PARTS];
        parts[..nodes.len()].copy_from_slice(nodes);
        Lanes { form, len: nodes.len(), parts }
    }

    pub fn parts(&self) -> &[Node] {
        &self.parts[..self.len]
    }

    /// The same bits as lanes of another type.
    pub fn viewed_as(self, lane: Primitive) -> Lanes {
        Lanes { form: Form { lane, count: self.form.bytes() / lane.size() }, ..self }
    }
}

/// One bit for each of `count` lanes.
pub fn all_bits(count: u32) -> i64 {
    (u64::MAX >> (64 - count)) as i64
}

impl<'a> Operation<'_, 'a> {
    pub(super) fn target(&self) -> &'a Target {
        self.builder.cx.target
    }

    /// Makes each part, given its number and the kind of a vector.
    pub(super) fn build(&mut self, form: Form, mut part: impl FnMut(&mut Self, usize, Kind) -> Node) -> Lanes {
        let (kind, len) = (form.kind(self.target()), form.part_count(self.target()));
        let mut parts = [Node::NONE; MAX_PARTS];
        (0..len).for_each(|index| parts[index] = part(self, index, kind));
        Lanes { form, len, parts }
    }

    /// An operation on corresponding parts. Its result is like its first operand, but for a comparison.
    pub(super) fn each(&mut self, op: VectorOp, operands: &[Lanes]) -> Lanes {
        self.build(operands[0].form, |this, index, kind| {
            let inputs: smallvec::SmallVec<[Node; 3]> = operands.iter().map(|operand| operand.parts[index]).collect();
            let is_comparison = matches!(op, VectorOp::Compare(..));
            let kind = if is_comparison { this.target().mask_kind(kind) } else { this.builder.graph.kind(inputs[0]) };
            this.builder.vector(op, kind, &inputs)
        })
    }

    pub(super) fn constant(&mut self, form: Form, value: impl Fn(u32) -> i64) -> Lanes {
        let step = form.lanes_per_part(self.target());
        self.build(form, |this, index, kind| this.builder.lanes(kind, form.lane, |at| value(index as u32 * step + at)))
    }

    pub(super) fn splat(&mut self, form: Form, bits: i64) -> Lanes {
        self.constant(form, |_| bits)
    }

    /// Each lane's number, as an integer.
    pub(super) fn iota(&mut self, form: Form) -> Lanes {
        self.constant(form.integers(), i64::from)
    }

    pub(super) fn broadcast(&mut self, form: Form, scalar: Node) -> Lanes {
        self.build(form, |this, _, kind| this.builder.vector(VectorOp::Broadcast(form.lane), kind, &[scalar]))
    }

    /// An `Int` or a `Long` in integer lanes.
    pub(super) fn broadcast_integer(&mut self, form: Form, integer: Node) -> Lanes {
        let scalar = self.builder.convert(integer, Kind::of_lane(form.integers().lane));
        self.broadcast(form.integers(), scalar)
    }

    pub(super) fn lanewise(&mut self, op: LaneOp, operands: &[Lanes]) -> Lanes {
        self.each(VectorOp::Lanewise(op, operands[0].form.lane), operands)
    }

    pub(super) fn bitwise(&mut self, op: BitwiseOp, x: Lanes, y: Lanes) -> Lanes {
        self.each(VectorOp::Bitwise(op), &[x, y])
    }

    pub(super) fn and_with(&mut self, x: Lanes, bits: i64) -> Lanes {
        let constant = self.splat(x.form, bits);
        self.bitwise(BitwiseOp::And, x, constant)
    }

    pub(super) fn shift(&mut self, op: LaneOp, x: Lanes, count: Node) -> Lanes {
        let op = VectorOp::ShiftAll(op, x.form.lane);
        self.build(x.form, |this, index, kind| this.builder.vector(op, kind, &[x.parts[index], count]))
    }

    pub(super) fn shift_by(&mut self, op: LaneOp, x: Lanes, count: u32) -> Lanes {
        let count = self.builder.graph.int(count as i32);
        self.shift(op, x, count)
    }

    pub(super) fn compare(&mut self, cond: Cond, x: Lanes, y: Lanes) -> Lanes {
        self.each(VectorOp::Compare(cond, x.form.lane), &[x, y])
    }

    /// A mask of the integer lanes that have any of these bits.
    pub(super) fn has_bits(&mut self, x: Lanes, bits: i64) -> Lanes {
        let (selected, zero) = (self.and_with(x, bits), self.splat(x.form, 0));
        self.compare(Cond::Ne, selected, zero)
    }

    /// `y` where the mask is set, else `x`.
    pub(super) fn blend(&mut self, x: Lanes, y: Lanes, mask: Lanes) -> Lanes {
        self.each(VectorOp::Blend(x.form.lane), &[x, y, mask])
    }

    /// `x` where the mask, if there is one, is set; else zero.
    pub(super) fn keep(&mut self, x: Lanes, mask: Option<Lanes>) -> Lanes {
        let zero = self.splat(x.form, 0);
        mask.map_or(x, |mask| self.blend(zero, x, mask))
    }

    pub(super) fn extract(&mut self, x: Lanes, index: u32) -> Node {
        let (lane, step) = (x.form.lane, x.form.lanes_per_part(self.target()));
        let op = Op::Vector(VectorOp::Extract(lane, (index % step) as u8));
        self.builder.stamped(op, Kind::of_lane(lane), Access::from(lane).stamp(), &[x.parts[(index / step) as usize]])
    }

    pub(super) fn insert(&mut self, mut x: Lanes, index: u32, scalar: Node) -> Lanes {
        let (op, step) = (VectorOp::Insert, x.form.lanes_per_part(self.target()));
        let (kind, part) = (x.form.kind(self.target()), &mut x.parts[(index / step) as usize]);
        *part = self.builder.vector(op(x.form.lane, (index % step) as u8), kind, &[*part, scalar]);
        x
    }

    /// The scalar for a lane whose bits the library has put into a `long`.
    pub(super) fn lane_from_bits(&mut self, lane: Primitive, bits: Node) -> Node {
        let integer = self.builder.convert(bits, Kind::of_lane(lane.as_integer()));
        if lane.is_floating() {
            self.builder.unary(UnaryOp::Reinterpret, Kind::of_lane(lane), integer)
        } else {
            integer
        }
    }

    pub(super) fn bits_of_lane(&mut self, lane: Primitive, mut scalar: Node) -> Node {
        if lane.is_floating() {
            scalar = self.builder.unary(UnaryOp::Reinterpret, Kind::of_lane(lane.as_integer()), scalar);
        }
        self.builder.convert(scalar, Kind::Long)
    }
}
