//! What lets people see into a running VM: logs, dumps, the management beans and `--explain`.

use runtime::{Thread, exit, vm};

#[macro_use(print, println, eprintln)]
extern crate os;

mod attach;
mod compilation_log;
mod diagram;
mod explain;
mod flag_listing;
mod logs;
mod management;
mod out_of_memory;
mod thread_dump;
mod timers;

pub use management::NATIVES;

/// Begins to listen for what the options ask. No class is loaded yet.
pub fn start() -> Result<(), String> {
    timers::start(&vm().options)?;
    logs::start();
    compilation_log::start();
    out_of_memory::start();
    thread_dump::start();
    attach::start();
    explain::start()
}

/// Prints what options ask about the VM, which has started. Some of them also end the process.
pub fn answer_options(t: &mut Thread) {
    flag_listing::print_what_options_ask_for();
    if !vm().options.print_layout.is_empty() {
        exit::with_code(diagram::print_layouts(t));
    }
}
