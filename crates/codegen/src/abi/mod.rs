//! The contract among both compilers, the stubs and the runtime: arguments, frames, runtime entries and resuming.

mod arguments;
mod entry;
pub mod foreign;
mod frame;
mod helpers;
pub mod ordering;
mod resume;
mod stubs;

pub use arguments::{ArgumentPlace, ArgumentPlacer, ArgumentRegisters, FLOAT_ARGUMENT_COUNT, INT_ARGUMENT_COUNT};
pub use entry::{Entry, Leaf, MAX_ENTRY_ARGUMENTS};
pub use frame::*;
pub use helpers::Dispatch;
pub(crate) use helpers::{Helper, Helpers};
pub use resume::{Outcome, Resume};
pub use stubs::{RuntimeFunctions, Saved, Stubs};
