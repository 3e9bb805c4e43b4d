//! Vector operations. What the CPU lacks becomes a sequence of instructions, each with registers of its own.
//!
//! There are two dialects. With AVX-512 there are 32 registers, and masks are in mask registers. Without it, or when
//! `-XX:MaxVectorSize` rules out its full width, only AVX2 is used, and a mask is a vector.

mod arithmetic;
mod bits;
mod convert;
mod fuse;
mod masks;
mod memory;
mod sequence;
mod shuffle;

use asm::x64::VecOp;
use layout::Primitive;
use optimizer::ir::{Node, VectorOp};

use self::sequence::{In, Sequence};
use super::Selector;
use crate::backend::mir::VReg;

/// The instruction for lanes of this size, from those for 1, 2, 4 and 8 bytes.
fn sized(lane: Primitive, instructions: [VecOp; 4]) -> VecOp {
    instructions[lane.size().ilog2() as usize]
}

fn bits_of(lane: Primitive) -> u32 {
    8 * lane.size()
}

fn sign_bit(lane: Primitive) -> i64 {
    1 << (bits_of(lane) - 1)
}

impl Selector<'_> {
    pub(super) fn select_vector(&mut self, node: Node, op: VectorOp) {
        let graph = self.graph;
        let widths = graph.inputs(node).iter().chain([&node]).map(|&value| graph.kind(value).vector_bytes());
        let mut sequence = Sequence::new(self, widths.max().unwrap_or(0));
        let result = sequence.fused(node, op).unwrap_or_else(|| sequence.plain(node, op));
        sequence.define(node, result);
    }
}

impl Sequence<'_, '_> {
    fn plain(&mut self, node: Node, op: VectorOp) -> VReg {
        let graph = self.selector.graph;
        let inputs = graph.inputs(node);
        let (x, y) = (In::Node(inputs[0]), In::Node(inputs[inputs.len().min(2) - 1]));
        let (x, y) = if op.is_commutative() && self.is_in_memory(x) { (y, x) } else { (x, y) };
        let kind = graph.kind(node);
        match op {
            VectorOp::Broadcast(lane) => self.broadcast(lane, inputs[0]),
            VectorOp::FromScalar(lane) => self.scalar_in_lane(lane, inputs[0]),
            VectorOp::Extract(lane, index) => self.extract(lane, x, index.into()),
            VectorOp::Insert(lane, index) => self.insert(lane, x, inputs[1], index.into()),
            VectorOp::Bitwise(op) if self.bytes == 0 => self.combine_masks(op, x, y),
            VectorOp::Bitwise(op) => self.bitwise(op, x, y),
            VectorOp::Lanewise(op, lane) => match *inputs {
                [_] => self.unary(op, lane, x),
                [_, _] => self.binary(op, lane, x, y),
                _ => self.fma(lane, x, y, inputs[2].into()),
            },
            VectorOp::ShiftAll(op, lane) => match graph.as_constant(inputs[1]) {
                Some(count) => self.shift(op, lane, x, count as u32),
                None => self.shift_by_scalar(op, lane, x, inputs[1]),
            },
            VectorOp::Reduce(reduction, lane) => self.reduce(reduction, lane, x),
            VectorOp::PairProducts => self.op2(asm::x64::ops::PMADDWD, x, y),
            VectorOp::Compare(cond, lane) => self.exact_compare(cond, lane, x, y, None),
            VectorOp::Blend(lane) => self.blend(lane, x, y, inputs[2]),
            VectorOp::MaskBits(lane) => self.mask_bits(lane, x),
            VectorOp::MaskFromBits(lane) => self.mask_from_bits(lane, inputs[0]),
            VectorOp::Permute(lane) => self.permute(lane, x, inputs[1]),
            VectorOp::Compress(lane) => self.compress(lane, x, y, false),
            VectorOp::Expand(lane) => self.compress(lane, x, y, true),
            VectorOp::Slide(offset) => self.slide(x, y, offset.into()),
            VectorOp::Lower => self.register(x),
            VectorOp::Upper => self.upper(x),
            VectorOp::Concat => self.concat(x, y),
            VectorOp::Convert(from, to) | VectorOp::ZeroExtend(from, to) => {
                let is_widening = to.size() > from.size();
                let count = if is_widening { kind.vector_bytes() / to.size() } else { self.bytes / from.size() };
                self.convert((from, to), matches!(op, VectorOp::ZeroExtend(..)), count, x)
            }
            VectorOp::FromHalf => self.widen_half(x),
            VectorOp::ToHalf => self.narrow_to_half(x),
        }
    }
}
