//! How references are stored in the heap, and how a store of one is recorded.

/// The form of a reference in a field or element. Registers, frames and roots always hold full addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RefEncoding {
    /// 32 bits holding `address >> shift`. The shift is 0 when the heap ends below 4 GB, else 3.
    Narrow {
        shift: u8,
    },
    Wide,
}

impl RefEncoding {
    pub const fn size(self) -> u32 {
        1 << self.size_shift()
    }

    pub const fn size_shift(self) -> u8 {
        match self {
            Self::Narrow { .. } => 2,
            Self::Wide => 3,
        }
    }

    pub const fn address_shift(self) -> u8 {
        match self {
            Self::Narrow { shift } => shift,
            Self::Wide => 0,
        }
    }
}

/// After storing a reference at `slot`, write `DIRTY_CARD` to the byte at `card_base + (slot >> CARD_SHIFT)`.
pub const CARD_SHIFT: u32 = 9;
pub const DIRTY_CARD: u8 = 1;

/// What generated code must know about the heap. Fixed when the VM starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapGeometry {
    pub references: RefEncoding,
    /// Biased by the heap's start. It fits an `i32` whenever references are narrow.
    pub card_base: i64,
}
