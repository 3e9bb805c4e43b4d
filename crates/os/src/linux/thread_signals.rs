//! Readies a thread for the VM's signal handlers: they must not be blocked, and need a stack that cannot have run out.

use std::cell::Cell;
use std::ffi::c_void;

use libc::{SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGSEGV, SIGTERM};

use super::signal::Mask;
use super::stack_guard::Guard;

/// Enough for the largest register state, a crash report, and a handler of other code. Only pages that are used cost
/// memory.
const STACK_BYTES: usize = 96 << 10;

/// What to undo when the thread leaves the VM.
#[derive(Clone, Copy)]
struct Changes {
    mask: Mask,
    stack: Option<*mut c_void>,
    guard: Option<Guard>,
}

thread_local! {
    static CHANGES: Cell<Option<Changes>> = const { Cell::new(None) };
}

/// What a sampler interrupts threads with. Java code cannot name a real-time signal, profilers use `SIGPROF` and
/// `SIGVTALRM`, and the JDK's libraries `SIGRTMAX - 2`.
pub fn sampling_signal() -> i32 {
    libc::SIGRTMAX() - 4
}

/// With `leaves_shutdown_signals`, those stay as the thread has them.
pub fn prepare_thread(leaves_shutdown_signals: bool) {
    let needed: &[_] = if leaves_shutdown_signals {
        &[SIGSEGV, SIGBUS, SIGILL, SIGFPE, sampling_signal()]
    } else {
        &[SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGHUP, SIGINT, SIGTERM, sampling_signal()]
    };
    CHANGES.set(Some(Changes { stack: add_stack(), guard: Guard::add(), mask: Mask::of(needed).unblock() }));
}

pub fn restore_thread() {
    if let Some(Changes { mask, stack, guard }) = CHANGES.take() {
        mask.restore();
        guard.into_iter().for_each(Guard::remove);
        stack.into_iter().for_each(remove_stack);
    }
}

const NO_STACK: libc::stack_t = libc::stack_t { ss_sp: std::ptr::null_mut(), ss_flags: libc::SS_DISABLE, ss_size: 0 };

fn current_stack() -> libc::stack_t {
    let mut stack = NO_STACK;
    // SAFETY: the call only writes `stack`.
    unsafe { libc::sigaltstack(std::ptr::null(), &mut stack) };
    stack
}

/// A thread that has a stack from another runtime keeps it. A mapping for each thread would halve how many the system
/// allows.
fn add_stack() -> Option<*mut c_void> {
    if current_stack().ss_flags & libc::SS_DISABLE == 0 {
        return None;
    }
    // SAFETY: the memory is the system's to use until `remove_stack`.
    unsafe {
        let start = Some(libc::malloc(STACK_BYTES)).filter(|start| !start.is_null())?;
        libc::sigaltstack(&libc::stack_t { ss_sp: start, ss_flags: 0, ss_size: STACK_BYTES }, std::ptr::null_mut());
        Some(start)
    }
}

fn remove_stack(start: *mut c_void) {
    // SAFETY: the memory came from `add_stack`, and is freed only once the system no longer uses it.
    unsafe {
        if current_stack().ss_sp != start || libc::sigaltstack(&NO_STACK, std::ptr::null_mut()) == 0 {
            libc::free(start);
        }
    }
}
