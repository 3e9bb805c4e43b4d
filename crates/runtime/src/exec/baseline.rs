//! Compiles methods with the baseline compiler, and keeps what the runtime must know about the result.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::{Duration, Instant};

use codegen::abi::BaselineFrame;
use codegen::baseline::{Lock, Request, ResumePoint, Site};
use layout::MethodCell;

use super::code::{self, CodeBlob, Tier};
use super::environment::MethodEnvironment;
use super::{CodeSpaceFull, exhaustion};
use super::{compile_stub, fast_paths, generated};
use crate::Method;
use crate::vm;

type ReferenceMap = OnceLock<Box<[i32]>>;

pub struct BaselineCode {
    pub frame: BaselineFrame,
    pub(super) sites: Box<[Site]>,
    pub(super) handlers: Box<[u32]>,
    /// Bytecode indices, ascending, with the addresses of their profile records.
    pub(super) records: Box<[(u32, u32)]>,
    pub(super) resume_points: Box<[ResumePoint]>,
    pub(super) before_lock: u32,
    /// For each site, the offsets of the slots that hold references. Most methods never need one.
    pub(super) reference_maps: OnceLock<Box<[ReferenceMap]>>,
}

impl BaselineCode {
    pub fn is_resumable(&self) -> bool {
        !self.resume_points.is_empty()
    }

    pub(super) fn record_at(&self, bci: u32) -> Option<u32> {
        self.records.binary_search_by_key(&bci, |record| record.0).ok().map(|index| self.records[index].1)
    }
}

impl CodeBlob {
    #[inline]
    pub fn as_baseline(&self) -> Option<&BaselineCode> {
        if let Tier::Baseline(code) = &self.tier { Some(code) } else { None }
    }
}

/// The method's baseline code, if it has been called.
pub fn baseline_code(method: &Method) -> Option<&'static CodeBlob> {
    method.exec.baseline.get()
}

/// What the method's cell leads to when it has no optimized code.
pub fn baseline_entry(method: &Method) -> usize {
    baseline_code(method).map_or_else(compile_stub, |code| code.start)
}

pub(super) extern "C" fn compile_on_first_call(cell: &MethodCell) {
    let method = Method::of_cell(cell);
    match ordinary_code(method) {
        // Optimized code may have got there first.
        Ok(code) => _ = cell.entry.compare_exchange(compile_stub(), code.start, Release, Relaxed),
        Err(CodeSpaceFull) => exhaustion::refuse(method),
    }
}

/// Of threads that race to compile a method, the first to finish wins.
fn ordinary_code(method: &'static Method) -> Result<&'static CodeBlob, CodeSpaceFull> {
    method.exec.baseline.get_or_try_init(|| compile(method, None, exhaustion::code_limit()))
}

/// An error would skip the handlers of the frame that is being deoptimized, so this may use up the code space's last reserve.
pub(super) fn resumable_code(method: &'static Method) -> Result<&'static CodeBlob, CodeSpaceFull> {
    let ordinary = || method.exec.baseline.get_or_try_init(|| compile(method, None, code::SIZE));
    method.exec.resumable.get_or_try_init(|| compile(method, ordinary()?.as_baseline(), code::SIZE))
}

/// Given the ordinary compilation, makes the resumable one.
fn compile(
    method: &'static Method,
    ordinary: Option<&'static BaselineCode>,
    limit: usize,
) -> Result<&'static CodeBlob, CodeSpaceFull> {
    let lock = match (method.is_synchronized(), method.is_static()) {
        (false, _) => Lock::None,
        (true, false) => Lock::Receiver,
        (true, true) => Lock::Mirror(method.class.mirror().address()),
    };
    let request = Request {
        pool: &method.class.file.pool,
        descriptor: method.descriptor,
        code: method.code(),
        is_static: method.is_static(),
        is_constructor: method.is_constructor(),
        runs_once: method.name == classfile::Name::CLINIT,
        lock,
        cell: method.cell_address(),
        method: std::ptr::from_ref(method).expose_provenance(),
        fast_path: fast_paths::of(method),
        resumable: ordinary.is_some(),
    };
    let started = vm().options.compiler_statistics.then(Instant::now);
    let mut environment = MethodEnvironment::new(method, ordinary);
    let compiled = codegen::compile_baseline(&request, &generated().settings, &generated().stubs, &mut environment);
    if let (Some(started), Some(code)) = (started, request.code) {
        count_compilation(code.bytecode.len(), compiled.code.len(), started.elapsed());
    }
    let baseline = BaselineCode {
        frame: compiled.frame,
        sites: compiled.sites.as_slice().into(),
        handlers: compiled.handlers.into(),
        records: environment.into_records().ok_or(CodeSpaceFull)?,
        resume_points: compiled.resume_points.into(),
        before_lock: compiled.before_lock,
        reference_maps: OnceLock::new(),
    };
    code::install(method, &compiled.code, Tier::Baseline(baseline), limit)
}

/// For `-XX:+CITime`.
fn count_compilation(bytecode: usize, machine_code: usize, time: Duration) {
    struct Totals {
        methods: usize,
        bytecode: usize,
        machine_code: usize,
        time: Duration,
    }
    static TOTALS: parking_lot::Mutex<Totals> =
        parking_lot::Mutex::new(Totals { methods: 0, bytecode: 0, machine_code: 0, time: Duration::ZERO });
    static REPORT: std::sync::Once = std::sync::Once::new();

    REPORT.call_once(|| {
        crate::boot::at_exit(|| {
            let Totals { methods, bytecode, machine_code, time } = *TOTALS.lock();
            let rate = time.as_nanos() / bytecode.max(1) as u128;
            println!(
                "Baseline: {methods} methods, {bytecode} bytes of bytecode to {machine_code} of code in {time:.1?} ({rate} ns a byte)"
            );
        });
    });
    let mut totals = TOTALS.lock();
    totals.methods += 1;
    totals.bytecode += bytecode;
    totals.machine_code += machine_code;
    totals.time += time;
}
