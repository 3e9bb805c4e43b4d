//! `-XX:+PrintCompilation`, the totals behind `-XX:+CITime`, and reports of methods that the compiler gave up on.

use std::fmt;
use std::io::{self, Write};
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use runtime::events::{self, CompileTask, Event, EventKind, Listener};
use runtime::{Thread, vm};

#[derive(Clone, Copy, Default)]
struct TierTotals {
    compilations: u64,
    bytecodes: u64,
    code_bytes: u64,
    time: Duration,
}

impl TierTotals {
    fn add(&mut self, bytecodes: u64, code_bytes: u64, time: Duration) {
        self.compilations += 1;
        self.bytecodes += bytecodes;
        self.code_bytes += code_bytes;
        self.time += time;
    }
}

#[derive(Clone, Copy, Default)]
struct Totals {
    baseline: TierTotals,
    optimizer: TierTotals,
    given_up: u64,
    retired: u64,
    deoptimized: u64,
}

#[derive(Default)]
struct CompilationLog(Mutex<Totals>);

static LOG: LazyLock<CompilationLog> = LazyLock::new(CompilationLog::default);

pub(crate) fn start() {
    events::listen(&[EventKind::CodeInstalled, EventKind::CodeRetired, EventKind::CompilationSkipped], &*LOG);
    if vm().options.compiler_statistics {
        events::listen(&[EventKind::BaselineCompiled, EventKind::FrameDeoptimized, EventKind::VmEnding], &*LOG);
    }
}

pub(crate) fn total_compile_time() -> Duration {
    LOG.0.lock().optimizer.time
}

impl Listener for CompilationLog {
    fn on_event(&self, event: &Event, _: Option<&mut Thread>) {
        match *event {
            Event::BaselineCompiled { body, code_bytes, time } => {
                if let Some(code) = body.code() {
                    self.0.lock().baseline.add(code.bytecode.len() as u64, code_bytes as u64, time);
                }
            }
            Event::CodeInstalled { task, number, bytecodes, code_bytes, time } => {
                self.0.lock().optimizer.add(bytecodes.into(), code_bytes.into(), time);
                print_line(number, task, format_args!("{bytecodes} with inlining, {code_bytes} of code, {time:.1?}"));
            }
            Event::CodeRetired { task, number, reason } => {
                self.0.lock().retired += 1;
                print_line(number, task, format_args!("made not entrant: {reason}"));
            }
            Event::CompilationSkipped { task, reason, is_fault } => {
                self.0.lock().given_up += u64::from(is_fault);
                print_line("", task, format_args!("COMPILE SKIPPED: {reason}"));
                if is_fault && vm().options.abort_on_compilation_failure {
                    eprintln!("Error: the optimizer gave up on {task}: {reason}");
                    os::process::exit_at_once(1);
                }
            }
            Event::FrameDeoptimized => self.0.lock().deoptimized += 1,
            Event::VmEnding => print_totals(*self.0.lock()),
            _ => {}
        }
    }
}

fn print_line(number: impl fmt::Display, task: CompileTask, remark: fmt::Arguments) {
    if vm().options.print_compilation {
        let (now, mark) = (vm().uptime().as_millis(), if task.loop_bci.is_some() { '%' } else { ' ' });
        // A closed output is the program's business.
        _ = writeln!(io::stdout(), "{now:7} {number:>4} {mark}  {task}   {remark}");
    }
}

fn print_totals(Totals { baseline, optimizer, given_up, retired, deoptimized }: Totals) {
    let TierTotals { compilations, bytecodes, code_bytes, time } = baseline;
    let rate = time.as_nanos() / u128::from(bytecodes.max(1));
    println!(
        "Baseline: {compilations} methods, {bytecodes} bytes of bytecode to {code_bytes} of code in {time:.1?} ({rate} ns a byte)"
    );
    if optimizer.compilations + given_up == 0 {
        return;
    }
    let (compiled, seconds) = (optimizer.compilations, optimizer.time.as_secs_f64());
    let (bytecodes, code) = (optimizer.bytecodes / 1024, optimizer.code_bytes / 1024);
    let speed = bytecodes as f64 / seconds;
    eprintln!("Optimizer: {compiled} compilations in {seconds:.2} s, {given_up} given up, {retired} made not entrant");
    eprintln!("  {bytecodes} KB of bytecode with inlining ({speed:.0} KB/s) gave {code} KB of code");
    eprintln!("  {deoptimized} frames deoptimized");
}
