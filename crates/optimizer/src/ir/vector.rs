//! Operations on vectors that fit one register.
//!
//! A vector is 8, 16, 32 or 64 plain bytes, and each operation names the lanes that it sees in them: `Byte`, `Short`,
//! `Int`, `Long`, `Float` or `Double`. So reinterpreting a vector takes no operation. A mask has the kind that
//! `Target::mask_kind` gives: a `Mask`, or else a vector whose lanes each have all bits set or none.
//!
//! A back end that has vectors has every operation for every lane and size, but where a comment says otherwise.

use cranelift_entity::entity_impl;
use layout::Primitive;

use super::{Cond, Kind};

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

    /// \[x, y\] Of vectors or of masks.
    Bitwise(BitwiseOp),
    /// \[x\], \[x, y\] or \[x, y, z\]
    Lanewise(LaneOp, Primitive),
    /// \[x, count\] `Shl`, `Shr` or `UShr` of every lane by one `Int`, which is less than a lane's width.
    ShiftAll(LaneOp, Primitive),
    /// \[x\] A scalar: the lanes combined in any order by `Add`, `Mul`, a minimum or maximum, a saturating unsigned
    /// sum, or a bitwise operation. It is sign-extended.
    Reduce(Reduction, Primitive),
    /// \[x, y\] Each `Int` lane is the sum of the products of its two `Short` lanes. See `Target::has_pair_products`.
    PairProducts,
    /// \[x, y\] A mask.
    Compare(Cond, Primitive),
    /// \[x, y, mask\] `y` where the mask is set, else `x`.
    Blend(Primitive),
    /// \[mask\] A `Long` with one bit for each lane.
    MaskBits(Primitive),
    /// \[bits\] The reverse. The `Long` has no bits beyond the last lane.
    MaskFromBits(Primitive),

    /// \[table, indexes\] Lane `i` is lane `indexes[i]` of the table. Indexes count modulo the number of lanes.
    Permute(Primitive),
    /// \[x, mask\] The selected lanes in order, then zeros. See `Target::least_compressed_lane`.
    Compress(Primitive),
    /// \[x, mask\] The reverse: the first lanes of `x` in the selected places, and zeros in the others.
    Expand(Primitive),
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Lanewise(LaneOp),
    Bitwise(BitwiseOp),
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
    /// Floating point only.
    Div,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    SaturatingAdd,
    SaturatingSub,
    SaturatingUnsignedAdd,
    SaturatingUnsignedSub,
    /// The counts of shifts and rotations are less than a lane's width.
    Shl,
    Shr,
    UShr,
    RotateLeft,
    RotateRight,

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

/// Which lanes an [`Op::LoadLanes`] or [`Op::StoreLanes`] touches. Its last input is a mask: no other memory is
/// touched, and a load gives zero for the other lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Selection {
    Masked(Primitive),
    /// Lane `i` is the element `indexes[i]` past the address. The indexes, `Int` lanes, are the input before the mask.
    /// `Byte` and `Short` elements are the low bits of `Int` lanes, and the mask is one for those.
    Indexed(Primitive),
}

/// The bytes of a constant vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LanesId(u32);
entity_impl!(LanesId, "lanes");

impl Kind {
    /// A vector that holds `bytes`.
    pub const fn vector(bytes: u32) -> Self {
        Self::Vector(if bytes < MIN_VECTOR_BYTES { MIN_VECTOR_BYTES } else { bytes } as u8)
    }

    /// The size of a vector; zero for any other kind.
    pub const fn vector_bytes(self) -> u32 {
        match self {
            Self::Vector(bytes) => bytes as u32,
            _ => 0,
        }
    }

    /// Whether it is a vector or a mask.
    pub const fn has_lanes(self) -> bool {
        matches!(self, Self::Vector(_) | Self::Mask)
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
