//! What constants, field instructions and calls are linked to, as far as that is known without running anything.

use classfile::bytecode::{self, Insn};
use classfile::{Constant as Entry, FieldType, MethodDescriptor};
use optimizer::interface::{CallSite, Constant, Dispatch, MethodId, ObjectId};

use super::{Compilation, describe, read};
use crate::invoke::{self, Linked, Linker};
use crate::jit::{method_at, method_id};
use crate::resolve::{self, FieldAccess};
use crate::{Class, Field, Method, foreign};

fn instruction(method: &'static Method, bci: u32) -> Option<Insn<'static>> {
    Some(bytecode::decode(&method.code()?.bytecode, bci).0)
}

/// The descriptor that the call at `bci` names.
pub(in crate::jit) fn descriptor(method: &'static Method, bci: u32) -> MethodDescriptor<'static> {
    let pool = &method.class.file.pool;
    MethodDescriptor(match instruction(method, bci) {
        Some(Insn::Invoke(_, index)) => pool.member_ref(index).descriptor,
        Some(Insn::InvokeDynamic(index)) => pool.dynamic_ref(index).descriptor,
        other => unreachable!("{other:?} is no call"),
    })
}

pub(in crate::jit) fn field(method: &'static Method, bci: u32) -> Option<&'static Field> {
    let (index, is_static, is_store) = match instruction(method, bci)? {
        Insn::GetStatic(index) => (index, true, false),
        Insn::PutStatic(index) => (index, true, true),
        Insn::GetField(index) => (index, false, false),
        Insn::PutField(index) => (index, false, true),
        _ => return None,
    };
    resolve::peek_field_for(method, index, FieldAccess { is_static, is_store })
}

impl Compilation<'_> {
    pub(super) fn pool_constant(&self, class: &'static Class, index: u16) -> Option<Constant> {
        Some(match class.file.pool.get(index) {
            Entry::Integer(value) => Constant::Int(value),
            Entry::Long(value) => Constant::Long(value),
            Entry::Float(value) => Constant::Float(value),
            Entry::Double(value) => Constant::Double(value),
            Entry::Class { .. } => {
                let named = resolve::peek_class(class, index)?;
                Constant::Object(self.in_vm(|t, objects| objects.intern(t, named.mirror())))
            }
            Entry::String { .. } => {
                // Interning a string runs no Java code, and no program can tell when it happened.
                let root =
                    self.in_vm(|t, _| resolve::string(t, class, index).map_err(|thrown| t.catch(thrown)).ok())?;
                Constant::Object(self.rooted(root)?)
            }
            Entry::Dynamic { .. } if !FieldType::new(class.file.pool.dynamic_ref(index).descriptor).is_reference() => {
                let root = invoke::peek_constant(class, index)?;
                self.in_vm(|t, objects| {
                    let boxed = root.get(t)?;
                    let slot = boxed.class().field_named("value")?.slot;
                    Some(read(t, objects, boxed, slot.offset, slot.storage.into()))
                })?
            }
            _ => self.rooted(invoke::peek_constant(class, index)?).map_or(Constant::Null, Constant::Object),
        })
    }

    pub(super) fn call(&self, caller: &'static Method, bci: u32) -> Option<CallSite> {
        let Linked { method, appendix } = match instruction(caller, bci)? {
            Insn::InvokeDynamic(_) => invoke::peek_call_site(caller, bci)?,
            Insn::Invoke(kind, index) => {
                let call = resolve::peek_call(caller.class, index, kind)?;
                if !call.method.is_signature_polymorphic() || describe::linker(call.method).is_some() {
                    return Some(CallSite {
                        method: method_id(call.method),
                        dispatch: describe::dispatch(call.dispatch),
                        appendix: None,
                        receiver_check: call.receiver_check.map(Class::id),
                    });
                }
                invoke::peek_polymorphic(caller.class, index)?
            }
            _ => return None,
        };
        let appendix = appendix.and_then(|root| self.rooted(root));
        Some(CallSite { method: method_id(method), dispatch: Dispatch::Direct, appendix, receiver_check: None })
    }

    pub(super) fn linked_method(&self, linker: Linker, object: ObjectId) -> Option<(MethodId, Dispatch)> {
        if linker == Linker::Native {
            return self.in_vm(|t, objects| {
                let target = MethodId(objects.get(object).handle.get::<u64>(foreign::downcall_target_offset()) as u32);
                objects.need(t, method_at(target).class);
                Some((target, Dispatch::Direct))
            });
        }
        let offsets = invoke::offsets();
        let (cell, index) = self.in_vm(|t, objects| {
            let mut member = objects.get(object).handle;
            if linker == Linker::InvokeBasic {
                member = t.get_ref(t.get_ref(member, offsets.form)?, offsets.vmentry)?;
            }
            objects.need(t, invoke::member_name::target(member)?.class);
            Some((member.get::<u64>(offsets.vmtarget) as u32, member.get::<u64>(offsets.vmindex) as u32))
        })?;
        let dispatch = match linker {
            _ if (index as i32) < 0 => Dispatch::Direct,
            Linker::Virtual => Dispatch::Virtual(index),
            Linker::Interface => Dispatch::Interface(index),
            _ => Dispatch::Direct,
        };
        (cell != 0).then_some((MethodId(cell), dispatch))
    }
}
