//! Loads, links and runs Java classes.

pub mod options;
