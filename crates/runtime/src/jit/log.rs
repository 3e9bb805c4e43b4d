//! `-XX:+PrintCompilation`, the totals behind `-XX:+CITime`, and reports of methods that the compiler gave up on.

use std::fmt;
use std::io::{self, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use super::code::Optimized;
use super::compiler::Task;
use crate::{boot, vm};

static COMPILED: AtomicU32 = AtomicU32::new(0);
static GIVEN_UP: AtomicU32 = AtomicU32::new(0);
static RETIRED: AtomicU32 = AtomicU32::new(0);
static DEOPTIMIZED: AtomicU64 = AtomicU64::new(0);
static BYTECODES: AtomicU64 = AtomicU64::new(0);
static CODE_BYTES: AtomicU64 = AtomicU64::new(0);
static NANOSECONDS: AtomicU64 = AtomicU64::new(0);

pub(super) fn next_number() -> u32 {
    COMPILED.fetch_add(1, Relaxed) + 1
}

pub fn total_compile_time() -> Duration {
    Duration::from_nanos(NANOSECONDS.load(Relaxed))
}

fn print(number: impl fmt::Display, task: Task, remark: fmt::Arguments) {
    if vm().options.print_compilation {
        let (now, mark) = (boot::uptime().as_millis(), if task.entry.is_some() { '%' } else { ' ' });
        // A closed output is the program's business.
        let _ = writeln!(io::stdout(), "{now:7} {number:>4} {mark}  {task}   {remark}");
    }
}

pub(super) fn compiled(code: &Optimized, bytecodes: u32, time: Duration) {
    let size = code.blob().size;
    BYTECODES.fetch_add(bytecodes.into(), Relaxed);
    CODE_BYTES.fetch_add(size.into(), Relaxed);
    NANOSECONDS.fetch_add(time.as_nanos() as u64, Relaxed);
    print(code.number, code.task, format_args!("{bytecodes} with inlining, {size} of code, {time:.1?}"));
}

pub(super) fn retired(code: &Optimized, reason: fmt::Arguments) {
    RETIRED.fetch_add(1, Relaxed);
    print(code.number, code.task, format_args!("made not entrant: {reason}"));
}

pub(super) fn skipped(task: Task, reason: impl fmt::Display) {
    print("", task, format_args!("COMPILE SKIPPED: {reason}"));
}

pub(super) fn gave_up(task: Task, reason: &str) {
    GIVEN_UP.fetch_add(1, Relaxed);
    skipped(task, reason);
    if vm().options.abort_on_compilation_failure {
        eprintln!("Error: the optimizer gave up on {task}: {reason}");
        // SAFETY: ends the process at once, which is safe while other threads run; `exit` would run C destructors under them.
        unsafe { libc::_exit(1) }
    }
}

pub(super) fn count_deoptimization() {
    DEOPTIMIZED.fetch_add(1, Relaxed);
}

pub(super) fn print_statistics() {
    let [compiled, given_up, retired] = [&COMPILED, &GIVEN_UP, &RETIRED].map(|count| count.load(Relaxed));
    let [bytecodes, code] = [&BYTECODES, &CODE_BYTES].map(|bytes| bytes.load(Relaxed) / 1024);
    let seconds = total_compile_time().as_secs_f64();
    eprintln!("Optimizer: {compiled} compilations in {seconds:.2} s, {given_up} given up, {retired} made not entrant");
    eprintln!(
        "  {bytecodes} KB of bytecode with inlining ({:.0} KB/s) gave {code} KB of code",
        bytecodes as f64 / seconds
    );
    eprintln!("  {} frames deoptimized", DEOPTIMIZED.load(Relaxed));
}
