//! Entering and leaving the method, calls, and safepoint polls.

use asm::x64::*;
use layout::{method_cell, thread};
use optimizer::interface::RuntimeCall;
use optimizer::ir::{Call, CallTarget, Kind, Node, OnException, Op};

use super::registers::{C_CLOBBERS, FIRST_VECTOR, JAVA_CLOBBERS};
use crate::abi::{ArgumentPlace, ArgumentPlacer, Entry};
use crate::backend::mir::{Constraint, InstKind, Reg, Role, SiteKind};
use crate::backend::regalloc::IN_MEMORY;
use crate::backend::select::{Handler, Opd, Selector};
use crate::x64::INT_ARGUMENTS;
use crate::x64::emit::{at, thread_word};

fn is_in_vector_register(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double | Kind::Vector(_))
}

fn argument(placer: &mut ArgumentPlacer, kind: Kind) -> Constraint {
    match placer.place(is_in_vector_register(kind)) {
        ArgumentPlace::Int(index) => Constraint::Fixed(INT_ARGUMENTS[usize::from(index)].0),
        ArgumentPlace::Float(index) => Constraint::Fixed(FIRST_VECTOR + index),
        ArgumentPlace::Stack(slot) => Constraint::Stack(slot.try_into().expect("a method has at most 255 arguments")),
    }
}

fn result_register(kind: Kind) -> Reg {
    if is_in_vector_register(kind) { FIRST_VECTOR } else { RAX.0 }
}

fn entry_of(call: RuntimeCall) -> Entry {
    match call {
        RuntimeCall::NewNullPointerException => Entry::NewNullPointerException,
        RuntimeCall::NewIndexException => Entry::NewIndexException,
        RuntimeCall::NewClassCastException => Entry::NewClassCastException,
        RuntimeCall::NewArrayStoreException => Entry::NewArrayStoreException,
        RuntimeCall::NewArithmeticException => Entry::NewArithmeticException,
        RuntimeCall::NewNegativeSizeException => Entry::NewNegativeSizeException,
        RuntimeCall::NewMultiArray => Entry::NewMultiArrayOfLengths,
        RuntimeCall::Initialize => Entry::Initialize,
        RuntimeCall::RegisterFinalizer => Entry::RegisterFinalizer,
        RuntimeCall::Throw => Entry::Throw,
        RuntimeCall::Substitutable => Entry::Substitutable,
    }
}

impl Selector<'_> {
    pub(crate) fn select_parameters(&mut self) {
        let graph = self.graph;
        let mut placer = ArgumentPlacer::default();
        let places: Vec<_> = self.out.scheduled.parameters.iter().map(|&kind| argument(&mut placer, kind)).collect();
        let first = self.out.function.operands.len() as u32;
        let mut ints = 0u64;
        for &node in &graph[self.block].nodes {
            let Op::Parameter(number) = graph.op(node) else { continue };
            let place = places[usize::from(number)];
            self.operand(node, Role::Def, place);
            match place {
                Constraint::Fixed(reg) if graph.kind(node) == Kind::Int => ints |= 1 << reg,
                _ => self.out.needs_frame |= matches!(place, Constraint::Stack(_)),
            }
        }
        let end = self.out.function.operands.len() as u32;
        self.clobber(JAVA_CLOBBERS);
        self.effect(move |e| {
            for parameter in (first..end).map(Opd) {
                let reg = e.allocation.regs[parameter.0 as usize];
                if reg != IN_MEMORY && ints >> reg & 1 != 0 && e.wants_zero_extension(parameter) {
                    e.asm.mov(S32, Gpr(reg), Gpr(reg));
                }
            }
        });
    }

    pub(super) fn select_poll(&mut self, node: Node) {
        let outside_loops = self.out.scheduled.cfg.loop_of(self.block).is_none();
        if outside_loops && !self.makes_calls {
            return;
        }
        let state = self.graph.state(node).map(|state| &self.graph.states[state]);
        let is_entry = outside_loops && state.is_some_and(|state| state.bci == 0 && state.caller.is_none());
        let site = self.site(node, SiteKind::Resumes, if is_entry { Handler::Pass } else { Handler::Deoptimize });
        self.effect(move |e| {
            let (slow, done) = e.slow_path(move |e| e.call_saving(Entry::Poll, Some(site)));
            e.asm.cmp(S64, RSP, thread_word(thread::STACK_LIMIT_OFFSET));
            e.asm.jcc(Cond::BelowEqual, slow);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_call(&mut self, node: Node, call: Call) {
        let graph = self.graph;
        let mut arguments = graph.inputs(node);
        if let (CallTarget::Cell, [rest @ .., cell]) = (call.target, arguments) {
            self.fixed_input(*cell, RAX.0);
            arguments = rest;
        }
        let mut placer = ArgumentPlacer::default();
        for &input in arguments {
            let place = argument(&mut placer, graph.kind(input));
            self.operand(input, Role::Use, place);
        }
        self.out.outgoing_slots = self.out.outgoing_slots.max(placer.stack_slots().into());
        self.out.needs_frame = true;
        let kind = graph.kind(node);
        let result = (kind != Kind::Void).then(|| self.fixed_result(node, result_register(kind)));

        let is_leaf = matches!(call.target, CallTarget::Leaf(_));
        self.clobber(if is_leaf { C_CLOBBERS } else { JAVA_CLOBBERS });
        let handler = match call.on_exception {
            OnException::Pass => Handler::Pass,
            OnException::Deoptimize => Handler::Deoptimize,
            OnException::Catch => Handler::Block(self.successor(1)),
        };
        let site = (!is_leaf).then(|| self.site(node, SiteKind::Resumes, handler));
        let passes_vectors = arguments.iter().any(|&input| graph.kind(input).vector_bytes() > 16);
        self.finish(InstKind::Call, move |e| {
            if !passes_vectors {
                e.leave_vector_code();
            }
            match call.target {
                CallTarget::Method(method) => {
                    e.asm.mov_imm32(RAX, method.0 as i32);
                    e.asm.call_indirect(at(RAX, method_cell::ENTRY_OFFSET));
                }
                CallTarget::Cell => e.asm.call_indirect(at(RAX, method_cell::ENTRY_OFFSET)),
                CallTarget::Runtime(call) => e.asm.call_abs(e.selection.context.stubs.entry(entry_of(call)) as usize),
                CallTarget::Leaf(address) if i32::try_from(address).is_ok() => e.asm.call_abs(address as usize),
                CallTarget::Leaf(address) => {
                    e.asm.mov_imm(RAX, address as i64);
                    e.asm.call_indirect(RAX);
                }
            }
            e.returns_here(site);
            if kind == Kind::Int && result.is_some_and(|result| e.wants_zero_extension(result)) {
                e.asm.mov(S32, RAX, RAX);
            }
        });
    }

    pub(super) fn select_exception(&mut self, node: Node) {
        self.fixed_result(node, RAX.0);
        self.effect(|_| {});
    }

    pub(super) fn select_return(&mut self, node: Node) {
        if let [value] = *self.graph.inputs(node) {
            self.fixed_input(value, result_register(self.graph.kind(value)));
        }
        self.effect(|e| {
            e.pop_frame();
            e.asm.ret();
        });
    }

    /// With this frame gone, it looks as if the caller had called the runtime to throw.
    pub(super) fn select_unwind(&mut self, node: Node) {
        self.fixed_input(self.graph.input(node, 0), INT_ARGUMENTS[0].0);
        self.effect(|e| {
            e.pop_frame();
            e.asm.jmp_abs(e.selection.context.stubs.entry(Entry::Throw) as usize);
        });
    }
}
