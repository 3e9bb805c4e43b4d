//! `-Xcheck:jni`: a function table that checks each call and then passes it on to the ordinary one.
//!
//! A mistake that would corrupt the VM is fatal. One that only breaks JNI's rules gets a warning.

use runtime::{Thread, thread};

use self::functions::{Effect, FUNCTIONS, Function, Shape, When};
use crate::cpu::{CCall, CResult};
use crate::functions::exceptions::{fatal_error, report};
use crate::{Reference, records, table, variadic};

mod arguments;
mod functions;
mod loans;

use std::sync::LazyLock;

/// No JNI function has more integer parameters after its environment, or more than one floating-point one.
type Arguments = [u64; 4];

unsafe extern "C" fn integral<const SLOT: usize>(env: *mut Thread, a: u64, b: u64, c: u64, d: u64, x: f64) -> u64 {
    // SAFETY: C has called the function in this slot.
    unsafe { call(SLOT, env, [a, b, c, d], x) }.integer
}

unsafe extern "C" fn floating<const SLOT: usize>(env: *mut Thread, a: u64, b: u64, c: u64, d: u64, x: f64) -> f64 {
    // SAFETY: as above.
    unsafe { call(SLOT, env, [a, b, c, d], x) }.float
}

// Each goes on with a slot that takes a `va_list`, and returns its result in the same kind of register.
variadic!(new_object(3) => integral::<29>);
variadic!(virtual_integral(3) => integral::<35>);
variadic!(virtual_floating(3) => floating::<56>);
variadic!(nonvirtual_integral(4) => integral::<65>);
variadic!(nonvirtual_floating(4) => floating::<86>);
variadic!(static_integral(3) => integral::<115>);
variadic!(static_floating(3) => floating::<136>);

/// The instances of a function for 240 slots, in rows of 16.
macro_rules! for_each_slot {
    ($function:ident) => {
        for_each_slot!($function; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14)
    };
    ($function:ident; $($row:literal)*) => {
        [$(for_each_slot!($function, 16 * $row; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)),*]
    };
    ($function:ident, $first:expr; $($column:literal)*) => {
        [$($function::<{ $first + $column }> as *const ()),*]
    };
}

/// Turns the checks on, and returns the address of their table.
#[allow(clippy::erasing_op, clippy::identity_op)]
pub fn enable() -> usize {
    static TABLE: LazyLock<Vec<usize>> = LazyLock::new(|| {
        let (integrals, floatings) = (for_each_slot!(integral), for_each_slot!(floating));
        let entry = |(slot, function): (usize, &Function)| match function.shape {
            Shape::Reserved => std::ptr::null(),
            Shape::Integral => integrals.as_flattened()[slot],
            Shape::Floating => floatings.as_flattened()[slot],
            Shape::Variadic(stub) => stub as *const (),
        };
        FUNCTIONS.iter().enumerate().map(entry).map(<*const ()>::expose_provenance).collect()
    });
    records::begin_keeping();
    TABLE.as_ptr().expose_provenance()
}

/// # Safety
/// The arguments that the checks cannot judge, such as buffers, must be right for the function in `slot`.
#[inline(never)]
unsafe fn call(slot: usize, env: *mut Thread, mut arguments: Arguments, float: f64) -> CResult {
    os::abort_on_panic(|| {
        let function = &FUNCTIONS[slot];
        let current = thread::current().map(|thread| thread.as_ptr());
        if current != Some(env) {
            let message = format!("{} was given the JNIEnv of another thread", function.name);
            // SAFETY: this thread is running native code, so no Rust frame is using its state.
            let t = current.map(|thread| unsafe { &mut *thread });
            fatal_error(t.map(|t| (t.enter_vm(), &*t).1), &message);
        }
        // SAFETY: the environment is this thread's.
        let t = unsafe { &mut *env };
        t.enter_vm();
        let lent_bytes = t.scope(|t| {
            // SAFETY: the caller's promise.
            unsafe { before(t, function, &mut arguments) }
                .unwrap_or_else(|cause| fatal_error(Some(t), &format!("{}: {cause}", function.name)))
        });
        // SAFETY: the ordinary function expects a thread that runs native code.
        unsafe { t.leave_vm() };

        let mut call = CCall::default();
        [env.expose_provenance() as u64].into_iter().chain(arguments).for_each(|bits| call.push(bits, false));
        call.push(float.to_bits(), true);
        // SAFETY: these are C's own arguments, and a function ignores those beyond its parameters.
        let result = unsafe { call.call(table::function_at(slot)) };
        // SAFETY: the result is the function's.
        CResult { integer: unsafe { after(t, function, result.integer, lent_bytes) }, ..result }
    })
}

/// Returns the size of the elements that the function will lend, or what is wrong.
unsafe fn before(t: &mut Thread, function: &Function, arguments: &mut Arguments) -> Result<usize, String> {
    warn_about_timing(t, function);
    // SAFETY: the caller's promise.
    let subject = unsafe { arguments::check(t, function.parameters, arguments) }?;
    let first = Reference(arguments[0] as usize);
    match function.effect {
        Effect::LendElements => {
            return Ok(subject.map_or(0, |array| t.elements::<u8>(array).len()));
        }
        Effect::TakeElementsBack => arguments[1] = loans::take_elements_back(arguments[1], arguments[2] as i32)?,
        Effect::TakeTextBack => loans::take_text_back(arguments[1])?,
        Effect::DeleteReference => records::forget(t, first),
        Effect::PopFrame if !records::pop_local_frame(t) => warn(t, function, "has no PushLocalFrame before it"),
        Effect::CheckException => records::with_state(t, |state| state.has_unchecked_call = false),
        Effect::EndCritical => records::with_state(t, |state| {
            state.critical_regions = state.critical_regions.checked_sub(1).ok_or("no critical region is open")?;
            Ok::<_, &str>(())
        })?,
        _ => {}
    }
    Ok(0)
}

fn warn_about_timing(t: &Thread, function: &Function) {
    let is_in_critical_region = records::with_state(t, |state| state.critical_regions > 0);
    if is_in_critical_region && !matches!(function.effect, Effect::BeginCritical | Effect::EndCritical) {
        warn(t, function, "was called in a critical region");
    }
    if function.when == When::NoException {
        let has_unchecked_call = records::with_state(t, |state| std::mem::take(&mut state.has_unchecked_call));
        if t.check_exception().is_err() {
            warn(t, function, "was called with an exception pending");
        } else if has_unchecked_call {
            warn(t, function, "was called without checking for an exception from the call of a method before it");
        }
    }
}

fn warn(t: &Thread, function: &Function, what: &str) {
    report(Some(t), "WARNING", &format!("{} {what}", function.name));
}

/// Returns the result for C.
unsafe fn after(t: &Thread, function: &Function, result: u64, lent_bytes: usize) -> u64 {
    match function.effect {
        Effect::CallMethod => records::with_state(t, |state| state.has_unchecked_call = true),
        Effect::PushFrame if result as i32 == 0 => records::push_local_frame(t),
        _ if result == 0 => {}
        // SAFETY: the function has just lent so many bytes.
        Effect::LendElements => return unsafe { loans::lend_elements(result, lent_bytes) },
        Effect::LendText => loans::lend_text(result),
        Effect::Issue(kind) => records::issue(kind, result),
        Effect::BeginCritical => records::with_state(t, |state| state.critical_regions += 1),
        _ => {}
    }
    result
}

/// Checks what a native method returns.
pub(super) fn check_result(t: &Thread, result: Reference) {
    if result.0 != 0 && !records::is_live(t, result) {
        fatal_error(Some(t), "the native method returned a reference that is deleted or was never one");
    }
}
