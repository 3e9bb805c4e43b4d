//! Says why a value or a vector was allocated. Advice is given only where following it would help this very class.

use classfile::FieldType;
use jit::observation::{Names, Use, Why};
use layout::{FlatKind, Storage, header};
use model::resolve::FieldAccess;
use model::{Class, Field, Method, placement};
use runtime::frames::JavaFrame;
use runtime::vm;

use crate::diagram;
use crate::diagram::simple_name;
use crate::explain::places;
use crate::explain::places::short_name;

/// A cause, and advice or nothing.
type Words = (String, String);

/// `library` is the JDK's method in which it happens, if it does.
pub fn words(names: Names, boxed: &Class, cause: Use, frame: JavaFrame, library: Option<&Method>) -> Words {
    let method = frame.method();
    let (name, is_vector) = (simple_name(boxed.name()), boxed.vector.is_some());
    match (cause, library) {
        (Use::Field(..) | Use::Element(_), _) if is_vector => (
            "it is stored in the heap, where a vector is always an object".into(),
            "Keep it in a local variable, and use intoArray for lanes that must be stored.".into(),
        ),
        (Use::Field(Some(holder), _), _) if names.class(holder).is_hidden => (
            "it is captured by a lambda that is stored or passed on".into(),
            "Copy the fields that the lambda needs into local variables, and let it use those.".into(),
        ),
        (Use::Argument(..) | Use::Field(..) | Use::Element(_), Some(library)) => in_library(boxed, library),
        (Use::Argument(callee, _), None) if !places::is_application(names.method(callee).class()) => {
            in_library(boxed, names.method(callee))
        }
        (Use::Argument(callee, why), None) => as_argument(boxed, names.method(callee), why),
        (Use::Field(holder, offset), None) => in_field(
            boxed,
            field_at(holder.map(|holder| names.class(holder)), offset).or_else(|| field_of_instruction(frame)),
        ),
        (Use::Element(array), None) => in_array(boxed, array.map(|array| names.class(array))),
        (Use::Result, _) => as_result(boxed, method),
        (Use::Merge, _) if is_vector => (
            "it shares a variable with vectors that may be of another species".into(),
            "Use one species, from a static final field.".into(),
        ),
        (Use::Merge, _) => (
            "it shares a variable with objects of other classes".into(),
            format!("Give it a variable of its own, of the type {name}."),
        ),
        (Use::Other, _) => ("the VM needs its address here".into(), String::new()),
    }
}

fn in_library(boxed: &Class, method: &Method) -> Words {
    let (name, cause) =
        (simple_name(boxed.name()), format!("it is handed to {}, which takes it by reference", short_name(method)));
    if boxed.vector.is_some() {
        return (cause, "Keep it in a local variable, and use intoArray for lanes that must be stored.".into());
    }
    match diagram::why_no_flat_array(boxed).as_deref().map(split_remedy) {
        None => (
            cause,
            format!("Only a long list or queue of one class holds values flat. Keep it in one, or in a {name}[]."),
        ),
        Some((reason, remedy)) => {
            let advice = (!remedy.is_empty()).then(|| format!("{remedy} Use an array in place of the generic class."));
            (format!("{cause}, and no array of it can be flat: {reason}"), advice.unwrap_or_default())
        }
    }
}

/// Whether a call could pass the value unboxed, if it were declared with its own class.
fn can_be_lent(boxed: &Class, callee: &Method) -> bool {
    let fits = boxed.vector.is_none() && boxed.flat(FlatKind::NullFreeNonAtomic).is_some();
    fits && vm().options.lend_values && !callee.access.contains(classfile::Access::SYNCHRONIZED)
}

fn is_declared_as(boxed: &Class, declared: FieldType) -> bool {
    declared.class_name() == Some(boxed.name())
}

fn as_argument(boxed: &Class, callee: &Method, why: Why) -> Words {
    let (callee_name, can_be_lent) = (short_name(callee), can_be_lent(boxed, callee));
    if can_be_lent && callee.descriptor().parameters().any(|parameter| is_declared_as(boxed, parameter)) {
        return (
            format!("it is passed to {callee_name}, which had no optimized code for unboxed values"),
            String::new(),
        );
    }
    let cause = format!("{callee_name} takes it by reference, and is not inlined because {}", why.cause);
    (
        cause,
        if can_be_lent {
            format!("Declare the parameter as {}.", simple_name(boxed.name()))
        } else {
            why.advice.into()
        },
    )
}

fn as_result(boxed: &Class, method: &Method) -> Words {
    let can_be_lent = can_be_lent(boxed, method);
    if can_be_lent && method.descriptor().result().is_some_and(|result| is_declared_as(boxed, result)) {
        let cause = "it is returned to a caller that cannot take it unboxed, such as one that is not optimized";
        return (cause.into(), String::new());
    }
    let advice = can_be_lent.then(|| format!("Declare the result as {}.", simple_name(boxed.name())));
    ("it is returned by reference, from a method that its caller has not inlined".into(), advice.unwrap_or_default())
}

/// The field at the offset, looking into flat ones. Static fields lie in a `Class`.
fn field_at(holder: Option<&Class>, offset: u32) -> Option<&Field> {
    let holder = holder.filter(|holder| !holder.is_boot_class("java/lang/Class"))?;
    let covers = |field: &&Field| {
        (field.slot.offset..field.slot.offset + field.slot.storage.size(vm().geometry.references)).contains(&offset)
    };
    let field = holder.instance_fields().find(covers)?;
    match field.slot.storage {
        Storage::Flat(flat) if flat.is_of_one_class() => {
            field_at(Class::of_flat_field(field), offset - field.slot.offset - flat.payload_offset() + header::SIZE)
        }
        _ => Some(field),
    }
}

fn in_field(boxed: &Class, field: Option<&Field>) -> Words {
    let name = simple_name(boxed.name());
    let Some(field) = field else { return ("it is stored in the heap by reference".into(), String::new()) };
    if field.is_static() {
        let other_way = match placement::layout_in_field_of_kind(boxed, FlatKind::NullableAtomic) {
            Ok(_) => format!(", or keep it in an instance field of the type {name}"),
            Err(_) => String::new(),
        };
        let cause = format!("it is stored in the static field {}, and those are never flat", field.name());
        return (cause, format!("Work on a local variable and store it once{other_way}."));
    }
    let place = format!("it is stored in {}.{}", simple_name(field.class().name()), field.name());
    let Some(obstacle) = diagram::why_not_flat(field) else { return (format!("{place} by reference"), String::new()) };
    let (reason, remedy) = split_remedy(&obstacle);
    let cause = format!("{place}, which is not flat: {reason}");
    // Once the first obstacle is gone, there may be another.
    match diagram::why_not_flat_as(field, boxed).filter(|next| *next != obstacle).as_deref().map(split_remedy) {
        None => (cause, remedy),
        Some((next_reason, next_remedy)) => {
            let advice = (!remedy.is_empty() && !next_remedy.is_empty()).then(|| format!("{remedy} {next_remedy}"));
            (format!("{cause}; also, {next_reason}"), advice.unwrap_or_default())
        }
    }
}

fn in_array(boxed: &Class, array: Option<&Class>) -> Words {
    let name = simple_name(boxed.name());
    let is_own_array = array.and_then(Class::element) == Some(boxed);
    match diagram::why_no_flat_array(boxed).as_deref().map(split_remedy) {
        Some((reason, remedy)) => {
            let own_type = if is_own_array || remedy.is_empty() { "" } else { " Give the array the value's own type." };
            (format!("it is stored in an array, which cannot be flat: {reason}"), remedy + own_type)
        }
        None if is_own_array => (
            format!("it is stored in a {name}[] that was made as an array of references"),
            format!("Create the array with `new {name}[length]`."),
        ),
        None => (
            "it is stored in an array of references".into(),
            format!("Create and declare the array as {name}[], which is flat."),
        ),
    }
}

/// A layout's reason is followed by its remedy, as a sentence of its own.
fn split_remedy(text: &str) -> Words {
    let (cause, remedy) =
        text.split_once(". ").map_or((text, String::new()), |(cause, remedy)| (cause, format!("{remedy}.")));
    (cause.to_owned(), remedy)
}

fn field_of_instruction(JavaFrame { body, bci }: JavaFrame<'_>) -> Option<&Field> {
    let (index, access) = FieldAccess::of(&body.instruction(bci)?)?;
    model::resolve::peek_field_for(body, index, access)
}
