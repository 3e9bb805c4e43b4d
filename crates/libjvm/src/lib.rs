//! The C exports of the VM: the invocation API, and the `JVM_*` functions that the JDK's libraries import.

#[macro_use(eprintln)]
extern crate os;

mod archives;
mod arrays;
mod c_support;
mod call_trace;
mod classes;
mod compile_all;
mod constant_pool;
mod loading;
mod management;
mod memory;
mod missing;
mod stacks;
mod start;
mod system;
mod threads;

#[global_allocator]
static ALLOCATOR: os::small_blocks::SmallBlocks = os::small_blocks::SmallBlocks;
