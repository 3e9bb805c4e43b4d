//! An access to a mapped file that has been cut short, or whose disk is full, throws `InternalError`.
//!
//! No access pays for this: the handler works out afterwards who made it.

use codegen::abi::Outcome;
use codegen::target::context;

use crate::entries::unwind;
use crate::faults::Fault;
use crate::frames::interrupted::generated_caller;
use crate::{Thread, code, frames, thread};

/// The natives of `Unsafe` that begin like this only touch memory, so they can be abandoned at any point.
const RAW_ACCESSES: [&str; 5] = ["get", "put", "compareAnd", "copy", "setMemory"];

/// Lets the thread go on, if the access was one of Java's.
pub(super) fn recover(fault: &mut Fault) -> bool {
    if fault.signal != libc::SIGBUS || fault.address.is_none() {
        return false;
    }
    // SAFETY: the pointer is to the interrupted thread's own state, of which only atomics and frames are used.
    let thread = thread::current().map(|thread| unsafe { thread.as_ref() });
    let Some(t) = thread.filter(|t| t.is_in_vm()) else { return false };
    if fault.code().is_some() {
        // An access has no frame state to throw from.
        // SAFETY: the pc is at an instruction of generated code.
        unsafe { context::skip_access(fault.registers) };
        t.defer_access_error();
        return true;
    }
    let Some(mut caller) = generated_caller(fault.registers) else { return false };
    // SAFETY: the code has a frame, if there is any.
    let is_in_kernel = unsafe { code::at(caller[context::PC] as usize) }.is_some();
    let replacement = if is_in_kernel {
        decline as *const ()
    } else if is_in_raw_access(t) {
        throw as *const ()
    } else {
        return false;
    };
    context::call_again(&mut caller, replacement.addr());
    *fault.registers = caller;
    true
}

/// Compiled methods call only kernels directly. One that declines has the library's own method run, which faults in its
/// turn.
extern "C" fn decline() -> u64 {
    0
}

/// Stands in for the runtime entry that ran the native.
extern "C" fn throw() -> Outcome {
    // SAFETY: the thread is attached, and the Rust frames that were using it are gone.
    let t = unsafe { thread::current().unwrap_unchecked().as_mut() };
    let thrown = t.scope(|t| t.throw_access_error());
    _ = unwind::unwind(t, thrown);
    Outcome { result: 0, resume: &t.execution.resume }
}

fn is_in_raw_access(t: &Thread) -> bool {
    frames::on_stack(t).next().map(|frame| frame.method()).is_some_and(|method| {
        method.is_native()
            && method.class().is_boot_class("jdk/internal/misc/Unsafe")
            && RAW_ACCESSES.iter().any(|verb| method.name().0.starts_with(verb.as_bytes()))
    })
}
