//! Fields of objects and classes, by id.

use std::ffi::CStr;

use classfile::Name;
use runtime::{Class, Field, Handle, JResult, Thread};

use super::bits::{Floating, Integral, value_from_c};
use super::references::Reference;
use crate::entry;

fn find_field(
    t: &mut Thread,
    class: &'static Class,
    name: &CStr,
    descriptor: &CStr,
    is_static: bool,
) -> JResult<&'static Field> {
    class.initialize(t)?;
    let (name, descriptor) = (Name(name.to_bytes()), Name(descriptor.to_bytes()));
    // A field of the other kind may hide the one that is asked for.
    let mut found = class.ancestry().filter_map(|class| class.find_field(name, descriptor));
    found.find(|field| field.is_static() == is_static).ok_or_else(|| {
        let message = if is_static { name.to_string() } else { format!("{class}.{name} {descriptor}") };
        t.throw("java/lang/NoSuchFieldError", message)
    })
}

fn store(t: &mut Thread, holder: Handle, field: &Field, bits: u64) -> JResult<()> {
    // SAFETY: for a field of a reference type, C passed a live reference.
    let value = unsafe { value_from_c(t, field.field_type(), bits) };
    field.store(t, holder, value)
}

entry! {
    unexported

    fn GetFieldID(t, class: &'static Class, name: &CStr, descriptor: &CStr) -> JResult<&'static Field> {
        find_field(t, class, name, descriptor, false)
    }

    fn GetStaticFieldID(t, class: &'static Class, name: &CStr, descriptor: &CStr) -> JResult<&'static Field> {
        find_field(t, class, name, descriptor, true)
    }

    fn GetIntegralField(t, object: Handle, field: &'static Field) -> JResult<Integral> {
        field.load(t, object).map(Integral)
    }

    fn GetFloatingField(t, object: Handle, field: &'static Field) -> JResult<Floating> {
        field.load(t, object).map(Floating)
    }

    fn SetIntegralField(t, object: Handle, field: &'static Field, value: u64) -> JResult<()> {
        store(t, object, field, value)
    }

    fn SetFloatingField(t, object: Handle, field: &'static Field, value: f64) -> JResult<()> {
        store(t, object, field, value.to_bits())
    }

    fn GetStaticIntegralField(t, _class: Reference, field: &'static Field) -> JResult<Integral> {
        field.load(t, field.class.mirror()).map(Integral)
    }

    fn GetStaticFloatingField(t, _class: Reference, field: &'static Field) -> JResult<Floating> {
        field.load(t, field.class.mirror()).map(Floating)
    }

    fn SetStaticIntegralField(t, _class: Reference, field: &'static Field, value: u64) -> JResult<()> {
        store(t, field.class.mirror(), field, value)
    }

    fn SetStaticFloatingField(t, _class: Reference, field: &'static Field, value: f64) -> JResult<()> {
        store(t, field.class.mirror(), field, value.to_bits())
    }
}
