//! How a value is stored in place, in a field or an array element, so that it never tears.
//!
//! A value's *payload* is the bytes of its boxed form after the header. Flat storage holds the same bytes at the same
//! relative offsets, and all-zero storage is null wherever null is allowed.

use crate::ClassId;

/// Larger values are never flat in storage that can change.
pub const MAX_MUTABLE_PAYLOAD: u32 = 56;
/// Larger values are never flat.
pub const MAX_PAYLOAD: u32 = 128;
/// The widest single access that is atomic on any CPU.
pub const MAX_ATOMIC_SIZE: u32 = 16;

/// The 64-bit word before the payload in [`Encoding::Versioned`] storage.
pub mod version {
    pub const SIZE: u32 = 8;
    /// A writer holds the slot. It reaches no safepoint meanwhile.
    pub const WRITING: u64 = 1;
    pub const NON_NULL: u64 = 2;
    /// Each write adds this.
    pub const STEP: u64 = 4;
}

/// A table with a byte for each region of the heap, which says who may take the version words in it: nobody yet, all
/// threads by a compare-and-swap, or else the one thread that the byte stands for. It repeats every 4 GB.
pub mod regions {
    pub const SHIFT: u32 = 10;
    pub const COUNT: usize = 1 << (u32::BITS - SHIFT);
    pub const FREE: u8 = 0;
    pub const SHARED: u8 = u8::MAX;
}

/// A key for [`Encoding::Masked`] storage. Each half is a signalling NaN as a `double`, and starts with one as a
/// `float`. Arithmetic never gives those, so code that stores its results need not test whether they equal the key.
pub fn mask_key_from(random: [u64; 2]) -> u128 {
    const SET: u64 = 0x7ff0_0000_7f80_0001;
    const CLEAR: u64 = 0x0008_0000_0040_0000;
    let [low, high] = random.map(|bits| u128::from(bits & !CLEAR | SET));
    high << 64 | low
}

/// What layout needs to know of a concrete value class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Payload {
    pub class: ClassId,
    pub size: u32,
    pub alignment: u32,
    /// The first byte that no field uses. It is `size` if there is no gap.
    pub spare_byte: u32,
    pub has_references: bool,
    /// There is at most one primitive or reference in it, so a plain access cannot tear.
    pub is_indivisible: bool,
}

/// What storage must guarantee. The numbers are those that `Unsafe` and method handles pass around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FlatKind {
    NullFreeNonAtomic = 2,
    NullFreeAtomic = 3,
    NullableAtomic = 4,
    NullableNonAtomic = 5,
}

impl FlatKind {
    pub const ALL: [Self; 4] =
        [Self::NullFreeNonAtomic, Self::NullFreeAtomic, Self::NullableAtomic, Self::NullableNonAtomic];

    #[inline]
    pub const fn new(nullable: bool, atomic: bool) -> Self {
        match (nullable, atomic) {
            (false, false) => Self::NullFreeNonAtomic,
            (false, true) => Self::NullFreeAtomic,
            (true, true) => Self::NullableAtomic,
            (true, false) => Self::NullableNonAtomic,
        }
    }

    pub fn from_number(number: i32) -> Option<Self> {
        Self::ALL.into_iter().find(|&kind| kind as i32 == number)
    }

    #[inline]
    pub const fn is_nullable(self) -> bool {
        matches!(self, Self::NullableAtomic | Self::NullableNonAtomic)
    }

    /// Larger values are not flat in this kind of storage.
    #[inline]
    pub const fn payload_limit(self) -> u32 {
        if self.is_atomic() { MAX_MUTABLE_PAYLOAD } else { MAX_PAYLOAD }
    }

    #[inline]
    pub const fn is_atomic(self) -> bool {
        matches!(self, Self::NullFreeAtomic | Self::NullableAtomic)
    }
}

/// A `marker` is the offset of a byte that is 1 for a value. Null is all zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Accessed field by field, for storage that cannot change or may tear.
    Plain { marker: Option<u8> },
    /// One aligned access of 1, 2, 4, 8 or 16 bytes. It holds no references.
    Atomic { marker: Option<u8> },
    /// One aligned access of 8 or 16 bytes, for a nullable payload with no room for a marker. The payload is XORed with a
    /// random key that no stored value equals, so that zero can stand for null. It holds no references.
    Masked,
    /// A [`version`] word, then the payload. Writers take the word with a compare-and-swap; readers check that it
    /// has not changed.
    Versioned,
    /// As a [tagged](crate::adaptive::tagged) element, but only as long as the largest case of a sealed type needs.
    Tagged,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flat {
    /// The value class, or the sealed type of tagged storage.
    pub class: ClassId,
    pub kind: FlatKind,
    pub encoding: Encoding,
    size: u8,
    alignment: u8,
    payload_size: u8,
    pub has_references: bool,
}

impl Flat {
    /// `None` if the value is too large for this kind of storage. `atomic_size` is this CPU's widest atomic access.
    pub fn new(payload: Payload, kind: FlatKind, atomic_size: u32) -> Option<Self> {
        if payload.size > kind.payload_limit() {
            return None;
        }
        let marker = kind.is_nullable().then_some(payload.spare_byte as u8);
        let marked_size = marker.map_or(payload.size, |marker| payload.size.max(u32::from(marker) + 1)).max(1);
        let (encoding, size, alignment) = if !kind.is_atomic() || (payload.is_indivisible && marker.is_none()) {
            (Encoding::Plain { marker }, marked_size, payload.alignment)
        } else if !payload.has_references && marked_size > payload.size && [8, atomic_size].contains(&payload.size) {
            (Encoding::Masked, payload.size, payload.size)
        } else if !payload.has_references && marked_size <= atomic_size {
            (Encoding::Atomic { marker }, marked_size.next_power_of_two(), marked_size.next_power_of_two())
        } else {
            (Encoding::Versioned, version::SIZE + payload.size, version::SIZE)
        };
        Some(Self {
            class: payload.class,
            kind,
            encoding,
            size: size as u8,
            alignment: alignment as u8,
            payload_size: payload.size as u8,
            has_references: payload.has_references,
        })
    }

    /// For the cases of a sealed type, whose boxes take at most `largest` bytes.
    pub const fn tagged(sealed: ClassId, largest: u32) -> Self {
        let (kind, encoding) = (FlatKind::NullableAtomic, Encoding::Tagged);
        let (size, alignment) = (largest as u8, version::SIZE as u8);
        Self { class: sealed, kind, encoding, size, alignment, payload_size: size - alignment, has_references: false }
    }

    /// Whether the class library knows of such storage. It takes any other for a reference.
    #[inline]
    pub const fn is_of_one_class(self) -> bool {
        !matches!(self.encoding, Encoding::Tagged)
    }

    #[inline]
    pub const fn size(self) -> u32 {
        self.size as u32
    }

    #[inline]
    pub const fn alignment(self) -> u32 {
        self.alignment as u32
    }

    #[inline]
    pub const fn payload_size(self) -> u32 {
        self.payload_size as u32
    }

    /// Where the payload starts in the storage.
    #[inline]
    pub const fn payload_offset(self) -> u32 {
        if matches!(self.encoding, Encoding::Versioned | Encoding::Tagged) { version::SIZE } else { 0 }
    }

    #[inline]
    pub const fn marker(self) -> Option<u32> {
        match self.encoding {
            Encoding::Plain { marker: Some(marker) } | Encoding::Atomic { marker: Some(marker) } => Some(marker as u32),
            _ => None,
        }
    }

    /// Elements are a power of two apart, because the library's array handles turn the scale into a shift.
    #[inline]
    pub const fn element_shift(self) -> u8 {
        self.size().next_power_of_two().ilog2() as u8
    }
}

/// The identity hash of a value: its class's id, then each primitive's bits zero-extended, go through `step`.
pub mod hash {
    pub const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;
    pub const ROTATION: u32 = 27;

    #[inline]
    pub const fn step(state: u64, word: u64) -> u64 {
        (state.rotate_left(ROTATION) ^ word).wrapping_mul(MULTIPLIER)
    }

    /// The hash as a header stores it, which is never zero.
    #[inline]
    pub const fn stored(state: u64) -> u32 {
        (state >> (64 - crate::header::HASH_BITS)) as u32 | 1 << (crate::header::HASH_BITS - 1)
    }
}
