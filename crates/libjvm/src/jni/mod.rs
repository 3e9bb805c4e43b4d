//! The Java Native Interface.

pub mod arrays;
pub mod bits;
mod bridge;
pub mod c_memory;
mod calls;
mod checked;
mod classes;
mod exceptions;
mod fields;
pub mod invocation;
pub mod references;
mod strings;
pub mod table;
