//! Puts the optimizer's remarks into the user's terms. What the user cannot change makes no statement.

use classfile::FieldType;
use layout::ClassId;
use optimizer::interface::{MethodId, Reason};
use optimizer::remarks::{Remark, Use, Why};
use report::{Kind, Statement};

use super::places;
use crate::diagram::{self, simple_name};
use crate::jit::environment::{class, sites};
use crate::jit::method_at;
use crate::{Class, Field, Method, vm};

pub fn remark(place: &[(MethodId, u32)], remark: Remark) -> Option<Statement> {
    let (location, library) = places::innermost_own(place)?;
    let owned = |why: Why| (why.cause.to_owned(), why.advice.to_owned());
    let is_in_users_hands = |why: Why| library.is_none() && !why.advice.is_empty();
    let can_change = |callee: &Method| callee.is_abstract() || places::is_application(callee.class);
    let (kind, subject, (cause, advice)) = match remark {
        Remark::VectorFallback(method, why) => {
            (Kind::VectorFallback, short_name(library.unwrap_or(method_at(method))), owned(why))
        }
        Remark::NotInlined(callee, why) if is_in_users_hands(why) && can_change(method_at(callee)) => {
            (Kind::NotInlined, places::name(method_at(callee)), owned(why))
        }
        Remark::ScalarLoop(why) if is_in_users_hands(why) => (Kind::NotVectorized, location.method.clone(), owned(why)),
        // The fallback has a statement of its own.
        Remark::Boxed(..) if library.is_some_and(|method| layout::vector::is_library(method.class.name.0)) => {
            return None;
        }
        Remark::Boxed(boxed, cause) => {
            (Kind::Boxed, class(boxed).to_string(), boxing(class(boxed), cause, place[0], library))
        }
        Remark::NotInlined(..) | Remark::ScalarLoop(_) => return None,
    };
    Some(Statement { kind, location, subject, cause, advice })
}

fn short_name(method: &Method) -> String {
    format!("{}.{}", simple_name(method.class.name), method.name)
}

/// The cause and the advice. `library` is the JDK's method in which it happens, if it does.
fn boxing(
    boxed: &'static Class,
    cause: Use,
    (method, bci): (MethodId, u32),
    library: Option<&Method>,
) -> (String, String) {
    let method = method_at(method);
    let is_named = |declared: FieldType| declared.class_name() == Some(boxed.name);
    let name = simple_name(boxed.name);
    let is_vector = boxed.vector.is_some();
    match (cause, library) {
        (Use::Field(..) | Use::Element(_), _) if is_vector => (
            "it is stored in the heap, where a vector is always an object".into(),
            "Keep it in a local variable, and use intoArray for lanes that must be stored.".into(),
        ),
        (Use::Argument(..) | Use::Field(..) | Use::Element(_), Some(method)) => (
            format!("it is handed to {}, which holds it by reference", short_name(method)),
            format!(
                "Generic classes cannot hold a value flat. Keep it in a {name}[], or in a field of the type {name}."
            ),
        ),
        (Use::Field(holder, offset), None) => {
            in_field(&name, field_at(holder, offset).or_else(|| sites::field(method, bci)))
        }
        (Use::Element(array), None) => in_array(boxed, array),
        (Use::Argument(callee, _), None) if !places::is_application(method_at(callee).class) => (
            format!("it is handed to {}, which takes it by reference", short_name(method_at(callee))),
            format!("Pass its fields instead, or keep it in a {name}[] in place of a generic collection."),
        ),
        (Use::Argument(callee, _), None) if method_at(callee).descriptor.parameters().any(is_named) => (
            format!(
                "it is passed to {}, which had no optimized code for unboxed values",
                short_name(method_at(callee))
            ),
            String::new(),
        ),
        (Use::Result, _) if method.descriptor.result().is_some_and(is_named) => (
            "it is returned to a caller that cannot take it unboxed, such as one that is not optimized".into(),
            String::new(),
        ),
        (Use::Argument(callee, why), None) => (
            format!(
                "{} takes it by reference, and is not inlined because {}",
                short_name(method_at(callee)),
                why.cause
            ),
            format!("Declare the parameter as {name}. {}", why.advice).trim_end().to_owned(),
        ),
        (Use::Result, _) => (
            "it is returned by reference, from a method that its caller has not inlined".into(),
            format!("Declare the result as {name}, or make the method short enough to be inlined."),
        ),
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

/// The field, or the flat one whose part, lies at the offset. Static fields lie in a `Class`.
fn field_at(holder: Option<ClassId>, offset: u32) -> Option<&'static Field> {
    let holder = holder.map(class).filter(|holder| !holder.is_boot_class("java/lang/Class"))?;
    let covers = |field: &&Field| {
        (field.slot.offset..field.slot.offset + field.slot.storage.size(vm().geometry.references)).contains(&offset)
    };
    holder.instance_fields().find(covers)
}

fn in_field(name: &str, field: Option<&Field>) -> (String, String) {
    let Some(field) = field else { return ("it is stored in the heap by reference".into(), String::new()) };
    if field.is_static() {
        let advice =
            format!("Work on a local variable and store it once, or keep it in an instance field of the type {name}.");
        return (format!("it is stored in the static field {}, and those are never flat", field.name), advice);
    }
    let place = format!("it is stored in {}.{}", simple_name(field.class.name), field.name);
    match diagram::why_not_flat(field) {
        Some(reason) => split_remedy(&format!("{place}, which is not flat: {reason}")),
        None => (format!("{place}, as a part that is not flat"), "`sleipnir --layout` says why.".into()),
    }
}

fn in_array(boxed: &'static Class, array: Option<ClassId>) -> (String, String) {
    let name = simple_name(boxed.name);
    match (array.and_then(|array| class(array).element()), diagram::why_no_flat_array(boxed)) {
        (_, Some(reason)) => split_remedy(&format!("it is stored in an array, which cannot be flat: {reason}")),
        (Some(element), None) if element == boxed => (
            format!("it is stored in a {name}[] that was made as an array of references"),
            format!("Create the array with `new {name}[length]`."),
        ),
        _ => (
            "it is stored in an array of references".into(),
            format!("Create and declare the array as {name}[], which is flat."),
        ),
    }
}

/// A layout's reason is followed by its remedy, as a sentence of its own.
fn split_remedy(text: &str) -> (String, String) {
    let (cause, remedy) =
        text.split_once(". ").map_or((text, String::new()), |(cause, remedy)| (cause, format!("{remedy}.")));
    (cause.to_owned(), remedy)
}

pub fn deoptimization(root: &Method, place: &[(MethodId, u32)], reason: Reason) -> Option<Statement> {
    const TEST_FIRST: &str = "Test for the case, in place of catching its exception.";
    const WARM_UP: &str =
        "Let the method meet its usual cases early, or move the rare ones into a method of their own.";
    let (cause, advice) = match reason {
        Reason::NullCheck => ("a reference was null", TEST_FIRST),
        Reason::BoundsCheck => ("an index was out of bounds", TEST_FIRST),
        Reason::ClassCast => ("a cast failed", TEST_FIRST),
        Reason::ArrayStore => ("an array refused an element", TEST_FIRST),
        Reason::DivisionByZero => ("a divisor was zero", TEST_FIRST),
        Reason::NegativeLength => ("an array's length was negative", TEST_FIRST),
        Reason::Unreached => ("it keeps reaching code that had never run", WARM_UP),
        Reason::TypeProfile | Reason::ValueObject => ("it keeps meeting objects of new classes", WARM_UP),
        Reason::NullProfile => ("it met null where it never had", WARM_UP),
        Reason::Unresolved => {
            ("it uses classes that were not yet loaded or initialized", "Use them once before the hot code runs.")
        }
        Reason::LoopPredicate | Reason::LoopLimit => {
            ("a check that was moved out of this loop failed", "Keep the loop's bounds within its arrays.")
        }
        _ => ("it met a case that optimized code leaves to the baseline tier", "Keep that case out of the hot method."),
    };
    let (location, _) = places::innermost_own(place)?;
    Some(Statement {
        kind: Kind::Deoptimized,
        location,
        subject: places::name(root),
        cause: cause.into(),
        advice: advice.into(),
    })
}
