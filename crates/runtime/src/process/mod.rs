//! What the VM shares with the rest of its process: signals, descriptors, the floating-point mode and the container's limits.

mod cgroup;
pub mod chaining;
mod descriptors;
pub mod float_mode;
mod resources;
pub mod signal;
mod stack_guard;
mod thread_locals;
mod thread_signals;
mod timers;

pub use resources::{is_containerized, memory, processors};
pub(crate) use thread_locals::thread_local_bytes;
pub(crate) use thread_signals::{prepare_thread, restore_thread};

use crate::options::Options;

/// The first step of start-up, before the VM opens any file for good.
pub(crate) fn prepare(options: &Options) -> Result<(), String> {
    descriptors::occupy_closed_streams();
    if options.max_fd_limit {
        descriptors::raise_limit();
    }
    timers::start(options)
}
