//! The contract among both compilers, the stubs and the runtime: arguments, frames, runtime entries and resuming.

mod arguments;
mod entry;
pub mod foreign;
mod frame;
pub mod ordering;
mod resume;
mod stubs;

pub use arguments::{ArgumentPlace, ArgumentPlacer, ArgumentRegisters, FLOAT_ARGUMENT_COUNT, INT_ARGUMENT_COUNT};
pub use entry::{Entry, Leaf, MAX_ENTRY_ARGUMENTS};
pub use frame::*;
pub use resume::{Outcome, Resume};
pub use stubs::{RuntimeFunctions, Saved, Stubs};
