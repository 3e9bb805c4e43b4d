//! Looks through a graph for what `--explain` should hear of. Nothing here changes the graph.

mod boxes;
mod loops;

pub use boxes::remark_on_boxes;
pub use loops::remark_on_scalar_loop;
