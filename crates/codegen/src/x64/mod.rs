//! Everything about x86-64 above instruction encoding.

pub(crate) mod kernels;
pub mod saved;

pub use asm::x64::Code;

pub const INT_ARGUMENT_COUNT: usize = 6;
pub const FLOAT_ARGUMENT_COUNT: usize = 8;
