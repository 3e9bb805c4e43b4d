//! Which bytecode a node was made for. Only profilers read this, so no pass need keep it exact.

use super::MethodId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// An index into the graph's list of [`Inlining`]s.
    pub inlining: u16,
    pub bci: u16,
}

impl Position {
    /// Of a node that a pass has made up. Its code counts for the instruction before.
    pub const UNKNOWN: Self = Self { inlining: u16::MAX, bci: 0 };
}

/// One copy of a method in the graph.
#[derive(Clone, Copy, Debug)]
pub struct Inlining {
    pub method: MethodId,
    /// [`Position::UNKNOWN`] for the compiled method itself.
    pub call: Position,
}
