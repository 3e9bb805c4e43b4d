//! Core reflection: the VM's classes, methods and fields as objects of `java.lang.reflect`.

pub mod arrays;
mod boxes;
mod calls;
mod members;
pub mod nesting;

pub use boxes::{box_value, unbox, widen};
pub use calls::{allocate, construct, invoke};
pub use members::*;

use classfile::Name;
use layout::Primitive;

use crate::{Class, Handle, JResult, Thread, loaded_class};

/// An array of `element`s, with one made from each of `items`.
pub fn map_to_array<T, R: Into<Option<Handle>>>(
    t: &mut Thread,
    element: &'static Class,
    items: &[T],
    mut make: impl FnMut(&mut Thread, &T) -> JResult<R>,
) -> JResult<Handle> {
    let class = element.array_class(t)?;
    let array = t.new_array(class, items.len().try_into().unwrap_or(i32::MAX))?;
    for (index, item) in (0..).zip(items) {
        t.scope(|t| make(t, item).map(|value| t.set_element(array, index, value)))?;
    }
    Ok(array)
}

pub fn class_array(t: &mut Thread, classes: &[&'static Class]) -> JResult<Handle> {
    map_to_array(t, loaded_class!("java/lang/Class"), classes, |_, class| Ok(class.mirror()))
}

/// A `byte[]`, or null.
pub fn optional_bytes(t: &mut Thread, bytes: Option<&[u8]>) -> JResult<Option<Handle>> {
    bytes.map(|bytes| t.new_primitive_array(Primitive::Byte, bytes)).transpose()
}

/// A `String`, or null.
pub fn optional_string(t: &mut Thread, text: Option<Name>) -> JResult<Option<Handle>> {
    text.map(|text| t.new_string_from_name(text)).transpose()
}

/// What `Class.getName` gives, which the mirror keeps.
pub fn class_name(t: &mut Thread, class: &Class) -> JResult<Handle> {
    let offset = crate::field_offset!("java/lang/Class", "name");
    if let Some(name) = t.get_ref(class.mirror(), offset) {
        return Ok(name);
    }
    let name = t.intern_name(Name(&class.java_name()))?;
    t.set_ref(class.mirror(), offset, name);
    Ok(name)
}

fn illegal_argument(t: &mut Thread, message: impl AsRef<str>) -> crate::Thrown {
    t.throw("java/lang/IllegalArgumentException", message)
}
