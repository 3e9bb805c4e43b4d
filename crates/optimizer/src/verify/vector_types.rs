//! The kinds that each operation on vectors takes and gives.

use layout::Primitive;

use crate::ir::Kind::*;
use crate::ir::{Kind, LaneOp, Selection, VectorOp};

pub fn has_signature(op: VectorOp, inputs: &[Kind], result: Kind) -> bool {
    let gives_vector = is_vector(result);
    match (op, inputs) {
        (VectorOp::Broadcast(lane) | VectorOp::FromScalar(lane), &[scalar]) => {
            gives_vector && scalar == Kind::of_lane(lane)
        }
        (VectorOp::Extract(lane, index), &[x]) => has_lane(x, lane, index) && result == Kind::of_lane(lane),
        (VectorOp::Insert(lane, index), _) => has_lane(result, lane, index) && inputs == [result, Kind::of_lane(lane)],
        (VectorOp::Bitwise(_), _) => result.has_lanes() && inputs == [result; 2],
        (VectorOp::Lanewise(op, _), _) => gives_vector && *inputs == [result; 3][..operand_count(op)],
        (VectorOp::ShiftAll(LaneOp::Shl | LaneOp::Shr | LaneOp::UShr, _), _) => gives_vector && inputs == [result, Int],
        (VectorOp::Reduce(_, lane), &[x]) => is_vector(x) && result == Kind::of_lane(lane),
        (VectorOp::PairProducts | VectorOp::Permute(_) | VectorOp::Slide(_), _) => {
            gives_vector && inputs == [result; 2]
        }
        (VectorOp::Compare(..), &[x, y]) => is_vector(x) && x == y && is_mask_for(result, x),
        (VectorOp::Blend(_), &[x, y, mask]) => gives_vector && [x, y] == [result; 2] && is_mask_for(mask, result),
        (VectorOp::MaskBits(_), &[mask]) => mask.has_lanes() && result == Long,
        (VectorOp::MaskFromBits(_), &[Long]) => result.has_lanes(),
        (VectorOp::Compress(_) | VectorOp::Expand(_), &[x, mask]) => {
            gives_vector && x == result && is_mask_for(mask, result)
        }
        (VectorOp::Lower, &[x]) => gives_vector && x.vector_bytes() > result.vector_bytes(),
        (VectorOp::Upper, &[x]) => gives_vector && x.vector_bytes() == 2 * result.vector_bytes(),
        (VectorOp::Concat, &[x, y]) => is_vector(x) && x == y && result.vector_bytes() == 2 * x.vector_bytes(),
        (VectorOp::Convert(..) | VectorOp::ZeroExtend(..) | VectorOp::FromHalf | VectorOp::ToHalf, &[x]) => {
            gives_vector && is_vector(x)
        }
        _ => false,
    }
}

/// Whether these are the last inputs of an access to some lanes.
pub fn selects(selection: Selection, inputs: &[Kind]) -> bool {
    match (selection, inputs) {
        (Selection::Masked(_), &[mask]) => mask.has_lanes(),
        (Selection::Indexed(_), &[indexes, mask]) => is_vector(indexes) && mask.has_lanes(),
        _ => false,
    }
}

fn is_vector(kind: Kind) -> bool {
    matches!(kind, Vector(8 | 16 | 32 | 64))
}

fn is_mask_for(mask: Kind, vector: Kind) -> bool {
    mask == Mask || mask == vector
}

fn has_lane(vector: Kind, lane: Primitive, index: u8) -> bool {
    is_vector(vector) && u32::from(index) < vector.vector_bytes() / lane.size()
}

fn operand_count(op: LaneOp) -> usize {
    use LaneOp::*;
    match op {
        Neg | Abs | Sqrt | Floor | Ceil | Rint => 1,
        BitCount | LeadingZeros | TrailingZeros | ReverseBits | ReverseBytes => 1,
        Fma => 3,
        _ => 2,
    }
}
