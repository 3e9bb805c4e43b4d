//! The indexes of nodes and blocks.

use std::ops::Range;

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);
entity_impl!(Node, "v");

impl Node {
    /// No value: a `Void` constant.
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    /// The `Int` zero.
    pub const ZERO: Self = Self(2);
    /// The `Int` one.
    pub const ONE: Self = Self(3);
    /// The `Long` zero, which is the index of an access that has none.
    pub const NO_INDEX: Self = Self(4);
}

impl Default for Node {
    fn default() -> Self {
        Self::NONE
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "b");

impl Block {
    pub const ENTRY: Self = Self(0);
}

impl Default for Block {
    fn default() -> Self {
        Self::ENTRY
    }
}

/// A run of the graph's pool of nodes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}
