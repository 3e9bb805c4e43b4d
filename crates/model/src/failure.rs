//! An exception that has not been made yet.

use crate::Exhausted;

/// The refusal of code that cannot or need not run Java.
#[derive(Clone, Debug)]
pub struct Failure {
    pub class: &'static str,
    pub message: String,
}

impl Failure {
    pub const OUT_OF_MEMORY: &str = "java/lang/OutOfMemoryError";

    pub fn new(class: &'static str, message: String) -> Self {
        Self { class, message }
    }

    pub fn incompatible(message: String) -> Self {
        Self::new("java/lang/IncompatibleClassChangeError", message)
    }

    pub fn illegal_access(message: String) -> Self {
        Self::new("java/lang/IllegalAccessError", message)
    }
}

impl From<Exhausted> for Failure {
    fn from(_: Exhausted) -> Self {
        Self::new(Self::OUT_OF_MEMORY, "Metaspace".to_owned())
    }
}
