//! What this VM is, and what it was started with.

use std::sync::LazyLock;

use natives::jdk::internal::util::system_props::system_properties;
use os::clock;
use runtime::vm;

/// As it was at start-up, and empty if it was not set. No Java code runs for this.
pub(crate) fn property(name: &str) -> String {
    let properties = system_properties();
    let found = properties.iter().rfind(|(key, _)| key == name.as_bytes());
    found.map(|(_, value)| String::from_utf8_lossy(value).into_owned()).unwrap_or_default()
}

/// The options, with spaces between them.
pub(crate) fn arguments() -> String {
    String::from_utf8_lossy(&vm().options.arguments.join(&b' ')).into_owned()
}

/// When the VM began to start, in milliseconds since 1970. It stays the same if the clock is set.
pub(crate) fn start_millis() -> i64 {
    static START: LazyLock<i64> = LazyLock::new(|| (clock::wall_nanos() - vm().uptime().as_nanos() as i64) / 1_000_000);
    *START
}
