//! Turns bytecode and profiles into an optimized graph.
