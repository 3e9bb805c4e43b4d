//! What lets people see into a running VM: logs, dumps, the management beans and `--explain`.

use runtime::{Thread, exit, vm};

#[macro_use(print, println, eprintln)]
extern crate os;

mod attach;
mod checks;
mod class_loaders;
mod compilation_log;
mod counters;
pub mod diagnostic;
mod diagram;
mod explain;
mod flag_listing;
mod heap_dump;
mod histogram;
mod identity;
mod jmx_agent;
mod loading;
mod logs;
mod management;
mod native_memory;
mod out_of_memory;
mod perf;
mod profile_listing;
mod profiler;
mod quit_signal;
mod thread_dump;
mod timers;

pub use flag_listing::value_in_effect;
pub use logs::configure_logs;
pub use management::NATIVES;

/// Begins to listen for what the options ask. No class is loaded yet.
pub fn start() -> Result<(), String> {
    timers::start(&vm().options)?;
    logs::start();
    perf::start()?;
    checks::start()?;
    compilation_log::start();
    counters::start();
    heap_dump::start();
    diagnostic::at_exit::start();
    out_of_memory::start();
    quit_signal::start();
    attach::start();
    explain::start()?;
    profiler::start()
}

/// Does what options ask of the VM, which has started. Some of them also end the process.
pub fn answer_options(t: &mut Thread) {
    flag_listing::print_what_options_ask_for();
    if !vm().options.print_layout.is_empty() {
        exit::with_code(diagram::print_layouts(t));
    }
    jmx_agent::start_if_asked(t);
}
