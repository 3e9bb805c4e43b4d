//! Machine code generation: the baseline compiler, the optimizer's back end and the stubs.

pub mod aarch64;
pub mod abi;
pub mod backend;
pub mod baseline;
mod cpu;
mod host;
pub mod x64;

/// The CPU that generated code runs on.
#[cfg(target_arch = "aarch64")]
pub use aarch64 as target;
#[cfg(target_arch = "x86_64")]
pub use x64 as target;

pub use cpu::Cpu;
pub use host::{compile_baseline, compile_optimized};
pub use target::Host;
