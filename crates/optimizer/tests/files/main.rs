//! Tests of the optimizer that boot no VM: graphs as text go in, and the expected text stands beside them.
//!
//! `UPDATE_EXPECT=1 cargo test -p optimizer` writes the expected texts. `docs/ir.md` describes the files.

mod cases;
mod passes;
mod text;
mod verifier;
mod world;
