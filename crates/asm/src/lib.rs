//! Encodes machine instructions.

#![forbid(unsafe_code)]

pub mod x64;

/// A place in the code that jumps and addresses can name before its offset is known.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Label(u32);
