//! Resolves instructions of baseline code when they first run, and fills their data cells and links.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use classfile::bytecode::{self, Element, Insn, InvokeKind};
use classfile::{Constant, Kind};
use codegen::abi::Entry;
use codegen::baseline::records::{CallLink, HandleLink, LinkedCall, TypeRecord};
use codegen::baseline::{Dispatch, KnownField};
use layout::{Primitive, hub};

use super::entries::Next;
use super::{Frame, Jump, class_wait};
use crate::gc::Root;
use crate::metadata::{self, OrThrow};
use crate::resolve::{self, FieldAccess};
use crate::{Class, Field, IntoBits, JResult, Method, Thread, Value, foreign, invoke, known_class};

/// The appendix of a linked call that has none.
static NO_APPENDIX: usize = 0;

/// # Safety
/// `address` must be that of a type record.
pub(super) unsafe fn type_record(address: u32) -> &'static TypeRecord {
    // SAFETY: the caller vouches for the address, and a record lives as long as its method.
    unsafe { &*(address as usize as *const TypeRecord) }
}

/// Whether code of `user` may skip the initialization check for `class`. A static method runs only once its own
/// class is initialized, or on the thread that initializes it.
pub(super) fn is_ready(user: &Method, class: &Class) -> bool {
    class.is_initialized() || (user.is_static() && user.class == class)
}

pub(super) fn primitive_array(element: Element) -> &'static Class {
    Class::primitive_array(Primitive::ALL[element as usize])
}

pub(super) fn new_object_id(class: &Class) -> u64 {
    metadata::low_address(class.instance_hub()).into()
}

pub(super) fn mirror_word(class: &Class) -> u64 {
    u64::from(class.id().get() + hub::MIRROR_OFFSET)
}

pub(super) fn field_access(insn: &Insn) -> Option<(u16, FieldAccess)> {
    let (index, is_static, is_store) = match *insn {
        Insn::GetStatic(index) => (index, true, false),
        Insn::PutStatic(index) => (index, true, true),
        Insn::GetField(index) => (index, false, false),
        Insn::PutField(index) => (index, false, true),
        _ => return None,
    };
    Some((index, FieldAccess { is_static, is_store }))
}

/// Where `field` is, if code of `user` may reach it with a plain load or store.
pub(super) fn known_field(user: &Method, field: &Field) -> Option<KnownField> {
    let is_plain = !field.slot.is_special() && (!field.is_strict_static() || field.class.is_initialized());
    let base = if field.is_static() { field.class.mirror().address() as u64 } else { 0 };
    (is_plain && (!field.is_static() || is_ready(user, field.class)))
        .then(|| KnownField { place: base + u64::from(field.slot.offset), volatile: field.slot.volatile })
}

pub(super) enum Polymorphic {
    Linked,
    Expanded(Dispatch),
    Native,
}

/// Tells signature-polymorphic calls by their names, since their classes need not be loaded yet.
pub(super) fn polymorphic(from: &Class, index: u16) -> Option<Polymorphic> {
    let pool = &from.file.pool;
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

pub(super) fn link_cast(record: &TypeRecord, class: &Class) {
    record.link.store(class.id().get().into(), Release);
}

pub(super) fn link_dispatch(record: &TypeRecord, call: &resolve::Call) {
    let link = match call.dispatch {
        crate::Dispatch::Direct => CallLink::Exact { cell: call.method.cell_address() },
        crate::Dispatch::Virtual(index) => CallLink::Vtable { index },
        crate::Dispatch::Interface(index) => CallLink::Interface { type_id: call.method.class.id().get(), index },
    };
    record.required.store(call.receiver_check.map_or(0, |class| class.id().get()), Relaxed);
    record.link.store(link.bits(), Release);
}

fn instruction(frame: &Frame) -> (&'static Method, u32, Insn<'static>) {
    let (method, bci) = (frame.code.method, frame.bci());
    (method, bci, bytecode::decode(&method.code().expect("a method with bytecode").bytecode, bci).0)
}

/// Carries out `Entry::Resolve`. The cell stays zero while a class is still being initialized.
pub(super) fn resolve(t: &mut Thread, frame: &Frame, cell: &'static AtomicU64) -> JResult<Next> {
    let (method, bci, insn) = instruction(frame);
    let from = method.class;
    let value = match insn {
        Insn::Ldc(index) => constant_word(t, from, index)?,
        Insn::New(index) => {
            let class = resolve::class(t, from, index)?;
            if !class.is_instantiable() {
                return Err(t.throw("java/lang/InstantiationError", class.to_string()));
            }
            if let Some(jump) = initialize(t, class, Entry::Resolve, cell)? {
                return Ok(Next::Jump(jump));
            }
            if !is_ready(method, class) {
                return Ok(new_object_id(class).into());
            }
            new_object_id(class)
        }
        Insn::NewReferenceArray(index) => new_object_id(resolve::class(t, from, index)?.array_class(t)?),
        Insn::NewMultiArray(index, _) => new_object_id(resolve::class(t, from, index)?),
        Insn::InvokeDynamic(index) => {
            let linked = invoke::link_call_site(t, method, bci, index)?;
            linked_call(t, from, linked)?
        }
        Insn::Invoke(kind, index) => {
            let call = resolve::call(t, from, index, kind)?;
            match polymorphic(from, index) {
                Some(Polymorphic::Linked) => {
                    let linked = invoke::link_polymorphic(t, from, index, call.method)?;
                    linked_call(t, from, linked)?
                }
                Some(Polymorphic::Native) => {
                    HandleLink { target: narrow(foreign::downcall_target_offset()), ..handle_link(t)? }.bits()
                }
                Some(Polymorphic::Expanded(_)) => handle_link(t)?.bits(),
                None if kind == InvokeKind::Static => {
                    if let Some(jump) = initialize(t, call.method.class, Entry::Resolve, cell)? {
                        return Ok(Next::Jump(jump));
                    }
                    if !is_ready(method, call.method.class) {
                        return Ok(Next::Return(call.method.cell_address().into()));
                    }
                    call.method.cell_address().into()
                }
                None if kind == InvokeKind::Special && !from.is_interface() => call.method.cell_address().into(),
                None => {
                    // SAFETY: the cell of a dispatched call is the link at the start of its type record.
                    link_dispatch(unsafe { type_record(metadata::low_address(cell)) }, &call);
                    return Ok(cell.load(Relaxed).into());
                }
            }
        }
        _ => unreachable!("{insn:?} has no data cell"),
    };
    cell.store(value, Release);
    Ok(value.into())
}

/// The jump unmounts a virtual thread, which will call `entry` for the cell again.
fn initialize(t: &mut Thread, class: &'static Class, entry: Entry, cell: &AtomicU64) -> JResult<Option<Jump>> {
    class_wait::initialize(t, class, (entry, metadata::low_address(cell)))
}

/// The address of a word that holds a constant for as long as `from` lives.
fn constant_word(t: &mut Thread, from: &'static Class, index: u16) -> JResult<u64> {
    let root = match from.file.pool.get(index) {
        Constant::String { .. } => resolve::string(t, from, index)?,
        Constant::Class { .. } => return resolve::class(t, from, index).map(mirror_word),
        _ => invoke::constant_root(t, from, index)?,
    };
    let Some(boxed) = root.get(t).filter(|_| from.file.pool.loaded_kind(index) != Kind::Reference) else {
        return Ok(root.address() as u64);
    };
    let bits = boxed.class().field_named("value").expect("a box").load(t, boxed)?.into_bits();
    Ok(metadata::low_address(from.arena.place(bits, 0).or_throw(t)?).into())
}

fn linked_call(t: &mut Thread, from: &Class, linked: invoke::Linked) -> JResult<u64> {
    let appendix = linked.appendix.map_or(std::ptr::from_ref(&NO_APPENDIX).expose_provenance(), Root::address);
    let call = LinkedCall { cell: linked.method.cell_address() as usize, appendix };
    Ok(metadata::low_address(from.arena.place(call, 0).or_throw(t)?).into())
}

fn narrow(offset: u32) -> u8 {
    u8::try_from(offset).expect("a field near the start of its object")
}

fn handle_link(t: &mut Thread) -> JResult<HandleLink> {
    known_class!(t, "java/lang/invoke/LambdaForm")?;
    known_class!(t, "java/lang/invoke/MemberName")?;
    let &invoke::Offsets { form, vmentry, vmtarget, vmindex, clazz } = invoke::offsets();
    let [form, entry, target, index, class] = [form, vmentry, vmtarget, vmindex, clazz].map(narrow);
    Ok(HandleLink { form, entry, target, index, class })
}

/// Carries out `Entry::Execute`.
pub(super) fn execute(t: &mut Thread, frame: &Frame, cell: &'static AtomicU64) -> JResult<Next> {
    let (method, _, insn) = instruction(frame);
    match insn {
        Insn::CheckCast(index) | Insn::InstanceOf(index) => {
            let class = resolve::class(t, method.class, index)?;
            // SAFETY: the cell of a cast is the link at the start of its type record.
            link_cast(unsafe { type_record(metadata::low_address(cell)) }, class);
            let object = t.handle(frame.operand_from_top(1) as usize).expect("null needs no class");
            let is_instance = object.is_instance_of(class);
            if !is_instance && matches!(insn, Insn::CheckCast(_)) {
                return Err(t.throw_class_cast(object.class(), class));
            }
            Ok(is_instance.into())
        }
        _ => access_field(t, frame, &insn, cell),
    }
}

fn access_field(t: &mut Thread, frame: &Frame, insn: &Insn, cell: &AtomicU64) -> JResult<Next> {
    let method = frame.code.method;
    let (index, access) = field_access(insn).expect("a field instruction");
    let field = resolve::field_for(t, method, index, access)?;
    if access.is_static {
        if let Some(jump) = initialize(t, field.class, Entry::Execute, cell)? {
            return Ok(Next::Jump(jump));
        }
        field.note_static_access(t, access.is_store)?;
    }
    // Code that goes through a cell has no fence after its store.
    if let Some(known) = known_field(method, field).filter(|known| !(known.volatile && access.is_store)) {
        cell.store(known.place, Release);
    }
    let kind = field.field_type().kind();
    let value_slots = if access.is_store { kind.slots() as u16 } else { 0 };
    let holder = match access.is_static {
        true => field.class.mirror(),
        false => t.handle(frame.operand_from_top(value_slots + 1) as usize).ok_or_else(|| t.throw_null_pointer())?,
    };
    if !access.is_store {
        return field.load(t, holder).map(Next::from);
    }
    let value = Value::from_bits(t, kind, frame.operand_from_top(value_slots));
    field.store(t, holder, value).map(Next::from)
}
