//! The optimizing compiler's front and middle: from bytecode and profiles to a scheduled graph.
//!
//! It sees the runtime only through [`interface::Environment`], and the CPU only through [`interface::Target`].

#![forbid(unsafe_code)]

mod builder;
mod census;
pub mod context;
mod edit;
mod emit;
pub mod example;
mod findings;
pub mod interface;
pub mod intrinsics;
pub mod ir;
mod linear;
pub mod loops;
pub mod passes;
mod pipeline;
pub mod remarks;
pub mod text;
pub mod unit;
mod vectors;
pub mod verify;

pub use pipeline::compile;

/// Why a method stays in the baseline tier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Bailout {
    /// The method is over the size budget.
    TooLarge,
    Unsupported(&'static str),
}

impl std::fmt::Display for Bailout {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "over the size budget",
            Self::Unsupported(what) => what,
        })
    }
}

/// Prints a line on standard error. Unlike `eprintln!`, it does not panic if that is full or closed.
fn trace(line: std::fmt::Arguments) {
    use std::io::Write;
    _ = writeln!(std::io::stderr(), "{line}");
}
