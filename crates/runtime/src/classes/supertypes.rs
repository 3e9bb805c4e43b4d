//! Checks that a new class may have its superclass and interfaces.

use classfile::{Access, ClassFile};
use model::{Class, Failure, modules};

pub(super) fn check_kinds(file: &ClassFile, superclass: Option<&Class>, interfaces: &[&Class]) -> Result<(), String> {
    let name = || file.name.dotted();
    if let Some(class) = interfaces.iter().find(|class| !class.is_interface()) {
        return Err(format!("class {} can not implement {class}, because it is not an interface", name()));
    }
    match superclass {
        Some(class) if class.is_interface() => Err(format!("class {} has interface {class} as super class", name())),
        Some(class) if class.access.contains(Access::FINAL) => {
            Err(format!("class {} cannot inherit from final class {class}", name()))
        }
        Some(class) if file.is_value_class() && !class.is_value_class() && class.superclass().is_some() => {
            Err(format!("Value type {} has an identity type as supertype", name()))
        }
        _ => Ok(()),
    }
}

/// Checks that each direct supertype is accessible and, if sealed, permits the class.
pub(super) fn check_access(class: &Class) -> Result<(), Failure> {
    for supertype in class.direct_supertypes() {
        let (relation, kind) =
            if supertype.is_interface() { ("implement", "interface") } else { ("inherit from", "class") };
        if !permits(supertype, class) {
            return Err(Failure::incompatible(format!("class {class} cannot {relation} sealed {kind} {supertype}")));
        }
        if let Err(failure) = model::resolve::access::check_class(class, supertype) {
            let places = modules::describe_places(class, supertype);
            return Err(Failure::illegal_access(match supertype.is_public() {
                true => format!("super{kind} access check failed: {}", failure.message),
                false => format!("class {class} cannot access its super{kind} {supertype} ({places})"),
            }));
        }
    }
    Ok(())
}

fn permits(supertype: &Class, class: &Class) -> bool {
    supertype.file().permitted_subclasses.as_ref().is_none_or(|permitted| {
        modules::same_module(supertype, class)
            && (class.is_public() || class.is_in_package_of(supertype))
            && permitted.iter().any(|&index| supertype.file().pool.class_name(index) == class.name())
    })
}
