//! Access control (JVMS 5.4.4).

use classfile::Access;

use crate::throw::describe_places;
use crate::{Class, Failure, JResult, Thread, modules};

pub fn check_class(from: &'static Class, class: &'static Class) -> Result<(), Failure> {
    let class = Class::innermost(class);
    if from == class || class.is_primitive() || from.is_in_package_of(class) {
        return Ok(());
    }
    if !class.is_public() {
        let places = describe_places(class, from);
        return Err(Failure::illegal_access(format!("failed to access class {class} from class {from} ({places})")));
    }
    modules::check_class_access(from, class).map_err(Failure::illegal_access)
}

/// Whether `from` may use a member of `holder` that it named through the class `referenced`.
/// For a private member the answer is no until [`load_nest_hosts`] has run.
pub fn allows_member(from: &'static Class, referenced: &'static Class, holder: &'static Class, access: Access) -> bool {
    if access.contains(Access::PUBLIC) || from == holder {
        return true;
    }
    if access.contains(Access::PRIVATE) {
        return from.known_nest_host().is_some_and(|host| holder.known_nest_host() == Some(host));
    }
    let is_related =
        || access.contains(Access::STATIC) || from.is_subtype_of(referenced) || referenced.is_subtype_of(from);
    from.is_in_package_of(holder)
        || (access.contains(Access::PROTECTED) && !from.is_interface() && from.is_subtype_of(holder) && is_related())
}

/// Loads what [`allows_member`] needs to know.
pub fn load_nest_hosts(t: &mut Thread, from: &'static Class, holder: &'static Class, access: Access) -> JResult<()> {
    if access.contains(Access::PRIVATE) && from != holder {
        from.nest_host(t)?;
        holder.nest_host(t)?;
    }
    Ok(())
}

/// The error for a member that `from` may not use. `member` reads like "field p.C.f".
pub(super) fn refusal(from: &'static Class, holder: &'static Class, access: Access, member: &str) -> Failure {
    let visibility = match access {
        _ if access.contains(Access::PRIVATE) => "private ",
        _ if access.contains(Access::PROTECTED) => "protected ",
        _ => "",
    };
    let places = describe_places(from, holder);
    Failure::illegal_access(format!("class {from} tried to access {visibility}{member} ({places})"))
}
