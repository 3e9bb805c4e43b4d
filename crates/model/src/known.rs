//! Classes and members of the JDK that are certain to be loaded, found by name once for each place that names them.

use classfile::Name;

use crate::{Class, Field, Loader, Method};

/// `loaded_class!("java/lang/String")`: a boot class that is certain to be loaded already.
#[macro_export]
macro_rules! loaded_class {
    ($name:expr) => {{
        static CLASS: std::sync::OnceLock<&'static $crate::Class> = std::sync::OnceLock::new();
        *CLASS.get_or_init(|| $crate::known::loaded_class($name))
    }};
}

/// `loaded_method!("java/lang/ClassLoader", "addClass", "(Ljava/lang/Class;)V")`: a method of such a class.
#[macro_export]
macro_rules! loaded_method {
    ($class:expr, $name:expr, $descriptor:expr) => {{
        static METHOD: std::sync::OnceLock<&'static $crate::Method> = std::sync::OnceLock::new();
        *METHOD.get_or_init(|| $crate::known::method($class, $name, $descriptor))
    }};
}

/// `field_offset!("java/lang/String", "value")`: the offset of a field of a boot class that is already loaded.
#[macro_export]
macro_rules! field_offset {
    ($class:expr, $name:expr) => {{
        static OFFSET: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
        *OFFSET.get_or_init(|| $crate::known::field($class, $name).slot.offset)
    }};
}

pub fn loaded_class(name: &str) -> &'static Class {
    Loader::boot().find_loaded(Name::new(name)).unwrap_or_else(|| panic!("{name} is not loaded yet"))
}

pub fn field(class: &str, name: &str) -> &'static Field {
    loaded_class(class).field_named(name).unwrap_or_else(|| panic!("this JDK's {class} has no field {name}"))
}

pub fn method(class: &str, name: &str, descriptor: &str) -> &'static Method {
    let method = loaded_class(class).find_method(Name::new(name), Name::new(descriptor));
    method.unwrap_or_else(|| panic!("this JDK's {class} has no method {name}{descriptor}"))
}
