//! Which members a class may use (JVMS 5.4.4).

use classfile::Access;

use crate::modules::describe_places;
use crate::resolve::nest;
use crate::{Class, Failure};

/// Whether `from` may use a member of `holder` that it named through the class `referenced`.
/// For a private member the answer is no until the nest hosts are loaded.
pub fn allows_member(from: &Class, referenced: &Class, holder: &Class, access: Access) -> bool {
    if access.contains(Access::PUBLIC) || from == holder {
        return true;
    }
    if access.contains(Access::PRIVATE) {
        return nest::known_host(from).is_some_and(|host| nest::known_host(holder) == Some(host));
    }
    let is_related =
        || access.contains(Access::STATIC) || from.is_subtype_of(referenced) || referenced.is_subtype_of(from);
    from.is_in_package_of(holder)
        || (access.contains(Access::PROTECTED) && !from.is_interface() && from.is_subtype_of(holder) && is_related())
}

/// The error for a member that `from` may not use. `member` reads like "field p.C.f".
pub(super) fn refusal(from: &Class, holder: &Class, access: Access, member: &str) -> Failure {
    let visibility = match access {
        _ if access.contains(Access::PRIVATE) => "private ",
        _ if access.contains(Access::PROTECTED) => "protected ",
        _ => "",
    };
    let places = describe_places(from, holder);
    Failure::illegal_access(format!("class {from} tried to access {visibility}{member} ({places})"))
}
