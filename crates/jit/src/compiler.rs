//! Runs one compilation, from bytecode to published code, and contains its failures.

use std::any::Any;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use codegen::backend::{self, CompiledCode};
use optimizer::Bailout;
use optimizer::interface::{Environment, Request, Target};
use options::CompileCommand;
use runtime::code::Sources;
use runtime::{Root, Thread, code, post, vm};

use crate::code::Optimized;
use crate::environment::{Compilation, Findings, Outlook};
use crate::history::{History, Kept, Refusal};
use crate::kept::{self, Miss, Recorder};
use crate::observation::Observer;
use crate::task::{Task, is_commanded, method_id};
use crate::{assumptions, installation, lending, observation, past, unloading};

pub(crate) struct Product<'s> {
    compiled: CompiledCode,
    /// Those of inlined methods included.
    bytecodes: u32,
    pub findings: Findings<'s>,
    observer: Option<Box<dyn Observer>>,
}

pub(crate) enum Failure {
    TooLarge,
    GaveUp(String),
}

pub(crate) fn run(t: &mut Thread, task: Task) {
    let (history, started) = (History::of(task.body()), Instant::now());
    let tiering = history.tiering.lock();
    let discards = task.example().map_or(tiering.discards, |number| tiering.examples[number].discards);
    drop(tiering);
    let product = match restore(t, task) {
        Some(Ok(product)) => Ok(product),
        Some(Err(Miss::Early)) if history.postpone(task.body()) => return,
        _ => compile(t, task, Outlook::Profiled { discards }),
    };
    let refusal = match product {
        Ok(product) => install(t, task, product, started),
        Err(Failure::TooLarge) => {
            skip(task, Bailout::TooLarge, false);
            Some(Refusal::NotWanted)
        }
        Err(Failure::GaveUp(reason)) => {
            skip(task, reason, true);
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
    lending::consider(task.body());
}

fn skip(task: Task, reason: impl fmt::Display, is_fault: bool) {
    post!(CompilationSkipped { task: task.described(), reason: format_args!("{reason}"), is_fault });
}

fn install(t: &Thread, task: Task, product: Product, started: Instant) -> Option<Refusal> {
    let Product { compiled, bytecodes, findings, observer } = product;
    let Findings { assumptions, roots, bodies, needs, has_scoped_access, reports_exceptions } = findings;
    let is_printed = vm().options.print_assembly || is_commanded(CompileCommand::Print, task.body().method());
    let listed = (is_printed || observer.as_ref().is_some_and(|it| it.wants_graphs())).then(|| compiled.clone());
    let sources = Sources { body: task.body(), bodies: &bodies, needs: &needs, has_scoped_access, reports_exceptions };
    // SAFETY: the code is watched, and published or discarded, below.
    let placed = unsafe { Optimized::place(task, compiled, roots, sources, t.no_unloading()) };
    let Ok(code) = placed.inspect_err(|full| skip(task, full, false)) else { return Some(Refusal::NotWanted) };
    unloading::watch(code);

    let (number, code_bytes, time) = (code.number, code.blob().size, started.elapsed());
    post!(CodeInstalled { task: task.described(), number, bytecodes, code_bytes, time });
    let listing = listed.map(|compiled| compiled.listing(code.blob().start));
    if let Some(listing) = listing.as_ref().filter(|_| is_printed) {
        eprintln!("--- machine code of {}\n{listing}", task.described());
    }
    if let Some(observer) = observer {
        observer.finish(task.described(), number, listing.as_deref());
    }

    if !assumptions::publish_if_valid(t, &assumptions, code) {
        installation::discard(code, format_args!("an assumption broke during the compilation"));
    }
    None
}

/// Tries the code that an earlier run has kept, if there is any.
fn restore<'s>(t: &mut Thread<'s>, task: Task) -> Option<Result<Product<'s>, Miss>> {
    let (body, history) = (t.hold(task.body()), History::of(task.body()));
    let is_wanted = task.is_ordinary() && kept::is_possible() && observation::watcher().is_none();
    let kept = past::archive()?.code(body).filter(|_| is_wanted && !history.tiering.lock().is_past_code_spent)?;
    // It asks about no profile.
    let compilation = Compilation::begin(t, body, Outlook::Blind, None);
    let attempt = || kept::restore(kept, &compilation, &target(), method_id(body.method()));
    let outcome = panic::catch_unwind(AssertUnwindSafe(attempt)).ok().filter(|_| !compilation.lacks_roots());
    let (findings, outcome) = (compilation.end(), outcome.unwrap_or(Err(Miss::Different)));
    history.tiering.lock().is_past_code_spent = !matches!(outcome, Err(Miss::Early));
    Some(match outcome {
        Ok((compiled, bytecodes)) => {
            history.tiering.lock().kept = Kept::Restored;
            RESTORED.fetch_add(1, Relaxed);
            Ok(Product { compiled, bytecodes, findings, observer: None })
        }
        Err(miss) => {
            findings.roots.into_iter().for_each(Root::release);
            Err(miss)
        }
    })
}

static RESTORED: AtomicUsize = AtomicUsize::new(0);

/// How many methods have got the code of an earlier run.
pub fn restored_count() -> usize {
    RESTORED.load(Relaxed)
}

/// Runs outside the VM but for moments, so it holds up no safepoint.
pub(crate) fn compile<'s>(t: &mut Thread<'s>, task: Task, outlook: Outlook) -> Result<Product<'s>, Failure> {
    let body = t.hold(task.body());
    let request = Request {
        method: method_id(body.method()),
        osr: task.entry.map(|entry| (entry.bci, entry.locks)),
        lending: task.lending,
        fails_guards: vm().options.deoptimize_a_lot,
        takes_each_exit: vm().options.deoptimize_each,
        verify: vm().options.verify_ir || outlook == Outlook::Blind,
        trace_inlining: vm().options.print_inlining || is_commanded(CompileCommand::Print, body.method()),
        trace: is_commanded(CompileCommand::Print, body.method()),
    };
    let observer = observation::watcher().map(|watcher| watcher.begin(task.described()));
    let mut compilation = Compilation::begin(t, body, outlook, observer.as_deref());
    compilation.example =
        task.example().map(|number| History::of(body).tiering.lock().examples[number].example.clone());
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| translate(&compilation, task, request)));

    let lacks_roots = compilation.lacks_roots();
    let findings = compilation.end();
    let failure = match outcome {
        _ if lacks_roots => Failure::TooLarge,
        Ok(Ok((compiled, bytecodes))) => {
            return Ok(Product { compiled, bytecodes, findings, observer });
        }
        Ok(Err(Bailout::TooLarge)) => Failure::TooLarge,
        Ok(Err(bailout)) => Failure::GaveUp(bailout.to_string()),
        Err(payload) => Failure::GaveUp(format!("the compiler panicked: {}", panic_message(&*payload))),
    };
    findings.roots.into_iter().for_each(Root::release);
    Err(failure)
}

fn translate(compilation: &Compilation, task: Task, request: Request) -> Result<(CompiledCode, u32), Bailout> {
    let (target, archive) = (target(), past::archive().filter(|archive| task.is_ordinary() && archive.is_listening()));
    let recorder =
        archive.filter(|_| kept::is_possible() && !request.verify).map(|_| Recorder::new(compilation, request.method));
    let env = recorder.as_ref().map_or(compilation as &dyn Environment, |recorder| recorder);
    let scheduled = optimizer::compile(env, &target, request)?;
    let context = backend::Context {
        features: vm().cpu,
        heap: vm().geometry,
        stubs: code::stubs(),
        verify: request.verify,
        is_debuggable: model::is_debuggable(),
        stress: backend::Stress {
            wide_constants: vm().options.flags.stress_narrow_constants,
            panics: vm().options.flags.stress_compiler_panic,
        },
    };
    let compiled = codegen::compile_optimized(&scheduled, &context)?;
    if let Some(archive) = archive {
        let kept = recorder.and_then(|recorder| kept::keep(recorder, compilation, &target, &scheduled, &compiled));
        if kept.is_some() || !archive.was_optimized(task.body()) {
            archive.note_news();
        }
        let needs = compilation.needs_of_later_runs();
        let mut tiering = History::of(task.body()).tiering.lock();
        tiering.needs = Some(needs);
        tiering.kept = kept.map_or(Kept::Nothing, Kept::New);
    }
    Ok((compiled, scheduled.bytecodes))
}

fn target() -> Target {
    let cpu = vm().cpu;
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
