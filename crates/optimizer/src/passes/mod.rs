//! The passes over a whole graph, but for those on loops.

pub mod checkpoints;
pub mod closing;
pub mod copier;
pub mod dead_code;
pub mod division;
pub mod dot_products;
pub mod duplication;
pub mod escape;
pub mod forced_exits;
pub mod interleave;
pub mod keep_alive;
pub mod lower;
pub mod narrow_loads;
pub mod range_tests;
pub mod rewrite;
pub mod schedule;
pub mod selects;
pub mod simplify;
pub mod threading;
pub mod tidy;
pub mod values;
pub mod verify;
