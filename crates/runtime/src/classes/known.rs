//! Classes and methods of the JDK that the VM uses, loaded by name once for each place that names them.

use std::sync::OnceLock;

use classfile::Name;
use layout::hub;
use model::Loader;
pub use model::{Class, Method};

use crate::{Handle, JResult, Thread};

/// `known_class!(t, "java/lang/String")`: a boot class, loaded but not initialized.
#[macro_export]
macro_rules! known_class {
    ($t:expr, $name:expr) => {{
        static KNOWN_CLASS: std::sync::OnceLock<&'static $crate::classes::known::Class> = std::sync::OnceLock::new();
        $crate::classes::known::class($t, &KNOWN_CLASS, $name)
    }};
}

/// `known_method!(t, "java/lang/Thread", "exit", "()V")`: a method of a boot class, which is initialized first.
#[macro_export]
macro_rules! known_method {
    ($t:expr, $class:expr, $name:expr, $descriptor:expr) => {{
        static KNOWN_METHOD: std::sync::OnceLock<&'static $crate::classes::known::Method> = std::sync::OnceLock::new();
        $crate::classes::known::method($t, &KNOWN_METHOD, $class, $name, $descriptor)
    }};
}

#[inline]
pub fn class(t: &mut Thread, cache: &OnceLock<&'static Class>, name: &str) -> JResult<&'static Class> {
    if let Some(class) = cache.get() {
        return Ok(class);
    }
    let class = t.resolve_class(Loader::boot(), Name::new(name))?;
    Ok(cache.get_or_init(|| class))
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
            let holder = t.resolve_class(Loader::boot(), Name::new(class))?;
            let Some(method) = holder.find_method(Name::new(name), Name::new(descriptor)) else {
                return Err(t.throw("java/lang/NoSuchMethodError", format!("{holder}.{name}{descriptor}")));
            };
            cache.get_or_init(|| method)
        }
    };
    t.initialize(method.class())?;
    Ok(method)
}

/// The loader of the class path.
pub fn system_loader<'s>(t: &mut Thread<'s>) -> JResult<&'s Loader> {
    let get = known_method!(t, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;")?;
    let object = t.call(get, &[])?;
    Ok(t.loader_of(object))
}

impl Thread<'_> {
    /// Has `finalize` called once the object is unreachable, if its class asks for that.
    #[inline]
    pub fn register_finalizer(&mut self, object: Handle) -> JResult<()> {
        if object.hub().flags & hub::flags::HAS_FINALIZER == 0 {
            return Ok(());
        }
        let register = known_method!(self, "java/lang/ref/Finalizer", "register", "(Ljava/lang/Object;)V")?;
        self.call(register, &[object.into()])
    }
}
