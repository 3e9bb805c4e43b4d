//! The baseline compiler.

/// Stubs that only baseline code calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Helpers {}
