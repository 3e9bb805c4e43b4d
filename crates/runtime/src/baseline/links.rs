//! What baseline code is linked with, whether its compiler knows that already or the runtime finds it later.

use std::sync::atomic::Ordering::{Relaxed, Release};

use classfile::bytecode::Element;
use codegen::baseline::records::{CallLink, TypeRecord};
use codegen::baseline::{Dispatch, KnownField};
use layout::{LowId, Primitive, hub};
use model::{Class, ClassVersion, Field, Method};

use crate::object::handle::Mirrored;
use crate::thread::java_value::IntoBits;

/// # Safety
/// `id` must be that of a type record whose method stays loaded during `'a`.
pub(crate) unsafe fn type_record<'a>(id: LowId) -> &'a TypeRecord {
    // SAFETY: the caller's promise.
    unsafe { &*id.pointer() }
}

/// Whether code of `user` may skip the initialization check for `class`. A static method runs only once its own
/// class is initialized, or on the thread that initializes it.
pub(crate) fn is_ready(user: &Method, class: &Class) -> bool {
    class.is_initialized() || (user.is_static() && user.class() == class)
}

pub(crate) fn primitive_array(element: Element) -> &'static Class {
    Class::primitive_array(Primitive::ALL[element as usize])
}

pub(crate) fn new_object_id(class: &Class) -> u64 {
    class.instance_hub().id().get().into()
}

pub(crate) fn mirror_word(class: &Class) -> u64 {
    u64::from(class.id().get() + hub::MIRROR_OFFSET)
}

/// Where `field` is, if code of `user` may reach it with a plain load or store.
pub(crate) fn known_field(user: &Method, field: &Field) -> Option<KnownField> {
    let is_plain = !field.slot.is_special() && (!field.is_strict_static() || field.class().is_initialized());
    let base = if field.is_static() { field.class().mirror().into_bits().0 } else { 0 };
    (is_plain && (!field.is_static() || is_ready(user, field.class())))
        .then(|| KnownField { place: base + u64::from(field.slot.offset), volatile: field.slot.volatile })
}

pub(crate) enum Polymorphic {
    Linked,
    Expanded(Dispatch),
    Native,
}

/// Tells signature-polymorphic calls by their names, since their classes need not be loaded yet.
pub(crate) fn polymorphic(from: &ClassVersion, index: u16) -> Option<Polymorphic> {
    let pool = from.pool();
    let class = pool.class_name(pool.member_class(index)).0.strip_prefix(b"java/lang/invoke/")?;
    let name = pool.member_ref(index).name.0;
    if class == b"VarHandle" {
        let plain = ["get", "set", "getVolatile", "setVolatile", "getOpaque", "setOpaque", "getAcquire", "setRelease"];
        let is_access = plain.iter().any(|mode| name == mode.as_bytes())
            || ["getAnd", "compareAnd", "weakCompareAnd"].iter().any(|family| name.starts_with(family.as_bytes()));
        return is_access.then_some(Polymorphic::Linked);
    }
    Some(match name {
        b"invokeBasic" => Polymorphic::Expanded(Dispatch::Basic),
        _ if !class.ends_with(b"MethodHandle") => return None,
        b"invoke" | b"invokeExact" => Polymorphic::Linked,
        b"linkToStatic" => Polymorphic::Expanded(Dispatch::ToStatic),
        b"linkToSpecial" => Polymorphic::Expanded(Dispatch::ToSpecial),
        b"linkToVirtual" => Polymorphic::Expanded(Dispatch::ToVirtual),
        b"linkToInterface" => Polymorphic::Expanded(Dispatch::ToInterface),
        b"linkToNative" => Polymorphic::Native,
        _ => return None,
    })
}

pub(crate) fn link_cast(record: &TypeRecord, class: &Class) {
    record.link.store(class.id().get().into(), Release);
}

pub(crate) fn link_dispatch(record: &TypeRecord, call: &model::resolve::Call) {
    let link = match call.dispatch {
        model::Dispatch::Direct => CallLink::Exact { cell: call.method.id().0 },
        model::Dispatch::Virtual(index) => CallLink::Vtable { index },
        model::Dispatch::Interface(index) => CallLink::Interface { type_id: call.method.class().id().get(), index },
    };
    record.required.store(call.receiver_check.map_or(0, |class| class.id().get()), Relaxed);
    record.link.store(link.bits(), Release);
}
