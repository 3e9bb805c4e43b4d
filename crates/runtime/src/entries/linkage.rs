//! Resolves instructions of baseline code when they first run, and fills their data cells and links.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use classfile::bytecode::{Insn, InvokeKind};
use classfile::{Constant, Kind};
use codegen::abi::Entry;
use codegen::baseline::records::{HandleLink, LinkedCall};
use layout::{Bits, LowId, ObjectWord};
use model::resolve::FieldAccess;
use model::{Class, ClassVersion};

use crate::baseline::links::{
    Polymorphic, is_ready, known_field, link_cast, link_dispatch, mirror_word, new_object_id, polymorphic, type_record,
};
use crate::classes::resolve;
use crate::entries::{Next, class_wait};
use crate::frames::{Frame, Jump};
use crate::object::handle::Mirrored;
use crate::thread::exceptions::OrThrow;
use crate::thread::java_value::IntoBits;
use crate::{Handle, JResult, Thread, Value, foreign, invoke, known_class};

/// The appendix of a linked call that has none.
static NO_APPENDIX: ObjectWord = ObjectWord::null();

fn instruction<'s>(frame: &Frame<'s>) -> Insn<'s> {
    frame.code.body().instruction(frame.bci()).expect("a method with bytecode")
}

/// A reference on the operand stack of the frame's instruction, `count` slots below the top.
///
/// # Safety
/// The instruction must take a reference there.
unsafe fn operand<'s>(t: &Thread<'s>, frame: &Frame, count: u16) -> Option<Handle<'s>> {
    // SAFETY: the frame's map lists the slot, so it is current.
    unsafe { t.object_in(frame.operand_from_top(count)) }
}

/// Carries out `Entry::Resolve`. The cell stays zero while a class is still being initialized.
pub(super) fn resolve(t: &mut Thread, frame: &Frame, cell: &AtomicU64) -> JResult<Next> {
    let (body, method, insn) = (frame.code.body(), frame.method(), instruction(frame));
    let from = body.version();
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
                return Ok(Bits(new_object_id(class)).into());
            }
            new_object_id(class)
        }
        Insn::NewReferenceArray(index) => {
            new_object_id(resolve::class(t, from, index).and_then(|element| t.array_class(element))?)
        }
        Insn::NewMultiArray(index, _) => new_object_id(resolve::class(t, from, index)?),
        Insn::InvokeDynamic(index) => {
            let linked = invoke::link_call_site(t, body, frame.bci(), index)?;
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
                    if let Some(jump) = initialize(t, call.method.class(), Entry::Resolve, cell)? {
                        return Ok(Next::Jump(jump));
                    }
                    if !is_ready(method, call.method.class()) {
                        return Ok(Next::Return(Bits(call.method.id().0.into())));
                    }
                    call.method.id().0.into()
                }
                None if kind == InvokeKind::Special && !from.class().is_interface() => call.method.id().0.into(),
                None => {
                    // SAFETY: the cell of a dispatched call is the link at the start of its type record.
                    link_dispatch(unsafe { type_record(LowId::of(cell)) }, &call);
                    return Ok(Bits(cell.load(Relaxed)).into());
                }
            }
        }
        _ => unreachable!("{insn:?} has no data cell"),
    };
    cell.store(value, Release);
    Ok(Bits(value).into())
}

/// The jump unmounts a virtual thread, which will call `entry` for the cell again.
fn initialize(t: &mut Thread, class: &Class, entry: Entry, cell: &AtomicU64) -> JResult<Option<Jump>> {
    class_wait::initialize(t, class, (entry, LowId::of(cell).0))
}

/// The id of a word that holds a constant for as long as `from` lives.
fn constant_word(t: &mut Thread, from: &ClassVersion, index: u16) -> JResult<u64> {
    let root = match from.pool().get(index) {
        Constant::String { .. } => resolve::string(t, from, index)?,
        Constant::Class { .. } => return resolve::class(t, from, index).map(mirror_word),
        _ => invoke::constant_root(t, from, index)?,
    };
    let Some(boxed) = t.load_root(root).filter(|_| from.pool().loaded_kind(index) != Kind::Reference) else {
        return Ok(LowId::of(root).0.into());
    };
    let bits = t.load_field(boxed.class().field_named("value").expect("a box"), boxed)?.into_bits();
    Ok(LowId::of(from.arena().place(bits, 0).or_throw(t)?).0.into())
}

fn linked_call(t: &mut Thread, from: &ClassVersion, linked: invoke::Linked) -> JResult<u64> {
    let appendix = linked.appendix.unwrap_or(&NO_APPENDIX).as_ptr().expose_provenance();
    let call = LinkedCall { cell: linked.method.id().0 as usize, appendix };
    Ok(LowId::of(from.arena().place(call, 0).or_throw(t)?).0.into())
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
pub(super) fn execute(t: &mut Thread, frame: &Frame, cell: &AtomicU64) -> JResult<Next> {
    let insn = instruction(frame);
    match insn {
        Insn::CheckCast(index) | Insn::InstanceOf(index) => {
            let class = resolve::class(t, frame.code.body().version(), index)?;
            // SAFETY: the cell of a cast is the link at the start of its type record.
            link_cast(unsafe { type_record(LowId::of(cell)) }, class);
            // SAFETY: a cast takes a reference.
            let object = unsafe { operand(t, frame, 1) }.expect("null needs no class");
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
    let method = frame.method();
    let (index, access) = FieldAccess::of(insn).expect("a field instruction");
    let field = resolve::field_for(t, frame.code.body(), index, access)?;
    if access.is_static {
        if let Some(jump) = initialize(t, field.class(), Entry::Execute, cell)? {
            return Ok(Next::Jump(jump));
        }
        t.note_static_access(field, access.is_store)?;
    }
    // Code that goes through a cell has no fence after its store.
    if let Some(known) = known_field(method, field).filter(|known| !(known.volatile && access.is_store)) {
        cell.store(known.place, Release);
    }
    let kind = field.field_type().kind();
    let value_slots = if access.is_store { kind.slots() as u16 } else { 0 };
    let holder = match access.is_static {
        true => field.class().mirror(),
        // SAFETY: the holder lies below any value.
        false => unsafe { operand(t, frame, value_slots + 1) }.ok_or_else(|| t.throw_null_pointer())?,
    };
    if !access.is_store {
        return t.load_field(field, holder).map(Next::from);
    }
    // SAFETY: the top of the stack is a value of the field's kind.
    let value = unsafe { Value::from_bits(t, kind, frame.operand_from_top(value_slots)) };
    t.store_field(field, holder, value).map(Next::from)
}
