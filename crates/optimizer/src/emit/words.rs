//! Takes the parts of a value out of the words that hold it, and puts them in.

use layout::Primitive;

use super::Emitter;
use crate::ir::BinaryOp::{Or, Shl, UShr};
use crate::ir::{Access, Kind, Node, Op, UnaryOp, VectorOp};

/// A part, after its offset into the payload and its access.
pub type Placed = ((u32, Access), Node);

pub const WIDE: Kind = Kind::vector(16);

pub fn lane_of(access: Access) -> Primitive {
    match access {
        Access::I8 | Access::U8 => Primitive::Byte,
        Access::I16 | Access::U16 => Primitive::Short,
        Access::I32 => Primitive::Int,
        Access::F32 => Primitive::Float,
        Access::F64 => Primitive::Double,
        _ => Primitive::Long,
    }
}

impl Emitter<'_> {
    /// What lies `offset` bytes into a number or a vector.
    pub fn extract(&mut self, word: Node, offset: u32, access: Access) -> Node {
        if self.graph.kind(word) == WIDE {
            let lane = lane_of(access);
            let op = VectorOp::Extract(lane, (offset / lane.size()) as u8);
            let part = self.value(Op::Vector(op), access.kind(), &[word]);
            return if matches!(access, Access::U8 | Access::U16) { self.narrow(access, part) } else { part };
        }
        let shifted = self.binary_with(UShr, word, i64::from(8 * offset));
        let bits = self.convert(shifted, access.kind().as_integer());
        let bits = self.narrow(access, bits);
        self.unary(UnaryOp::Reinterpret, access.kind(), bits)
    }

    /// The bits of a primitive, zero-extended to `kind`.
    pub fn bits_of(&mut self, part: Node, access: Access, kind: Kind) -> Node {
        let bits = self.unary(UnaryOp::Reinterpret, access.kind().as_integer(), part);
        let bits = match access {
            Access::I8 | Access::U8 => self.narrow(Access::U8, bits),
            Access::I16 | Access::U16 => self.narrow(Access::U16, bits),
            _ => bits,
        };
        if self.graph.kind(bits) == kind { bits } else { self.unary(UnaryOp::ZeroExtend, kind, bits) }
    }

    /// The number whose bytes are the parts that lie within 8 bytes from `start`.
    pub fn pack(&mut self, parts: &[Placed], start: u32, kind: Kind) -> Node {
        let mut word = self.graph.constant(kind, 0);
        for &((offset, access), part) in parts.iter().filter(|((offset, _), _)| (start..start + 8).contains(offset)) {
            let bits = self.bits_of(part, access, kind);
            let placed = self.binary_with(Shl, bits, i64::from(8 * (offset - start)));
            word = self.binary(Or, placed, word);
        }
        word
    }
}
