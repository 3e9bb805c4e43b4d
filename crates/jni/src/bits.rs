//! Java values as C holds them in registers.
//!
//! A method or field id tells its own type. So one function serves for all the types that share a kind of register:
//! `u64` for integers and references, and `f64` for both floating types, of which `float` is the low half.

use classfile::FieldType;
use layout::Bits;
use runtime::{HandleMark, IntoBits, Thread, Value};

use crate::Reference;
use crate::entry::Outcome;

/// Reads C's bits, of which only as many are defined as the type has.
///
/// # Safety
/// For a reference type, the bits must be a JNI reference that stays live during `'a`.
#[inline]
pub unsafe fn value_from_c<'a>(t: &Thread, field_type: FieldType, Bits(bits): Bits) -> Value<'a> {
    match field_type {
        FieldType::Boolean => Value::Int((bits as u8 != 0).into()),
        FieldType::Byte => Value::Int((bits as i8).into()),
        FieldType::Char => Value::Int((bits as u16).into()),
        FieldType::Short => Value::Int((bits as i16).into()),
        // SAFETY: the caller vouches for the reference.
        FieldType::Object(_) | FieldType::Array(_) => Value::Ref(unsafe { Reference(bits as usize).resolve(t) }),
        _ => Value::primitive(field_type.kind(), Bits(bits)).expect("a primitive"),
    }
}

/// A result that C reads from the integer register.
pub struct Integral<'s>(pub Value<'s>);

/// A result that C reads from the floating-point register.
pub struct Floating<'s>(pub Value<'s>);

impl Outcome for Integral<'_> {
    type C = Bits;
    const ON_EXCEPTION: Bits = Bits(0);

    #[inline]
    unsafe fn into_c(self, t: &mut Thread, mark: HandleMark) -> Bits {
        // SAFETY: the caller's promise.
        unsafe {
            match self.0 {
                Value::Ref(object) => Bits(object.into_c(t, mark).0 as u64),
                primitive => primitive.into_bits().into_c(t, mark),
            }
        }
    }
}

impl Outcome for Floating<'_> {
    type C = f64;
    const ON_EXCEPTION: f64 = 0.0;

    #[inline]
    unsafe fn into_c(self, t: &mut Thread, mark: HandleMark) -> f64 {
        // SAFETY: the caller's promise.
        unsafe { f64::from_bits(self.0.into_bits().0).into_c(t, mark) }
    }
}
