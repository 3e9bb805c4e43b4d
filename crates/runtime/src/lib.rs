//! Loads, links and runs Java classes.
