//! Why a class file was refused.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    ClassFormat,
    UnsupportedVersion,
    /// The file describes a module, not a class.
    NoClassDefFound,
    Verify,
}

impl ErrorKind {
    /// The Java error to throw.
    pub const fn java_class(self) -> &'static str {
        match self {
            ErrorKind::ClassFormat => "java/lang/ClassFormatError",
            ErrorKind::UnsupportedVersion => "java/lang/UnsupportedClassVersionError",
            ErrorKind::NoClassDefFound => "java/lang/NoClassDefFoundError",
            ErrorKind::Verify => "java/lang/VerifyError",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassFileError {
    pub kind: ErrorKind,
    pub message: String,
}

impl ClassFileError {
    #[cold]
    pub(crate) fn format(message: impl Into<String>) -> Self {
        ClassFileError { kind: ErrorKind::ClassFormat, message: message.into() }
    }

    #[cold]
    pub(crate) fn verify(message: impl Into<String>) -> Self {
        ClassFileError { kind: ErrorKind::Verify, message: message.into() }
    }
}

impl fmt::Display for ClassFileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ClassFileError {}

pub(crate) type Result<T, E = ClassFileError> = std::result::Result<T, E>;

/// Returns a `ClassFormatError` with the given message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::ClassFileError::format(format!($($message)+)).into());
        }
    };
}
pub(crate) use require;

/// Returns a `VerifyError` with the given message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::ClassFileError::verify(format!($($message)+)).into());
        }
    };
}
pub(crate) use ensure;
