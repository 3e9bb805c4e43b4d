//! The optimizer's back end: from a scheduled graph to machine code and its metadata.

pub mod metadata;
pub mod mir;
pub mod regalloc;

pub use metadata::Metadata;

/// A compiled method that has no address yet. Its entry is its first byte.
pub struct CompiledCode {
    pub code: crate::target::Code,
    pub metadata: Metadata,
}

/// Code must be placed at a multiple of this, for its loops and constants to be aligned.
pub const CODE_ALIGNMENT: usize = 64;
