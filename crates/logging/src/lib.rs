//! Logs as `-Xlog` sets them up: each message has a [`TagSet`] and a [`Level`], and each output takes some of them.
//!
//! It knows nothing of the VM. Whoever has something to say uses [`log!`].

#![forbid(unsafe_code)]

mod background;
mod decorators;
mod file;
mod help;
mod logger;
mod output;
mod selection;
mod tags;
#[cfg(test)]
mod tests;

pub use help::help;
pub use logger::{Logger, Notice, Request};
pub use tags::{Level, TagSet};

/// The process's own.
pub static LOGGER: Logger = Logger::new();

/// `log!(Info, TagSet::Gc, "format", ...)`. Unless some output wants the message, that is one load and one branch.
#[macro_export]
macro_rules! log {
    ($level:ident, $tags:expr, $($format:tt)+) => {
        if $crate::LOGGER.is_enabled($tags, $crate::Level::$level) {
            $crate::LOGGER.write($tags, $crate::Level::$level, &format!($($format)+));
        }
    };
}
