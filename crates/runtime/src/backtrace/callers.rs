//! Finds who called a caller-sensitive method.

use classfile::VmAnnotations;

use crate::loader::LoaderKind;
use crate::{Class, Loader, Method, Thread, exec};

/// Whether the method only passes on a reflective call or one through a method handle.
fn is_intermediary(method: &Method) -> bool {
    let class = method.class;
    method.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED)
        || (method.name == "invoke" && class.is_boot_class("java/lang/reflect/Method"))
        || (class.loader.is_boot() && class.extends_boot_class("jdk/internal/reflect/MethodAccessorImpl"))
}

/// `Reflection.getCallerClass`, whose own frame must be the newest.
pub fn caller_class(t: &Thread) -> Option<&'static Class> {
    exec::java_frames(t).skip(2).find(|frame| !is_intermediary(frame.method)).map(|frame| frame.method.class)
}

/// The loader of the newest frame that is not the JDK's.
pub fn latest_user_defined_loader(t: &Thread) -> Option<&'static Loader> {
    let mut loaders = exec::java_frames(t).map(|frame| frame.method.class.loader);
    loaders.find(|loader| matches!(loader.kind, LoaderKind::Application | LoaderKind::Custom))
}
