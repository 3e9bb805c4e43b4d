//! Which classes a class may use (JVMS 5.4.4).

use crate::modules::describe_places;
use crate::{Class, Failure, modules};

pub fn check_class(from: &Class, class: &Class) -> Result<(), Failure> {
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
