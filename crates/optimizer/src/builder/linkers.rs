//! The method handle primitives: seen through where the target is a constant, and else calls through its cell.

use classfile::Access as Flags;
use layout::hub;

use super::{Builder, Invocation, Step, refusals};
use crate::emit::Test;
use crate::interface::{Dispatch, Linker};
use crate::ir::*;
use crate::remarks::Inlining;

impl Builder<'_> {
    /// The call that a method handle primitive makes, if its target is a constant.
    pub(super) fn link(&mut self, linker: Linker, invocation: &Invocation) -> Step<Option<(Invocation, Dispatch)>> {
        let mut arguments = invocation.arguments.clone();
        let handle = if linker != Linker::InvokeBasic { arguments.pop() } else { arguments.first().copied() };
        let handle = handle.and_then(|handle| self.graph.as_object(self.graph.uncast(handle)));
        let target = handle.and_then(|handle| self.env.linker_target(invocation.method, handle));
        let Some((method, dispatch)) = target else { return Ok(None) };

        // The handle's own code has checked the arguments, but in erased form.
        let info = self.env.method(method);
        let first = usize::from(!info.access.contains(Flags::STATIC));
        if first == 1 {
            let receiver = self.non_null(arguments[0])?;
            let declared = self.cx.declared(Some(info.holder));
            arguments[0] = self.cast_here(receiver, Stamp::Object(declared));
        }
        for (index, argument) in arguments[first..].iter_mut().enumerate() {
            if self.graph.kind(*argument) == Kind::Ref && *argument != Node::NULL {
                let declared = self.cx.declared(self.env.signature_class(method, Some(index)));
                *argument = self.cast_to(*argument, Stamp::Object(declared));
            }
        }
        Ok(Some((Invocation { method, arguments, ..*invocation }, dispatch)))
    }

    /// Calls whatever the handle or member name leads to.
    pub(super) fn call_through(&mut self, linker: Linker, invocation: &Invocation) -> Step<Node> {
        self.resolved(self.env.boot_class("java/lang/invoke/LambdaForm"))?;
        let offsets = self.env.linker_offsets();
        let read = |builder: &mut Self, access: Access, object: Node, offset: u32| {
            let stamp = if access == Access::Reference { Stamp::NON_NULL } else { Stamp::Any };
            builder.load(Mem::new(access, offset, Alias::ANY), stamp, object, Node::NO_INDEX)
        };
        let mut arguments = invocation.arguments.clone();
        let member = if linker == Linker::InvokeBasic {
            let form = read(self, Access::Reference, arguments[0], offsets.form);
            read(self, Access::Reference, form, offsets.entry)
        } else {
            self.non_null(arguments.pop().expect("a member name"))?
        };
        if !matches!(linker, Linker::InvokeBasic | Linker::Static | Linker::Native { .. }) {
            arguments[0] = self.non_null(arguments[0])?;
        }
        let target = if let Linker::Native { target } = linker { target } else { offsets.target };
        let exact = |builder: &mut Self| Ok(read(builder, Access::I64, member, target));
        let cell = if matches!(linker, Linker::Virtual | Linker::Interface) {
            let (index, hub) = (read(self, Access::I64, member, offsets.index), self.hub_of(arguments[0]));
            let selected = |builder: &mut Self| {
                let index = builder.cast_here(index, Stamp::Range(0, i32::MAX.into()));
                let (table, start) = if linker == Linker::Virtual {
                    (hub, hub::vtable_offset(0))
                } else {
                    let mirror = read(builder, Access::Reference, member, offsets.class);
                    let interface = builder.load_fixed(Access::U32, mirror, hub::MIRROR_HUB_OFFSET);
                    (builder.interface_methods(hub, interface, false)?, 0)
                };
                Ok(builder.value(
                    Op::Load(Mem { shift: 2, ..Mem::immutable(Access::U32, start) }),
                    Kind::Long,
                    &[table, index],
                ))
            };
            self.choose(Test(Cond::Lt, index, Node::NO_INDEX), 0.1, exact, selected)?
        } else {
            exact(self)?
        };
        self.trace_inlining(invocation.method, Inlining::Refused(refusals::VARYING_HANDLE));
        arguments.push(cell);
        self.emit_call(invocation, CallTarget::Cell, &arguments)
    }
}
