//! Java values on their way between Rust and Java code.

use crate::handle::address_of;
use crate::{Class, Handle, Thread};

/// An argument. Types narrower than `int` travel as `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Ref(Option<Handle>),
}

impl Value {
    pub const NULL: Self = Self::Ref(None);

    /// Reads the bits of a register or frame slot as a value of `kind`.
    pub fn from_bits(t: &Thread, kind: classfile::Kind, bits: u64) -> Self {
        match kind {
            classfile::Kind::Int => Self::Int(bits as i32),
            classfile::Kind::Long => Self::Long(bits as i64),
            classfile::Kind::Float => Self::Float(f32::from_bits(bits as u32)),
            classfile::Kind::Double => Self::Double(f64::from_bits(bits)),
            classfile::Kind::Reference => Self::Ref(t.handle(bits as usize)),
        }
    }
}

/// A Rust value as the bits of a register or frame slot. A reference becomes its current address.
pub trait IntoBits {
    fn into_bits(self) -> u64;
}

/// The reverse of [`IntoBits`].
pub trait FromBits {
    fn from_bits(t: &Thread, bits: u64) -> Self;
}

impl IntoBits for Value {
    #[inline]
    fn into_bits(self) -> u64 {
        match self {
            Self::Int(value) => value.into_bits(),
            Self::Long(value) => value.into_bits(),
            Self::Float(value) => value.into_bits(),
            Self::Double(value) => value.into_bits(),
            Self::Ref(value) => value.into_bits(),
        }
    }
}

macro_rules! conversions {
    ($($type:ty: |$value:pat_param| $into:expr, |$t:pat_param, $bits:pat_param| $from:expr;)*) => {$(
        impl IntoBits for $type {
            #[inline]
            fn into_bits(self) -> u64 {
                let $value = self;
                $into
            }
        }

        impl FromBits for $type {
            #[inline]
            fn from_bits($t: &Thread, $bits: u64) -> Self {
                $from
            }
        }
    )*};
}

conversions! {
    (): |()| 0, |_, _| {};
    bool: |value| value.into(), |_, bits| bits as u8 != 0;
    i8: |value| value as u64, |_, bits| bits as i8;
    u16: |value| value.into(), |_, bits| bits as u16;
    i16: |value| value as u64, |_, bits| bits as i16;
    i32: |value| value as u64, |_, bits| bits as i32;
    i64: |value| value as u64, |_, bits| bits as i64;
    u64: |value| value, |_, bits| bits;
    f32: |value| value.to_bits().into(), |_, bits| f32::from_bits(bits as u32);
    f64: |value| value.to_bits(), |_, bits| f64::from_bits(bits);
    Option<Handle>: |value| address_of(value) as u64, |t, bits| t.handle(bits as usize);
}

impl IntoBits for Handle {
    #[inline]
    fn into_bits(self) -> u64 {
        self.address() as u64
    }
}

/// A class stands for its mirror.
impl IntoBits for &'static Class {
    fn into_bits(self) -> u64 {
        self.mirror().into_bits()
    }
}

impl IntoBits for Option<&'static Class> {
    fn into_bits(self) -> u64 {
        self.map_or(0, IntoBits::into_bits)
    }
}

macro_rules! into_value {
    ($($type:ty: |$value:ident| $result:expr;)*) => {$(
        impl From<$type> for Value {
            #[inline]
            fn from($value: $type) -> Self {
                $result
            }
        }
    )*};
}

into_value! {
    bool: |value| Self::Int(value.into());
    i32: |value| Self::Int(value);
    i64: |value| Self::Long(value);
    f32: |value| Self::Float(value);
    f64: |value| Self::Double(value);
    Handle: |value| Self::Ref(Some(value));
    Option<Handle>: |value| Self::Ref(value);
    &'static Class: |value| Self::Ref(Some(value.mirror()));
}
