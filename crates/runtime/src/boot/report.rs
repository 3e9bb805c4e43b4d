//! Tells the user about exceptions that no Java code will handle, and about a start that failed.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::{Handle, Thread, field_offset, known_method, vm};

const HEADING: &str = "Error occurred during initialization of VM";

/// Reports why the VM cannot start, on standard output as HotSpot does, and ends the process.
pub fn exit_during_start(cause: &str) -> ! {
    println!("{HEADING}\n{cause}");
    give_up()
}

fn give_up() -> ! {
    crate::exec::call_abort_hook();
    std::process::exit(1)
}

pub(super) fn exit_for_exception(t: &mut Thread, exception: Handle) -> ! {
    println!("{HEADING}");
    if super::library_is_ready() {
        print_stack_trace(t, exception);
    } else {
        let cause = |link: &Handle| {
            t.get_ref(*link, field_offset!("java/lang/Throwable", "cause")).filter(|cause| !cause.is_same(*link))
        };
        for link in std::iter::successors(Some(exception), cause).take(8) {
            println!("{}: {}", link.class(), t.detail_message(link).unwrap_or_default());
        }
    }
    give_up()
}

/// Runs the exception's `printStackTrace`, and drops any exception from that.
pub fn print_stack_trace(t: &mut Thread, exception: Handle) {
    let printed = known_method!(t, "java/lang/Throwable", "printStackTrace", "()V")
        .and_then(|print| t.call_virtual::<()>(print, &[exception.into()]));
    if printed.is_err() {
        t.take_exception();
        eprintln!("{}: {}", exception.class(), t.detail_message(exception).unwrap_or_default());
    }
}

pub fn current_thread_name(t: &Thread) -> String {
    let name = t.java_thread().and_then(|thread| t.get_ref(thread, field_offset!("java/lang/Thread", "name")));
    name.map(|name| t.read_string(name)).unwrap_or_default()
}

/// Does what the options ask for when the VM first runs out of memory.
pub fn report_out_of_memory(t: &mut Thread, message: &str) {
    static REPORTED: AtomicBool = AtomicBool::new(false);
    if REPORTED.swap(true, Relaxed) {
        return;
    }
    let options = &vm().options;
    for command in options.on_out_of_memory_error.lines() {
        let command = crate::options::with_process_id(command);
        println!("#\n# java.lang.OutOfMemoryError: {message}\n#   Executing /bin/sh -c \"{command}\"...");
        if let Err(error) = t.blocking(|| Command::new("/bin/sh").args(["-c", &command]).status()) {
            println!("# The command did not start: {error}");
        }
    }
    if options.crash_on_out_of_memory_error {
        println!("Aborting due to java.lang.OutOfMemoryError: {message}");
        std::process::abort();
    }
    if options.exit_on_out_of_memory_error {
        println!("Terminating due to java.lang.OutOfMemoryError: {message}");
        // SAFETY: `_exit` has no preconditions, and runs no handlers that other threads could race with.
        unsafe { libc::_exit(3) };
    }
}
