//! Links `invokedynamic` and signature-polymorphic calls, by asking the library for a method to call.

use std::sync::atomic::{Ordering::SeqCst, fence};

use classfile::{MethodDescriptor, ReferenceKind};

use super::constants::{bootstrap_arguments, bootstrap_method, method_type, wrap_bootstrap_failure};
use super::outcomes::{Key, Resolved};
use super::{Linked, NATIVES, member_name};
use crate::{Class, Handle, JResult, Method, Thread, field_offset, jit, known_method, loaded_class};

impl From<Resolved> for Linked {
    fn from(resolved: Resolved) -> Self {
        Self {
            method: resolved.method.expect("a call's target"),
            appendix: (!resolved.is_null).then_some(resolved.object),
        }
    }
}

/// Links the `invokedynamic` at `bci`, whose constant is `index`.
pub fn link_call_site(t: &mut Thread, caller: &'static Method, bci: u32, index: u16) -> JResult<Linked> {
    let class = caller.class;
    let link = |t: &mut Thread| {
        let site = class.file.pool.dynamic_ref(index);
        let bootstrap = bootstrap_method(t, class, site)?;
        let name = t.intern_name(site.name)?;
        let site_type = method_type(t, class, MethodDescriptor(site.descriptor))?;
        let arguments = bootstrap_arguments(t, class, site)?;
        let link = known_method!(
            t,
            NATIVES,
            "linkCallSite",
            "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;\
             [Ljava/lang/Object;)Ljava/lang/invoke/MemberName;"
        )?;
        let appendix = appendix_box(t)?;
        let member = t.call(
            link,
            &[class.into(), bootstrap.into(), name.into(), site_type.into(), arguments.into(), appendix.into()],
        )?;
        unpack(t, member, appendix)
    };
    let key = Key::Instruction { method: caller.index, bci };
    let attempt = |t: &mut Thread| link(t).map_err(|thrown| wrap_bootstrap_failure(t, thrown));
    class.invoke.outcomes.get_or_resolve(t, class, key, attempt).map(Linked::from)
}

pub fn peek_call_site(caller: &Method, bci: u32) -> Option<Linked> {
    caller.class.invoke.outcomes.peek(Key::Instruction { method: caller.index, bci }).map(Linked::from)
}

/// Links the calls through the constant `index`, which resolved to `declared`. That must not be a [`super::Linker`].
pub fn link_polymorphic(
    t: &mut Thread,
    caller: &'static Class,
    index: u16,
    declared: &'static Method,
) -> JResult<Linked> {
    let attempt = |t: &mut Thread| {
        let name = t.intern_name(declared.name)?;
        let site_type = method_type(t, caller, MethodDescriptor(caller.file.pool.member_ref(index).descriptor))?;
        let link = known_method!(
            t,
            NATIVES,
            "linkMethod",
            "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)\
             Ljava/lang/invoke/MemberName;"
        )?;
        let appendix = appendix_box(t)?;
        let kind = ReferenceKind::InvokeVirtual as i32;
        let member = t.call(
            link,
            &[caller.into(), kind.into(), declared.class.into(), name.into(), site_type.into(), appendix.into()],
        )?;
        unpack(t, member, appendix)
    };
    caller.invoke.outcomes.get_or_resolve(t, caller, Key::Constant(index), attempt).map(Linked::from)
}

pub fn peek_polymorphic(caller: &Class, index: u16) -> Option<Linked> {
    caller.invoke.outcomes.peek(Key::Constant(index)).map(Linked::from)
}

fn appendix_box(t: &mut Thread) -> JResult<Handle> {
    t.new_object_array(loaded_class!("java/lang/Object"), &[None::<Handle>])
}

fn unpack(
    t: &mut Thread,
    member: Option<Handle>,
    appendix: Handle,
) -> JResult<(Option<&'static Method>, Option<Handle>)> {
    let Some(method) = member.and_then(member_name::target) else {
        return Err(t.throw("java/lang/LinkageError", "the library linked a call site to no method"));
    };
    method.class.initialize(t)?;
    Ok((Some(method), t.get_element(appendix, 0)))
}

/// Changes a mutable or volatile call site, and discards the code that relied on its old target.
pub fn set_call_site_target(t: &mut Thread, site: Handle, target: Option<Handle>) {
    fence(SeqCst);
    t.set_ref(site, field_offset!("java/lang/invoke/CallSite", "target"), target);
    fence(SeqCst);
    jit::call_site_changed(t, site);
}
