//! Describes one access to memory.

use layout::{ClassId, Primitive, Storage};

use super::{Kind, Stamp};

/// The width of the data in memory, and how a load widens it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    I8,
    U8,
    I16,
    U16,
    I32,
    /// 32 bits in memory, zero-extended to a `Long`: the address of a hub, a table or a method cell.
    U32,
    I64,
    F32,
    F64,
    /// A reference in a field or element. Lowering turns it into `Narrow` or `Address`, and adds the card mark.
    Reference,
    Narrow,
    /// A reference as a full address: in a root, or in a heap of wide references.
    Address,
    /// This many bytes.
    Vector(u8),
    /// 64 bits.
    Mask,
}

impl Access {
    /// The kind of the value.
    pub const fn kind(self) -> Kind {
        match self {
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 => Kind::Int,
            Self::U32 | Self::I64 => Kind::Long,
            Self::F32 => Kind::Float,
            Self::F64 => Kind::Double,
            Self::Reference | Self::Address => Kind::Ref,
            Self::Narrow => Kind::Narrow,
            Self::Vector(bytes) => Kind::Vector(bytes),
            Self::Mask => Kind::Mask,
        }
    }

    /// In bytes.
    pub const fn size(self, references: layout::RefEncoding) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 | Self::Narrow => 4,
            Self::I64 | Self::F64 | Self::Address | Self::Mask => 8,
            Self::Reference => references.size(),
            Self::Vector(bytes) => bytes as u32,
        }
    }

    pub const fn stamp(self) -> Stamp {
        match self {
            Self::I8 => Stamp::Range(i8::MIN as i64, i8::MAX as i64),
            Self::U8 => Stamp::Range(0, u8::MAX as i64),
            Self::I16 => Stamp::Range(i16::MIN as i64, i16::MAX as i64),
            Self::U16 => Stamp::Range(0, u16::MAX as i64),
            Self::U32 => Stamp::Range(0, u32::MAX as i64),
            _ => Stamp::Any,
        }
    }
}

impl From<Primitive> for Access {
    /// Booleans are signed bytes, as `baload` reads them.
    fn from(primitive: Primitive) -> Self {
        match primitive {
            Primitive::Boolean | Primitive::Byte => Self::I8,
            Primitive::Char => Self::U16,
            Primitive::Short => Self::I16,
            Primitive::Int => Self::I32,
            Primitive::Long => Self::I64,
            Primitive::Float => Self::F32,
            Primitive::Double => Self::F64,
        }
    }
}

impl From<Storage> for Access {
    fn from(storage: Storage) -> Self {
        match storage {
            Storage::Flat(_) => unreachable!("a flat value is accessed by its parts"),
            Storage::Primitive(primitive) => primitive.into(),
            Storage::Reference => Self::Reference,
        }
    }
}

/// A class of locations. Accesses of different classes never overlap, unless one is `ANY`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Alias(u32);

impl Alias {
    pub const ANY: Self = Self(0);
    /// Nothing changes it once it can be seen: headers, lengths, hubs, and the fields of value objects.
    pub const IMMUTABLE: Self = Self(1);
    /// Memory outside the Java heap.
    pub const NATIVE: Self = Self(2);
    /// The current thread's words.
    pub const THREAD: Self = Self(3);
    const FIRST_ELEMENT: u32 = 4;
    const FIRST_FIELD: u32 = 32;

    /// The elements of all arrays whose own element access is `element`.
    pub const fn element(element: Access) -> Self {
        let number = match element {
            Access::I8 => 0,
            Access::U8 => 1,
            Access::I16 => 2,
            Access::U16 => 3,
            Access::I32 => 4,
            Access::U32 => 5,
            Access::I64 => 6,
            Access::F32 => 7,
            Access::F64 => 8,
            Access::Reference => 9,
            Access::Narrow => 10,
            Access::Address => 11,
            Access::Vector(_) | Access::Mask => 12,
        };
        Self(Self::FIRST_ELEMENT + number)
    }

    /// The reverse of [`element`](Self::element).
    pub fn element_access(self) -> Option<Access> {
        use Access::*;
        let accesses = [I8, U8, I16, U16, I32, U32, I64, F32, F64, Reference, Narrow, Address, Mask];
        accesses.into_iter().find(|&access| Self::element(access) == self)
    }

    /// Two fields may share a class, which is only cautious.
    pub const fn field(holder: ClassId, offset: u32) -> Self {
        Self(Self::FIRST_FIELD + holder.get() + offset)
    }

    /// The reverse of [`field`](Self::field). If the offset is not the field's, no class may have the id.
    pub fn holder(self, offset: u32) -> Option<ClassId> {
        ClassId::new(self.0.checked_sub(Self::FIRST_FIELD)?.checked_sub(offset)?)
    }

    pub const fn number(self) -> u32 {
        self.0
    }

    pub const fn from_number(number: u32) -> Self {
        Self(number)
    }

    pub const fn is_element(self) -> bool {
        self.0 >= Self::FIRST_ELEMENT && self.0 < Self::FIRST_FIELD
    }

    /// Whether a write to `written` may change what a read of `self` sees.
    pub fn is_changed_by(self, written: Self) -> bool {
        self != Self::IMMUTABLE
            && written != Self::IMMUTABLE
            && (self == written || self == Self::ANY || written == Self::ANY)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Plain,
    /// A plain store into an object allocated since the last safepoint. It needs no card mark and overlaps nothing.
    Initializing,
    /// Never merged, repeated or moved. Only a load whose result is unused is removed.
    Opaque,
    Acquire,
    Release,
    Volatile,
}

/// The address is `base + (index << shift) + offset`, where `base` and `index` are a node's first two inputs.
///
/// The base is a `Ref` or a `Long`. The index is a `Long`, and the constant zero if there is none; before lowering it
/// may also be an `Int`, which is sign-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    pub access: Access,
    pub order: Order,
    /// At most 3 after lowering.
    pub shift: u8,
    pub offset: i32,
    pub alias: Alias,
}

impl Mem {
    pub const fn new(access: Access, offset: u32, alias: Alias) -> Self {
        Self { access, order: Order::Plain, shift: 0, offset: offset as i32, alias }
    }

    pub const fn immutable(access: Access, offset: u32) -> Self {
        Self::new(access, offset, Alias::IMMUTABLE)
    }

    /// An element of an array whose elements take `1 << shift` bytes.
    pub const fn element(access: Access, shift: u8) -> Self {
        Self { shift, ..Self::new(access, layout::array::BASE_OFFSET, Alias::element(access)) }
    }

    pub const fn ordered(self, order: Order) -> Self {
        Self { order, ..self }
    }

    /// Whether a load with this and an index that is only a cast of zero reads a [facade's](layout::adaptive) storage.
    pub fn is_storage_of_facade(self) -> bool {
        let is_field = self.alias.holder(layout::adaptive::STORAGE_OFFSET).is_some() && self.shift == 0;
        is_field && self.access == Access::Reference && self.offset as u32 == layout::adaptive::STORAGE_OFFSET
    }

    pub const fn is_plain(self) -> bool {
        matches!(self.order, Order::Plain | Order::Initializing)
    }
}
