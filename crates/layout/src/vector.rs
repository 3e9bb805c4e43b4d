//! The boxed form of the Vector API's vectors, masks and shuffles: a header, and then one multifield.

use crate::{Primitive, header};

pub const LANES_OFFSET: u32 = header::SIZE;
/// The size of the widest shape.
pub const MAX_BYTES: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Vector,
    /// Each lane has all bits set or none, as in a register.
    Mask,
    Shuffle,
}

/// What the instances of one concrete class hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorLayout {
    pub role: Role,
    /// An integer type for a mask or a shuffle.
    pub lane: Primitive,
    pub count: u8,
    /// The `Short` lanes are 16-bit floating-point numbers.
    pub is_half: bool,
}

impl VectorLayout {
    pub const fn bytes(self) -> u32 {
        self.lane.size() * self.count as u32
    }
}
