//! Why options are refused.

#[derive(Debug, PartialEq, Eq)]
pub enum OptionError {
    /// The VM does not know the option. An embedding program may ask for these to be skipped.
    Unrecognized(String),
    Invalid(String),
    /// Each option is valid, but no VM can start with them. HotSpot reports this on standard output.
    Unworkable(&'static str),
}

pub(crate) fn invalid<T>(message: String) -> Result<T, OptionError> {
    Err(OptionError::Invalid(message))
}
