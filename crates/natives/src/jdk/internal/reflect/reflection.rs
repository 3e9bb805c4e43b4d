//! The VM's side of `jdk.internal.reflect.Reflection`.

use classfile::{Access, VmAnnotations};
use model::{Class, Method};
use runtime::native::ClassNatives;
use runtime::{JResult, Thread, class_natives, frames};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/reflect/Reflection", {
    "getCallerClass" => caller_class,
    "getClassAccessFlags" => |_: &mut Thread, class: &Class| access_flags(class),
});

/// The flags in the class file, whatever `InnerClasses` says.
pub fn access_flags(class: &Class) -> i32 {
    let flags = if class.is_primitive() { class.access } else { class.file().access };
    (flags - Access::MODULE).bits().into()
}

/// Whether the method only passes on a reflective call or one through a method handle.
fn is_intermediary(method: &Method) -> bool {
    let class = method.class();
    method.annotations.contains(VmAnnotations::LAMBDA_FORM_COMPILED)
        || (method.name() == "invoke" && class.is_boot_class("java/lang/reflect/Method"))
        || (class.loader().is_boot() && class.extends_boot_class("jdk/internal/reflect/MethodAccessorImpl"))
}

/// `getCallerClass`, whose own frame must be the newest.
pub fn caller_class<'s>(t: &mut Thread<'s>) -> Option<&'s Class> {
    frames::java_frames(t).skip(2).find(|frame| !is_intermediary(frame.method())).map(|frame| frame.class())
}

pub fn are_nest_mates(t: &mut Thread, first: &Class, second: &Class) -> JResult<bool> {
    Ok(t.nest_host(first)? == t.nest_host(second)?)
}
