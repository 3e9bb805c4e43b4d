//! Flight Recorder: the VM's side of the module `jdk.jfr`.
//!
//! The library owns recordings and their settings, makes the code of event classes, and says when periodic events are
//! due. The VM gathers events and writes them to the files that the library names:
//!
//! ```text
//! Java code --> event_writer --> thread_buffer --+
//!                                                +--> store --> recorder --> chunk
//! runtime::events --> sources; periodic ---------+
//! ```
//!
//! Each module uses only those that are listed before it.

#![forbid(unsafe_code)]

#[macro_use(println)]
extern crate os;

mod clock;

mod encoding;

mod limits;

mod log;

mod types;

mod class_ids;

mod method_pattern;

mod stack_trace;

mod value;

mod constants;

mod thread_buffer;

mod store;

mod chunk;

mod recorder;

mod event_writer;

mod event_classes;

mod throttle;

mod sources;

mod periodic;

mod recorder_thread;

mod method_tracing;

mod jvm;

mod commands;

pub use commands::obey_options;

pub static NATIVES: &[&runtime::native::ClassNatives] = &[&jvm::NATIVES];

/// No class is loaded yet.
pub fn start() {
    event_classes::start();
    service::diagnostic::add_family(commands::COMMANDS);
}
