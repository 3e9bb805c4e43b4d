//! Does what the options ask for when the VM first runs out of memory.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use runtime::events::{self, Event, EventKind, Listener};
use runtime::{Thread, vm};

use crate::{counters, heap_dump};

struct FirstOutOfMemory {
    has_happened: AtomicBool,
}

pub(crate) fn start() {
    events::listen(&[EventKind::OutOfMemory], Box::leak(Box::new(FirstOutOfMemory { has_happened: false.into() })));
}

impl Listener for FirstOutOfMemory {
    fn on_event(&self, event: &Event, t: Option<&mut Thread>) {
        if let (Event::OutOfMemory(message), Some(t)) = (event, t)
            && !self.has_happened.swap(true, Relaxed)
        {
            act(t, message);
        }
    }
}

fn act(t: &mut Thread, message: &str) {
    let options = &vm().options;
    heap_dump::on_out_of_memory(t, message);
    for command in options.on_out_of_memory_error.lines() {
        let command = options::with_process_id(command);
        println!("#\n# java.lang.OutOfMemoryError: {message}\n#   Executing /bin/sh -c \"{command}\"...");
        if let Err(error) = t.blocking(|| Command::new("/bin/sh").args(["-c", &command]).status()) {
            println!("# The command did not start: {error}");
        }
    }
    if options.crash_on_out_of_memory_error {
        println!("Aborting due to java.lang.OutOfMemoryError: {message}");
        counters::withdraw();
        std::process::abort();
    }
    if options.exit_on_out_of_memory_error {
        println!("Terminating due to java.lang.OutOfMemoryError: {message}");
        counters::withdraw();
        os::process::exit_at_once(3);
    }
}
