//! Reads the code that both compilers emit.
