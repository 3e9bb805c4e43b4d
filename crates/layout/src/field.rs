//! The one description of a field's storage, shared by the runtime and the compilers.

use crate::{Flat, RefEncoding};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Primitive {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

impl Primitive {
    pub const ALL: [Self; 8] =
        [Self::Boolean, Self::Byte, Self::Char, Self::Short, Self::Int, Self::Long, Self::Float, Self::Double];

    pub const fn size_shift(self) -> u8 {
        match self {
            Self::Boolean | Self::Byte => 0,
            Self::Char | Self::Short => 1,
            Self::Int | Self::Float => 2,
            Self::Long | Self::Double => 3,
        }
    }

    pub const fn size(self) -> u32 {
        1 << self.size_shift()
    }

    pub const fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// The signed integer type of this many bytes.
    pub const fn integer(size: u32) -> Self {
        [Self::Byte, Self::Short, Self::Int, Self::Long][size.trailing_zeros() as usize]
    }

    /// The signed integer type of the same size.
    pub const fn as_integer(self) -> Self {
        Self::integer(self.size())
    }

    /// The letter that stands for the type in descriptors.
    pub const fn letter(self) -> u8 {
        b"ZBCSIJFD"[self as usize]
    }

    pub fn from_letter(letter: u8) -> Option<Self> {
        Self::ALL.into_iter().find(|primitive| primitive.letter() == letter)
    }

    pub const fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double"][self as usize]
    }
}

/// What lies at a field's offset, or in an array's element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Primitive(Primitive),
    Reference,
    Flat(Flat),
}

impl Storage {
    pub const fn size(self, references: RefEncoding) -> u32 {
        match self {
            Self::Primitive(primitive) => primitive.size(),
            Self::Reference => references.size(),
            Self::Flat(flat) => flat.size(),
        }
    }

    pub const fn alignment(self, references: RefEncoding) -> u32 {
        if let Self::Flat(flat) = self { flat.alignment() } else { self.size(references) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FieldSlot {
    /// From the start of the object; for a static field, from the start of its class's mirror.
    pub offset: u32,
    pub storage: Storage,
    pub volatile: bool,
    /// Storing null throws.
    pub null_restricted: bool,
    /// More than one for a multifield: a primitive repeated in place. Bytecode sees the first lane.
    pub lanes: u16,
}

impl FieldSlot {
    pub const fn new(offset: u32, storage: Storage) -> Self {
        Self { offset, storage, volatile: false, null_restricted: false, lanes: 1 }
    }

    /// Each lane as a field of its own; for any other field, just that field.
    pub fn each_lane(self) -> impl Iterator<Item = Self> {
        let stride = if let Storage::Primitive(lane) = self.storage { lane.size() } else { 0 };
        (0..u32::from(self.lanes)).map(move |lane| Self { offset: self.offset + lane * stride, lanes: 1, ..self })
    }

    /// Whether an access takes more than one plain load or store.
    pub const fn is_special(self) -> bool {
        self.null_restricted || matches!(self.storage, Storage::Flat(_))
    }
}
