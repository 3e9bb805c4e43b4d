//! Changes the type of lanes, and the size of vectors.

use layout::Primitive::{self, *};

use super::Operation;
use super::lanes::{Form, Lanes, all_bits};
use crate::builder::Step;
use crate::ir::*;

// The library's numbers.
const UNSIGNED_CAST: i64 = 18;
const REINTERPRET: i64 = 19;

impl Operation<'_, '_> {
    /// The `len` bytes at `offset`, which is a multiple of that. They fit one register.
    pub(super) fn piece(&mut self, x: Lanes, offset: u32, len: u32) -> Node {
        let mut bytes = x.form.kind(self.target()).vector_bytes();
        let (mut piece, mut offset) = (x.parts()[(offset / bytes) as usize], offset % bytes);
        while bytes > len.max(MIN_VECTOR_BYTES) {
            bytes /= 2;
            let half = if offset < bytes { VectorOp::Lower } else { VectorOp::Upper };
            (piece, offset) = (self.builder.vector(half, Kind::vector(bytes), &[piece]), offset % bytes);
        }
        let distance = self.builder.graph.int(8 * offset as i32);
        self.builder.vector(VectorOp::ShiftAll(LaneOp::UShr, Long), Kind::vector(bytes), &[piece, distance])
    }

    /// A vector made of pieces of `len` bytes each, and then zeros.
    pub(super) fn assemble(&mut self, mut pieces: Vec<Node>, mut len: u32, form: Form) -> Lanes {
        while len < form.bytes().min(self.target().vector_bytes) {
            pieces = pieces.chunks(2).map(|pair| self.join_pieces(pair[0], pair.get(1).copied(), len)).collect();
            len *= 2;
        }
        self.build(form, |this, index, kind| {
            pieces.get(index).copied().unwrap_or_else(|| this.builder.lanes(kind, Long, |_| 0))
        })
    }

    fn join_pieces(&mut self, low: Node, high: Option<Node>, len: u32) -> Node {
        let (builder, kind) = (&mut *self.builder, Kind::vector(2 * len));
        if len >= MIN_VECTOR_BYTES {
            let high = high.unwrap_or_else(|| builder.lanes(Kind::vector(len), Long, |_| 0));
            return builder.vector(VectorOp::Concat, kind, &[low, high]);
        }
        let (own_bits, distance) =
            (builder.lanes(kind, Long, |_| all_bits(8 * len)), builder.graph.int(8 * len as i32));
        let low = builder.vector(VectorOp::Bitwise(BitwiseOp::And), kind, &[low, own_bits]);
        high.map_or(low, |high| {
            let high = builder.vector(VectorOp::ShiftAll(LaneOp::Shl, Long), kind, &[high, distance]);
            builder.vector(VectorOp::Bitwise(BitwiseOp::Or), kind, &[low, high])
        })
    }

    /// The first bytes of `x` as a vector of this form, which zeros fill up.
    pub(super) fn resize(&mut self, x: Lanes, form: Form) -> Lanes {
        let bytes = x.form.bytes().min(form.bytes());
        let len = bytes.min(self.target().vector_bytes);
        let pieces = (0..bytes / len).map(|index| self.piece(x, index * len, len)).collect();
        self.assemble(pieces, len, form)
    }

    /// Applies a conversion to as many lanes at a time as fit a register before and after.
    fn convert_by(&mut self, op: VectorOp, x: Lanes, to: Primitive) -> Lanes {
        let Form { lane: from, count } = x.form;
        let step = count.min(self.target().vector_bytes / from.size().max(to.size()));
        let convert = |index| {
            let piece = self.piece(x, index * step * from.size(), step * from.size());
            self.builder.vector(op, Kind::vector(step * to.size()), &[piece])
        };
        let pieces = (0..count / step).map(convert).collect();
        self.assemble(pieces, step * to.size(), x.form.with(to))
    }

    /// Java's conversion of each lane.
    pub(super) fn convert(&mut self, x: Lanes, to: Primitive) -> Lanes {
        match (x.form.lane, to) {
            (from, _) if from == to => x,
            (from, _) => self.convert_by(VectorOp::Convert(from, to), x, to),
        }
    }

    pub(super) fn widen_half(&mut self, x: Lanes) -> Lanes {
        self.convert_by(VectorOp::FromHalf, x, Float)
    }

    pub(super) fn round_to_half(&mut self, x: Lanes) -> Lanes {
        self.convert_by(VectorOp::ToHalf, x, Short)
    }

    /// `convert(number, class, type, length, class of the result, type, length, operand, ...)`
    pub(super) fn convert_payload(&mut self) -> Step<Node> {
        let (number, from, to) = (self.constant_argument(0)?, self.payload(1)?, self.payload(4)?);
        let (x, form) = (self.unbox(7, from)?, to.form());
        if from.is_mask() {
            let mask = self.cast_mask(x, form.lane);
            return self.boxed(to, mask);
        }
        let mut result = x;
        if number != REINTERPRET {
            result = self.resize(x, Form { count: x.form.count.min(form.count), ..x.form });
            if from.layout.is_half {
                result = self.widen_half(result);
            }
            result = match number {
                UNSIGNED_CAST => self.convert_by(VectorOp::ZeroExtend(x.form.lane, form.lane), result, form.lane),
                _ => self.convert(result, if to.layout.is_half { Float } else { form.lane }),
            };
            if to.layout.is_half {
                result = self.round_to_half(result);
            }
        }
        let result = self.resize(result, form);
        self.boxed(to, result)
    }
}
