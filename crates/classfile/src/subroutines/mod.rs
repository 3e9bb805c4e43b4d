//! Subroutines (`jsr` and `ret`), which files up to version 50 may use.
//!
//! Each call gets its own copy of the subroutine. The verifier checks the same graph of copies that is then written
//! out as plain bytecode, so what the compilers see is exactly what was verified.

mod emit;
mod graph;

pub use emit::inline_subroutines;
pub(crate) use graph::{Exit, Graph};
