//! Everything about x86-64 above instruction encoding.

pub(crate) mod backend;
pub(crate) mod baseline;
pub mod context;
pub mod emit;
pub mod saved;
mod stubs;

pub use stubs::generate_stubs;

use asm::x64::{Gpr, R8, R9, R15, RCX, RDI, RDX, RSI};

pub const THREAD: Gpr = R15;
pub const INT_ARGUMENTS: [Gpr; INT_ARGUMENT_COUNT] = [RDI, RSI, RDX, RCX, R8, R9];

pub use asm::x64::{Code, CpuFeatures};

pub const INT_ARGUMENT_COUNT: usize = 6;
pub const FLOAT_ARGUMENT_COUNT: usize = 8;
