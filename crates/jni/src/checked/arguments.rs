//! Judges the arguments of a JNI call.

use std::ffi::CStr;

use classfile::FieldType;
use layout::{Bits, Primitive};
use model::{Class, Field, Method};
use runtime::{Handle, Thread};

use super::Arguments;
use super::functions::{Invocation, Parameter, Type};
use crate::entry::Argument;
use crate::functions::calls::{self, InArray, InList};
use crate::records::Issued;
use crate::{Reference, records};

type Verdict<T = ()> = Result<T, String>;

fn ensure(holds: bool, mistake: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(mistake()) }
}

/// What earlier arguments have said about later ones.
#[derive(Default)]
struct Context<'a> {
    /// The first argument, if it is an object.
    subject: Option<Handle<'a>>,
    /// The class in which a field or method must be found.
    holder: Option<&'a Class>,
    method: Option<&'a Method>,
}

/// Returns the first argument if it is an object, or else what is wrong with which.
///
/// # Safety
/// C strings and the lists of a method's arguments must be readable.
pub(super) unsafe fn check<'s>(
    t: &mut Thread<'s>,
    parameters: &[Parameter],
    arguments: &Arguments,
) -> Verdict<Option<Handle<'s>>> {
    let mut context = Context::default();
    for (number, (&parameter, &bits)) in (1..).zip(parameters.iter().zip(arguments)) {
        // SAFETY: the caller's promise.
        unsafe { check_one(t, &mut context, parameter, bits) }.map_err(|cause| format!("argument {number} {cause}"))?;
    }
    Ok(context.subject)
}

unsafe fn check_one<'s>(t: &mut Thread<'s>, context: &mut Context<'s>, parameter: Parameter, bits: u64) -> Verdict {
    let reference = Reference(bits as usize);
    match parameter {
        Parameter::Unchecked => Ok(()),
        Parameter::Nullable => nullable(t, reference).map(drop),
        Parameter::Local | Parameter::Global | Parameter::Weak if bits == 0 => Ok(()),
        Parameter::Local => ensure(records::is_live_local(t, reference), || "is no live local reference".into()),
        Parameter::Global => ensure(records::is_issued(Issued::Global, bits), || "is no live global reference".into()),
        Parameter::Weak => ensure(records::is_issued(Issued::Weak, bits), || "is no live weak reference".into()),
        // SAFETY: the caller's promise.
        Parameter::Text => ensure(bits == 0 || is_modified_utf8(unsafe { CStr::from_ptr(bits as _) }), || {
            "is not in modified UTF-8".into()
        }),
        Parameter::AnyField => field(bits).map(drop),
        Parameter::AnyMethod => method(bits).map(drop),
        Parameter::Field { is_static, of_type } => check_field(context, field(bits)?, is_static, of_type),
        Parameter::Method(invocation) => check_method(context, method(bits)?, invocation),
        // SAFETY: the caller's promise.
        Parameter::ArgumentList => unsafe { check_passed(InList::from_c(t, bits as _).ok(), t, context) },
        // SAFETY: the caller's promise.
        Parameter::ArgumentArray => unsafe { check_passed(InArray::from_c(t, bits as _).ok(), t, context) },
        _ => check_object(context, parameter, nullable(t, reference)?.ok_or("is null")?),
    }
}

fn nullable<'s>(t: &Thread<'s>, reference: Reference) -> Verdict<Option<Handle<'s>>> {
    ensure(reference.0 == 0 || records::is_live(t, reference), || "is a deleted reference, or was never one".into())?;
    // SAFETY: it is null or live.
    Ok(unsafe { reference.resolve(t) })
}

fn check_object<'a>(context: &mut Context<'a>, parameter: Parameter, object: Handle<'a>) -> Verdict {
    let class = object.class();
    let mirrored = class.is_boot_class("java/lang/Class").then(|| object.mirrored_class());
    let is_array_of = |primitive: Primitive| class == Class::primitive_array(primitive);
    let is_primitive_array = Primitive::ALL.into_iter().any(is_array_of);
    let (fits, wanted) = match parameter {
        Parameter::Class => (mirrored.is_some(), "a class"),
        Parameter::ThrowableClass => {
            (mirrored.is_some_and(|class| class.extends_boot_class("java/lang/Throwable")), "a subclass of Throwable")
        }
        Parameter::Instance(name) => (class.extends_boot_class(name), name),
        Parameter::Array => (class.is_array(), "an array"),
        Parameter::PrimitiveArray => (is_primitive_array, "an array of primitives"),
        Parameter::ArrayOf(element) => {
            (element.map_or(class.is_array() && !is_primitive_array, is_array_of), "an array of the function's type")
        }
        _ => (true, ""),
    };
    context.subject.get_or_insert(object);
    context.holder.get_or_insert(mirrored.filter(|_| matches!(parameter, Parameter::Class)).unwrap_or(class));
    ensure(fits, || format!("is an instance of {class}, and must be {wanted}"))
}

fn field<'a>(id: u64) -> Verdict<&'a Field> {
    ensure(records::is_issued(Issued::Field, id), || "is no field ID".into())?;
    // SAFETY: the VM gave this id out, and JNI has C keep the class of an id that it uses.
    Ok(unsafe { &*(id as *const Field) })
}

fn method<'a>(id: u64) -> Verdict<&'a Method> {
    ensure(records::is_issued(Issued::Method, id), || "is no method ID".into())?;
    // SAFETY: the VM gave this id out, and JNI has C keep the class of an id that it uses.
    Ok(unsafe { &*(id as *const Method) })
}

fn check_member(context: &Context, member: &str, class: &Class, is_static: bool, wanted: bool) -> Verdict {
    ensure(is_static == wanted, || format!("is {member}, which is {}static", if is_static { "" } else { "not " }))?;
    let holder = context.holder.expect("an object or class comes first");
    ensure(holder.is_subtype_of(class), || format!("is {member}, which {holder} does not have"))
}

fn check_field(context: &Context, field: &Field, is_static: bool, of_type: Type) -> Verdict {
    let name = format!("the field {}.{}", field.class(), field.name());
    check_member(context, &name, field.class(), field.is_static(), is_static)?;
    let actual = match field.field_type() {
        FieldType::Boolean => Some(Primitive::Boolean),
        FieldType::Byte => Some(Primitive::Byte),
        FieldType::Char => Some(Primitive::Char),
        FieldType::Short => Some(Primitive::Short),
        FieldType::Int => Some(Primitive::Int),
        FieldType::Long => Some(Primitive::Long),
        FieldType::Float => Some(Primitive::Float),
        FieldType::Double => Some(Primitive::Double),
        FieldType::Object(_) | FieldType::Array(_) => None,
    };
    ensure(actual == of_type, || format!("is {name}, which has another type"))
}

fn check_method<'a>(context: &mut Context<'a>, method: &'a Method, invocation: Invocation) -> Verdict {
    context.method = Some(method);
    let name = format!("the method {}.{}", method.class(), method.name());
    ensure(invocation != Invocation::Constructor || method.is_constructor(), || format!("is {name}, no constructor"))?;
    check_member(context, &name, method.class(), method.is_static(), invocation == Invocation::Static)
}

fn check_passed(passed: Option<impl calls::Arguments>, t: &Thread, context: &Context) -> Verdict {
    let (mut passed, method) = passed.zip(context.method).expect("a method comes before its arguments");
    method.descriptor().parameters().try_for_each(|parameter| {
        let Bits(bits) = passed.next_bits(parameter);
        if parameter.is_reference() { nullable(t, Reference(bits as usize)).map(drop) } else { Ok(()) }
    })
}

fn is_modified_utf8(text: &CStr) -> bool {
    let mut rest = text.to_bytes();
    loop {
        rest = match rest {
            [] => return true,
            [0..0x80, rest @ ..] | [0xc0..0xe0, 0x80..0xc0, rest @ ..] => rest,
            [0xe0..0xf0, 0x80..0xc0, 0x80..0xc0, rest @ ..] => rest,
            _ => return false,
        }
    }
}
