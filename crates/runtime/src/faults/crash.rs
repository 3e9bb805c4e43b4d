//! Ends the process after a fault that nobody handles: one report, the user's commands, and then the abort.
//!
//! The fault may have come from inside `malloc` or with any lock held, so all that needs memory is prepared at
//! start-up.

use std::ffi::{CStr, CString, c_int};
use std::fmt::{self, Write};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize};

use libc::{SIGABRT, SIGALRM, SIGBUS, SIGSEGV, STDERR_FILENO, STDOUT_FILENO};
use options::with_process_id;
use os::signal::{Action, Mask};

use crate::faults::{Fault, report};
use crate::{exit, vm};

const USUAL_FILE: &str = "hs_err_pid%p.log";
const NO_FILE: c_int = -1;

struct Plan {
    /// The report goes into the first that can be made, with these flags for `open`.
    files: Vec<(CString, c_int)>,
    commands: Vec<CString>,
}

/// The one crash that is reported.
struct Crash {
    plan: OnceLock<Plan>,
    /// The thread that crashed first.
    reporter: AtomicUsize,
    file: AtomicI32,
    file_name: OnceLock<&'static CStr>,
    is_finishing: AtomicBool,
}

static CRASH: Crash = Crash {
    plan: OnceLock::new(),
    reporter: AtomicUsize::new(0),
    file: AtomicI32::new(NO_FILE),
    file_name: OnceLock::new(),
    is_finishing: AtomicBool::new(false),
};

pub(super) fn prepare() {
    let options = &vm().options;
    let text = |pattern: &str| CString::new(with_process_id(pattern)).ok();
    // A file that the user did not name could be another user's link.
    let files =
        [(&*options.error_file, libc::O_TRUNC), (USUAL_FILE, libc::O_EXCL), ("/tmp/hs_err_pid%p.log", libc::O_EXCL)];
    CRASH.plan.get_or_init(|| Plan {
        files: files.into_iter().filter_map(|(name, flags)| Some((text(name)?, flags))).collect(),
        commands: options.on_error.lines().filter_map(text).collect(),
    });
    // SAFETY: the function may run at any time.
    unsafe { libc::atexit(hold_back_exit) };
}

fn this_thread() -> usize {
    // SAFETY: `pthread_self` has no preconditions.
    unsafe { libc::pthread_self() as usize }
}

pub(super) fn is_reporting_thread() -> bool {
    CRASH.reporter.load(SeqCst) == this_thread()
}

fn wait_for_the_end() -> ! {
    loop {
        // SAFETY: `pause` has no preconditions.
        unsafe { libc::pause() };
    }
}

/// Another thread's `exit` would cut the report short, and hide the crash behind its own exit code.
extern "C" fn hold_back_exit() {
    if CRASH.reporter.load(SeqCst) != 0 && !is_reporting_thread() {
        wait_for_the_end();
    }
}

pub(super) fn end_process(fault: &Fault) -> ! {
    match CRASH.reporter.compare_exchange(0, this_thread(), SeqCst, SeqCst) {
        Ok(_) => write_report(fault),
        Err(reporter) if reporter == this_thread() => _ = writeln!(Output::new(), "# (a second fault cut this short)"),
        Err(_) => wait_for_the_end(),
    }

    if !CRASH.is_finishing.swap(true, SeqCst) {
        set_watchdog(0);
        CRASH
            .file_name
            .get()
            .inspect(|name| _ = writeln!(Output::new(), "# This report is in {}", name.to_string_lossy()));
        CRASH.plan.get().into_iter().flat_map(|plan| &plan.commands).for_each(|command| run(command));
        if vm().options.show_message_box_on_error {
            wait_for_debugger();
        }
        exit::call_abort_hook();
    }
    if !vm().options.create_coredump_on_crash {
        os::process::exit_at_once(1);
    }
    Action::system_default().install(SIGABRT);
    std::process::abort()
}

fn write_report(fault: &Fault) {
    let options = &vm().options;
    if options.suppress_fatal_error_message {
        return;
    }
    // A damaged stack makes the report itself fault.
    Mask::of(&[SIGSEGV, SIGBUS, SIGABRT, SIGALRM]).unblock();
    set_watchdog(options.error_log_timeout_seconds);
    if !options.error_file_to_stdout && !options.error_file_to_stderr {
        for (name, flags) in CRASH.plan.get().into_iter().flat_map(|plan| &plan.files) {
            // SAFETY: the name is a C string.
            let file =
                unsafe { libc::open(name.as_ptr(), flags | libc::O_WRONLY | libc::O_CREAT | libc::O_CLOEXEC, 0o666) };
            if file != NO_FILE {
                CRASH.file.store(file, SeqCst);
                CRASH.file_name.get_or_init(|| name);
                break;
            }
        }
    }
    _ = report::write(&mut Output::new(), fault);
}

/// A report that hangs must not keep the process alive. Zero calls the watchdog off.
fn set_watchdog(seconds: u32) {
    Action::system_default().install(SIGALRM);
    // SAFETY: `alarm` has no preconditions.
    unsafe { libc::alarm(seconds) };
}

fn wait_for_debugger() {
    _ = writeln!(Output::new(), "# To debug this process, run `gdb -p {}`. Press Enter to end it.", std::process::id());
    let mut answer = 0u8;
    // SAFETY: there is room for one byte.
    unsafe { libc::read(libc::STDIN_FILENO, (&raw mut answer).cast(), 1) };
}

fn run(command: &CStr) {
    _ = writeln!(Output::new(), "#   Executing /bin/sh -c \"{}\"...", command.to_string_lossy());
    // SAFETY: the command is a C string.
    unsafe { libc::system(command.as_ptr()) };
}

/// Writes whole lines to the console and the report's file, with no lock.
struct Output {
    line: [u8; 512],
    length: usize,
}

impl Output {
    fn new() -> Self {
        Self { line: [0; _], length: 0 }
    }
}

impl Write for Output {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes() {
            self.line[self.length] = byte;
            self.length += 1;
            if byte == b'\n' || self.length == self.line.len() {
                let console = if vm().options.error_file_to_stdout { STDOUT_FILENO } else { STDERR_FILENO };
                for descriptor in [CRASH.file.load(SeqCst), console] {
                    // SAFETY: the line has that many bytes. Nothing can be done about an error.
                    unsafe { libc::write(descriptor, self.line.as_ptr().cast(), self.length) };
                }
                self.length = 0;
            }
        }
        Ok(())
    }
}
