//! What a value is to the machine (its kind), and what is known about it (its stamp).

use layout::ClassId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    /// In a register, the upper 32 bits are undefined.
    Int,
    /// Also addresses outside the heap, such as hubs and method cells.
    Long,
    Float,
    Double,
    /// The full address of an object, or zero. The collector must see it.
    Ref,
    /// A 32-bit reference as the heap stores it. Only lowering makes these, and none is live across a safepoint.
    Narrow,
    /// This many bytes.
    Vector(u8),
    /// One bit for each lane of a vector, in a mask register. The bits beyond the last lane are zero.
    Mask,
}

impl Kind {
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::Int | Self::Long)
    }

    pub const fn is_floating(self) -> bool {
        matches!(self, Self::Float | Self::Double)
    }

    /// How many local or operand slots a value takes.
    pub const fn slots(self) -> usize {
        match self {
            Self::Void => 0,
            Self::Long | Self::Double => 2,
            _ => 1,
        }
    }

    /// The width of a scalar.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Int | Self::Float | Self::Narrow => 32,
            _ => 64,
        }
    }

    /// The integer kind that is as wide as this scalar.
    pub const fn as_integer(self) -> Self {
        if self.bits() == 32 { Self::Int } else { Self::Long }
    }

    /// The least and the greatest value of an integer kind.
    pub const fn limits(self) -> (i64, i64) {
        match self {
            Self::Int => (i32::MIN as i64, i32::MAX as i64),
            _ => (i64::MIN, i64::MAX),
        }
    }

    /// Wraps `value` to this integer kind.
    pub const fn wrap(self, value: i64) -> i64 {
        match self {
            Self::Int => value as i32 as i64,
            _ => value,
        }
    }
}

impl From<classfile::Kind> for Kind {
    fn from(kind: classfile::Kind) -> Self {
        match kind {
            classfile::Kind::Int => Self::Int,
            classfile::Kind::Long => Self::Long,
            classfile::Kind::Float => Self::Float,
            classfile::Kind::Double => Self::Double,
            classfile::Kind::Reference => Self::Ref,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ObjectStamp {
    /// A supertype of the object's class, unless it is null. `None` says nothing.
    pub class: Option<ClassId>,
    /// `class` is the very hub in the object's header.
    pub exact: bool,
    pub non_null: bool,
}

impl ObjectStamp {
    /// The very hub of the object, if that is known.
    pub fn exact_class(self) -> Option<ClassId> {
        self.class.filter(|_| self.exact)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Stamp {
    /// Nothing is known beyond the kind.
    #[default]
    Any,
    /// An integer between the two bounds, both included.
    Range(i64, i64),
    Object(ObjectStamp),
}

impl Stamp {
    pub const BOOLEAN: Self = Self::Range(0, 1);
    pub const NON_NULL: Self = Self::Object(ObjectStamp { class: None, exact: false, non_null: true });
    pub const LENGTH: Self = Self::Range(0, layout::array::MAX_LENGTH as i64);

    /// An object, not null, with exactly this hub.
    pub const fn exactly(class: ClassId) -> Self {
        Self::Object(ObjectStamp { class: Some(class), exact: true, non_null: true })
    }

    pub const fn range(self, kind: Kind) -> (i64, i64) {
        match self {
            Self::Range(min, max) => (min, max),
            _ => kind.limits(),
        }
    }

    pub fn object(self) -> ObjectStamp {
        match self {
            Self::Object(object) => object,
            _ => ObjectStamp::default(),
        }
    }
}
