//! Passes a signal that is not the VM's on to the handler that other code has for it.
//!
//! That is the one that was there before the VM's. With the JDK's `libjsig` preloaded, it is also any that comes later:
//! the library keeps those for the VM to ask about, and leaves the VM's own in place.

use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use super::signal::{Action, Handler, Mask};

/// The VM takes no real-time signal.
const SIGNAL_COUNT: usize = 32;

struct Earlier {
    action: Action,
    /// It asked to be called once only, and has been.
    is_spent: AtomicBool,
}

static EARLIER: [OnceLock<Earlier>; SIGNAL_COUNT] = [const { OnceLock::new() }; _];

struct Libjsig {
    begin: extern "C" fn(),
    end: extern "C" fn(),
    action: extern "C" fn(c_int) -> *mut Action,
}

static LIBJSIG: LazyLock<Option<Libjsig>> = LazyLock::new(|| {
    // SAFETY: these are the types of libjsig's functions.
    unsafe {
        Some(Libjsig {
            begin: global_function(c"JVM_begin_signal_setting")?,
            end: global_function(c"JVM_end_signal_setting")?,
            action: global_function(c"JVM_get_signal_action")?,
        })
    }
});

/// # Safety
/// `F` must be the function pointer type that matches the symbol's definition.
unsafe fn global_function<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string, and the caller vouches for the type.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        (!address.is_null()).then(|| std::mem::transmute_copy(&address))
    }
}

fn is_function(action: Action) -> bool {
    ![libc::SIG_DFL, libc::SIG_IGN].contains(&action.handler())
}

/// Takes over a signal, until other code takes it.
pub fn share(signal: c_int, action: Action, yields_to_handlers: bool) {
    let Some(earlier) = Action::of(signal) else { return };
    // The owner of that handler has promised to call the VM's.
    if yields_to_handlers && is_function(earlier) {
        return;
    }
    EARLIER[signal as usize].get_or_init(|| Earlier { action: earlier, is_spent: false.into() });
    action.install(signal);
}

/// Takes over signals. With `libjsig`, other code cannot take them away. Call it once: that library forgets earlier
/// calls.
pub fn claim(signals: &[c_int], action: Action, yields_to_handlers: bool) {
    LIBJSIG.as_ref().inspect(|library| (library.begin)());
    signals.iter().for_each(|&signal| share(signal, action, yields_to_handlers));
    LIBJSIG.as_ref().inspect(|library| (library.end)());
}

fn next_action(signal: c_int) -> Option<Action> {
    let is_for_once = |action: Action| action.0.sa_flags & libc::SA_RESETHAND != 0;
    // SAFETY: the library returns null, or its own record for the signal.
    if let Some(kept) = LIBJSIG.as_ref().and_then(|library| unsafe { (library.action)(signal).as_mut() }) {
        let action = *kept;
        if is_for_once(action) {
            *kept = Action::system_default();
        }
        return Some(action);
    }
    let earlier = EARLIER.get(signal as usize)?.get()?;
    (!is_for_once(earlier.action) || !earlier.is_spent.swap(true, Relaxed)).then_some(earlier.action)
}

/// Calls the other handler as the system would have, and says whether there was one.
///
/// # Safety
/// The arguments must be those that the system gave a handler which is still running.
pub unsafe fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) -> bool {
    let Some(action) = next_action(signal).filter(|&action| is_function(action)) else { return false };
    let before = Mask(action.0.sa_mask).block();
    if action.0.sa_flags & libc::SA_NODEFER == 0 {
        Mask::of(&[signal]).block();
    }
    // SAFETY: the flag tells which of the two types the handler has.
    unsafe {
        if action.0.sa_flags & libc::SA_SIGINFO != 0 {
            std::mem::transmute::<usize, Handler>(action.handler())(signal, info, context);
        } else {
            std::mem::transmute::<usize, extern "C" fn(c_int)>(action.handler())(signal);
        }
    }
    before.restore();
    true
}
