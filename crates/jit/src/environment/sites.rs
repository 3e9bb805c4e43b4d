//! What constants, field instructions and calls are linked to, as far as that is known without running anything.

use classfile::bytecode::Insn;
use classfile::{Constant as Entry, FieldType, MethodDescriptor};
use model::resolve::{self as rules, FieldAccess};
use model::{Class, ClassVersion, Field, MethodBody};
use optimizer::interface::{CallSite, Constant, Dispatch, MethodId, ObjectId};
use runtime::classes::resolve;
use runtime::invoke::{Linked, Linker};
use runtime::{Mirrored, foreign, invoke};

use super::read;
use crate::environment::{Compilation, describe};
use crate::task::method_id;

/// The descriptor that the call at `bci` names.
pub(crate) fn descriptor(body: &MethodBody, bci: u32) -> MethodDescriptor<'_> {
    let pool = body.version().pool();
    let instruction = body.instruction(bci);
    MethodDescriptor(match instruction {
        Some(Insn::Invoke(_, index)) => pool.member_ref(index).descriptor,
        Some(Insn::InvokeDynamic(index)) => pool.dynamic_ref(index).descriptor,
        other => unreachable!("{other:?} is no call"),
    })
}

pub fn field(body: &MethodBody, bci: u32) -> Option<&Field> {
    let (index, access) = FieldAccess::of(&body.instruction(bci)?)?;
    rules::peek_field_for(body, index, access)
}

impl Compilation<'_, '_> {
    pub(crate) fn pool_constant(&self, from: &ClassVersion, index: u16) -> Option<Constant> {
        Some(match from.pool().get(index) {
            Entry::Integer(value) => Constant::Int(value),
            Entry::Long(value) => Constant::Long(value),
            Entry::Float(value) => Constant::Float(value),
            Entry::Double(value) => Constant::Double(value),
            Entry::Class { .. } => {
                let named = rules::peek_class(from, index)?;
                Constant::Object(self.in_vm(|t, objects| objects.intern(t, named.mirror())))
            }
            Entry::String { .. } => {
                // Interning a string runs no Java code, and no program can tell when it happened.
                let root = self.in_vm(|t, _| resolve::string(t, from, index).map_err(|thrown| t.catch(thrown)).ok())?;
                Constant::Object(self.rooted(root)?)
            }
            Entry::Dynamic { .. } if !FieldType::new(from.pool().dynamic_ref(index).descriptor).is_reference() => {
                let root = invoke::peek_constant(from, index)?;
                self.in_vm(|t, objects| {
                    let boxed = t.load_root(root)?;
                    let slot = boxed.class().field_named("value")?.slot;
                    Some(read(t, objects, boxed, slot.offset, slot.storage.into()))
                })?
            }
            _ => self.rooted(invoke::peek_constant(from, index)?).map_or(Constant::Null, Constant::Object),
        })
    }

    pub(crate) fn call_at(&self, caller: &MethodBody, bci: u32) -> Option<CallSite> {
        let Linked { method, appendix } = match caller.instruction(bci)? {
            Insn::InvokeDynamic(_) => invoke::peek_call_site(caller, bci)?,
            Insn::Invoke(kind, index) => {
                let call = rules::peek_call(caller.version(), index, kind)?;
                if !call.method.is_signature_polymorphic() || describe::linker(call.method).is_some() {
                    return Some(CallSite {
                        method: method_id(call.method),
                        dispatch: describe::dispatch(call.dispatch),
                        appendix: None,
                        receiver_check: call.receiver_check.map(Class::id),
                    });
                }
                invoke::peek_polymorphic(caller.version(), index)?
            }
            _ => return None,
        };
        let appendix = appendix.and_then(|root| self.rooted(root));
        Some(CallSite { method: method_id(method), dispatch: Dispatch::Direct, appendix, receiver_check: None })
    }

    pub(crate) fn linked_method(&self, linker: Linker, object: ObjectId) -> Option<(MethodId, Dispatch)> {
        if linker == Linker::Native {
            return self.in_vm(|t, objects| {
                let target = MethodId(objects.get(object).handle.get::<u64>(foreign::downcall_target_offset()) as u32);
                objects.need(t, self.names.method(target).class());
                Some((target, Dispatch::Direct))
            });
        }
        let offsets = invoke::offsets();
        let (cell, index) = self.in_vm(|t, objects| {
            let mut member = objects.get(object).handle;
            if linker == Linker::InvokeBasic {
                member = t.get_ref(t.get_ref(member, offsets.form)?, offsets.vmentry)?;
            }
            objects.need(t, invoke::member_name::target(member)?.class());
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
