//! Finds a JDK and puts a VM under it. The `sleipnir` command and `xtask` share this.

#![deny(unsafe_code)]

pub mod cache;
pub mod home;
pub mod jdk;
mod system;
