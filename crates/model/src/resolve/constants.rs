//! Class and string constants.

use crate::class::version::resolved::Resolved;
use crate::resolve::access;
use crate::{Class, ClassVersion, RootCell};

pub fn peek_class(from: &ClassVersion, index: u16) -> Option<&Class> {
    let (entry, holder) = (from.entry(index), from.class());
    if entry.get().is_none() {
        let name = from.pool().class_name(index);
        // Only this one constant means a hidden class. To its loader, the same name means another class.
        let is_holder = index == from.file().this_class || name == holder.name();
        let class = if is_holder { holder } else { holder.loader().peek(name)? };
        access::check_class(holder, class).ok()?;
        // SAFETY: the holder's loader keeps the classes that it has loaded.
        unsafe { entry.settle(Resolved::Class(class)) };
    }
    resolved_class(from, index)
}

/// As [`peek_class`], but resolves nothing.
pub fn resolved_class(from: &ClassVersion, index: u16) -> Option<&Class> {
    if let Resolved::Class(class) = from.entry(index).get()? { Some(class) } else { None }
}

/// The `LinkageError` that a class constant has failed with, and so must again.
pub fn failure_of(from: &ClassVersion, index: u16) -> Option<RootCell> {
    if let Resolved::Failed(error) = from.entry(index).get()? { Some(error) } else { None }
}

/// Returns false if another outcome came first.
pub fn record_failure(from: &ClassVersion, index: u16, error: RootCell) -> bool {
    // SAFETY: a root's cell is never freed.
    let outcome = unsafe { from.entry(index).settle(Resolved::Failed(error)) };
    matches!(outcome, Resolved::Failed(known) if std::ptr::eq(known, error))
}

pub fn peek_string(from: &ClassVersion, index: u16) -> Option<RootCell> {
    if let Resolved::String(root) = from.entry(index).get()? { Some(root) } else { None }
}

/// Returns false if another thread came first.
pub fn record_string(from: &ClassVersion, index: u16, string: RootCell) -> bool {
    // SAFETY: a root's cell is never freed.
    let outcome = unsafe { from.entry(index).settle(Resolved::String(string)) };
    matches!(outcome, Resolved::String(known) if std::ptr::eq(known, string))
}

/// Records a member of `holder`, which must be a supertype of the class that the constant names.
pub(super) fn record_member(from: &ClassVersion, index: u16, holder: &Class, member: Resolved) {
    let referenced = peek_class(from, from.pool().member_class(index));
    assert!(referenced.is_some_and(|referenced| referenced.is_subtype_of(holder)));
    // SAFETY: the class that the constant names lives as long as `from`, and so do its supertypes.
    unsafe { from.entry(index).settle(member) };
}
