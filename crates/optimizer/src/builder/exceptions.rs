//! Throwing and catching. A call gets a landing pad only where an exception has been seen.

use classfile::bytecode::{self, Insn, StackOp};

use super::checks::RARELY;
use super::{Builder, Scope, Step, Stop, finished};
use crate::ir::*;

impl Scope<'_> {
    fn has_handler(&self) -> bool {
        !self.map.blocks[self.map.parts[self.part as usize].block].handlers.is_empty()
    }

    /// Whether the handler at `bci` drops the exception, or stores it in a variable that is never read.
    fn ignores_exception(&self, bci: u32) -> bool {
        match bytecode::decode(&self.code.bytecode, bci) {
            (Insn::Store(_, local), next) => !self.map.liveness.at(&self.map.blocks, next).contains(local.into()),
            (insn, _) => matches!(insn, Insn::Stack(StackOp::Pop)),
        }
    }
}

impl Builder<'_> {
    pub(super) fn parse_throw(&mut self) -> Step {
        if self.env.reports_exceptions() {
            return self.deoptimize(Reason::Unhandled);
        }
        let exception = self.non_null(self.peek(1))?;
        if !self.scope().has_handler() && self.path.frame.locks.len() != self.method_locks() {
            return self.deoptimize(Reason::Unhandled);
        }
        self.prepare_escape();
        self.throw(exception)
    }

    /// What an exception should do at a call that the current instruction makes.
    pub(super) fn on_exception(&self) -> OnException {
        let (method, bci) = self.place();
        if !self.scopes.iter().any(Scope::has_handler) {
            OnException::Pass
        } else if self.env.exception_seen(method, bci) {
            OnException::Catch
        } else {
            OnException::Deoptimize
        }
    }

    /// Ends the block after a call, and goes on where the call returns.
    pub(super) fn add_landing_pad(&mut self) -> Step {
        let path = self.suspend();
        self.graph.set_end(path.block, Op::Catch, &[]);
        let [returned, thrown] = [1.0 - RARELY, RARELY].map(|probability| self.fork(&path, probability));
        self.resume(thrown);
        let throwable = self.cx.declared(self.env.boot_class("java/lang/Throwable"));
        let exception =
            self.pin(Op::Exception, Kind::Ref, Stamp::Object(ObjectStamp { non_null: true, ..throwable }), &[]);
        finished(self.throw(exception))?;
        self.resume(returned);
        Ok(())
    }

    /// Sends the current path to the handler of the current instruction, or out of the method.
    pub(super) fn throw(&mut self, exception: Node) -> Step {
        let Scope { method, code, part, ref map, .. } = *self.scope();
        let map = map.clone();
        for &entry in &map.blocks[map.parts[part as usize].block].handlers {
            let handler = code.handlers[usize::from(entry)];
            let [caught, passed] = match handler.catch_type.map(|index| self.env.class_at(method, index)) {
                None => [Some(self.suspend()), None],
                Some(None) => return self.throw_in_baseline(exception),
                Some(Some(class)) => {
                    let test = self.instance_test(exception, class);
                    self.split(test, 0.7)
                }
            };
            if let Some(caught) = caught {
                self.resume(caught);
                self.path.frame.values.truncate(code.max_locals.into());
                // An exception that nothing looks at need not be made.
                let is_ignored = self.scope().ignores_exception(handler.target);
                let exception = if is_ignored { Node::NULL } else { self.witness(exception) };
                self.push(exception);
                finished(self.goto(handler.target))?;
            }
            self.resume(passed.ok_or(Stop::Ended)?);
        }
        if self.path.frame.locks.len() != self.method_locks() {
            return self.throw_in_baseline(exception);
        }
        if self.method_locks() > 0 {
            self.unlock();
        }
        let path = self.suspend();
        if self.scopes.len() == 1 {
            self.graph.set_end(path.block, Op::Unwind, &[exception]);
        } else {
            self.scope_mut().thrown.push((path, exception));
        }
        Err(Stop::Ended)
    }

    /// Deoptimizes with the exception pending.
    fn throw_in_baseline(&mut self, exception: Node) -> Step {
        self.path.frame.values.truncate(self.scope().code.max_locals.into());
        let state = self.frame_state(Resume::During);
        let target = CallTarget::Runtime(RuntimeCall::Throw);
        let call = Call { target, on_exception: OnException::Deoptimize, writes: Alias::ANY };
        let node = self.call(call, Kind::Void, Stamp::Any, &[exception]);
        self.graph.set_state(node, Some(state));
        let block = self.block;
        self.graph.set_end(block, Op::Unreachable, &[]);
        Err(Stop::Ended)
    }
}
