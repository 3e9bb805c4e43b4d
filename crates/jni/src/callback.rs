//! Calls a C function that is no native method, such as an agent's, with all that JNI gives a native one.

use runtime::{Handle, Thread, native};

use crate::cpu::CCall;
use crate::{Reference, records};

#[derive(Clone, Copy)]
pub enum Passed<'a> {
    /// An integer or a pointer.
    Word(usize),
    /// The thread's `JNIEnv*`.
    Environment,
    /// A local reference that lasts for the call.
    Object(Option<Handle<'a>>),
}

/// A new local reference in native code's innermost frame.
pub fn new_local(t: &Thread, object: Option<runtime::Ref>) -> Reference {
    records::local(object.map(|object| t.native_handle(object)))
}

/// Returns what is in the integer result register. An exception that is pending stays so, and one that the function
/// leaves is dropped.
///
/// # Safety
/// `function` must take these arguments.
pub unsafe fn call_back(t: &mut Thread, function: usize, arguments: &[Passed]) -> u64 {
    t.scope(|t| {
        let pending = t.take_exception();
        // SAFETY: the caller's promise.
        let call = |t: &mut Thread| native::in_native_frame(t, |t| unsafe { call(t, function, arguments) });
        let result = if records::is_keeping() { records::in_native_method(t, call) } else { call(t) };
        t.obey_suspension();
        t.store_root(&t.words.pending_exception, pending);
        result
    })
}

unsafe fn call(t: &mut Thread, function: usize, arguments: &[Passed]) -> u64 {
    let mut call = CCall::default();
    for argument in arguments {
        let word = match *argument {
            Passed::Word(word) => word,
            Passed::Environment => std::ptr::from_mut(t).expose_provenance(),
            Passed::Object(object) => new_local(t, t.raw_or_null(object)).0,
        };
        call.push(word as u64, false);
    }
    // SAFETY: the thread runs C code until it enters again, and the caller vouches for the function.
    let result = unsafe {
        t.leave_vm();
        call.call(function)
    };
    t.enter_vm();
    result.integer
}
