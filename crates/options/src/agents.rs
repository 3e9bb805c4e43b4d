//! The options that name an agent.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The JDK's library that runs agents which are written in Java.
pub const INSTRUMENT: &str = "instrument";

#[derive(Debug, PartialEq, Eq)]
pub struct Agent {
    /// A path, or a name such as `jdwp`.
    pub library: OsString,
    pub is_path: bool,
    pub options: Option<Vec<u8>>,
}

impl Agent {
    pub(crate) fn of_option(option: &[u8]) -> Option<Self> {
        if let Some(jar_and_options) = option.strip_prefix(b"-javaagent:") {
            return Some(Self { library: INSTRUMENT.into(), is_path: false, options: Some(jar_and_options.to_vec()) });
        }
        let forms = [("-agentlib:", b'=', false), ("-agentpath:", b'=', true), ("-Xrun", b':', false)];
        forms.into_iter().find_map(|(prefix, separator, is_path)| {
            let mut parts = option.strip_prefix(prefix.as_bytes())?.splitn(2, |&byte| byte == separator);
            Some(Self {
                library: OsStr::from_bytes(parts.next()?).into(),
                is_path,
                options: parts.next().map(<[u8]>::to_vec),
            })
        })
    }
}
