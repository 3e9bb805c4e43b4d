//! The baseline compiler, the optimizer's back end and the stubs.
