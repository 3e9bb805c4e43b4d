//! The baseline compiler's side of x86-64.

mod calls;
mod fast_paths;
pub(super) mod helpers;
mod masm;

pub use masm::Masm;
