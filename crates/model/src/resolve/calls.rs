//! Resolves method references, and decides how each kind of call reaches its target (JVMS 5.4.3.3, 5.4.3.4, 6.5).

use classfile::bytecode::InvokeKind;
use classfile::{Access, MethodDescriptor, Name};

use crate::class::version::resolved::Resolved;
use crate::resolve::constants::record_member;
use crate::resolve::{members, peek_class};
use crate::{Class, ClassVersion, Dispatch, Failure, Method, constraints};

/// A linked call site.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    /// If it is signature-polymorphic, the library must link the call.
    pub method: &'a Method,
    /// `Interface` indexes the receiver's table for `method.class`.
    pub dispatch: Dispatch,
    /// The class that the instruction names.
    pub referenced: &'a Class,
    /// An interface that the receiver must implement, where dispatch alone would not check that.
    pub receiver_check: Option<&'a Class>,
}

pub fn find_method<'a>(
    referenced: &'a Class,
    name: Name,
    descriptor: Name,
    is_interface: bool,
) -> Result<&'a Method, Failure> {
    if referenced.is_interface() != is_interface {
        let (found, expected) = if is_interface { ("class", "interface") } else { ("interface", "class") };
        return Err(Failure::incompatible(format!("Found {found} {referenced}, but {expected} was expected")));
    }
    let method = referenced.find_method(name, descriptor).or_else(|| referenced.find_polymorphic_method(name));
    method.filter(|method| !method.is_constructor() || method.class() == referenced).ok_or_else(|| {
        let signature = MethodDescriptor(descriptor).describe(referenced.name(), name);
        Failure::new("java/lang/NoSuchMethodError", format!("'{signature}'"))
    })
}

pub fn check_method(from: &Class, referenced: &Class, method: &Method) -> Result<(), Failure> {
    let is_array_clone = referenced.is_array() && method.name() == "clone";
    if !is_array_clone && !members::allows_member(from, referenced, method.class(), method.access) {
        return Err(members::refusal(from, method.class(), method.access, &format!("method '{method}'")));
    }
    constraints::require(method.descriptor().0, from.loader(), method.class().loader(), || {
        format!("when resolving method '{method}'")
    })
}

/// The method that a `Methodref` or `InterfaceMethodref` constant has resolved to.
#[inline]
pub fn recorded_method(from: &ClassVersion, index: u16) -> Option<&Method> {
    if let Resolved::Method(method) = from.entry(index).get()? { Some(method) } else { None }
}

pub fn record_method(from: &ClassVersion, index: u16, method: &Method) {
    record_member(from, index, method.class(), Resolved::Method(method));
}

pub fn peek_call(from: &ClassVersion, index: u16, kind: InvokeKind) -> Option<Call<'_>> {
    let referenced = peek_class(from, from.pool().member_class(index))?;
    let method = recorded_method(from, index).or_else(|| {
        let member = from.pool().member_ref(index);
        let method = find_method(referenced, member.name, member.descriptor, member.is_interface).ok()?;
        check_method(from.class(), referenced, method).ok()?;
        record_method(from, index, method);
        Some(method)
    })?;
    link_call(Some(from.class()), referenced, method, kind).ok()
}

/// Applies the rules of one kind of call to a resolved method.
pub fn link_call<'a>(
    from: Option<&'a Class>,
    referenced: &'a Class,
    method: &'a Method,
    kind: InvokeKind,
) -> Result<Call<'a>, Failure> {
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
            let dispatch_checks = method.class() == referenced && method.dispatch != Dispatch::Direct;
            Call { dispatch: method.dispatch, receiver_check: (!dispatch_checks).then_some(referenced), ..direct }
        }
    })
}

fn select_special<'a>(
    from: Option<&'a Class>,
    referenced: &'a Class,
    resolved: &'a Method,
) -> Result<&'a Method, Failure> {
    let is_super_call =
        |from: &&Class| *from != referenced && !referenced.is_interface() && from.is_subtype_of(referenced);
    let start = from.filter(is_super_call).and_then(|from| from.superclass()).unwrap_or(referenced);
    let mut inherited = start.methods_in_ancestry(resolved.name(), resolved.descriptor().0);
    let selected = match inherited
        .find(|method| !method.is_static() && (!start.is_interface() || method.class() == start || method.is_public()))
    {
        Some(method) => method,
        None => start.select_default(resolved)?,
    };
    if selected.is_abstract() {
        return Err(Failure::new("java/lang/AbstractMethodError", format!("'{selected}'")));
    }
    Ok(selected)
}
