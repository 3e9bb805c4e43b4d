//! Classes and members of the JDK that the VM uses, found by name once for each place that names them.

use std::sync::OnceLock;

use classfile::Name;

use crate::{Class, Field, JResult, Loader, Method, Thread};

/// `known_class!(t, "java/lang/String")`: a boot class, loaded but not initialized.
#[macro_export]
macro_rules! known_class {
    ($t:expr, $name:expr) => {{
        static CLASS: std::sync::OnceLock<&'static $crate::Class> = std::sync::OnceLock::new();
        $crate::known::class($t, &CLASS, $name)
    }};
}

/// `loaded_class!("java/lang/String")`: a boot class that is certain to be loaded already.
#[macro_export]
macro_rules! loaded_class {
    ($name:expr) => {{
        static CLASS: std::sync::OnceLock<&'static $crate::Class> = std::sync::OnceLock::new();
        *CLASS.get_or_init(|| $crate::known::loaded_class($name))
    }};
}

/// `known_method!(t, "java/lang/Thread", "exit", "()V")`: a method of a boot class, which is initialized first.
#[macro_export]
macro_rules! known_method {
    ($t:expr, $class:expr, $name:expr, $descriptor:expr) => {{
        static METHOD: std::sync::OnceLock<&'static $crate::Method> = std::sync::OnceLock::new();
        $crate::known::method($t, &METHOD, $class, $name, $descriptor)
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

#[inline]
pub fn class(t: &mut Thread, cache: &OnceLock<&'static Class>, name: &str) -> JResult<&'static Class> {
    if let Some(class) = cache.get() {
        return Ok(class);
    }
    let class = Loader::boot().resolve(t, Name::new(name))?;
    Ok(cache.get_or_init(|| class))
}

pub fn loaded_class(name: &str) -> &'static Class {
    Loader::boot().find_loaded(Name::new(name)).unwrap_or_else(|| panic!("{name} is not loaded yet"))
}

pub fn field(class: &str, name: &str) -> &'static Field {
    loaded_class(class).field_named(name).unwrap_or_else(|| panic!("this JDK's {class} has no field {name}"))
}

pub fn method(
    t: &mut Thread,
    cache: &OnceLock<&'static Method>,
    class: &str,
    name: &str,
    descriptor: &str,
) -> JResult<&'static Method> {
    let method = match cache.get() {
        Some(method) => method,
        None => {
            let holder = Loader::boot().resolve(t, Name::new(class))?;
            let Some(method) = holder.find_method(Name::new(name), Name::new(descriptor)) else {
                return Err(t.throw("java/lang/NoSuchMethodError", format!("{holder}.{name}{descriptor}")));
            };
            cache.get_or_init(|| method)
        }
    };
    method.class.initialize(t)?;
    Ok(method)
}
