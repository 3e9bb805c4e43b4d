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
}

impl FieldSlot {
    pub const fn new(offset: u32, storage: Storage) -> Self {
        Self { offset, storage, volatile: false, null_restricted: false }
    }

    /// Whether an access takes more than one plain load or store.
    pub const fn is_special(self) -> bool {
        self.null_restricted || matches!(self.storage, Storage::Flat(_))
    }
}
