//! A class's nest host (JVMS 5.4.4).

use crate::resolve::peek_class;
use crate::{Class, ClassVersion, Link};

/// The nest host, if finding it takes no class loading.
pub fn known_host(class: &Class) -> Option<&Class> {
    if let Some(host) = class.nest_host.get() {
        return Some(host);
    }
    let version = class.version();
    let Some(index) = claimed_host(version) else { return Some(class) };
    let claimed = peek_class(version, index)?;
    let is_listed =
        claimed.file().nest_members.iter().any(|&index| claimed.file().pool.class_name(index) == class.name());
    let host = if is_listed && claimed.is_in_package_of(class) { claimed } else { class };
    // SAFETY: the class's loader keeps the classes that it has loaded.
    Some(unsafe { set_host(class, host) })
}

/// The constant that names the host.
pub fn claimed_host(version: &ClassVersion) -> Option<u16> {
    version.file().nest_host.filter(|_| !version.class().is_hidden)
}

/// Returns the host that holds, which is the first.
///
/// # Safety
/// `host` must live as long as `class`.
pub unsafe fn set_host<'a>(class: &'a Class, host: &Class) -> &'a Class {
    // SAFETY: the caller's promise.
    class.nest_host.get_or_init(|| unsafe { Link::new(host) })
}
