//! The handler for faults. It completes the implicit null checks of optimized code, and turns a fault in a mapped file
//! into an error. Any other goes to the handler that other code has for it, and failing that is a crash.

mod crash;
mod mapped_files;
mod report;

use std::ffi::{c_int, c_void};

use codegen::target::context;
use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGXFSZ};
use os::chaining;
use os::signal::{Action, keeping_errno};

use crate::code::{CodeBlob, OptimizedCode, Tier};
use crate::frames::interrupted::{Registers, registers_in};
use crate::{code, vm};

/// An implicit null check reaches into the first page, and a wide access may end in the second.
const NULL_REACH: usize = 8 << 10;

/// A signal, as its handler sees it.
struct Fault<'a> {
    signal: c_int,
    /// What an access tried to reach; `None` if the signal was sent, or the CPU does not say.
    address: Option<usize>,
    /// The thread goes on with these.
    registers: &'a mut Registers,
}

pub(crate) fn install_handlers() {
    crash::prepare();
    let (action, yields) = (Action::calling(on_signal).reentrant(), vm().options.allow_user_signal_handlers);
    chaining::claim(&[SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPIPE, SIGXFSZ], action, yields);
    // Not claimed, since a crash must be able to put the system's action back.
    chaining::share(SIGABRT, action, yields);
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, state: *mut c_void) {
    // SAFETY: the system passes these.
    keeping_errno(|| unsafe { handle_fault(signal, info, state, true) });
}

/// Says whether the thread can go on. If it cannot and `is_last_resort`, the process ends with a report.
///
/// # Safety
/// The arguments must be those that the system gave a handler which is still running.
pub unsafe fn handle_fault(
    signal: c_int,
    info: *mut libc::siginfo_t,
    state: *mut c_void,
    is_last_resort: bool,
) -> bool {
    // The call that caused one of these fails with an error. Unlike `SIG_IGN`, a handler is not inherited by child
    // processes.
    if [SIGPIPE, SIGXFSZ].contains(&signal) {
        // SAFETY: the caller's promise.
        unsafe { pass_on(signal, info, state) };
        return true;
    }
    // SAFETY: the caller's promise. A signal that the CPU caused has an address.
    let fault = || unsafe {
        let has_address = (1..libc::SI_KERNEL).contains(&(*info).si_code);
        let address = has_address.then(|| (*info).si_addr().addr());
        Fault { signal, address, registers: registers_in(state) }
    };
    let is_handled = !crash::is_reporting_thread()
        && (complete_null_check(&mut fault())
            || mapped_files::recover(&mut fault())
            // SAFETY: the caller's promise.
            || unsafe { pass_on(signal, info, state) });
    if !is_handled && is_last_resort {
        crash::end_process(&fault());
    }
    is_handled
}

impl Fault<'_> {
    /// The compiled method that was running.
    fn code<'a>(&self) -> Option<&'a CodeBlob> {
        // SAFETY: the interrupted thread has a frame of it.
        unsafe { code::at(self.pc()) }
    }

    fn pc(&self) -> usize {
        self.registers[context::PC] as usize
    }
}

fn complete_null_check(fault: &mut Fault) -> bool {
    if fault.signal == SIGSEGV
        && fault.address.is_some_and(|address| address < NULL_REACH)
        && let Some(CodeBlob { start, tier: Tier::Optimized(OptimizedCode { metadata, .. }), .. }) = fault.code()
        && let Some(continuation) = metadata.null_check((fault.pc() - start) as u32)
    {
        fault.registers[context::PC] = (start + continuation as usize) as u64;
        return true;
    }
    false
}

/// # Safety
/// As for [`handle_fault`].
unsafe fn pass_on(signal: c_int, info: *mut libc::siginfo_t, state: *mut c_void) -> bool {
    // SAFETY: the caller's promise.
    vm().options.use_signal_chaining && unsafe { chaining::pass_on(signal, info, state) }
}
