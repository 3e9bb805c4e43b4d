//! The data in low memory through which baseline code links and counts. Racing threads may lose counts.

use std::sync::atomic::{AtomicU32, AtomicU64};

pub const PROFILED_CLASSES: usize = 3;

/// The record of a conditional branch. That of a switch is one counter for each case, then one for the default.
#[repr(C)]
pub struct BranchRecord {
    pub taken: AtomicU32,
    pub not_taken: AtomicU32,
}

#[repr(C)]
pub struct ClassCount {
    /// Zero while unused.
    pub class: AtomicU32,
    pub count: AtomicU32,
}

/// The classes seen for one operand: the receiver, the object of a cast, the left side of `==` among values, or an
/// array of references. `aastore` has a second record right after the first, for the value.
#[repr(C)]
pub struct TypeRecord {
    /// Zero until resolved. A cast has its class's id; a call has a [`CallLink`] or [`HandleLink`].
    pub link: AtomicU64,
    /// Calls: zero, or a further interface that the receiver must implement. Stored before `link`.
    pub required: AtomicU32,
    pub others: AtomicU32,
    pub classes: [ClassCount; PROFILED_CLASSES],
    pub nulls: AtomicU32,
}

/// The numbers of the arguments whose species a call into the Vector API records. Such a call has one more
/// [`TypeRecord`] for each, after its own.
pub type ObservedArguments = smallvec::SmallVec<[usize; 4]>;

/// How a virtual or interface call selects its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallLink {
    Vtable { index: u32 },
    Interface { type_id: u32, index: u32 },
    Exact { cell: u32 },
}

impl CallLink {
    /// Marks the low half of a link as a cell's address.
    pub(crate) const EXACT: u32 = 1;

    /// The interface in the high half, and a byte offset or a cell in the low half.
    pub const fn bits(self) -> u64 {
        match self {
            Self::Vtable { index } => layout::hub::vtable_offset(index) as u64,
            Self::Interface { type_id, index } => ((type_id as u64) << 32) | (4 * index) as u64,
            Self::Exact { cell } => (cell | Self::EXACT) as u64,
        }
    }
}

/// The offsets of the fields that `invokeBasic` and the `linkTo` methods read.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct HandleLink {
    /// `MethodHandle.form`
    pub form: u8,
    /// `LambdaForm.vmentry`
    pub entry: u8,
    /// The `MemberName`'s method cell, its table index and its class.
    pub target: u8,
    pub index: u8,
    pub class: u8,
}

impl HandleLink {
    pub const fn bits(self) -> u64 {
        u64::from_ne_bytes([self.form, self.entry, self.target, self.index, self.class, 0, 0, 0])
    }
}

/// The outcome of linking an `invokedynamic` or a signature-polymorphic call.
#[repr(C)]
pub struct LinkedCall {
    pub cell: usize,
    /// The address of a word that holds the appendix, or zero if there is none.
    pub appendix: usize,
}
