//! Java values on their way between Rust and Java code.

use std::sync::atomic::Ordering::Relaxed;

use classfile::Kind;
use layout::Bits;
use model::Class;

use crate::{Handle, Mirrored, Thread};

/// An argument or a result. Types narrower than `int` travel as `Int`.
#[derive(Clone, Copy, Debug)]
pub enum Value<'s> {
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Ref(Option<Handle<'s>>),
}

impl<'s> Value<'s> {
    /// # Safety
    /// For a reference, the bits must be null or the current address of an object.
    pub unsafe fn from_bits(t: &Thread<'s>, kind: Kind, bits: Bits) -> Self {
        // SAFETY: the caller's promise.
        Self::primitive(kind, bits).unwrap_or_else(|| Self::Ref(unsafe { t.object_in(bits) }))
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Int(_) => Kind::Int,
            Self::Long(_) => Kind::Long,
            Self::Float(_) => Kind::Float,
            Self::Double(_) => Kind::Double,
            Self::Ref(_) => Kind::Reference,
        }
    }

    /// `None` for a reference.
    pub fn primitive(kind: Kind, Bits(bits): Bits) -> Option<Self> {
        Some(match kind {
            Kind::Int => Self::Int(bits as i32),
            Kind::Long => Self::Long(bits as i64),
            Kind::Float => Self::Float(f32::from_bits(bits as u32)),
            Kind::Double => Self::Double(f64::from_bits(bits)),
            Kind::Reference => return None,
        })
    }
}

/// A reference becomes its current address, so the bits must reach generated code before the next safepoint.
pub trait IntoBits {
    fn into_bits(self) -> Bits;
}

/// The reverse of [`IntoBits`].
pub trait FromBits<'s> {
    /// # Safety
    /// For a reference, the bits must be null or the current address of an object.
    unsafe fn from_bits(t: &Thread<'s>, bits: Bits) -> Self;
}

impl IntoBits for Value<'_> {
    #[inline]
    fn into_bits(self) -> Bits {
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
    ($($type:ty: |$value:pat_param| $into:expr, |$bits:pat_param| $from:expr;)*) => {$(
        impl IntoBits for $type {
            #[inline]
            fn into_bits(self) -> Bits {
                let $value = self;
                Bits($into)
            }
        }

        impl FromBits<'_> for $type {
            #[inline]
            unsafe fn from_bits(_: &Thread, Bits($bits): Bits) -> Self {
                $from
            }
        }
    )*};
}

conversions! {
    (): |()| 0, |_| {};
    bool: |value| value.into(), |bits| bits as u8 != 0;
    i8: |value| value as u64, |bits| bits as i8;
    u16: |value| value.into(), |bits| bits as u16;
    i16: |value| value as u64, |bits| bits as i16;
    i32: |value| value as u64, |bits| bits as i32;
    i64: |value| value as u64, |bits| bits as i64;
    f32: |value| value.to_bits().into(), |bits| f32::from_bits(bits as u32);
    f64: |value| value.to_bits(), |bits| f64::from_bits(bits);
    Bits: |value| value.0, |bits| Bits(bits);
}

impl<'s> FromBits<'s> for Option<Handle<'s>> {
    #[inline]
    unsafe fn from_bits(t: &Thread<'s>, bits: Bits) -> Self {
        // SAFETY: the caller's promise.
        unsafe { t.object_in(bits) }
    }
}

impl IntoBits for Handle<'_> {
    #[inline]
    fn into_bits(self) -> Bits {
        Bits::of_object(self.root().load(Relaxed))
    }
}

impl IntoBits for Option<Handle<'_>> {
    #[inline]
    fn into_bits(self) -> Bits {
        self.map_or(Bits(0), IntoBits::into_bits)
    }
}

/// A class stands for its mirror.
impl IntoBits for &Class {
    fn into_bits(self) -> Bits {
        self.mirror().into_bits()
    }
}

impl IntoBits for Option<&Class> {
    fn into_bits(self) -> Bits {
        self.map(Mirrored::mirror).into_bits()
    }
}

macro_rules! into_value {
    ($($type:ty: |$value:ident| $result:expr;)*) => {$(
        impl<'s> From<$type> for Value<'s> {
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
    Handle<'s>: |value| Self::Ref(Some(value));
    Option<Handle<'s>>: |value| Self::Ref(value);
    &'s Class: |value| Self::Ref(Some(value.mirror()));
}
