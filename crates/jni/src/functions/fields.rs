//! Fields of objects and classes, by id.

use runtime::debugging::points;
use runtime::events::{self, EventKind};
use runtime::{Value, frames, post};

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
    report(t, holder, field, Some(value));
    t.store_field(field, holder, value)
}

fn load<'s>(t: &mut Thread<'s>, holder: Handle, field: &Field) -> JResult<Value<'s>> {
    report(t, holder, field, None);
    t.load_field(field, holder)
}

#[inline]
fn report(t: &mut Thread, holder: Handle, field: &Field, stored: Option<Value>) {
    let is_watched = events::is_wanted(EventKind::FieldAccessed) && points::is_watched(field, stored.is_some(), None);
    if let Some(caller) = is_watched.then(|| frames::java_frames(t).next()).flatten() {
        post!(
            t,
            FieldAccessed { at: caller.location(), field, holder: (!field.is_static()).then_some(holder), stored }
        );
    }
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
        load(t, object, field).map(Integral)
    }

    fn GetFloatingField(t, object: Handle<'s>, field: &'s Field) -> JResult<Floating<'s>> {
        load(t, object, field).map(Floating)
    }

    fn SetIntegralField(t, object: Handle, field: &Field, value: Bits) -> JResult<()> {
        store(t, object, field, value)
    }

    fn SetFloatingField(t, object: Handle, field: &Field, value: f64) -> JResult<()> {
        store(t, object, field, Bits(value.to_bits()))
    }

    fn GetStaticIntegralField(t, _class: Reference, field: &'s Field) -> JResult<Integral<'s>> {
        load(t, field.class().mirror(), field).map(Integral)
    }

    fn GetStaticFloatingField(t, _class: Reference, field: &'s Field) -> JResult<Floating<'s>> {
        load(t, field.class().mirror(), field).map(Floating)
    }

    fn SetStaticIntegralField(t, _class: Reference, field: &Field, value: Bits) -> JResult<()> {
        store(t, field.class().mirror(), field, value)
    }

    fn SetStaticFloatingField(t, _class: Reference, field: &Field, value: f64) -> JResult<()> {
        store(t, field.class().mirror(), field, Bits(value.to_bits()))
    }
}
