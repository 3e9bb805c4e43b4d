//! Machine code generation: the baseline compiler, the optimizer's back end and the stubs.

pub mod abi;
pub mod backend;
pub mod baseline;
mod cpu;
pub mod x64;

/// The CPU that generated code runs on.
pub use x64 as target;

pub use cpu::Cpu;
pub use target::Host;
