//! Fields of objects and classes, by id.

use std::ffi::CStr;

use classfile::Name;
use layout::Bits;
use model::{Class, Field};
use runtime::{Handle, JResult, Mirrored, Thread};

use crate::bits::{Floating, Integral, value_from_c};
use crate::{Reference, entry};

fn find_field<'a>(
    t: &mut Thread,
    class: &'a Class,
    name: &CStr,
    descriptor: &CStr,
    is_static: bool,
) -> JResult<&'a Field> {
    t.initialize(class)?;
    let (name, descriptor) = (Name(name.to_bytes()), Name(descriptor.to_bytes()));
    // A field of the other kind may hide the one that is asked for.
    let mut found = class.ancestry().filter_map(|class| class.find_field(name, descriptor));
    found.find(|field| field.is_static() == is_static).ok_or_else(|| {
        let message = if is_static { name.to_string() } else { format!("{class}.{name} {descriptor}") };
        t.throw("java/lang/NoSuchFieldError", message)
    })
}

fn store(t: &mut Thread, holder: Handle, field: &Field, bits: Bits) -> JResult<()> {
    // SAFETY: for a field of a reference type, C passed a live reference.
    let value = unsafe { value_from_c(t, field.field_type(), bits) };
    t.store_field(field, holder, value)
}

entry! {
    unexported


    fn GetFieldID(t, class: &'s Class, name: &CStr, descriptor: &CStr) -> JResult<&'s Field> {
        find_field(t, class, name, descriptor, false)
    }

    fn GetStaticFieldID(t, class: &'s Class, name: &CStr, descriptor: &CStr) -> JResult<&'s Field> {
        find_field(t, class, name, descriptor, true)
    }

    fn GetIntegralField(t, object: Handle<'s>, field: &'s Field) -> JResult<Integral<'s>> {
        t.load_field(field, object).map(Integral)
    }

    fn GetFloatingField(t, object: Handle<'s>, field: &'s Field) -> JResult<Floating<'s>> {
        t.load_field(field, object).map(Floating)
    }

    fn SetIntegralField(t, object: Handle, field: &Field, value: Bits) -> JResult<()> {
        store(t, object, field, value)
    }

    fn SetFloatingField(t, object: Handle, field: &Field, value: f64) -> JResult<()> {
        store(t, object, field, Bits(value.to_bits()))
    }

    fn GetStaticIntegralField(t, _class: Reference, field: &'s Field) -> JResult<Integral<'s>> {
        t.load_field(field, field.class().mirror()).map(Integral)
    }

    fn GetStaticFloatingField(t, _class: Reference, field: &'s Field) -> JResult<Floating<'s>> {
        t.load_field(field, field.class().mirror()).map(Floating)
    }

    fn SetStaticIntegralField(t, _class: Reference, field: &Field, value: Bits) -> JResult<()> {
        store(t, field.class().mirror(), field, value)
    }

    fn SetStaticFloatingField(t, _class: Reference, field: &Field, value: f64) -> JResult<()> {
        store(t, field.class().mirror(), field, Bits(value.to_bits()))
    }
}
