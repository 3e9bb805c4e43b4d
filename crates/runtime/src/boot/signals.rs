//! Hands signals to `jdk.internal.misc.Signal`, on a thread of their own.
//!
//! A handler only writes the signal's number to a pipe. The thread that reads it joins the VM at the first signal,
//! so a program that gets none pays almost nothing.

use std::ffi::c_int;
use std::io::{PipeReader, Read};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use libc::{SIG_IGN, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGQUIT, SIGSEGV, SIGTERM};

use crate::{JResult, Thread, known_method, threads, vm};

/// What the library calls the handler that dispatches to Java.
const JAVA_HANDLER: usize = 2;
const SHUTDOWN_SIGNALS: [c_int; 3] = [SIGHUP, SIGINT, SIGTERM];
const RESERVED_SIGNALS: [c_int; 5] = [SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGQUIT];

/// Linux's signals, from number 1 on.
const NAMES: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP \
    TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

static PIPE: AtomicI32 = AtomicI32::new(-1);

extern "C" fn forward(signal: c_int) {
    // SAFETY: `write` may be called in a handler. The interrupted code keeps its `errno`.
    unsafe {
        let errno = *libc::__errno_location();
        libc::write(PIPE.load(Relaxed), [signal as u8].as_ptr().cast(), 1);
        *libc::__errno_location() = errno;
    }
}

/// Unlike `SIG_IGN`, a handler is not inherited by child processes.
extern "C" fn disregard(_: c_int) {}

/// Sets a signal's handler, if one is given, and returns the previous one.
fn exchange_handler(signal: c_int, handler: Option<usize>) -> Option<usize> {
    // SAFETY: zeros are a valid `sigaction`. A handler is one of this file's, or one that was installed before.
    unsafe {
        let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or_default(), libc::SA_RESTART);
        let new = if handler.is_some() { &raw const new } else { std::ptr::null() };
        (libc::sigaction(signal, new, &mut old) == 0).then_some(old.sa_sigaction)
    }
}

pub(super) fn install() {
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        exchange_handler(signal, Some(disregard as *const () as usize));
    }
    let started = std::io::pipe().and_then(|(reader, writer)| {
        PIPE.store(writer.into_raw_fd(), Relaxed);
        std::thread::Builder::new()
            .name("Signal Dispatcher".into())
            .spawn(|| heap::abort_on_panic(|| dispatch_signals(reader)))
    });
    if let Err(error) = started {
        super::exit_during_start(&format!("Cannot start the signal thread: {error}"));
    }
    if !vm().options.reduce_signal_usage {
        exchange_handler(SIGQUIT, Some(forward as *const () as usize));
    }
}

fn dispatch_signals(mut pipe: PipeReader) {
    let mut next = move || {
        let mut signal = [0];
        pipe.read_exact(&mut signal).ok().map(|()| c_int::from(signal[0]))
    };
    let mut signal = next();
    while !super::library_is_ready() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let t = threads::attach();
    while let Some(number) = signal {
        if let Err(thrown) = t.scope(|t| dispatch(t, number)) {
            let class = t.scope(|t| t.catch(thrown).class());
            eprintln!(
                "Exception {class} occurred dispatching signal {number}: the VM may need to be forcibly terminated"
            );
        }
        signal = t.blocking(&mut next);
    }
    t.leave_vm();
}

fn dispatch(t: &mut Thread, signal: c_int) -> JResult<()> {
    if t.java_thread().is_none() {
        let name = t.new_string("Signal Dispatcher")?;
        threads::create_java_thread(t, super::system_thread_group(t), Some(name), true)?;
    }
    if signal == SIGQUIT {
        print!("{}", threads::thread_dump(t));
        return Ok(());
    }
    let dispatch = known_method!(t, "jdk/internal/misc/Signal", "dispatch", "(I)V")?;
    t.call(dispatch, &[signal.into()])
}

/// The number of a signal such as `INT`.
pub fn find(name: &[u8]) -> Option<c_int> {
    (1..).zip(NAMES.split(' ')).find(|(_, known)| known.as_bytes() == name).map(|(number, _)| number)
}

/// With `-Xrs` the shutdown signals are not the program's; nor are they if it was started with them ignored.
fn is_withheld(signal: c_int) -> bool {
    SHUTDOWN_SIGNALS.contains(&signal)
        && (vm().options.reduce_signal_usage || exchange_handler(signal, None) == Some(SIG_IGN))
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
    let previous = exchange_handler(signal, Some(if handler == JAVA_HANDLER { forward } else { handler }))?;
    Some(if previous == forward { JAVA_HANDLER } else { previous })
}

pub fn raise(signal: c_int) -> bool {
    // SAFETY: `raise` has no preconditions.
    !is_withheld(signal) && unsafe { libc::raise(signal) } == 0
}
