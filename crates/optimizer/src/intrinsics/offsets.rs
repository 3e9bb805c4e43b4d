//! Takes apart the offsets that `Unsafe` gets.

use layout::array::BASE_OFFSET;

use crate::builder::Builder;
use crate::ir::*;

/// An offset as a variable part, which may be the constant zero, and a displacement.
pub fn split_offset(b: &Builder, offset: Node) -> (Node, u32) {
    let constant = b.graph.as_constant(offset).map(|constant| (Node::NO_INDEX, constant));
    match constant.or_else(|| b.as_binary_with(offset, BinaryOp::Add)) {
        Some((variable, displacement @ 0..0x4000_0000)) => (variable, displacement as u32),
        _ => (offset, 0),
    }
}

/// Keeps an access below whatever tests made its address good.
pub fn anchored(b: &mut Builder, index: Node) -> Node {
    if b.graph.op(index) == Op::Cast { index } else { b.cast_here(index, Stamp::Any) }
}

/// The `Int` index of the element at an offset, if the offset was computed from one.
pub fn element_index(b: &mut Builder, variable: Node, displacement: u32, shift: u8) -> Option<Node> {
    let bytes = displacement.checked_sub(BASE_OFFSET)?;
    if variable == Node::NO_INDEX {
        return (bytes % (1 << shift) == 0).then(|| b.graph.int((bytes >> shift) as i32));
    }
    let (index, scale) = b.as_binary_with(variable, BinaryOp::Shl).unwrap_or((variable, 0));
    b.as_widened(index).filter(|_| bytes == 0 && scale == i64::from(shift))
}
