//! The boxed form of the Vector API's vectors, masks and shuffles: a header, and then one multifield.

use crate::{Primitive, header};

pub const LANES_OFFSET: u32 = header::SIZE;
/// The size of the widest shape.
pub const MAX_BYTES: u32 = 64;

/// The package of the Vector API, in internal form.
pub const PACKAGE: &[u8] = b"jdk/incubator/vector/";
pub const SPECIES: &str = "jdk/incubator/vector/VectorSpecies";

/// Whether the class with this name belongs to the Vector API.
pub fn is_library(class: &[u8]) -> bool {
    class.starts_with(PACKAGE)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Vector,
    /// As in a register: one bit for each lane if it is packed, else lanes that each have all bits set or none.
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
    /// A mask that is stored as one `long`.
    pub is_packed: bool,
}

impl VectorLayout {
    pub const fn bytes(self) -> u32 {
        self.lane.size() * self.count as u32
    }
}
