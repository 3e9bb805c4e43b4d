//! Resolves method references, and decides how each kind of call reaches its target (JVMS 5.4.3.3, 5.4.3.4, 6.5).

use classfile::bytecode::InvokeKind;
use classfile::{Access, MethodDescriptor, Name};

use super::{Resolved, access, entry};
use crate::loader::constraints;
use crate::{Class, Dispatch, Failure, JResult, Method, Thread};

/// A linked call site.
#[derive(Clone, Copy, Debug)]
pub struct Call {
    /// If it is signature-polymorphic, the call is [`crate::invoke`]'s to link.
    pub method: &'static Method,
    /// `Interface` indexes the receiver's table for `method.class`.
    pub dispatch: Dispatch,
    /// The class that the instruction names.
    pub referenced: &'static Class,
    /// An interface that the receiver must implement, where dispatch alone would not check that.
    pub receiver_check: Option<&'static Class>,
}

fn find(
    referenced: &'static Class,
    name: Name,
    descriptor: Name,
    is_interface: bool,
) -> Result<&'static Method, Failure> {
    if referenced.is_interface() != is_interface {
        let (found, expected) = if is_interface { ("class", "interface") } else { ("interface", "class") };
        return Err(Failure::incompatible(format!("Found {found} {referenced}, but {expected} was expected")));
    }
    let method = referenced.find_method(name, descriptor).or_else(|| referenced.find_polymorphic_method(name));
    method.filter(|method| !method.is_constructor() || method.class == referenced).ok_or_else(|| {
        let signature = MethodDescriptor(descriptor).describe(referenced.name, name);
        Failure::new("java/lang/NoSuchMethodError", format!("'{signature}'"))
    })
}

fn check(from: &'static Class, referenced: &'static Class, method: &'static Method) -> Result<(), Failure> {
    let is_array_clone = referenced.is_array() && method.name == "clone";
    if !is_array_clone && !access::allows_member(from, referenced, method.class, method.access) {
        return Err(access::refusal(from, method.class, method.access, &format!("method '{method}'")));
    }
    constraints::require(method.descriptor.0, from.loader, method.class.loader, || {
        format!("when resolving method '{method}'")
    })
}

/// Finds a method by name through the class `referenced`, and checks that `from`, if given, may use it.
pub fn lookup_method(
    t: &mut Thread,
    from: Option<&'static Class>,
    referenced: &'static Class,
    name: Name,
    descriptor: Name,
    is_interface: bool,
) -> JResult<&'static Method> {
    let method = find(referenced, name, descriptor, is_interface).map_err(|failure| failure.throw(t))?;
    if let Some(from) = from {
        access::load_nest_hosts(t, from, method.class, method.access)?;
        check(from, referenced, method).map_err(|failure| failure.throw(t))?;
    }
    Ok(method)
}

/// The method that a `Methodref` or `InterfaceMethodref` constant of `from` names.
pub fn method(t: &mut Thread, from: &'static Class, index: u16) -> JResult<&'static Method> {
    if let Some(Resolved::Method(method)) = entry(from, index).get() {
        return Ok(method);
    }
    let member = from.file.pool.member_ref(index);
    let referenced = super::class(t, from, member.class_index)?;
    let method = lookup_method(t, Some(from), referenced, member.name, member.descriptor, member.is_interface)?;
    entry(from, index).settle(Resolved::Method(method));
    Ok(method)
}

/// Links an invoke instruction of `from`. A static call must still initialize `method.class`.
pub fn call(t: &mut Thread, from: &'static Class, index: u16, kind: InvokeKind) -> JResult<Call> {
    let method = method(t, from, index)?;
    let referenced = super::class(t, from, from.file.pool.member_class(index))?;
    link_call(Some(from), referenced, method, kind).map_err(|failure| failure.throw(t))
}

pub fn peek_call(from: &'static Class, index: u16, kind: InvokeKind) -> Option<Call> {
    let referenced = super::peek_class(from, from.file.pool.member_class(index))?;
    let method = match entry(from, index).get() {
        Some(Resolved::Method(method)) => method,
        _ => {
            let member = from.file.pool.member_ref(index);
            let method = find(referenced, member.name, member.descriptor, member.is_interface).ok()?;
            check(from, referenced, method).ok()?;
            entry(from, index).settle(Resolved::Method(method));
            method
        }
    };
    link_call(Some(from), referenced, method, kind).ok()
}

/// Applies the rules of one kind of call to a resolved method.
pub fn link_call(
    from: Option<&'static Class>,
    referenced: &'static Class,
    method: &'static Method,
    kind: InvokeKind,
) -> Result<Call, Failure> {
    if method.is_static() != (kind == InvokeKind::Static) {
        let expected = if method.is_static() { "Expecting non-static" } else { "Expected static" };
        return Err(Failure::incompatible(format!("{expected} method '{method}'")));
    }
    let direct = Call { method, dispatch: Dispatch::Direct, referenced, receiver_check: None };
    Ok(match kind {
        InvokeKind::Static => direct,
        InvokeKind::Special if method.is_constructor() => direct,
        InvokeKind::Special => Call {
            method: select_special(from, referenced, method)?,
            receiver_check: from.filter(|from| from.is_interface()),
            ..direct
        },
        InvokeKind::Virtual => match referenced.access.contains(Access::FINAL).then(|| referenced.select(method)) {
            Some(Some(selected)) => Call { method: selected, ..direct },
            _ => Call { dispatch: method.dispatch, ..direct },
        },
        InvokeKind::Interface => {
            let dispatch_checks = method.class == referenced && method.dispatch != Dispatch::Direct;
            Call { dispatch: method.dispatch, receiver_check: (!dispatch_checks).then_some(referenced), ..direct }
        }
    })
}

fn select_special(
    from: Option<&'static Class>,
    referenced: &'static Class,
    resolved: &'static Method,
) -> Result<&'static Method, Failure> {
    let is_super_call =
        |from: &&'static Class| *from != referenced && !referenced.is_interface() && from.is_subtype_of(referenced);
    let start = from.filter(is_super_call).and_then(|from| from.superclass).unwrap_or(referenced);
    let mut inherited = start.methods_in_ancestry(resolved.name, resolved.descriptor.0);
    let selected = match inherited
        .find(|method| !method.is_static() && (!start.is_interface() || method.class == start || method.is_public()))
    {
        Some(method) => method,
        None => start.select_default(resolved)?,
    };
    if selected.is_abstract() {
        return Err(Failure::new("java/lang/AbstractMethodError", format!("'{selected}'")));
    }
    Ok(selected)
}
