//! Branches, switches and `athrow`. All operands are in their slots at a jump.

use asm::Label;
use classfile::Kind;
use classfile::bytecode::{self, Condition, Insn, Switch};

use super::compiler::{Compiler, address};
use super::masm::{Callee, MacroAssembler, Operand, Test};
use super::records::{BranchRecord, TypeRecord};
use crate::abi::{Entry, Helper};

/// A search compares this many keys one by one.
const LINEAR_CASES: usize = 4;

impl<M: MacroAssembler> Compiler<'_, M> {
    fn label_of(&mut self, target: u32) -> Label {
        self.targets.reach(target, self.depth())
    }

    pub(super) fn goto(&mut self, target: u32) {
        self.spill_all();
        let label = self.label_of(target);
        self.masm.jump(label);
    }

    fn branch(&mut self, test: Test, target: u32, record: Option<u32>) {
        self.spill_all();
        let label = self.label_of(target);
        self.masm.branch(test, label, record);
        self.free = M::INT_POOL | M::FLOAT_POOL;
    }

    fn branch_record(&mut self) -> Option<u32> {
        self.settings.profiling.then(|| self.record::<BranchRecord>(1))
    }

    pub(super) fn branch_on_zero(&mut self, kind: Kind, condition: Condition, target: u32) {
        let left = self.pop(kind);
        let record = self.branch_record();
        self.branch(Test { kind, condition, left, right: Operand::Const(0), unordered: 0 }, target, record);
        if kind == Kind::Reference && condition == Condition::Eq {
            self.note_non_null(left);
        }
    }

    pub(super) fn branch_on_pair(&mut self, kind: Kind, condition: Condition, unordered: i8, target: u32) {
        let (right, left) = (self.pop(kind), self.pop(kind));
        let record = self.branch_record();
        self.branch(Test { kind, condition, left, right, unordered }, target, record);
    }

    pub(super) fn branch_on_references(&mut self, condition: Condition, target: u32) {
        if !self.settings.values {
            return self.branch_on_pair(Kind::Reference, condition, 0, target);
        }
        let (right, left) = (self.pop(Kind::Reference), self.pop(Kind::Reference));
        let counts = self.record::<(BranchRecord, TypeRecord)>(1);
        let classes = address(counts + size_of::<BranchRecord>() as u32);
        self.call(Callee::Helper(Helper::Same), &[(Kind::Reference, left), (Kind::Reference, right), classes]);
        let test =
            Test { kind: Kind::Int, condition, left: Operand::Reg(M::RESULT), right: Operand::Const(1), unordered: 0 };
        self.branch(test, target, self.settings.profiling.then_some(counts));
    }

    pub(super) fn compare(&mut self, kind: Kind, unordered: i8, bytecode: &[u8]) {
        if !self.request.resumable
            && self.targets.at(self.next_bci).is_none()
            && let (Insn::If(condition, target), after) = bytecode::decode(bytecode, self.next_bci)
        {
            (self.bci, self.next_bci) = (self.next_bci, after);
            return self.branch_on_pair(kind, condition, unordered, target);
        }
        let (right, left) = (self.pop(kind), self.pop(kind));
        self.masm.compare(Test { kind, condition: Condition::Eq, left, right, unordered });
        self.release(left);
        self.release(right);
        self.push_result(Kind::Int);
    }

    pub(super) fn switch(&mut self, switch: Switch) {
        let key = Operand::Reg(self.pop_register(Kind::Int));
        self.spill_all();
        let targets = switch.cases().map(|(_, target)| target).chain([switch.default]);
        let labels: Vec<Label> = targets.map(|target| self.label_of(target)).collect();
        let counters = self.settings.profiling.then(|| self.record::<u32>(labels.len()));
        if let Some(low) = switch.low {
            return self.masm.jump_table(key, low, &labels, counters);
        }
        let counter = |case: usize| counters.map(|first| first + 4 * case as u32);
        let cases: Vec<_> =
            switch.cases().enumerate().map(|(case, (value, _))| (value, labels[case], counter(case))).collect();
        self.search(key, &cases, (labels[cases.len()], counter(cases.len())));
    }

    fn search(&mut self, key: Operand, cases: &[(i32, Label, Option<u32>)], default: (Label, Option<u32>)) {
        let test = |condition, value: i32| Test {
            kind: Kind::Int,
            condition,
            left: key,
            right: Operand::Const(value.into()),
            unordered: 0,
        };
        if cases.len() > LINEAR_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let upper_half = self.masm.new_label();
            self.masm.branch(test(Condition::Ge, high[0].0), upper_half, None);
            self.search(key, low, default);
            self.masm.bind(upper_half);
            return self.search(key, high, default);
        }
        for &(value, target, counter) in cases {
            self.masm.counted_case(test(Condition::Eq, value), target, counter);
        }
        if let Some(counter) = default.1 {
            self.masm.count(counter);
        }
        self.masm.jump(default.0);
    }

    pub(super) fn throw(&mut self) {
        let exception = self.pop(Kind::Reference);
        self.stack.clear();
        self.call(Callee::Entry(Entry::Throw), &[(Kind::Reference, exception)]);
    }
}
