//! Tests of the crate's public interface, on small hand-assembled classes.

mod assembler;
mod flow;
mod format;
mod library;
mod mutation;
mod null_pointer;
mod subroutines;
mod verifier;
