//! Lets a search ask the cache for both of the places where it may go on, before it knows which.
//!
//! The CPU fetches only the one that it guesses, and after if-conversion neither. Leaves duplicates for simplification.

mod arrays;
mod trees;

use crate::context::Context;
use crate::ir::{Cfg, Graph};

/// Says whether there was any search.
pub fn run(cx: &Context, graph: &mut Graph, cfg: &Cfg) -> bool {
    trees::run(cx, graph, cfg) | arrays::run(graph, cfg)
}
