//! Tells the user about exceptions that no Java code will handle, and about a start that failed.

use crate::{Handle, Thread, field_offset, known_method};

const HEADING: &str = "Error occurred during initialization of VM";

/// Reports why the VM cannot start, on standard output as HotSpot does, and ends the process.
pub fn exit_during_start(cause: &str) -> ! {
    println!("{HEADING}\n{cause}");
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
    std::process::exit(1)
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
