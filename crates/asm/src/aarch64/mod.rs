//! The AArch64 encoder. Operands come in the order of Arm's syntax: destination first.
//!
//! An offset or immediate that no instruction can hold goes through [`SCRATCH`], so every method takes any.

mod buffer;
mod features;
mod float;
mod integer;
mod memory;
pub mod neon;
mod operands;

pub use buffer::{Assembler, CONDITIONAL_REACH};
pub use features::CpuFeatures;
pub use float::{FloatBinary, FloatUnary};
pub use integer::{Alu, Binary, Choice, Unary};
pub use memory::{Atomic, Barrier, Sync};
pub use neon::Lanes;
pub use operands::Size::{S8, S16, S32, S64};
pub use operands::*;

pub use crate::{Code, Label};
