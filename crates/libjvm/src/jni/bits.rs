//! Java values as C holds them in registers.
//!
//! A method or field id tells its own type. So one function serves for all the types that share a kind of register:
//! `u64` for integers and references, and `f64` for both floating types, of which `float` is the low half.

use classfile::FieldType;
use runtime::handle::HandleMark;
use runtime::{IntoBits, Thread, Value};

use super::references::Reference;
use crate::entry::Outcome;

/// Reads C's bits, of which only as many are defined as the type has.
///
/// # Safety
/// For a reference type, the bits must be a live JNI reference.
#[inline]
pub unsafe fn value_from_c(t: &Thread, field_type: FieldType, bits: u64) -> Value {
    match field_type {
        FieldType::Boolean => Value::Int((bits as u8 != 0).into()),
        FieldType::Byte => Value::Int((bits as i8).into()),
        FieldType::Char => Value::Int((bits as u16).into()),
        FieldType::Short => Value::Int((bits as i16).into()),
        // SAFETY: the caller vouches for the reference.
        FieldType::Object(_) | FieldType::Array(_) => Value::Ref(unsafe { Reference(bits as usize).resolve(t) }),
        _ => Value::from_bits(t, field_type.kind(), bits),
    }
}

/// A result that C reads from the integer register.
pub struct Integral(pub Value);

/// A result that C reads from the floating-point register.
pub struct Floating(pub Value);

impl Outcome for Integral {
    type C = u64;
    const ON_EXCEPTION: u64 = 0;

    #[inline]
    fn into_c(self, t: &mut Thread, mark: HandleMark) -> u64 {
        match self.0 {
            Value::Ref(object) => object.into_c(t, mark).0 as u64,
            primitive => primitive.into_bits().into_c(t, mark),
        }
    }
}

impl Outcome for Floating {
    type C = f64;
    const ON_EXCEPTION: f64 = 0.0;

    #[inline]
    fn into_c(self, t: &mut Thread, mark: HandleMark) -> f64 {
        f64::from_bits(self.0.into_bits()).into_c(t, mark)
    }
}
