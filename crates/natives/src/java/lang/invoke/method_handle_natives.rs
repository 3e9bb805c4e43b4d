//! The natives of `java.lang.invoke.MethodHandleNatives`, which resolve `MemberName`s.

use classfile::bytecode::InvokeKind;
use classfile::{MethodDescriptor, Name, ReferenceKind, VmAnnotations};
use layout::{Primitive, Storage};
use model::{Class, Dispatch, Failure, Field, Method, field_offset, loaded_class};
use runtime::boxes::box_value;
use runtime::classes::resolve;
use runtime::invoke::member_name::{CLASS, IS_FIELD};
use runtime::invoke::{Linker, bridge, member_name};
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Mirrored, OrThrow, Thread, class_natives, invoke};

use crate::java::lang::reflect::{executable, field};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/invoke/MethodHandleNatives", {
    "registerNatives" => |_: &mut Thread| (),
    "init" => init,
    "expand" => expand,
    "resolve" => resolve_or_null,
    "objectFieldOffset" => |t: &mut Thread, member: Handle| field_offset_of(t, member, false),
    "staticFieldOffset" => |t: &mut Thread, member: Handle| field_offset_of(t, member, true),
    "staticFieldBase" => static_field_base,
    "getMemberVMInfo" => member_info,
    // The library's assertions compare whatever constants the VM lists with their own. This VM lists none.
    "getNamedCon" => |_: &mut Thread| 0,
    "setCallSiteTargetNormal" => invoke::set_call_site_target,
    "setCallSiteTargetVolatile" => invoke::set_call_site_target,
});

const IS_METHOD: i32 = 0x1_0000;
const IS_CONSTRUCTOR: i32 = 0x2_0000;
const CALLER_SENSITIVE: i32 = 0x10_0000;
const TRUSTED_FINAL: i32 = 0x20_0000;
const HIDDEN_MEMBER: i32 = 0x40_0000;
const NULL_RESTRICTED: i32 = 0x80_0000;
const KIND_SHIFT: u32 = 24;
const KIND_MASK: i32 = 0xf;
const LAYOUT_SHIFT: u32 = 28;
/// The `vmindex` of a method that needs no dispatch.
const NO_INDEX: i64 = -2;

/// The lookup mode of `MethodHandles.publicLookup()`, whose class stands for no particular loader.
const UNCONDITIONAL: i32 = 0x20;
const TRUSTED: i32 = -1;

/// A method's modifiers and properties, as `MemberName` and `ClassFrameInfo` keep them.
pub fn method_flags(method: &Method) -> i32 {
    let caller_sensitive =
        if method.annotations.contains(VmAnnotations::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    let hidden = if method.is_hidden() && !method.is_abstract() { HIDDEN_MEMBER } else { 0 };
    executable::modifiers(method) | caller_sensitive | hidden
}

fn set(t: &Thread, member: Handle, holder: &Class, flags: i32, kind: ReferenceKind, target: usize, index: i64) {
    member.set(field_offset!(CLASS, "flags"), flags | (kind as i32) << KIND_SHIFT);
    member.set(field_offset!(CLASS, "vmtarget"), target);
    member.set(field_offset!(CLASS, "vmindex"), index);
    t.set_ref(member, field_offset!(CLASS, "clazz"), holder.mirror());
}

/// Makes `member` describe `method` of `holder`, and call `target`, which is `method` or a bridge to it.
fn set_method(t: &Thread, member: Handle, holder: &Class, method: &Method, target: &Method) {
    set_dispatched_method(t, member, holder, method, target, Dispatch::Direct);
}

fn set_dispatched_method(
    t: &Thread,
    member: Handle,
    holder: &Class,
    method: &Method,
    target: &Method,
    dispatch: Dispatch,
) {
    let (kind, index) = match dispatch {
        Dispatch::Direct if method.is_static() => (ReferenceKind::InvokeStatic, NO_INDEX),
        Dispatch::Direct => (ReferenceKind::InvokeSpecial, NO_INDEX),
        Dispatch::Virtual(index) => (ReferenceKind::InvokeVirtual, index.into()),
        Dispatch::Interface(index) => (ReferenceKind::InvokeInterface, index.into()),
    };
    let flags = method_flags(method) | if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    set(t, member, holder, flags, kind, target.id().0 as usize, index);
}

fn set_field(t: &Thread, member: Handle, field: &Field, is_setter: bool) {
    let kind = match (field.is_static(), is_setter) {
        (false, false) => ReferenceKind::GetField,
        (false, true) => ReferenceKind::PutField,
        (true, false) => ReferenceKind::GetStatic,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trusted = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    let null_restricted = if field.slot.null_restricted { NULL_RESTRICTED } else { 0 };
    let layout = if let Storage::Flat(flat) = field.slot.storage
        && flat.is_of_one_class()
    {
        (flat.kind as i32) << LAYOUT_SHIFT
    } else {
        0
    };
    let flags = field::modifiers(field) | IS_FIELD | trusted | null_restricted | layout;
    set(t, member, field.class(), flags, kind, std::ptr::from_ref(field).expose_provenance(), field.slot.offset.into());
}

/// Fills in `member` from a reflected field, method or constructor. It stays empty for a polymorphic method.
fn init(t: &mut Thread, member: Handle, reflected: Handle) -> JResult<()> {
    if reflected.class().is_boot_class("java/lang/reflect/Field") {
        set_field(t, member, field::of(t, reflected), false);
        return Ok(());
    }
    let method = executable::of(t, reflected);
    if !method.is_signature_polymorphic() {
        t.link(method.class())?;
        set_dispatched_method(t, member, method.class(), method, method, method.dispatch);
    }
    Ok(())
}

/// Restores the class, name and type of a resolved member, where they are null.
fn expand(t: &mut Thread, member: Handle) -> JResult<()> {
    let (holder, name, descriptor) = match (member_name::target(member), member_name::field(member)) {
        (Some(method), _) => (method.class(), method.name(), method.descriptor().0),
        (_, Some(field)) => (field.class(), field.name(), field.descriptor()),
        _ => return Err(t.throw("java/lang/InternalError", "nothing to expand")),
    };
    let parts = [
        (field_offset!(CLASS, "clazz"), holder.mirror()),
        (field_offset!(CLASS, "name"), t.intern_name(name)?),
        (field_offset!(CLASS, "type"), t.new_string_from_name(descriptor)?),
    ];
    for (offset, value) in parts {
        if t.get_ref(member, offset).is_none() {
            t.set_ref(member, offset, value);
        }
    }
    Ok(())
}

/// The descriptor of a `MethodType`, a `Class`, or a string that already is one.
fn descriptor_of(t: &Thread, member_type: Handle) -> Vec<u8> {
    const METHOD_TYPE: &str = "java/lang/invoke/MethodType";
    let of_class =
        |mirror: Option<Handle>| mirror.map(|mirror| mirror.mirrored_class().descriptor()).unwrap_or_default();
    if member_type.class() == loaded_class!("java/lang/Class") {
        return of_class(Some(member_type));
    }
    if member_type.class() == loaded_class!("java/lang/String") {
        return t.read_name(member_type);
    }
    let mut descriptor = b"(".to_vec();
    if let Some(parameters) = t.get_ref(member_type, field_offset!(METHOD_TYPE, "ptypes")) {
        descriptor.extend((0..parameters.length()).flat_map(|index| of_class(t.get_element(parameters, index))));
    }
    descriptor.push(b')');
    descriptor.extend(of_class(t.get_ref(member_type, field_offset!(METHOD_TYPE, "rtype"))));
    descriptor
}

/// Resolves `member` by its class, name, type and kind, on behalf of `caller`.
fn resolve_member(t: &mut Thread, member: Handle, caller: Option<&Class>, lookup_mode: i32) -> JResult<()> {
    if member.get::<u64>(field_offset!(CLASS, "vmtarget")) != 0 {
        return Ok(());
    }
    let part = |offset| t.get_ref(member, offset);
    let parts =
        (part(field_offset!(CLASS, "clazz")), part(field_offset!(CLASS, "name")), part(field_offset!(CLASS, "type")));
    let kind = ReferenceKind::from_number((member_name::flags(member) >> KIND_SHIFT & KIND_MASK) as u8);
    let ((Some(referenced), Some(name), Some(member_type)), Some(kind)) = (parts, kind) else {
        return Err(t.throw_illegal_argument("nothing to resolve"));
    };
    let (referenced, name, descriptor) =
        (referenced.mirrored_class(), t.read_name(name), descriptor_of(t, member_type));
    let (name, descriptor) = (Name(&name), Name(&descriptor));
    // The library has checked access to the class, by the rules of the lookup, which are not its class's.
    // The public lookup imposes no loader constraints, and the library checks its access.
    let caller = caller.filter(|_| lookup_mode == TRUSTED || lookup_mode & UNCONDITIONAL == 0);
    if kind.is_field() {
        // The library checks access to fields, with messages of its own.
        let field = model::resolve::find_field(referenced, name, descriptor).or_throw(t)?;
        set_field(t, member, field, matches!(kind, ReferenceKind::PutField | ReferenceKind::PutStatic));
        return Ok(());
    }
    if name == Name::CLINIT || referenced.is_primitive() {
        return Err(t.throw("java/lang/NoSuchMethodError", "method resolution failed"));
    }
    resolve_method(t, member, caller, referenced, name, MethodDescriptor(descriptor), kind)
}

fn resolve_method(
    t: &mut Thread,
    member: Handle,
    caller: Option<&Class>,
    referenced: &Class,
    name: Name,
    descriptor: MethodDescriptor,
    kind: ReferenceKind,
) -> JResult<()> {
    let (kind, is_interface) = match kind {
        ReferenceKind::InvokeVirtual => (InvokeKind::Virtual, false),
        ReferenceKind::InvokeInterface => (InvokeKind::Interface, true),
        ReferenceKind::InvokeStatic => (InvokeKind::Static, referenced.is_interface()),
        _ => (InvokeKind::Special, referenced.is_interface()),
    };
    let method = resolve::lookup_method(t, caller, referenced, name, descriptor.0, is_interface)?;
    t.link(referenced)?;
    if method.is_signature_polymorphic() {
        if Linker::of(method).is_none() {
            return Err(t.throw_failure(Failure::new("java/lang/NoSuchMethodError", "method resolution failed".into())));
        }
        let bridge = bridge(t, method, descriptor)?;
        set_method(t, member, method.class(), method, bridge);
        // The member takes exactly the arguments of its type.
        let varargs = i32::from(classfile::Access::VARARGS.bits());
        member.set(field_offset!(CLASS, "flags"), member_name::flags(member) & !varargs);
        return Ok(());
    }
    let call = model::resolve::link_call(caller, referenced, method, kind).or_throw(t)?;
    match call.dispatch {
        Dispatch::Interface(_) if !is_interface => {
            let bridge = bridge(t, method, method.descriptor())?;
            set_method(t, member, referenced, method, bridge);
        }
        dispatch => set_dispatched_method(t, member, call.method.class(), call.method, call.method, dispatch),
    }
    Ok(())
}
fn resolve_or_null<'s>(
    t: &mut Thread<'s>,
    member: Handle,
    caller: Option<Handle>,
    lookup_mode: i32,
    speculative: bool,
) -> JResult<Option<Handle<'s>>> {
    match resolve_member(t, member, caller.map(Handle::mirrored_class), lookup_mode) {
        Ok(()) => Ok(Some(t.local(member))),
        Err(thrown) if speculative => t.catch_if(thrown, "java/lang/LinkageError").map(|_| None),
        Err(thrown) => Err(thrown),
    }
}

fn field_of<'a>(t: &mut Thread, member: Handle<'a>, is_static: bool) -> JResult<&'a Field> {
    let field = member_name::field(member).filter(|field| field.is_static() == is_static);
    field.ok_or_else(|| {
        t.throw(
            "java/lang/InternalError",
            if is_static { "static field required" } else { "non-static field required" },
        )
    })
}

/// The index, then a field's class or else the member itself. Only the library's assertions ask.
fn member_info<'s>(t: &mut Thread<'s>, member: Handle) -> JResult<Handle<'s>> {
    let index = box_value(t, Primitive::Long, member_name::index(member).into())?;
    let target = member_name::field(member).map_or(member, |field| field.class().mirror());
    t.new_object_array(loaded_class!("java/lang/Object"), &[index, target])
}

fn field_offset_of(t: &mut Thread, member: Handle, is_static: bool) -> JResult<i64> {
    Ok(field_of(t, member, is_static)?.slot.offset.into())
}

fn static_field_base<'a>(t: &mut Thread, member: Handle<'a>) -> JResult<&'a Class> {
    Ok(field_of(t, member, true)?.class())
}
