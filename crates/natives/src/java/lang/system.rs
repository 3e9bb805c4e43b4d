//! The VM's side of `java.lang.System`.

use os::clock;
use runtime::native::ClassNatives;
use runtime::{Handle, Thread, class_natives, copying, values};

pub(crate) static NATIVES: ClassNatives = class_natives!("java/lang/System", {
    "arraycopy" => copying::array_copy,
    "identityHashCode" => identity_hash_code,
    "nanoTime" => |_: &mut Thread| clock::monotonic_nanos(),
    "currentTimeMillis" => |_: &mut Thread| current_time_millis(),
});

pub fn identity_hash_code(t: &mut Thread, object: Option<Handle>) -> i32 {
    object.map_or(0, |object| values::hash_code(t, t.raw(object)))
}

pub fn current_time_millis() -> i64 {
    clock::wall_nanos() / 1_000_000
}
