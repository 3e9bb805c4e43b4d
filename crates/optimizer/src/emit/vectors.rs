//! Folds operations on vectors and masks.

use layout::Primitive;

use super::Emitter;
use crate::interface::{Constant, ObjectId};
use crate::ir::{Access, BinaryOp, BitwiseOp, Cond, Kind, LaneOp, Node, Op, UnaryOp, VectorOp};

/// Lane `index` of a constant, sign-extended.
fn lane_of(bytes: &[u8], lane: Primitive, index: u32) -> i64 {
    let own = &bytes[(index * lane.size()) as usize..][..lane.size() as usize];
    own.iter().fold(0, |bits, &byte| (bits as u64 >> 8 | u64::from(byte) << 56) as i64) >> (64 - 8 * lane.size())
}

fn apply(op: BitwiseOp, x: i64, y: i64) -> i64 {
    match op {
        BitwiseOp::And => x & y,
        BitwiseOp::Or => x | y,
        BitwiseOp::Xor => x ^ y,
        BitwiseOp::AndNot => x & !y,
    }
}

impl Emitter<'_> {
    pub fn vector(&mut self, op: VectorOp, kind: Kind, inputs: &[Node]) -> Node {
        self.value(Op::Vector(op), kind, inputs)
    }

    /// A constant vector whose lane `i` has the bits `value(i)`.
    pub fn lanes(&mut self, kind: Kind, lane: Primitive, value: impl Fn(u32) -> i64) -> Node {
        let size = lane.size();
        let bytes: Vec<u8> = (0..kind.vector_bytes()).map(|at| (value(at / size) >> (at % size * 8)) as u8).collect();
        self.graph.vector_constant(&bytes)
    }

    /// A constant mask of either kind, from one bit for each lane.
    pub fn constant_mask(&mut self, kind: Kind, lane: Primitive, bits: i64) -> Node {
        if kind == Kind::Mask {
            self.graph.constant(kind, bits)
        } else {
            self.lanes(kind, lane, |at| -(bits >> at & 1))
        }
    }

    fn constant_lanes(&self, vector: Node, lane: Primitive) -> Option<Vec<i64>> {
        let bytes = self.graph.as_vector_constant(vector)?;
        Some((0..bytes.len() as u32 / lane.size()).map(|index| lane_of(bytes, lane, index)).collect())
    }

    /// The value of every lane, if it is a constant.
    pub fn as_splat(&self, vector: Node, lane: Primitive) -> Option<i64> {
        let lanes = self.constant_lanes(vector, lane)?;
        lanes.iter().all(|&value| value == lanes[0]).then_some(lanes[0])
    }

    pub fn as_mask_bits(&self, mask: Node, lane: Primitive) -> Option<i64> {
        let of_lanes = || Some(self.constant_lanes(mask, lane)?.iter().rfold(0, |bits, &set| bits << 1 | set & 1));
        self.graph.as_constant(mask).or_else(of_lanes)
    }

    fn inputs_of<const N: usize>(&self, node: Node, op: VectorOp) -> Option<[Node; N]> {
        self.graph.inputs(node).try_into().ok().filter(|_| self.graph.op(node) == Op::Vector(op))
    }

    /// Reads a constant object of the Vector API.
    pub(super) fn fold_lanes(&mut self, object: ObjectId, offset: u32, access: Access) -> Node {
        let word = |index: u32| match self.cx.env.read(object, offset + 8 * index, Access::I64) {
            Constant::Long(word) => word,
            other => unreachable!("{other:?} is no long"),
        };
        if access == Access::Mask {
            return self.graph.constant(Kind::Mask, word(0));
        }
        let words: Vec<i64> = (0..access.kind().vector_bytes() / 8).map(word).collect();
        self.lanes(access.kind(), Primitive::Long, |index| words[index as usize])
    }

    pub(super) fn fold_vector(&mut self, op: VectorOp, kind: Kind, inputs: &[Node]) -> Option<Node> {
        let is_constant = |node| self.graph.op(node).is_floating();
        match (op, inputs) {
            (_, &[x, y]) if op.is_commutative() && is_constant(x) && !is_constant(y) => {
                Some(self.vector(op, kind, &[y, x]))
            }
            (VectorOp::Broadcast(lane), &[scalar]) => {
                let Some(bits) = self.graph.as_constant(scalar) else { return self.broadcast_sum(kind, lane, scalar) };
                Some(self.lanes(kind, lane, |_| bits))
            }
            (VectorOp::Extract(lane, index), &[x]) => {
                let Some(lanes) = self.constant_lanes(x, lane) else { return self.fold_inserted(kind, lane, index, x) };
                let bits = lanes[usize::from(index)];
                Some(self.graph.constant(kind, if lane == Primitive::Float { bits & 0xffff_ffff } else { bits }))
            }
            (VectorOp::Bitwise(op), &[x, y]) => self.fold_bitwise(op, kind, x, y),
            (VectorOp::Lanewise(op, lane), &[x, y]) if !lane.is_floating() => self.fold_lanewise(op, lane, x, y),
            (VectorOp::ShiftAll(..), &[x, Node::ZERO]) | (VectorOp::Slide(0), &[x, _]) => Some(x),
            (VectorOp::Compare(cond, lane), &[x, y]) if !lane.is_floating() => {
                let (x, y) = (self.constant_lanes(x, lane)?, self.constant_lanes(y, lane)?);
                let holds = |(x, y): (&i64, &i64)| match cond {
                    Cond::Eq | Cond::Ne => Some((x == y) == (cond == Cond::Eq)),
                    Cond::Lt | Cond::Ge => Some((x < y) == (cond == Cond::Lt)),
                    _ => None,
                };
                let bits = x.iter().zip(&y).try_rfold(0, |bits, pair| Some(bits << 1 | i64::from(holds(pair)?)))?;
                Some(self.constant_mask(kind, lane, bits))
            }
            (VectorOp::Blend(lane), &[x, y, mask]) => {
                let (bits, count) = (self.as_mask_bits(mask, lane)?, kind.vector_bytes() / lane.size());
                if bits == 0 || bits.count_ones() == count {
                    return Some(if bits == 0 { x } else { y });
                }
                let sides = [self.constant_lanes(x, lane)?, self.constant_lanes(y, lane)?];
                Some(self.lanes(kind, lane, |at| sides[(bits >> at & 1) as usize][at as usize]))
            }
            (VectorOp::MaskBits(lane), &[mask]) => match self.as_mask_bits(mask, lane) {
                Some(bits) => Some(self.graph.long(bits)),
                None => self.inputs_of(mask, VectorOp::MaskFromBits(lane)).map(|[bits]| bits),
            },
            (VectorOp::MaskFromBits(lane), &[bits]) => {
                let bits = self.graph.as_constant(bits)?;
                Some(self.constant_mask(kind, lane, bits))
            }
            (VectorOp::Lower | VectorOp::Upper, &[x]) => self.fold_part(op == VectorOp::Upper, kind, x),
            _ => None,
        }
    }

    /// A lane of a vector that has just been put together from scalars of the lane's own size.
    fn fold_inserted(&mut self, kind: Kind, lane: Primitive, index: u8, vector: Node) -> Option<Node> {
        let (own, at, rest, scalar) = match (self.graph.op(vector), self.graph.inputs(vector)) {
            (Op::Vector(VectorOp::Insert(own, at)), &[rest, scalar]) => (own, at, Some(rest), scalar),
            (Op::Vector(VectorOp::FromScalar(own)), &[scalar]) => (own, 0, None, scalar),
            _ => return None,
        };
        (own.size() == lane.size() && lane.size() >= 4).then_some(())?;
        if at == index {
            return Some(self.unary(UnaryOp::Reinterpret, kind, scalar));
        }
        rest.map(|rest| self.vector(VectorOp::Extract(lane, index), kind, &[rest]))
    }

    /// The trips of an unrolled loop then share one broadcast of their counter.
    fn broadcast_sum(&mut self, kind: Kind, lane: Primitive, sum: Node) -> Option<Node> {
        let (counter, offset) =
            self.as_binary(self.graph.uncast(sum), BinaryOp::Add).filter(|_| !lane.is_floating())?;
        let offset = self.graph.as_constant(offset).filter(|_| self.graph.op(counter) == Op::Phi)?;
        let terms = [self.vector(VectorOp::Broadcast(lane), kind, &[counter]), self.lanes(kind, lane, |_| offset)];
        Some(self.vector(VectorOp::Lanewise(LaneOp::Add, lane), kind, &terms))
    }

    fn fold_bitwise(&mut self, op: BitwiseOp, kind: Kind, x: Node, y: Node) -> Option<Node> {
        let word = Primitive::Long;
        if let (Some(x), Some(y)) = (self.graph.as_constant(x), self.graph.as_constant(y)) {
            return Some(self.graph.constant(kind, apply(op, x, y)));
        }
        if let (Some(x), Some(y)) = (self.constant_lanes(x, word), self.constant_lanes(y, word)) {
            return Some(self.lanes(kind, word, |at| apply(op, x[at as usize], y[at as usize])));
        }
        let inverted = |node| {
            let [inner, ones] = self.inputs_of(node, VectorOp::Bitwise(BitwiseOp::Xor))?;
            (self.as_splat(ones, word) == Some(-1)).then_some(inner)
        };
        match (op, self.graph.as_constant(y).or_else(|| self.as_splat(y, word))) {
            (BitwiseOp::And, Some(0)) | (BitwiseOp::Or, Some(-1)) => Some(y),
            (BitwiseOp::And, Some(-1)) | (_, Some(0)) => Some(x),
            (BitwiseOp::And | BitwiseOp::Or, _) if x == y => Some(x),
            (BitwiseOp::Xor, _) => self.inputs_of(x, VectorOp::Bitwise(op)).and_then(|[a, b]| (b == y).then_some(a)),
            (BitwiseOp::Or, None) => self.fold_range_test(kind, x, y),
            (BitwiseOp::And, None) => {
                let operands = inverted(y).map(|y| [x, y]).or_else(|| Some([y, inverted(x)?]));
                let operands = operands.or_else(|| self.without_negated_comparison(x, y))?;
                Some(self.vector(VectorOp::Bitwise(BitwiseOp::AndNot), kind, &operands))
            }
            _ => None,
        }
    }

    /// Without mask registers, integers are compared only for `==` and `>`. Gives the operands of an `AndNot`.
    fn without_negated_comparison(&mut self, x: Node, y: Node) -> Option<[Node; 2]> {
        [[x, y], [y, x]].into_iter().find_map(|[other, mask]| match self.graph.op(mask) {
            Op::Vector(VectorOp::Compare(cond @ (Cond::Ge | Cond::Le | Cond::Ne), lane))
                if !lane.is_floating() && self.graph.kind(mask) != Kind::Mask =>
            {
                let operands = [self.graph.input(mask, 0), self.graph.input(mask, 1)];
                Some([other, self.vector(VectorOp::Compare(cond.negated(), lane), self.graph.kind(mask), &operands)])
            }
            _ => None,
        })
    }

    /// `x < 0 || x >= length` is one unsigned comparison.
    fn fold_range_test(&mut self, kind: Kind, below: Node, above: Node) -> Option<Node> {
        let lane = Primitive::Int;
        let [x, zero] = self.inputs_of(below, VectorOp::Compare(Cond::Lt, lane))?;
        let [same, limit] = self.inputs_of(above, VectorOp::Compare(Cond::Ge, lane))?;
        let broadcast = || self.inputs_of(limit, VectorOp::Broadcast(lane)).map(|[length]| self.graph.range(length).0);
        let is_range =
            x == same && self.as_splat(zero, lane)? == 0 && self.as_splat(limit, lane).or_else(broadcast)? >= 0;
        is_range.then(|| self.vector(VectorOp::Compare(Cond::AboveEq, lane), kind, &[x, limit]))
    }

    fn fold_lanewise(&mut self, op: LaneOp, lane: Primitive, x: Node, y: Node) -> Option<Node> {
        let (kind, splat) = (self.graph.kind(x), self.as_splat(y, lane));
        if let (LaneOp::Shl | LaneOp::Shr | LaneOp::UShr, Some(count)) = (op, splat) {
            let count = self.graph.int(count as i32);
            return Some(self.vector(VectorOp::ShiftAll(op, lane), kind, &[x, count]));
        }
        let (function, neutral): (fn(i64, i64) -> i64, _) = match op {
            LaneOp::Add => (i64::wrapping_add, 0),
            LaneOp::Sub => (i64::wrapping_sub, 0),
            LaneOp::Mul => (i64::wrapping_mul, 1),
            _ => return None,
        };
        if splat == Some(neutral) {
            return Some(x);
        }
        let y = self.constant_lanes(y, lane)?;
        let inner = self.inputs_of(x, VectorOp::Lanewise(op, lane)).filter(|_| op == LaneOp::Add);
        let x = self.constant_lanes(inner.map_or(x, |[_, term]| term), lane)?;
        let folded = self.lanes(kind, lane, |at| function(x[at as usize], y[at as usize]));
        Some(inner.map_or(folded, |[rest, _]| self.vector(VectorOp::Lanewise(op, lane), kind, &[rest, folded])))
    }

    fn fold_part(&mut self, is_upper: bool, kind: Kind, x: Node) -> Option<Node> {
        let bytes = kind.vector_bytes();
        if let Some(words) = self.constant_lanes(x, Primitive::Long) {
            return Some(
                self.lanes(kind, Primitive::Long, |at| words[(at + u32::from(is_upper) * bytes / 8) as usize]),
            );
        }
        let is_half = self.graph.kind(x).vector_bytes() == 2 * bytes;
        match self.graph.op(x) {
            Op::Vector(VectorOp::Concat) if is_half => Some(self.graph.input(x, usize::from(is_upper))),
            Op::Vector(VectorOp::Slide(offset)) if is_half && !is_upper && u32::from(offset) == bytes => {
                Some(self.vector(VectorOp::Upper, kind, &[self.graph.input(x, 0)]))
            }
            _ => None,
        }
    }
}
