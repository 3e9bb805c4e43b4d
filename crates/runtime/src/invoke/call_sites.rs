//! Links `invokedynamic` and signature-polymorphic calls, by asking the library for a method to call.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use classfile::{MethodDescriptor, ReferenceKind};
use model::dynamic::{Key, Linkage};
use model::{ClassVersion, Method, MethodBody, field_offset, loaded_class};

use super::outcomes::Attempt;
use crate::invoke::constants::{bootstrap_arguments, bootstrap_method, method_type, wrap_bootstrap_failure};
use crate::invoke::{Linked, NATIVES, member_name, outcomes};
use crate::tier::optimizing_tier;
use crate::{Handle, JResult, Thread, known_method};

impl<'a> From<Linkage<'a>> for Linked<'a> {
    fn from(resolved: Linkage<'a>) -> Self {
        Self {
            method: resolved.method.expect("a call's target"),
            appendix: (!resolved.is_null).then_some(resolved.object),
        }
    }
}

/// Links the `invokedynamic` at `bci`, whose constant is `index`.
pub fn link_call_site<'a>(t: &mut Thread, caller: &'a MethodBody, bci: u32, index: u16) -> JResult<Linked<'a>> {
    let from = caller.version();
    let key = Key::Instruction { method: caller.method().index, bci };
    let outcome = outcomes::get_or_resolve(t, from, key, |t| {
        ask_for_call_site(t, from, index).map_err(|thrown| wrap_bootstrap_failure(t, thrown))
    });
    outcome.map(Linked::from)
}

fn ask_for_call_site<'s>(t: &mut Thread<'s>, from: &ClassVersion, index: u16) -> Attempt<'s> {
    let site = from.pool().dynamic_ref(index);
    let bootstrap = bootstrap_method(t, from, site)?;
    let name = t.intern_name(site.name)?;
    let site_type = method_type(t, from.class(), MethodDescriptor(site.descriptor))?;
    let arguments = bootstrap_arguments(t, from, site)?;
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
        &[from.class().into(), bootstrap.into(), name.into(), site_type.into(), arguments.into(), appendix.into()],
    )?;
    unpack(t, member, appendix)
}

pub fn peek_call_site(caller: &MethodBody, bci: u32) -> Option<Linked<'_>> {
    outcomes::peek(caller.version(), Key::Instruction { method: caller.method().index, bci }).map(Linked::from)
}

/// Links the calls through the constant `index`, which resolved to `declared`. That must not be a [`super::Linker`].
pub fn link_polymorphic<'a>(
    t: &mut Thread,
    from: &'a ClassVersion,
    index: u16,
    declared: &Method,
) -> JResult<Linked<'a>> {
    let caller = from.class();
    let outcome = outcomes::get_or_resolve(t, from, Key::Constant(index), |t| {
        let name = t.intern_name(declared.name())?;
        let site_type = method_type(t, caller, MethodDescriptor(from.pool().member_ref(index).descriptor))?;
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
            &[caller.into(), kind.into(), declared.class().into(), name.into(), site_type.into(), appendix.into()],
        )?;
        unpack(t, member, appendix)
    });
    outcome.map(Linked::from)
}

pub fn peek_polymorphic(from: &ClassVersion, index: u16) -> Option<Linked<'_>> {
    outcomes::peek(from, Key::Constant(index)).map(Linked::from)
}

fn appendix_box<'s>(t: &mut Thread<'s>) -> JResult<Handle<'s>> {
    t.new_object_array(loaded_class!("java/lang/Object"), &[None::<Handle>])
}

fn unpack<'s>(t: &mut Thread<'s>, member: Option<Handle<'s>>, appendix: Handle) -> Attempt<'s> {
    let Some(method) = member.and_then(member_name::target) else {
        return Err(t.throw("java/lang/LinkageError", "the library linked a call site to no method"));
    };
    t.initialize(method.class())?;
    Ok((Some(method), t.get_element(appendix, 0)))
}

/// Changes a mutable or volatile call site, and discards the code that relied on its old target.
pub fn set_call_site_target(t: &mut Thread, site: Handle, target: Option<Handle>) {
    fence(SeqCst);
    t.set_ref(site, field_offset!("java/lang/invoke/CallSite", "target"), target);
    fence(SeqCst);
    optimizing_tier().call_site_changed(t, site);
}
