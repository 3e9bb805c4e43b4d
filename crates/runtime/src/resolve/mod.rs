//! Resolves constant pool entries (JVMS 5.4.3).
//!
//! Each kind of entry has a function that may load classes and throw, and a `peek_` form for the compilers that
//! answers only if that takes neither. No function here initializes a class.

pub mod access;
mod cache;
mod calls;
mod fields;

use classfile::Constant;

pub(crate) use cache::Cache;
use cache::{Resolved, entry};
pub use calls::{Call, call, link_call, lookup_method, method, peek_call};
pub use fields::{FieldAccess, field, field_for, lookup_field, peek_field_for};

use crate::gc::Root;
use crate::{Class, Failure, JResult, Thread, Thrown, field_offset};

/// The class that a `Class` constant of `from` names.
pub fn class(t: &mut Thread, from: &'static Class, index: u16) -> JResult<&'static Class> {
    if let Some(class) = peek_class(from, index) {
        return Ok(class);
    }
    t.scope(|t| {
        if let Some(Resolved::Failed(error)) = entry(from, index).get() {
            return Err(throw_again(t, error));
        }
        let loaded = from.loader.resolve(t, from.file.pool.class_name(index));
        let checked = loaded
            .and_then(|class| access::check_class(from, class).map(|()| class).map_err(|failure| failure.throw(t)));
        match checked {
            Ok(class) => match entry(from, index).settle(Resolved::Class(class)) {
                Resolved::Failed(error) => Err(throw_again(t, error)),
                _ => Ok(class),
            },
            Err(thrown) => {
                let error = t.catch_if(thrown, "java/lang/LinkageError")?;
                match entry(from, index).settle(Resolved::Failed(from.new_root(t, Some(error)))) {
                    Resolved::Class(class) => Ok(class),
                    _ => Err(t.throw_object(error)),
                }
            }
        }
    })
}

pub fn peek_class(from: &'static Class, index: u16) -> Option<&'static Class> {
    let entry = entry(from, index);
    if entry.get().is_none() {
        let name = from.file.pool.class_name(index);
        // Only this one constant means a hidden class. To its loader, the same name means another class.
        let class = if index == from.file.this_class || name == from.name { from } else { from.loader.peek(name)? };
        access::check_class(from, class).ok()?;
        entry.settle(Resolved::Class(class));
    }
    if let Resolved::Class(class) = entry.get()? { Some(class) } else { None }
}

/// Throws a new error with the class, message and cause of an earlier one.
pub fn throw_again(t: &mut Thread, earlier: Root) -> Thrown {
    let error = earlier.get(t).expect("a recorded error");
    if !error.class().loader.is_boot() {
        return t.throw_object(error);
    }
    let cause = t.get_ref(error, field_offset!("java/lang/Throwable", "cause")).filter(|cause| !cause.is_same(error));
    let message = t.detail_message(error);
    t.throw_with(&error.class().name.to_str(), message.as_deref(), cause)
}

/// The root that holds a `String` constant of `from`.
pub fn string(t: &mut Thread, from: &'static Class, index: u16) -> JResult<Root> {
    if let Some(root) = peek_string(from, index) {
        return Ok(root);
    }
    let Constant::String { utf8_index } = from.file.pool.get(index) else {
        return Err(
            Failure::new("java/lang/ClassFormatError", format!("constant {index} of {from} is no string")).throw(t)
        );
    };
    t.scope(|t| {
        let string = t.intern_name(from.file.pool.utf8(utf8_index))?;
        entry(from, index).settle(Resolved::String(from.new_constant(t, Some(string))?));
        Ok(peek_string(from, index).expect("just resolved"))
    })
}

pub fn peek_string(from: &'static Class, index: u16) -> Option<Root> {
    if let Resolved::String(root) = entry(from, index).get()? { Some(root) } else { None }
}
