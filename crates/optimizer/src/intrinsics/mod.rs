//! Library methods that the optimizer knows.

mod kernel;

pub use kernel::{Kernel, Text};
