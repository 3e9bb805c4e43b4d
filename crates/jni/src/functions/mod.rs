//! The functions of the table, by subject.

pub(crate) mod arrays;
pub(crate) mod calls;
pub(crate) mod classes;
pub(crate) mod exceptions;
pub(crate) mod fields;
pub(crate) mod references;
pub(crate) mod registration;
pub(crate) mod strings;
