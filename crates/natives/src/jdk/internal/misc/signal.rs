//! Hands signals to `jdk.internal.misc.Signal`, on a thread of their own.
//!
//! A handler only writes the signal's number to a pipe. The thread that reads it joins the VM at the first signal,
//! so a program that gets none pays almost nothing.

use std::ffi::c_int;
use std::io::{PipeReader, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use libc::{SIG_IGN, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM};
use os::signal::{Action, Mask, keeping_errno};
use runtime::{JResult, Thread, exit, known_method, lifecycle, post, thread, vm};

/// What the library calls the handler that dispatches to Java.
const JAVA_HANDLER: usize = 2;
const SHUTDOWN_SIGNALS: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];
const RESERVED_SIGNALS: [c_int; 5] = [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGQUIT];

/// Linux's signals, from number 1 on.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
    TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";
const ALIASES: [(&str, c_int); 2] = [("CLD", libc::SIGCHLD), ("POLL", libc::SIGIO)];

static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn forward(signal: c_int) {
    // SAFETY: `write` may be called in a handler.
    keeping_errno(|| unsafe { libc::write(PIPE.load(Relaxed), [signal as u8].as_ptr().cast(), 1) });
}

/// Returns the previous handler.
fn set_handler(signal: c_int, handler: usize) -> Option<usize> {
    // SAFETY: a handler is `forward`, or one that the library got from here.
    unsafe { Action::at(handler) }.install(signal).map(Action::handler)
}

pub fn install() {
    let started = std::io::pipe().and_then(|(reader, writer)| {
        PIPE.store(writer.into_raw_fd(), Relaxed);
        std::thread::Builder::new()
            .name("Signal Dispatcher".into())
            .spawn(|| os::abort_on_panic(|| dispatch_signals(reader)))
    });
    if let Err(error) = started {
        exit::during_start(&format!("Cannot start the signal thread: {error}"));
    }
    if !vm().options.reduce_signal_usage {
        set_handler(SIGQUIT, forward as *const () as usize);
    }
}

fn dispatch_signals(mut pipe: PipeReader) {
    // The process may have been started with them blocked.
    if !vm().options.reduce_signal_usage {
        Mask::of(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM]).unblock();
    }
    let mut next = move || {
        let mut signal = [0];
        pipe.read_exact(&mut signal).ok().map(|()| c_int::from(signal[0]))
    };
    let mut signal = next();
    while !vm().is_library_ready() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let t = thread::attach();
    while let Some(number) = signal {
        if let Err(thrown) = t.scope(|t| dispatch(t, number)) {
            let class = t.scope(|t| t.catch(thrown).class().to_string());
            eprintln!(
                "Exception {class} occurred dispatching signal {number}: the VM may need to be forcibly terminated"
            );
        }
        signal = t.blocking(&mut next);
    }
    // SAFETY: the thread does not come back.
    unsafe { t.leave_vm() };
}

fn dispatch(t: &mut Thread, signal: c_int) -> JResult<()> {
    if t.java_thread().is_none() {
        let name = t.new_string("Signal Dispatcher")?;
        let group = lifecycle::system_thread_group(t);
        lifecycle::create_java_thread(t, group, Some(name), true)?;
    }
    if signal == SIGQUIT {
        post!(t, DumpRequested);
        return Ok(());
    }
    let dispatch = known_method!(t, "jdk/internal/misc/Signal", "dispatch", "(I)V")?;
    t.call(dispatch, &[signal.into()])
}

/// The number of a signal such as `INT`.
pub fn find(name: &[u8]) -> Option<c_int> {
    NAMES.split(' ').zip(1..).chain(ALIASES).find(|(known, _)| known.as_bytes() == name).map(|(_, number)| number)
}

/// With `-Xrs` the shutdown signals are not the program's; nor are they if it was started with them ignored.
fn is_withheld(signal: c_int) -> bool {
    SHUTDOWN_SIGNALS.contains(&signal)
        && (vm().options.reduce_signal_usage || Action::of(signal).map(Action::handler) == Some(SIG_IGN))
}

/// Installs a handler, as the library numbers them, and returns the previous one. `None` refuses the signal.
pub fn register(signal: c_int, handler: usize) -> Option<usize> {
    let forward = forward as *const () as usize;
    if RESERVED_SIGNALS.contains(&signal) {
        return None;
    }
    if is_withheld(signal) {
        return (!vm().options.reduce_signal_usage).then_some(SIG_IGN);
    }
    let previous = set_handler(signal, if handler == JAVA_HANDLER { forward } else { handler })?;
    Some(if previous == forward { JAVA_HANDLER } else { previous })
}

pub fn raise(signal: c_int) -> bool {
    // SAFETY: `raise` has no preconditions.
    !is_withheld(signal) && unsafe { libc::raise(signal) } == 0
}
