//! Linux, with glibc.

pub mod address_space;
mod cgroup;
pub mod chaining;
pub mod clock;
pub mod descriptors;
pub mod futex;
pub mod instruction_cache;
pub mod library;
pub mod mappings;
pub mod process;
pub mod remote_fence;
mod resources;
pub mod shared_memory;
pub mod signal;
mod stack_guard;
pub mod statistics;
pub mod thread;
pub mod thread_signals;
pub mod users;

pub use resources::Resources;
