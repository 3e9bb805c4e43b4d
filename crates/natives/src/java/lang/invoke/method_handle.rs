//! The VM's side of `java.lang.invoke.MethodHandle`.

use runtime::native::ClassNatives;
use runtime::{JResult, Thread, class_natives};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/invoke/MethodHandle", {
    "invoke" => |t: &mut Thread| refuse(t, "invoke"),
    "invokeExact" => |t: &mut Thread| refuse(t, "invokeExact"),
});

/// Only reflection and JNI reach the declared forms of these methods.
fn refuse(t: &mut Thread, name: &str) -> JResult<()> {
    Err(t.throw("java/lang/UnsupportedOperationException", format!("cannot reflectively invoke MethodHandle.{name}")))
}
