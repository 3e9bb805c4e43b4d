//! Entering, calling and leaving methods.

use layout::thread::Hook;

use std::mem::offset_of;

use classfile::bytecode::{Condition, Element, Insn, InvokeKind};
use classfile::{FieldType, Kind, MethodDescriptor};
use smallvec::SmallVec;

use super::compiler::{Arguments, Compiler, address};
use super::masm::{Address, Callee, MacroAssembler, Operand, Test};
use super::records::{LinkedCall, TypeRecord};
use super::{Call, FastPath, Lock, Site};
use crate::abi::{BaselineFrame, Entry, Helper, ordering};

impl<M: MacroAssembler> Compiler<'_, M> {
    /// Returns the offset at which the frame is complete and a synchronized method has yet to lock.
    pub(super) fn prologue(&mut self) -> u32 {
        let request = self.request;
        if let Some(path) = request.fast_path {
            self.fast_path(path);
        }
        let receiver = (!request.is_static).then_some(Kind::Reference);
        let parameters = receiver.into_iter().chain(request.descriptor.parameters().map(FieldType::kind));
        self.masm.enter(self.frame.size(), parameters);
        self.poll(Entry::MethodEntry, layout::method_cell::INVOCATION_BUDGET_OFFSET, Site::PROLOGUE);
        self.masm.complete_frame();
        let before_lock = self.masm.offset();
        if self.frame.monitors != 0 {
            self.masm.store(Kind::Long, self.frame.monitor_count(), Operand::Const(0));
        }
        let this = Operand::Slot(BaselineFrame::local(0));
        match request.lock {
            Lock::None => {}
            Lock::Receiver => self.call_in_prologue(Callee::Helper(Helper::Lock), &self.lock_arguments(this)),
            Lock::Mirror(mirror) => {
                let arguments = self.lock_arguments(Operand::Const(mirror as i64));
                self.call_in_prologue(Callee::Helper(Helper::Lock), &arguments);
            }
        }
        if request.registers_finalizer {
            self.call_in_prologue(Callee::Entry(Entry::RegisterFinalizer), &[(Kind::Reference, this)]);
        }
        before_lock
    }

    fn fast_path(&mut self, path: FastPath) {
        let Some(marks) = self.request.marks else { return self.masm.fast_path(path) };
        let skipped = self.masm.new_label();
        self.masm.jump_if_hooked(marks, Hook::Call, skipped);
        self.masm.fast_path(path);
        self.masm.bind(skipped);
    }

    fn call_in_prologue(&mut self, callee: Callee, arguments: &[(Kind, Operand)]) {
        let offset = self.masm.call(callee, arguments);
        self.site(offset, Site::PROLOGUE);
    }

    pub(super) fn call_native(&mut self) {
        let method = Operand::Const(self.request.method as i64);
        let locals = Operand::SlotAddress(BaselineFrame::local(0));
        self.call(Callee::Entry(Entry::CallNative), &[(Kind::Long, method), (Kind::Long, locals)]);
        if let Some(result) = self.request.descriptor.result() {
            self.push_result(result.kind());
        }
        self.return_from_method();
    }

    pub(super) fn return_from_method(&mut self) {
        let is_synchronized = self.request.lock != Lock::None;
        if self.targets.uses_monitors {
            let throw = self.throwing(Entry::UnbalancedReturn, Arguments::new());
            let (left, right) = (Operand::Slot(self.frame.monitor_count()), Operand::Const(is_synchronized.into()));
            let test = Test { kind: Kind::Int, condition: Condition::Ne, left, right, unordered: 0 };
            self.masm.branch(test, throw, None);
        }
        if is_synchronized {
            self.unlock(Operand::Slot(self.frame.monitor(0)));
        }
        if let Some(result) = self.request.descriptor.result() {
            let value = self.pop(result.kind());
            let value = self.narrowed(result.into(), value);
            self.masm.load(result.kind(), Self::result_register(result.kind()), value);
        }
        if self.request.is_constructor {
            self.masm.fence(ordering::PUBLICATION);
        }
        self.masm.leave();
    }

    pub(super) fn invoke(&mut self, insn: &Insn) {
        let (descriptor, has_receiver) = match *insn {
            Insn::Invoke(kind, index) => (self.request.pool.member_ref(index).descriptor, kind != InvokeKind::Static),
            Insn::InvokeDynamic(index) => (self.request.pool.dynamic_ref(index).descriptor, false),
            _ => unreachable!("not a call"),
        };
        let descriptor = MethodDescriptor(descriptor);
        let mut arguments: SmallVec<[(Kind, Operand); 8]> = SmallVec::new();
        let kinds =
            has_receiver.then_some(Kind::Reference).into_iter().chain(descriptor.parameters().map(FieldType::kind));
        kinds.for_each(|kind| arguments.push((kind, Operand::Const(0))));

        let record = self.observe_species(insn, &arguments);
        let return_offset = match self.environment.call(insn) {
            Call::Direct(cell) => {
                let cell = cell.map_or_else(|| self.resolve_at_run_time(), |cell| address(cell).1);
                self.pop_arguments(&mut arguments, has_receiver);
                self.call(Callee::Cell(cell), &arguments)
            }
            Call::Dispatch(dispatch) => {
                let record = record.unwrap_or_else(|| self.record::<TypeRecord>(1));
                if !self.environment.link(insn, record) {
                    self.read_cell(record);
                }
                self.pop_arguments(&mut arguments, false);
                if dispatch.takes_member_name() {
                    let (_, member) = arguments.pop().expect("a member name");
                    self.masm.load(Kind::Reference, M::RESULT, member);
                }
                self.call(Callee::Dispatch(dispatch, record), &arguments)
            }
            Call::Linked => {
                self.push_appendix(insn);
                arguments.push((Kind::Reference, Operand::Const(0)));
                self.pop_arguments(&mut arguments, has_receiver);
                self.call(Callee::Cell(Operand::Reg(M::RESULT)), &arguments)
            }
        };
        if let Some(point) = self.resume_points.last_mut() {
            point.after_call = return_offset;
        }
        if let Some(result) = descriptor.result() {
            self.push_result(result.kind());
        }
    }

    /// Records the species that a call into the Vector API is about, and gives the first of the call's records.
    fn observe_species(&mut self, insn: &Insn, arguments: &[(Kind, Operand)]) -> Option<u32> {
        let observed = self.environment.observed_arguments(insn).filter(|_| self.settings.profiling)?;
        let first = self.record::<TypeRecord>(1 + observed.len());
        for (place, number) in (1..).zip(observed) {
            self.spill_all();
            let slots: usize = arguments[number..].iter().map(|(kind, _)| 1 + usize::from(kind.is_wide())).sum();
            let object = (Kind::Reference, self.stack[self.stack.len() - slots].at);
            let record = address(first + place * size_of::<TypeRecord>() as u32);
            let method = (Kind::Long, Operand::Const(self.request.method as i64));
            self.call(Callee::Entry(Entry::ObserveSpecies), &[object, record, method]);
        }
        Some(first)
    }

    /// Links the call. Leaves the target's cell in `RESULT`, and the appendix above the operands, in a register.
    fn push_appendix(&mut self, insn: &Insn) {
        self.spill_for_call();
        if let linked @ Operand::Const(_) = self.resolve(insn) {
            self.masm.load(Kind::Long, M::RESULT, linked);
        }
        let appendix = self.allocate(Kind::Reference);
        self.masm.read(Element::Long, appendix, Address::Offset(M::RESULT, offset_of!(LinkedCall, appendix) as i32));
        self.masm.read(Element::Long, appendix, Address::Offset(appendix, 0));
        self.masm.read(Element::Long, M::RESULT, Address::Offset(M::RESULT, offset_of!(LinkedCall, cell) as i32));
        self.push(Kind::Reference, Operand::Reg(appendix));
    }

    fn pop_arguments(&mut self, arguments: &mut [(Kind, Operand)], check_receiver: bool) {
        for (index, (kind, value)) in arguments.iter_mut().enumerate().rev() {
            // The registers stay taken until the call, so `pop_item` might find none to change an item's class with.
            // Placing arguments copes with either class.
            if kind.is_wide() {
                self.stack.pop();
            }
            let item = self.stack.pop().expect("an argument");
            *value = item.at;
            if index == 0 && check_receiver {
                self.null_check(item, item.at);
            }
        }
    }
}
