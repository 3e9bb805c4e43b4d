//! What each instruction adds to the graph.

use classfile::bytecode::{self, Element, Insn};

use super::{Builder, Step, Stop};
use crate::Bailout;
use crate::emit::Test;
use crate::ir::*;

impl Builder<'_> {
    pub(super) fn parse_instruction(&mut self, insn: Insn, next: u32) -> Step {
        let result = match insn {
            Insn::Nop => Node::NONE,
            Insn::NullConst => Node::NULL,
            Insn::IntConst(value) => self.graph.int(value),
            Insn::LongConst(value) => self.graph.long(value),
            Insn::FloatConst(value) => self.graph.float(value),
            Insn::DoubleConst(value) => self.graph.double(value),
            Insn::Ldc(index) => {
                let constant = self.resolved(self.env.constant(self.scope().method, index))?;
                self.constant(constant)
            }
            Insn::Load(_, local) => self.path.frame.values[usize::from(local)],
            Insn::Store(kind, local) => {
                let value = self.pop(kind.slots());
                let slots = &mut self.path.frame.values[local.into()..][..kind.slots()];
                slots.copy_from_slice(&[value, Node::NONE][..kind.slots()]);
                Node::NONE
            }
            Insn::Increment(local, amount) => {
                let value = self.path.frame.values[usize::from(local)];
                self.path.frame.values[usize::from(local)] = self.binary_with(BinaryOp::Add, value, amount.into());
                Node::NONE
            }
            Insn::Stack(op) => {
                let ((popped, pushed), values) = (op.shuffle(), &mut self.path.frame.values);
                let base = values.len() - popped;
                pushed.iter().for_each(|&slot| values.push(values[base + slot]));
                values.drain(base..base + popped);
                Node::NONE
            }
            Insn::Binary(op, kind) => self.parse_binary(op, kind.into())?,
            Insn::Negate(kind) => {
                let value = self.pop(kind.slots());
                self.unary(UnaryOp::Neg, kind.into(), value)
            }
            Insn::Convert(from, to) => {
                let value = self.pop(from.slots());
                self.convert(value, to.into())
            }
            Insn::Narrow(element) => {
                let value = self.pop(1);
                self.narrow(access_of(element), value)
            }
            Insn::Compare(kind, unordered) => {
                // Otherwise the state for the branch after it would hold the result, which would have to be computed.
                self.checkpoint();
                let (y, x) = (self.pop(kind.slots()), self.pop(kind.slots()));
                self.value(Op::Compare(unordered), Kind::Int, &[x, y])
            }
            Insn::If(_, target) | Insn::IfInts(_, target) | Insn::IfReferences(_, target) | Insn::IfNull(_, target) => {
                return self.parse_branch(insn, target, next);
            }
            Insn::Goto(target) => return self.goto(target),
            Insn::Switch(switch) => return self.parse_switch(switch),
            Insn::Return(kind) => return self.parse_return(kind),
            Insn::Jsr(_) | Insn::Ret(_) => return Err(Stop::Bailout(Bailout::Unsupported("a subroutine"))),
            Insn::ArrayLoad(element) => self.parse_array_load(element)?,
            Insn::ArrayStore(element) => return self.parse_array_store(element),
            Insn::ArrayLength => {
                let array = self.non_null(self.peek(1))?;
                self.pop(1);
                self.length(array)
            }
            Insn::GetStatic(_) => self.parse_get(true)?,
            Insn::GetField(_) => self.parse_get(false)?,
            Insn::PutStatic(_) => return self.parse_put(true),
            Insn::PutField(_) => return self.parse_put(false),
            Insn::Invoke(..) | Insn::InvokeDynamic(_) => return self.parse_invoke(next),
            Insn::New(index) => self.parse_new(index)?,
            Insn::NewArray(element) => {
                let name = ["[Z", "[B", "[C", "[S", "[I", "[J", "[F", "[D"][element as usize];
                self.parse_new_array(self.env.boot_class(name))?
            }
            Insn::NewReferenceArray(index) => {
                let element = self.env.class_at(self.scope().method, index);
                self.parse_new_array(element.and_then(|element| self.env.array_of(element)))?
            }
            Insn::NewMultiArray(index, dimensions) => self.parse_new_multi_array(index, dimensions.into())?,
            Insn::Throw => return self.parse_throw(),
            Insn::CheckCast(index) => self.parse_check_cast(index)?,
            Insn::InstanceOf(index) => return self.parse_instance_of(index),
            Insn::MonitorEnter => return self.parse_monitor_enter(next),
            Insn::MonitorExit => return self.parse_monitor_exit(),
        };
        self.push(result);
        Ok(())
    }

    fn parse_binary(&mut self, op: bytecode::BinaryOp, kind: Kind) -> Step<Node> {
        use BinaryOp::*;
        let right_slots = if op.is_shift() { 1 } else { kind.slots() };
        let (mut x, mut y) = (self.peek(right_slots + kind.slots()), self.peek(right_slots));
        let op = [Add, Sub, Mul, Div, Rem, Shl, Shr, UShr, And, Or, Xor][op as usize];
        if op.is_division() && kind.is_integer() {
            let test = Test(Cond::Ne, y, self.graph.constant(kind, 0));
            self.check(test, Reason::DivisionByZero, RuntimeCall::NewArithmeticException, &[])?;
            // Division is much cheaper when the signs are known.
            (x, y) = (self.witness(x), self.witness(y));
        }
        let result =
            if op == Rem && kind.is_floating() { self.floating_remainder(x, y)? } else { self.binary(op, x, y) };
        self.drop_slots(right_slots + kind.slots());
        Ok(result)
    }

    fn parse_monitor_enter(&mut self, next: u32) -> Step {
        let object = self.non_null(self.peek(1))?;
        if self.cx.may_be_value(self.known(object).object()) {
            let is_value = self.value_test(object);
            self.guard(is_value.negated(), Reason::Unhandled)?;
        }
        self.prepare_escape();
        self.pop(1);
        self.scope_mut().bci = next;
        self.lock(object);
        Ok(())
    }

    fn parse_monitor_exit(&mut self) -> Step {
        let own_locks = &self.path.frame.locks[self.method_locks()..];
        let Some(&newest) = own_locks.last() else { return self.deoptimize(Reason::Unhandled) };
        self.guard(Test(Cond::Eq, self.peek(1), newest), Reason::Unhandled)?;
        self.pop(1);
        self.unlock();
        Ok(())
    }

    /// 1 in a synchronized method, else 0.
    pub(super) fn method_locks(&self) -> usize {
        self.scope().info.access.contains(classfile::Access::SYNCHRONIZED).into()
    }

    /// The scope must be at the instruction that comes after locking.
    pub(super) fn lock(&mut self, object: Node) {
        self.path.frame.locks.push(object);
        let lock = self.effect(Op::Lock, &[object]);
        self.note_effects(lock);
        let state = self.frame_state(Resume::Before);
        self.graph.set_state(lock, Some(state));
    }

    pub(super) fn unlock(&mut self) {
        let object = self.path.frame.locks.pop().expect("a lock is held");
        let unlock = self.effect(Op::Unlock, &[object]);
        self.note_effects(unlock);
    }
}

pub(super) fn access_of(element: Element) -> Access {
    use Access::*;
    [I8, I8, U16, I16, I32, I64, F32, F64, Reference][element as usize]
}
