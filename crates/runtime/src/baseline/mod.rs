//! Compiles method bodies with the baseline compiler.

use crate::debugging::points;
use crate::warm_start;

mod environment;
pub(crate) mod exhaustion;
mod fast_paths;
pub(crate) mod links;

use std::num::NonZeroUsize;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Instant;

use codegen::baseline::{Lock, Request};
use layout::MethodCell;
use model::{Baseline, Method, MethodBody};

use crate::baseline::environment::MethodEnvironment;
use crate::code::{BaselineCode, CodeSpaceFull, stubs};
use crate::events::EventKind;
use crate::object::handle::Mirrored;
use crate::thread::java_value::IntoBits;
use crate::tier::optimizing_tier;
use crate::{JResult, Thread, code, events, gc, post};

pub(crate) extern "C" fn compile_on_first_call(cell: &MethodCell) {
    let method = Method::of_cell(cell);
    warm_start::cache().inspect(|cache| cache.note_first_call(method.body()));
    match ordinary_code(method.body(), exhaustion::code_limit()) {
        // Optimized code may have got there first.
        Ok(code) => _ = cell.entry.compare_exchange(stubs().compile as usize, code.entry, Release, Relaxed),
        Err(CodeSpaceFull) => exhaustion::refuse(method),
    }
}

/// Makes the code that the first call will find ready. The body's class must be linked.
pub fn compile_ahead(body: &MethodBody) -> Result<(), CodeSpaceFull> {
    assert!(body.class().is_linked());
    ordinary_code(body, code::SIZE / 2).map(drop)
}

fn ordinary_code(body: &MethodBody, limit: usize) -> Result<&Baseline, CodeSpaceFull> {
    body.activity().baseline.get_or_try_init(|| {
        optimizing_tier().on_baseline_code(body);
        compile(body, None, limit).map(Box::new)
    })
}

/// An error would skip the handlers of the frame that is being deoptimized, so this may use up the code space's last
/// reserve.
fn resumable_code(body: &MethodBody) -> Result<NonZeroUsize, CodeSpaceFull> {
    body.activity().resumable.get_or_try_init(|| {
        let ordinary = ordinary_code(body, code::SIZE)?;
        let entry =
            if model::is_debuggable() { ordinary.entry } else { compile(body, Some(ordinary), code::SIZE)?.entry };
        NonZeroUsize::new(entry).ok_or(CodeSpaceFull)
    })
}

/// Makes the code in which a deoptimized frame of `body` goes on.
pub fn prepare_to_resume(t: &mut Thread, body: &MethodBody) -> JResult<()> {
    if resumable_code(body).is_err() {
        gc::collect_for_metadata(t, heap::Goal::Full, || true);
        resumable_code(body).map_err(|_| t.throw_out_of_memory(exhaustion::MESSAGE))?;
    }
    Ok(())
}

/// Given the ordinary compilation, makes the resumable one.
fn compile(body: &MethodBody, ordinary: Option<&Baseline>, limit: usize) -> Result<Baseline, CodeSpaceFull> {
    let method = body.method();
    let lock = match (method.is_synchronized(), method.is_static()) {
        (false, _) => Lock::None,
        (true, false) => Lock::Receiver,
        (true, true) => Lock::Mirror(method.class().mirror().into_bits().0 as usize),
    };
    let request = Request {
        pool: body.version().pool(),
        descriptor: method.descriptor(),
        code: body.code(),
        is_static: method.is_static(),
        is_constructor: method.is_constructor(),
        runs_once: method.name() == classfile::Name::CLINIT,
        lock,
        cell: method.id().0,
        method: std::ptr::from_ref(method).expose_provenance(),
        fast_path: fast_paths::of(body),
        registers_finalizer: fast_paths::is_object_constructor(method),
        resumable: ordinary.is_some() || model::is_debuggable(),
        marks: model::is_debuggable().then(|| points::marks_of(body)).transpose().or(Err(CodeSpaceFull))?,
    };
    let started = events::is_wanted(EventKind::BaselineCompiled).then(Instant::now);
    let mut environment = MethodEnvironment::new(body, ordinary);
    let compiled = codegen::compile_baseline(&request, code::settings(), stubs(), &mut environment);
    if let Some(started) = started {
        post!(BaselineCompiled { body, code_bytes: compiled.code.len(), time: started.elapsed() });
    }
    let records = environment.into_records().ok_or(CodeSpaceFull)?;
    let baseline = BaselineCode {
        frame: compiled.frame,
        sites: compiled.sites.as_slice().into(),
        handlers: compiled.handlers.into(),

        resume_points: compiled.resume_points.into(),
        before_lock: compiled.before_lock,
        reference_maps: OnceLock::new(),
    };
    let entry = code::install(body, &compiled.code, baseline, limit)?.start;
    // SAFETY: the environment has allocated the records in the body's arena, as the compiler asked.
    Ok(unsafe { Baseline::new(entry, records) })
}
