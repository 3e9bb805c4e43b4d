//! An entry of the abstract operand stack.

use classfile::Kind;

use super::masm::Operand;

/// One slot of the operand stack. Its value is a constant, in a register that it owns, in its own frame slot, or
/// still in the local or lower operand slot that it was copied from.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// `None` for the second slot of a `long` or `double`. A slot of unknown kind passes for a reference.
    pub kind: Option<Kind>,
    pub at: Operand,
    pub is_non_null: bool,
    pub settled: Settled,
}

/// What an earlier spill left true of an item and all below it, so that a deep stack is not gone through at each call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Settled {
    No,
    ForCalls,
    InSlots,
}

impl Item {
    pub const SECOND_HALF: Self = Self { kind: None, at: Operand::Const(0), is_non_null: false, settled: Settled::No };
}
