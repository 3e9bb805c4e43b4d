//! Everything about x86-64 above instruction encoding.

pub(crate) mod backend;
pub mod baseline;
pub mod context;
pub mod emit;
pub mod foreign;
pub mod saved;
mod stubs;

pub use backend::disassemble;
pub use stubs::generate_stubs;

use asm::x64::{Gpr, R8, R9, R15, RCX, RDI, RDX, RSI};

use crate::abi::{FLOAT_ARGUMENT_COUNT, INT_ARGUMENT_COUNT};

pub const THREAD: Gpr = R15;
pub const INT_ARGUMENTS: [Gpr; INT_ARGUMENT_COUNT] = [RDI, RSI, RDX, RCX, R8, R9];

pub use asm::x64::{Code, CpuFeatures};

#[derive(Clone, Copy, Debug)]
pub enum X64 {}

pub use X64 as Host;

impl crate::Cpu for X64 {
    type Features = CpuFeatures;
    type Assembler = asm::x64::Assembler;

    const CODE_SPACE_BYTES: usize = 256 << 20;
    const IS_WEAKLY_ORDERED: bool = false;
}

type Settings = crate::baseline::Settings<X64>;

/// Intel and AMD make every aligned 16-byte access indivisible on CPUs with AVX.
pub fn whole_16_bytes(features: &CpuFeatures) -> Option<optimizer::ir::Order> {
    features.avx.then_some(optimizer::ir::Order::Plain)
}
