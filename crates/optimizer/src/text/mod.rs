//! The graph as text, in both directions. The text holds all of a graph but the numbers of its nodes, blocks and
//! states.
//!
//! `docs/ir.md` describes the syntax.

mod names;
mod parse;
mod print;
mod scanner;
mod words;

pub use names::Names;
pub use parse::parse;
pub use print::Printer;
pub use scanner::SyntaxError;
pub use words::operation_names;
