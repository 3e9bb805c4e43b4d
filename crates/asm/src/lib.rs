//! Encodes machine instructions.
