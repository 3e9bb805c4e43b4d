//! Which combinations of access flags are legal (JVMS 4.1, 4.5, 4.6 and JEP 401).

use crate::{Access, ClassFile, MethodInfo, Name, Version};

const VISIBILITY: Access = Access::PUBLIC.union(Access::PRIVATE).union(Access::PROTECTED);

fn has_one_visibility(access: Access) -> bool {
    (access & VISIBILITY).bits().count_ones() <= 1
}

pub(super) fn is_legal_class(access: Access, version: Version) -> bool {
    let is_java_5 = version.major >= 49;
    if access.contains(Access::ABSTRACT | Access::FINAL) || access.contains(Access::MODULE) {
        false
    } else if access.contains(Access::INTERFACE) {
        access.contains(Access::ABSTRACT) && !(is_java_5 && access.intersects(Access::IDENTITY | Access::ENUM))
    } else if is_java_5 && access.contains(Access::ANNOTATION) {
        false
    } else {
        !version.has_value_classes() || access.intersects(Access::IDENTITY | Access::FINAL | Access::ABSTRACT)
    }
}

pub(super) fn is_legal_field(access: Access, class: &ClassFile) -> bool {
    if !has_one_visibility(access) || access.contains(Access::FINAL | Access::VOLATILE) {
        false
    } else if class.is_interface() {
        access.contains(Access::PUBLIC | Access::STATIC | Access::FINAL)
            && !access.contains(Access::TRANSIENT)
            && !(class.version.major >= 49 && access.contains(Access::ENUM))
    } else {
        !class.is_value_class()
            || access.contains(Access::STATIC)
            || access.contains(Access::FINAL | Access::STRICT_INIT)
    }
}

pub(super) fn is_legal_method(method: &MethodInfo, class: &ClassFile) -> bool {
    let (access, major) = (method.access, class.version.major);
    if class.is_interface() && major < 49 {
        return access.contains(Access::PUBLIC | Access::ABSTRACT)
            && !access.intersects(Access::STATIC | Access::FINAL | Access::NATIVE);
    }
    let since_java_5 = |flags| if major >= 49 { flags } else { Access::empty() };
    let mut forbidden = Access::empty();
    if access.contains(Access::ABSTRACT) {
        forbidden |=
            Access::PRIVATE | Access::STATIC | Access::FINAL | Access::NATIVE | since_java_5(Access::SYNCHRONIZED);
        forbidden.set(Access::STRICTFP, (49..61).contains(&major));
    }
    if method.name == Name::INIT {
        forbidden |= Access::STATIC | Access::FINAL | Access::SYNCHRONIZED | Access::NATIVE | Access::ABSTRACT;
        forbidden |= since_java_5(Access::BRIDGE);
    }
    if class.is_value_class() && !method.is_static() {
        forbidden |= Access::SYNCHRONIZED;
    }
    if class.is_interface() {
        forbidden |= Access::PROTECTED | Access::FINAL | Access::NATIVE | Access::SYNCHRONIZED;
        let has_required_flags = match major {
            52.. => access.intersects(VISIBILITY),
            _ => access.contains(Access::PUBLIC | Access::ABSTRACT),
        };
        if !has_required_flags {
            return false;
        }
    }
    has_one_visibility(access) && !access.intersects(forbidden)
}
