//! What the VM needs of the operating system: memory, threads, signals, clocks and limits. Nothing here knows Java.

#[macro_use]
pub mod console;

mod event;
pub mod float_mode;
pub mod page_supply;
mod panics;
pub mod small_blocks;
pub mod spin;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
mod system;

pub use event::Event;
pub use panics::abort_on_panic;
pub use system::{
    Resources, address_space, chaining, clock, descriptors, futex, instruction_cache, library, mappings, process,
    remote_fence, shared_memory, signal, statistics, thread, thread_signals, users,
};
