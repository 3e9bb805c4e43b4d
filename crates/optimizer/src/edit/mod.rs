//! The analyses and ways to edit a graph that several passes share.

pub mod checkpoints;
pub mod closing;
pub mod copier;
pub mod escapes;
pub mod forks;
pub mod rewrite;
pub mod speculable;
pub mod unreachable;
