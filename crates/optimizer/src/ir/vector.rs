//! Operations on vectors that fit one register.
//!
//! A vector is 8, 16 or 32 plain bytes, and each operation names the lanes that it sees in them: `Byte`, `Short`, `Int`,
//! `Long`, `Float` or `Double`. So reinterpreting a vector takes no operation. A mask is a vector whose lanes each have
//! all bits set or none.

use cranelift_entity::entity_impl;
use layout::Primitive;

use super::{Cond, Graph, Kind, Node, Op, Stamp};

/// The least size of a vector. Fewer lanes than that lie in its first bytes, and the rest are undefined.
pub const MIN_VECTOR_BYTES: u32 = 8;

/// Pure. Vector operands have the kind of the result, unless the variant says otherwise. A scalar that stands for a
/// `Byte` or `Short` lane is an `Int`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// \[scalar\] In every lane.
    Broadcast(Primitive),
    /// \[scalar\] In the first lane. The others are undefined.
    FromScalar(Primitive),
    /// \[x\] The lane with this index, sign-extended.
    Extract(Primitive, u8),
    /// \[x, scalar\]
    Insert(Primitive, u8),

    /// \[x, y\]
    Bitwise(BitwiseOp),
    /// \[x\], \[x, y\] or \[x, y, z\]
    Lanewise(LaneOp, Primitive),
    /// \[x, count\] `Shl`, `Shr` or `UShr` of every lane by one `Int`, which is less than a lane's width.
    ShiftAll(LaneOp, Primitive),
    /// \[x, y\] A mask.
    Compare(Cond, Primitive),
    /// \[x, y, mask\] `y` where the mask is set, else `x`.
    Blend(Primitive),
    /// \[mask\] A `Long` with one bit for each lane.
    MaskBits(Primitive),

    /// \[table, indexes\] Lane `i` is lane `indexes[i]` of the table. Each index is less than the number of lanes.
    Permute(Primitive),
    /// \[x, y\] The bytes of `x` and then `y`, from this offset on.
    Slide(u8),
    /// \[x\] The first bytes of a larger vector.
    Lower,
    /// \[x\] The second half of a vector that is twice as large.
    Upper,
    /// \[x, y\] Both are half as large as the result.
    Concat,

    /// \[x\] Java's conversion of each lane. The side with the wider lanes decides how many there are.
    Convert(Primitive, Primitive),
    /// \[x\] Like `Convert`, to wider integers.
    ZeroExtend(Primitive, Primitive),
    /// \[x\] Like `Convert`, from 16-bit floating point to `Float`.
    FromHalf,
    /// \[x\] The other way, to the nearest.
    ToHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitwiseOp {
    And,
    Or,
    Xor,
    /// `x & !y`
    AndNot,
}

/// Each has the meaning of Java's operation on a number as wide as the lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Rint,
    BitCount,
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    ReverseBytes,

    Add,
    Sub,
    Mul,
    /// No integer divisor is zero.
    Div,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    SaturatingAdd,
    SaturatingSub,
    SaturatingUnsignedAdd,
    SaturatingUnsignedSub,
    /// The counts of these three are less than a lane's width.
    Shl,
    Shr,
    UShr,
    RotateLeft,
    RotateRight,
    CompressBits,
    ExpandBits,

    /// `x * y + z`, rounded once.
    Fma,
}

impl VectorOp {
    pub const fn is_commutative(self) -> bool {
        use LaneOp::*;
        match self {
            Self::Bitwise(op) => !matches!(op, BitwiseOp::AndNot),
            Self::Lanewise(op, _) => {
                matches!(op, Add | Mul | Min | Max | UnsignedMin | UnsignedMax | SaturatingAdd | SaturatingUnsignedAdd)
            }
            Self::Compare(cond, _) => matches!(cond, Cond::Eq | Cond::Ne),
            _ => false,
        }
    }
}

/// Which lanes an [`Op::LoadLanes`] or [`Op::StoreLanes`] touches, as its last input says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    /// Those that a mask selects. No other memory is touched, and a load gives zero for the other lanes.
    Masked(Primitive),
    /// Loads only, of `Int` or `Long` lanes. Lane `i` is the element `indexes[i]` past the address; indexes are `Int`
    /// lanes.
    Indexed(Primitive),
    /// Stores only. The value is one scalar, which is stored unless the last input, an `Int`, is zero.
    Conditional,
}

/// What the CPU does in one instruction or a few. The optimizer builds every other operation from those.
///
/// Every CPU with vectors has the moves between lanes and scalars, `Bitwise`, `Add` and `Sub`, floating-point arithmetic
/// and comparisons, `Eq` and `Gt` of integers, `Blend`, `MaskBits`, `Permute` of bytes, `Slide`, `Lower`, `Upper`,
/// `Concat`, conversions between integers and each [`Selection`].
pub type VectorSupport = fn(VectorOp) -> bool;

/// The bytes of a constant vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LanesId(u32);
entity_impl!(LanesId, "lanes");

impl Kind {
    /// A vector that holds `bytes`.
    pub const fn vector(bytes: u32) -> Self {
        Self::Vector(Primitive::Byte, if bytes < MIN_VECTOR_BYTES { MIN_VECTOR_BYTES } else { bytes } as u8)
    }

    /// The size of a vector; zero for any other kind.
    pub const fn vector_bytes(self) -> u32 {
        match self {
            Self::Vector(lane, count) => lane.size() * count as u32,
            _ => 0,
        }
    }

    /// The scalar that stands for a lane.
    pub const fn of_lane(lane: Primitive) -> Self {
        match lane {
            Primitive::Long => Self::Long,
            Primitive::Float => Self::Float,
            Primitive::Double => Self::Double,
            _ => Self::Int,
        }
    }
}

impl Graph {
    pub fn vector_constant(&mut self, bytes: &[u8]) -> Node {
        let known = self.lanes.iter().find(|(_, lanes)| ***lanes == *bytes).map(|(id, _)| id);
        let id = known.unwrap_or_else(|| self.lanes.push(bytes.into()));
        self.floating(Op::Lanes(id), Kind::vector(bytes.len() as u32), Stamp::Any)
    }

    pub fn as_vector_constant(&self, node: Node) -> Option<&[u8]> {
        match self.op(node) {
            Op::Lanes(id) => Some(&self.lanes[id]),
            _ => None,
        }
    }
}
