//! Where an object may start.

use crate::{Shape, ShapeKind, array};

/// The size of a cache line, and of the widest vector.
pub const CACHE_LINE: usize = 64;
/// The elements of a primitive array of at least this size start on a cache line, so that vector accesses do not
/// straddle two. Only speed depends on that.
pub const LINE_ALIGNED_ARRAY_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alignment {
    Word,
    Sixteen,
    ElementsOnLine,
}

impl Alignment {
    #[inline]
    pub fn of(shape: &Shape, bytes: usize) -> Self {
        match shape.kind {
            ShapeKind::PrimitiveArray if bytes >= LINE_ALIGNED_ARRAY_BYTES => Self::ElementsOnLine,
            _ if shape.align_16 => Self::Sixteen,
            _ => Self::Word,
        }
    }

    /// The first such place from `address` on, which is a multiple of eight.
    #[inline]
    pub const fn place(self, address: usize) -> usize {
        let base = array::BASE_OFFSET as usize;
        match self {
            Self::Word => address,
            Self::Sixteen => address.next_multiple_of(16),
            Self::ElementsOnLine => (address + base).next_multiple_of(CACHE_LINE) - base,
        }
    }

    /// The most that `place` skips.
    #[inline]
    pub const fn slack(self) -> usize {
        match self {
            Self::Word => 0,
            Self::Sixteen => 8,
            Self::ElementsOnLine => CACHE_LINE - 8,
        }
    }
}
