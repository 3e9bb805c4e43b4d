//! Calls: finding what they call, and making those that are not inlined.

use classfile::bytecode::{self, Insn, InvokeKind};
use classfile::{Access as Flags, FieldType, Name};
use layout::hub::{self, flags};
use smallvec::SmallVec;

use super::{Builder, Path, Step, Stop, finished, refusals};
use crate::emit::Test;
use crate::interface::{Constant, Dispatch};
use crate::ir::*;
use crate::remarks::Inlining;

pub(super) type Exits = Vec<(Path, Node)>;

/// A call that is about to be made. Its operands are still on the stack.
#[derive(Clone)]
pub struct Invocation {
    pub method: MethodId,
    /// One for each parameter, the receiver first. A receiver is cast to not null.
    pub arguments: SmallVec<[Node; 8]>,
    /// How many operand slots the instruction pops.
    pub(super) slots: usize,
    /// The type of the instruction's result. A method handle's target may declare another.
    pub(super) result: Kind,
}

impl Builder<'_> {
    pub(super) fn parse_invoke(&mut self, next: u32) -> Step {
        let (caller, bci) = self.place();
        let site = self.resolved(self.env.call_site(caller, bci))?;
        let has_receiver = match bytecode::decode(&self.scope().code.bytecode, bci).0 {
            Insn::Invoke(kind, _) => kind != InvokeKind::Static,
            _ => false,
        };
        let descriptor = self.env.call_descriptor(caller, bci);
        let slots = descriptor.parameter_slots() + usize::from(has_receiver);
        let operands = &self.path.frame.values[self.path.frame.values.len() - slots..];
        let mut arguments: SmallVec<_> = operands.iter().copied().filter(|&operand| operand != Node::NONE).collect();
        arguments.extend(site.appendix.map(|appendix| self.constant(Constant::Object(appendix))));
        if has_receiver {
            arguments[0] = self.non_null(arguments[0])?;
        }
        let result = descriptor.result().map_or(Kind::Void, |result| result.kind().into());
        let invocation = Invocation { method: site.method, arguments, slots, result };
        let mut exits = Vec::new();
        let invoke = |builder: &mut Self, call, exits: &mut Exits| {
            builder.invoke(call, site.dispatch, site.receiver_check, exits)
        };
        finished(self.specialize_on_species(invocation, &mut exits, &invoke))?;
        let constructed = self.constructed.take();
        self.finish_with(slots, exits)?;
        if let Some(object) = constructed {
            self.scope_mut().bci = next;
            self.merge_forks()?;
            self.checkpoint();
            self.effect(Op::Publish, &[object]);
        }
        Ok(())
    }

    fn invoke(
        &mut self,
        invocation: Invocation,
        dispatch: Dispatch,
        receiver_check: Option<layout::ClassId>,
        exits: &mut Exits,
    ) -> Step {
        if dispatch != Dispatch::Direct {
            return self.invoke_virtual(invocation, dispatch, receiver_check, exits);
        }
        if let Some(interface) = receiver_check {
            self.check_receiver(invocation.arguments[0], interface)?;
        }
        let info = self.env.method(invocation.method);
        if info.access.contains(Flags::STATIC) {
            self.initialize(info.holder)?;
        }
        self.invoke_direct(invocation, exits)
    }

    pub(super) fn check_receiver(&mut self, receiver: Node, interface: layout::ClassId) -> Step {
        let test = self.instance_test(receiver, interface);
        self.guard(test, Reason::Unhandled).map(drop)
    }

    /// Adds the paths on which the call returns to `exits`. The call's operands are still on their stacks.
    pub(super) fn invoke_direct(&mut self, invocation: Invocation, exits: &mut Exits) -> Step {
        let info = self.env.method(invocation.method);
        if let Some(linker) = self.env.linker(invocation.method) {
            if let Some((target, dispatch)) = self.link(linker, &invocation)? {
                return self.invoke(target, dispatch, None, exits);
            }
            let result = self.call_through(linker, &invocation)?;
            exits.push((self.suspend(), result));
            return Ok(());
        }
        if info.name == Name::INIT && info.holder == self.cx.object_class {
            self.register_finalizer(&invocation)?;
            exits.push((self.suspend(), Node::NONE));
            return Ok(());
        }
        if let Some(intrinsic) = (self.library.intrinsic)(self.env, invocation.method) {
            self.cx.remarks.declined.set(None);
            match intrinsic(self, &invocation) {
                Ok(result) => {
                    self.trace_inlining(invocation.method, Inlining::Intrinsic);
                    exits.push((self.suspend(), result));
                    return Ok(());
                }
                Err(Stop::Decline) => {}
                Err(stop) => return Err(stop),
            }
        }
        self.inline_or_call(&invocation, exits)
    }

    fn inline_or_call(&mut self, invocation: &Invocation, exits: &mut Exits) -> Step {
        match (self.library.fallback_remark)(self, invocation.method) {
            Some(remark) => self.remarking(remark, |builder| builder.follow_plan(invocation, exits)),
            None => self.follow_plan(invocation, exits),
        }
    }

    fn follow_plan(&mut self, invocation: &Invocation, exits: &mut Exits) -> Step {
        let mut plan = self.inlining_plan(invocation);
        if matches!(plan, Err(refusals::TOO_COLD)) && self.path.frequency < 1.0 && self.is_worth_watching(invocation) {
            if self.may_speculate(Reason::BusyCall) {
                self.watch_rare_call()?;
            } else {
                // The whole path is busy, with the calls inside this one and after it.
                self.path.frequency = 1.0;
                plan = self.inlining_plan(invocation);
            }
        }
        match plan {
            Ok(map) => {
                self.trace_inlining(invocation.method, Inlining::Inlined);
                self.inline(invocation, map, exits)?;
            }
            Err(reason) => {
                let result = self.call_because(invocation.method, reason, |builder| {
                    builder.call_lending(invocation, None)?.map_or_else(|| builder.call_method(invocation), Ok)
                })?;
                exits.push((self.suspend(), result));
            }
        }
        self.constructed = self.constructed_by(invocation);
        Ok(())
    }

    /// The object whose outermost constructor this is, if its end matters.
    fn constructed_by(&self, invocation: &Invocation) -> Option<Node> {
        let info = self.env.method(invocation.method);
        let matters = self.cx.target.reorders_stores || self.cx.is_value_class(info.holder);
        if info.name != Name::INIT || !matters {
            return None;
        }
        let object = self.graph.uncast(*invocation.arguments.first()?);
        let is_chained = self.scope().info.name == Name::INIT && self.scope().receiver == object;
        (!is_chained).then_some(object)
    }

    /// For an intrinsic: does what the call would have done without it.
    pub fn invoke_original(&mut self, invocation: &Invocation) -> Step<Node> {
        let mut exits = Vec::new();
        finished(self.inline_or_call(invocation, &mut exits))?;
        self.merge_exits(exits)
    }

    /// What `Object`'s constructor does.
    fn register_finalizer(&mut self, invocation: &Invocation) -> Step {
        let object = invocation.arguments[0];
        let stamp = self.known(object).object();
        let class = stamp.class.unwrap_or(self.scope().info.holder);
        let has_finalizer = self.env.class(class).has(flags::HAS_FINALIZER);
        if !has_finalizer && (stamp.exact || self.env.assume_no_finalizer(class)) {
            return Ok(());
        }
        let hub = self.hub_of(object);
        let hub_flags = self.load_fixed(Access::I32, hub, hub::FLAGS_OFFSET);
        let test = Test::is_true(self.binary_with(BinaryOp::And, hub_flags, flags::HAS_FINALIZER.into()));
        let target = CallTarget::Runtime(RuntimeCall::RegisterFinalizer);
        let register = |builder: &mut Self| builder.emit_call(invocation, target, &[object]);
        self.choose(test, 0.01, register, |_| Ok(Node::NONE)).map(drop)
    }

    /// Calls the method without inlining it.
    pub fn call_method(&mut self, invocation: &Invocation) -> Step<Node> {
        self.emit_call(invocation, CallTarget::Method(invocation.method), &invocation.arguments)
    }

    /// Makes a call that stands for the whole instruction: what it returns or throws is the instruction's outcome.
    pub fn emit_call(&mut self, invocation: &Invocation, target: CallTarget, inputs: &[Node]) -> Step<Node> {
        self.prepare_escape();
        let height = self.path.frame.values.len() - invocation.slots;
        let operands: SmallVec<[Node; 8]> = self.path.frame.values.drain(height..).collect();
        let state = self.frame_state(Resume::During);
        let on_exception = self.on_exception();
        let stamp = self.result_stamp(invocation);
        let call = self.call(Call { target, on_exception, writes: Alias::ANY }, invocation.result, stamp, inputs);
        self.graph.set_state(call, Some(state));
        self.note_effects(call);
        if on_exception == OnException::Catch {
            self.add_landing_pad()?;
        }
        self.path.frame.values.extend_from_slice(&operands);
        Ok(if invocation.result == Kind::Void { Node::NONE } else { call })
    }

    fn result_stamp(&self, invocation: &Invocation) -> Stamp {
        match (invocation.result, self.env.method(invocation.method).descriptor.result()) {
            (Kind::Int, Some(FieldType::Boolean)) => Stamp::BOOLEAN,
            (Kind::Int, Some(FieldType::Byte)) => Access::I8.stamp(),
            (Kind::Int, Some(FieldType::Char)) => Access::U16.stamp(),
            (Kind::Int, Some(FieldType::Short)) => Access::I16.stamp(),
            (Kind::Ref, _) => Stamp::Object(self.cx.declared(self.env.signature_class(invocation.method, None))),
            _ => Stamp::Any,
        }
    }
}
