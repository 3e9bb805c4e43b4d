//! Entering and leaving the method, calls, and safepoint polls.

use asm::Assemble;
use optimizer::interface::RuntimeCall;
use optimizer::ir::{Call, CallTarget, Kind, Node, OnException, Op};

use super::Machine;
use super::mir::{Constraint, InstKind, Reg, Role, SiteKind};
use super::regalloc::IN_MEMORY;
use super::select::Selector;
use super::selection::{Handler, Opd};
use crate::abi::{ArgumentPlace, ArgumentPlacer, Entry};

fn is_in_vector_register(kind: Kind) -> bool {
    matches!(kind, Kind::Float | Kind::Double | Kind::Vector(_))
}

fn argument<C: Machine>(placer: &mut ArgumentPlacer, kind: Kind) -> Constraint {
    match placer.place(is_in_vector_register(kind)) {
        ArgumentPlace::Int(index) => Constraint::Fixed(C::INT_ARGUMENTS[usize::from(index)]),
        ArgumentPlace::Float(index) => Constraint::Fixed(C::FIRST_FLOAT_ARGUMENT + index),
        ArgumentPlace::Stack(slot) => Constraint::Stack(slot.try_into().expect("a method has at most 255 arguments")),
    }
}

fn result_register<C: Machine>(kind: Kind) -> Reg {
    if is_in_vector_register(kind) { C::FIRST_FLOAT_ARGUMENT } else { C::RESULT }
}

pub fn entry_of(call: RuntimeCall) -> Entry {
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
        RuntimeCall::LoadElement => Entry::LoadElement,
        RuntimeCall::StoreElement => Entry::StoreElement,
        RuntimeCall::NewAdaptiveArray => Entry::NewAdaptiveArray,
        RuntimeCall::LoadField => Entry::LoadField,
        RuntimeCall::StoreField => Entry::StoreField,
    }
}

impl<C: Machine> Selector<'_, C> {
    pub(super) fn select_parameters(&mut self) {
        let graph = self.graph;
        let mut placer = ArgumentPlacer::default();
        let places: Vec<_> =
            self.out.scheduled.parameters.iter().map(|&kind| argument::<C>(&mut placer, kind)).collect();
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
        self.clobber(C::JAVA_CLOBBERS);
        self.effect(move |e| {
            for parameter in (first..end).map(Opd) {
                let reg = e.reg(parameter);
                if reg != IN_MEMORY && ints >> reg & 1 != 0 && e.wants_zero_extension(parameter) {
                    C::zero_extend(e, reg);
                }
            }
        });
    }

    pub(super) fn select_poll(&mut self, node: Node) {
        let outside_loops = self.out.scheduled.cfg.loop_of(self.block).is_none();
        if outside_loops && !self.makes_calls && !self.out.context.is_debuggable {
            return;
        }
        let state = self.graph.state(node).map(|state| &self.graph.states[state]);
        let is_entry = outside_loops && state.is_some_and(|state| state.bci == 0 && state.caller.is_none());
        let site = self.site(node, SiteKind::Resumes, if is_entry { Handler::Pass } else { Handler::Deoptimize });
        self.effect(move |e| {
            let (slow, done) = e.slow_path(move |e| e.call_saving(Entry::Poll, Some(site)));
            C::poll(e, slow);
            e.asm.bind(done);
        });
    }

    pub(super) fn select_call(&mut self, node: Node, call: Call) {
        let graph = self.graph;
        let mut arguments = graph.inputs(node);
        if let (CallTarget::Cell, [rest @ .., cell]) = (call.target, arguments) {
            self.fixed_input(*cell, C::CELL);
            arguments = rest;
        }
        let is_leaf = matches!(call.target, CallTarget::Leaf(_));
        let mut placer = if is_leaf {
            ArgumentPlacer::with_int_registers(C::INT_ARGUMENTS.len())
        } else {
            ArgumentPlacer::default()
        };
        for &input in arguments {
            let place = argument::<C>(&mut placer, graph.kind(input));
            self.operand(input, Role::Use, place);
        }
        self.out.outgoing_slots = self.out.outgoing_slots.max(placer.stack_slots().into());
        self.out.needs_frame = true;
        let kind = graph.kind(node);
        let result = (kind != Kind::Void).then(|| self.fixed_result(node, result_register::<C>(kind)));

        self.clobber(if is_leaf { C::C_CLOBBERS } else { C::JAVA_CLOBBERS });
        let handler = match call.on_exception {
            OnException::Pass => Handler::Pass,
            OnException::Deoptimize => Handler::Deoptimize,
            OnException::Catch => Handler::Block(self.successor(1)),
        };
        let site = (!is_leaf).then(|| self.site(node, SiteKind::Resumes, handler));
        let widest_argument = arguments.iter().map(|&input| graph.kind(input).vector_bytes()).max().unwrap_or(0);
        self.finish(InstKind::Call, move |e| {
            C::call(e, call.target, widest_argument);
            e.returns_here(site);
            if kind == Kind::Int && result.is_some_and(|result| e.wants_zero_extension(result)) {
                C::zero_extend(e, C::RESULT);
            }
        });
    }

    pub(super) fn select_exception(&mut self, node: Node) {
        self.fixed_result(node, C::RESULT);
        self.effect(|_| {});
    }

    pub(super) fn select_return(&mut self, node: Node) {
        if let [value] = *self.graph.inputs(node) {
            self.fixed_input(value, result_register::<C>(self.graph.kind(value)));
        }
        self.effect(|e| {
            C::pop_frame(e);
            C::ret(e);
        });
    }

    /// With this frame gone, it looks as if the caller had called the runtime to throw.
    pub(super) fn select_unwind(&mut self, node: Node) {
        self.fixed_input(self.graph.input(node, 0), C::INT_ARGUMENTS[0]);
        self.effect(|e| {
            C::pop_frame(e);
            e.asm.jmp_abs(e.selection.context.stubs.entry(Entry::Throw) as usize);
        });
    }
}
