//! Parses, checks and verifies class files.
