//! What both compilers know of a CPU. Every CPU's code generators compile on every host.

use std::fmt::Debug;

/// Implemented by a type without values in each CPU's folder.
pub trait Cpu: Copy + Debug + 'static {
    /// The extensions that generated code may use.
    type Features: Copy + Debug;
    type Assembler: asm::Assemble;

    /// A direct call reaches any code from any other in a space of this size.
    const CODE_SPACE_BYTES: usize;
    /// Whether other threads may see a thread's stores, or its new instructions, out of order.
    const IS_WEAKLY_ORDERED: bool;
}
