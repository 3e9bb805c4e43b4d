//! Runs one compilation, from bytecode to published code, and contains its failures.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::time::Instant;

use codegen::backend::{self, CompiledCode};
use optimizer::Bailout;
use optimizer::interface::{Request, Target};

use super::assumptions::{self, Assumption};
use super::code::Optimized;
use super::environment::{Compilation, Outlook};
use super::explain::Observer;
use super::history::{History, Refusal};
use super::{invalidation, is_commanded, lending, log, method_id};
use crate::gc::Root;
use crate::options::CompileCommand;
use crate::{Class, Method, Thread, exec, vm};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Task {
    pub method: &'static Method,
    /// For on-stack replacement.
    pub entry: Option<LoopEntry>,
    /// For a lending variant, the key of its signature.
    pub lending: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct LoopEntry {
    pub bci: u32,
    pub locks: usize,
}

impl Task {
    pub fn osr_bci(self) -> Option<u32> {
        self.entry.map(|entry| entry.bci)
    }
}

impl fmt::Display for Task {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}::{}", self.method.class, self.method.name)?;
        if let Some(bci) = self.osr_bci() {
            write!(f, " @ {bci}")?;
        }
        if self.lending.is_some() {
            f.write_str(" lending")?;
        }
        write!(f, " ({} bytes)", self.method.code().map_or(0, |code| code.bytecode.len()))
    }
}

pub(super) struct Product {
    pub compiled: CompiledCode,
    /// Those of inlined methods included.
    pub bytecodes: u32,
    pub assumptions: Vec<Assumption>,
    pub roots: Vec<Root>,
    pub needs: Box<[&'static Class]>,
    observer: Option<Observer>,
    pub has_scoped_access: bool,
}

pub(super) enum Failure {
    TooLarge,
    GaveUp(String),
}

pub(super) fn run(t: &mut Thread, task: Task) {
    let (history, started) = (History::of(task.method), Instant::now());
    let discards = history.tiering.lock().discards;
    let refusal = match compile(t, task, Outlook::Profiled { discards }) {
        Ok(product) => install(t, task, product, started),
        Err(Failure::TooLarge) => {
            log::skipped(task, Bailout::TooLarge);
            Some(Refusal::NotWanted)
        }
        Err(Failure::GaveUp(reason)) => {
            log::gave_up(task, &reason);
            Some(Refusal::Failed)
        }
    };
    if task.lending.is_some() {
        return;
    }
    let mut tiering = history.tiering.lock();
    tiering.refusal = tiering.refusal.or(refusal);
    match task.entry {
        Some(_) => tiering.is_loop_queued = false,
        None => tiering.is_queued = false,
    }
    drop(tiering);
    lending::consider(task.method);
}

fn install(t: &mut Thread, task: Task, product: Product, started: Instant) -> Option<Refusal> {
    let Product { compiled, bytecodes, assumptions, roots, needs, has_scoped_access, observer } = product;
    let is_printed = vm().options.flags.print_assembly || is_commanded(CompileCommand::Print, task.method);
    let listed = (is_printed || observer.as_ref().is_some_and(Observer::wants_disassembly)).then(|| compiled.clone());
    let code = match Optimized::place(task, log::next_number(), compiled, roots, needs, has_scoped_access) {
        Ok(code) => code,
        Err(full) => {
            log::skipped(task, full);
            return Some(Refusal::NotWanted);
        }
    };
    log::compiled(code, bytecodes, started.elapsed());
    if let Some(listing) = listed.map(|compiled| compiled.listing(code.blob().start)) {
        if is_printed {
            eprintln!("--- machine code of {task}\n{listing}");
        }
        observer.iter().for_each(|observer| observer.add_disassembly(&listing));
    }
    observer.into_iter().for_each(|observer| observer.finish(code, started));
    if !assumptions::publish_if_valid(t, &assumptions, code) {
        log::retired(code, format_args!("an assumption broke during the compilation"));
        invalidation::sweep_later(code);
    }
    None
}

/// Runs outside the VM but for moments, so it holds up no safepoint.
pub(super) fn compile(t: &mut Thread, task: Task, outlook: Outlook) -> Result<Product, Failure> {
    let request = Request {
        method: method_id(task.method),
        osr: task.entry.map(|entry| (entry.bci, entry.locks)),
        lending: task.lending,
        fails_guards: vm().options.deoptimize_a_lot,
        takes_each_exit: vm().options.deoptimize_each,
        verify: vm().options.verify_ir || outlook == Outlook::Blind,
        trace_inlining: vm().options.print_inlining || is_commanded(CompileCommand::Print, task.method),
        trace: is_commanded(CompileCommand::Print, task.method),
    };
    let observer = Observer::new(task);
    let compilation = Compilation::begin(t, outlook, observer.as_ref());
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| translate(&compilation, request)));
    let has_scoped_access = compilation.has_scoped_access.get();
    let lacks_roots = compilation.lacks_roots();
    let (assumptions, roots, needs) = compilation.end(task.method);
    let failure = match outcome {
        _ if lacks_roots => Failure::TooLarge,
        Ok(Ok((compiled, bytecodes))) => {
            return Ok(Product { compiled, bytecodes, assumptions, roots, needs, has_scoped_access, observer });
        }
        Ok(Err(Bailout::TooLarge)) => Failure::TooLarge,
        Ok(Err(bailout)) => Failure::GaveUp(bailout.to_string()),
        Err(payload) => Failure::GaveUp(format!("the compiler panicked: {}", panic_message(&*payload))),
    };
    roots.into_iter().for_each(Root::release);
    Err(failure)
}

fn translate(compilation: &Compilation, request: Request) -> Result<(CompiledCode, u32), Bailout> {
    let scheduled = optimizer::compile(compilation, &target(), request)?;
    let context = backend::Context {
        features: exec::cpu_features(),
        heap: vm().geometry,
        stubs: exec::stubs(),
        verify: request.verify,
        stress: backend::Stress {
            wide_constants: vm().options.flags.stress_narrow_constants,
            panics: vm().options.flags.stress_compiler_panic,
        },
    };
    Ok((codegen::compile_optimized(&scheduled, &context)?, scheduled.bytecodes))
}

fn target() -> Target {
    let cpu = exec::cpu_features();
    Target {
        heap: vm().geometry,
        has_value_classes: vm().has_value_classes(),
        lends_values: vm().options.lend_values,
        reorders_stores: cpu.reorders_stores() || vm().options.flags.stress_store_fences,
        whole_16_bytes: codegen::target::whole_16_bytes(&cpu),
        has_fma: cpu.has_fma(),
        has_rounding: cpu.has_rounding(),
        has_bit_counts: cpu.has_bit_counts(),
        vector_bytes: cpu.vector_register_bytes(),
        vector_registers: cpu.vector_registers(),
        has_mask_registers: cpu.has_mask_registers(),
        least_compressed_lane: cpu.least_compressed_lane(),
        has_pair_products: cpu.has_pair_products(),
    }
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    text.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("no message")
}
