//! The compiler's state, its walk over the bytecode, and the calls into the runtime that all instructions share.

use layout::thread::Hook;

use asm::Label;
use classfile::Code;
use classfile::Kind;
use classfile::bytecode::{self, Condition, Element, Insn};
use smallvec::SmallVec;

use super::item::Item;
use super::masm::{Address, Callee, MacroAssembler, Operand, Test};
use super::targets::Targets;
use super::{Compiled, Environment, Lock, Request, ResumePoint, Settings, Site};
use crate::abi::{BaselineFrame, Entry, Helper};

pub(super) type Arguments = SmallVec<[(Kind, Operand); 2]>;

/// A call that is emitted after the method's main code.
struct SlowPath {
    start: Label,
    entry: Entry,
    arguments: Arguments,
    bci: u16,
    depth: u16,
    rejoin: Option<Label>,
}

pub(super) struct Compiler<'a, M: MacroAssembler> {
    pub masm: M,
    pub request: &'a Request<'a>,
    pub settings: &'a Settings<M::Cpu>,
    pub environment: &'a mut dyn Environment,
    pub frame: BaselineFrame,
    pub targets: Targets,
    pub bci: u32,
    pub next_bci: u32,
    pub stack: Vec<Item>,
    /// Bit sets: the registers that no item holds, and the locals that are not null here and everywhere.
    pub free: u32,
    pub non_null_locals: u64,
    pub always_non_null: u64,
    pub sites: Vec<Site>,
    pub resume_points: Vec<ResumePoint>,
    slow_paths: Vec<SlowPath>,
}

impl<'a, M: MacroAssembler> Compiler<'a, M> {
    pub fn new(
        mut masm: M,
        request: &'a Request<'a>,
        settings: &'a Settings<M::Cpu>,
        environment: &'a mut dyn Environment,
    ) -> Self {
        let targets = request.code.map(|code| Targets::scan(code, || masm.new_label())).unwrap_or_default();
        let monitors = targets.monitor_enters + u16::from(request.lock != Lock::None);
        let monitors = monitors.max(targets.uses_monitors.into());
        let frame = match request.code {
            Some(code) => BaselineFrame { locals: code.max_locals, monitors, operands: code.max_stack },
            None => {
                let locals = request.descriptor.parameter_slots() as u16 + u16::from(!request.is_static);
                BaselineFrame { locals, monitors, operands: request.descriptor.result_slots() as u16 }
            }
        };
        let length = request.code.map_or(0, |code| code.bytecode.len());
        let always_non_null = u64::from(!request.is_static && !targets.stores_local_zero);
        Self {
            masm,
            request,
            settings,
            environment,
            frame,
            targets,
            bci: 0,
            next_bci: 0,
            stack: Vec::with_capacity(usize::from(frame.operands) + 1),
            free: M::INT_POOL | M::FLOAT_POOL,
            non_null_locals: always_non_null,
            always_non_null,
            sites: Vec::with_capacity(length / 3 + 4),
            resume_points: Vec::new(),
            slow_paths: Vec::with_capacity(length / 8 + 2),
        }
    }

    pub fn run(mut self) -> Compiled {
        let before_lock = self.prologue();
        let handlers = match self.request.code {
            Some(code) => self.body(code),
            None => {
                self.call_native();
                Vec::new()
            }
        };
        for path in std::mem::take(&mut self.slow_paths) {
            self.masm.bind(path.start);
            let offset = self.masm.call(Callee::Entry(path.entry), &path.arguments);
            self.sites.push(Site { offset, bci: path.bci, depth: path.depth });
            if let Some(rejoin) = path.rejoin {
                self.masm.jump(rejoin);
            }
        }
        self.resume_points.sort_unstable_by_key(|point| point.bci);
        let Self { masm, frame, sites, resume_points, .. } = self;
        Compiled { code: masm.finish(), frame, sites, handlers, resume_points, before_lock }
    }

    /// Returns the handlers' offsets.
    fn body(&mut self, code: &'a Code<'a>) -> Vec<u32> {
        let mut next = Some((0, 0));
        let mut handler_is_reached: SmallVec<[bool; 16]> = smallvec::smallvec![false; code.handlers.len()];
        while let Some((start, depth)) = next {
            self.reset_stack(depth);
            let end = self.straight_run(&code.bytecode, start);
            for (handler, is_reached) in code.handlers.iter().zip(&mut handler_is_reached) {
                if !*is_reached && handler.start < end && start < handler.end {
                    *is_reached = true;
                    self.targets.reach(handler.target, 1);
                }
            }
            next = self.targets.next_pending();
        }
        let offset = |handler: &classfile::Handler| self.masm.label_offset(self.targets.at(handler.target)?.label);
        code.handlers.iter().map(offset).map(Option::unwrap_or_default).collect()
    }

    /// Compiles from `start` until control leaves or meets compiled code. Returns where that is.
    fn straight_run(&mut self, bytecode: &'a [u8], start: u32) -> u32 {
        self.next_bci = start;
        loop {
            self.bci = self.next_bci;
            if !self.begin_instruction() {
                return self.bci;
            }
            let insn;
            (insn, self.next_bci) = bytecode::decode(bytecode, self.bci);
            if let Some(marks) = self.request.marks {
                self.hook(marks, &insn);
            }
            self.instruction(&insn, bytecode);
            if !insn.falls_through() {
                return self.next_bci;
            }
        }
    }

    /// Returns false if the instruction is compiled already.
    #[inline]
    fn begin_instruction(&mut self) -> bool {
        if let Some(target) = self.targets.at(self.bci) {
            let before = *target;
            target.is_compiled = true;
            self.spill_all();
            if before.is_compiled {
                self.masm.jump(before.label);
                return false;
            }
            self.reset_stack(self.depth());
            self.masm.bind(before.label);
            if before.is_loop_header {
                self.poll(Entry::LoopHeader, layout::method_cell::BACKEDGE_BUDGET_OFFSET, self.depth());
            }
        }
        if self.request.resumable {
            self.resume_point();
        }
        true
    }

    #[cold]
    fn resume_point(&mut self) {
        self.spill_all();
        self.reset_stack(self.depth());
        // Keeps the site apart from that of a call just before.
        self.masm.nop();
        let before = self.masm.offset();
        self.site(before, 0);
        self.resume_points.push(ResumePoint { bci: self.bci, before, after_call: 0 });
    }

    #[inline]
    #[cold]
    fn hook(&mut self, marks: u32, insn: &Insn) {
        let hook = if let Insn::Return(_) = insn { Hook::Return } else { Hook::Instruction };
        let (slow, rejoin) = self.detour(Entry::Hook, Arguments::new(), self.depth());
        self.masm.jump_if_hooked(marks + 1 + self.bci, hook, slow);
        self.masm.bind(rejoin);
    }

    fn instruction(&mut self, insn: &Insn<'a>, bytecode: &[u8]) {
        match *insn {
            Insn::Nop => {}
            Insn::NullConst => self.push(Kind::Reference, Operand::Const(0)),
            Insn::IntConst(value) => self.push(Kind::Int, Operand::Const(value.into())),
            Insn::LongConst(value) => self.push(Kind::Long, Operand::Const(value)),
            Insn::FloatConst(value) => self.push_float(value),
            Insn::DoubleConst(value) => self.push_double(value),
            Insn::Ldc(index) => self.constant(insn, index),
            Insn::Load(kind, local) => self.load_local(kind, local),
            Insn::Store(kind, local) => self.store_local(kind, local),
            Insn::Increment(local, by) => {
                let slot = self.overwrite_local(local);
                self.masm.increment(slot, by);
            }
            Insn::ArrayLoad(element) => self.array_load(element),
            Insn::ArrayStore(element) => self.array_store(element),
            Insn::Stack(op) => self.shuffle(op),
            Insn::Binary(op, kind) => self.binary(op, kind),
            Insn::Negate(kind) => self.negate(kind),
            Insn::Convert(from, to) => self.convert(from, to),
            Insn::Narrow(element) => self.narrow(element),
            Insn::Compare(kind, unordered) => self.compare(kind, unordered, bytecode),
            Insn::If(condition, target) => self.branch_on_zero(Kind::Int, condition, target),
            Insn::IfNull(condition, target) => self.branch_on_zero(Kind::Reference, condition, target),
            Insn::IfInts(condition, target) => self.branch_on_pair(Kind::Int, condition, 0, target),
            Insn::IfReferences(condition, target) => self.branch_on_references(condition, target),
            Insn::Goto(target) => self.goto(target),
            Insn::Jsr(_) | Insn::Ret(_) => unreachable!("linking inlines subroutines"),
            Insn::Switch(switch) => self.switch(switch),
            Insn::Return(_) => self.return_from_method(),
            Insn::GetStatic(index) => self.get_field(insn, index, true),
            Insn::GetField(index) => self.get_field(insn, index, false),
            Insn::PutStatic(index) => self.put_field(insn, index, true),
            Insn::PutField(index) => self.put_field(insn, index, false),
            Insn::Invoke(..) | Insn::InvokeDynamic(_) => self.invoke(insn),
            Insn::New(_) => self.new_instance(insn),
            Insn::NewArray(_) | Insn::NewReferenceArray(_) => self.new_array(insn),
            Insn::NewMultiArray(_, rank) => self.new_multi_array(insn, rank),
            Insn::ArrayLength => self.array_length(),
            Insn::Throw => self.throw(),
            Insn::CheckCast(_) => self.check_type(insn, Helper::Cast),
            Insn::InstanceOf(_) => self.check_type(insn, Helper::InstanceOf),
            Insn::MonitorEnter => self.monitor_enter(),
            Insn::MonitorExit => self.monitor_exit(),
        }
    }

    pub(super) fn site(&mut self, offset: u32, depth: u16) {
        self.sites.push(Site { offset, bci: self.bci as u16, depth });
    }

    /// Calls with the operands that remain on the stack alive. The arguments give up their registers.
    pub(super) fn call(&mut self, callee: Callee, arguments: &[(Kind, Operand)]) -> u32 {
        self.spill_for_call();
        let offset = self.masm.call(callee, arguments);
        self.site(offset, self.depth());
        self.free = M::INT_POOL | M::FLOAT_POOL;
        offset
    }

    /// The label of a call that throws.
    pub(super) fn throwing(&mut self, entry: Entry, arguments: Arguments) -> Label {
        let start = self.masm.new_label();
        self.slow_paths.push(SlowPath { start, entry, arguments, bci: self.bci as u16, depth: 0, rejoin: None });
        start
    }

    /// The labels of a call and of the place that it returns to. The operands must be in their slots.
    pub(super) fn detour(&mut self, entry: Entry, arguments: Arguments, depth: u16) -> (Label, Label) {
        let (start, rejoin) = (self.masm.new_label(), self.masm.new_label());
        self.slow_paths.push(SlowPath { start, entry, arguments, bci: self.bci as u16, depth, rejoin: Some(rejoin) });
        (start, rejoin)
    }

    pub(super) fn poll(&mut self, entry: Entry, budget_offset: u32, depth: u16) {
        let (slow, rejoin) = self.detour(entry, Arguments::new(), depth);
        let counts = self.settings.profiling && self.request.code.is_some();
        self.masm.poll(counts.then_some(self.request.cell + budget_offset), slow);
        self.masm.bind(rejoin);
    }

    pub(super) fn jump_if_zero(&mut self, kind: Kind, value: Operand, target: Label) {
        let test = Test { kind, condition: Condition::Eq, left: value, right: Operand::Const(0), unordered: 0 };
        self.masm.branch(test, target, None);
    }

    /// Throws unless `item`, whose value is now at `value`, is not null.
    pub(super) fn null_check(&mut self, item: Item, value: Operand) {
        if !item.is_non_null {
            let throw = self.throwing(Entry::ThrowNullPointer, Arguments::new());
            self.jump_if_zero(Kind::Reference, value, throw);
            self.note_non_null(item.at);
        }
    }

    /// The instruction's resolved value: a constant, or the result register after a look at a data cell.
    pub(super) fn resolve(&mut self, insn: &Insn) -> Operand {
        match self.environment.resolved(insn) {
            Some(value) => Operand::Const(value as i64),
            None => self.resolve_at_run_time(),
        }
    }

    pub(super) fn resolve_at_run_time(&mut self) -> Operand {
        let cell = self.environment.new_cell();
        self.read_cell(cell)
    }

    pub(super) fn read_cell(&mut self, cell: u32) -> Operand {
        if self.request.runs_once {
            self.call(Callee::Helper(Helper::ReadCell), &[address(cell)]);
        } else {
            self.spill_for_call();
            let (slow, rejoin) = self.detour(Entry::Resolve, smallvec::smallvec![address(cell)], self.depth());
            self.masm.read(Element::Long, M::RESULT, Address::Absolute(cell.into()));
            self.jump_if_zero(Kind::Long, Operand::Reg(M::RESULT), slow);
            self.masm.bind(rejoin);
        }
        Operand::Reg(M::RESULT)
    }

    pub(super) fn record<T>(&mut self, count: usize) -> u32 {
        self.environment.record(self.bci, (size_of::<T>() * count) as u32)
    }
}

/// An address in low memory, as an argument.
pub(super) fn address(address: u32) -> (Kind, Operand) {
    (Kind::Int, Operand::Const(address.into()))
}
