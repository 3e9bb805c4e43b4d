//! Loads, links and runs Java classes.

pub mod boot;
pub mod boot_path;
pub mod jdk;
pub mod modules;
pub mod native_libraries;
pub mod options;
