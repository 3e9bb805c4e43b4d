//! Everything about AArch64 above instruction encoding.
//!
//! `x16` and `x17` hold nothing from one instruction sequence to the next. The assembler may destroy the first.

mod arguments;
pub(crate) mod backend;
pub mod baseline;
pub mod context;
pub mod emit;
pub mod foreign;
pub mod saved;
mod stubs;
#[cfg(test)]
mod tests;

pub use asm::aarch64::{Code, CpuFeatures};
use asm::aarch64::{Gpr, X0, X1, X2, X3, X4, X5, X8, X17, X28};
#[cfg(any(target_arch = "aarch64", test))]
pub use backend::disassemble;
pub use stubs::generate_stubs;

use crate::abi::INT_ARGUMENT_COUNT;

pub const THREAD: Gpr = X28;
pub const INT_ARGUMENTS: [Gpr; INT_ARGUMENT_COUNT] = [X0, X1, X2, X3, X4, X5];
/// Also the callee's method cell. Unlike C's, it is no argument register, so a result can wait while arguments are
/// placed.
pub const RESULT: Gpr = X8;
/// The scratch register that the assembler leaves alone.
pub const TEMP: Gpr = X17;

#[derive(Clone, Copy, Debug)]
pub enum Aarch64 {}

pub use Aarch64 as Host;

impl crate::Cpu for Aarch64 {
    type Features = CpuFeatures;
    type Assembler = asm::aarch64::Assembler;

    const CODE_SPACE_BYTES: usize = 128 << 20;
    const IS_WEAKLY_ORDERED: bool = true;
}

type Settings = crate::baseline::Settings<Aarch64>;

/// With LSE2, a pair of general registers is one access. The back end uses a pair for all but plain ones.
pub fn whole_16_bytes(features: &CpuFeatures) -> Option<optimizer::ir::Order> {
    features.lse2.then_some(optimizer::ir::Order::Opaque)
}
