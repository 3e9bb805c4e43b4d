//! What the baseline compiler asks the runtime. No answer loads a class, runs Java code or reaches a safepoint.

use classfile::bytecode::{Element, Insn};
use layout::ClassId;

use crate::abi::Dispatch;

pub trait Environment {
    /// The address of a new data cell: eight zero bytes below 2 GB.
    fn new_cell(&mut self) -> u32;

    /// The address of the profile record of the instruction at `bci`: zero bytes below 2 GB, aligned to eight.
    /// All compilations of a method share its records.
    fn record(&mut self, bci: u32, bytes: u32) -> u32;

    fn boolean_array(&mut self) -> ClassId;

    /// Whether the runtime wants to see each `monitorenter`.
    fn inspects_locks(&self) -> bool {
        false
    }

    /// What `Entry::Resolve` would return for the instruction, if that is known and will not change:
    ///
    /// | instruction | value |
    /// |---|---|
    /// | `ldc` | the address of a word that holds the constant |
    /// | allocations | the class id of the new object |
    /// | [`Call::Direct`] | the method's cell |
    /// | [`Call::Linked`] | the address of a [`LinkedCall`](super::records::LinkedCall) |
    fn resolved(&mut self, insn: &Insn) -> Option<u64>;

    /// Fills in the link of the [`TypeRecord`](super::records::TypeRecord) of a cast, or of the call that was last
    /// asked about, if it is known.
    fn link(&mut self, insn: &Insn, record: u32) -> bool;

    /// The field of a get or put, if it is known and a plain load or store is right for it.
    fn field(&mut self, insn: &Insn) -> Option<KnownField>;

    fn call(&mut self, insn: &Insn) -> Call;

    /// For a call into the Vector API.
    fn observed_arguments(&mut self, _: &Insn) -> Option<super::records::ObservedArguments> {
        None
    }
}

#[derive(Clone, Copy, Debug)]
pub struct KnownField {
    /// The offset of an instance field, or the address of a static one. Data cells hold the same.
    pub place: u64,
    pub volatile: bool,
}

/// How an `invoke` finds its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// One method, whatever the receiver. Holds its cell, if known.
    Direct(Option<u32>),
    Dispatch(Dispatch),
    /// A static method that `java.lang.invoke` chose, with an appendix as one more argument.
    Linked,
}

/// A few instructions ahead of a method's prologue that do its usual work without a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FastPath {
    /// `Object.<init>`, whose slow path registers the finalizer.
    ObjectConstructor,
    GetClass,
    /// Of the first argument, which may be null.
    IdentityHash,
    /// Returns the thread word at this offset.
    ThreadWord(u32),
    /// Stores the first argument there.
    SetThreadWord(u32),
    /// Returns at once.
    Nothing,
    /// Returns at once, unless the byte at this address is set.
    NothingUnless(u64),
    FloatToBits,
    BitsToFloat,
    SquareRoot,
    Referent,
    RefersTo,
    IsInstance,
    IsAssignableFrom,
    UnsafeGet {
        element: Element,
        volatile: bool,
    },
    UnsafePut {
        element: Element,
        volatile: bool,
    },
    UnsafeCompareAndSet(Element),
    UnsafeCompareAndExchange(Element),
    FullFence,
    /// The address of a C function that takes the method's arguments and returns its result.
    Leaf(u64),
    /// The address of a C function that takes the method's arguments, all integers or references. As a
    /// `layout::kernel::Kernel` does, it returns zero to decline; anything else is the result.
    Try(u64),
}

impl FastPath {
    /// Whether it has `Unsafe` access a reference. The native must do that if the object holds anything flat.
    pub fn accesses_reference(self) -> bool {
        use FastPath::*;
        matches!(self, UnsafeGet { element, .. } | UnsafePut { element, .. } | UnsafeCompareAndSet(element) | UnsafeCompareAndExchange(element) if element == Element::Reference)
    }
}
