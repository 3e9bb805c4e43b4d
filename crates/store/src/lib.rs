//! The user's cache: where it lies, whether it can be trusted, and the files that runs leave in it for later ones.

#![forbid(unsafe_code)]

mod folder;
pub mod places;
pub mod sealed;
#[cfg(test)]
mod tests;
pub mod trust;

pub use folder::{Entry, Folder, Limits, VARIABLE};
