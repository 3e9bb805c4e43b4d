//! The VM's side of `jdk.internal.misc.ScopedMemoryAccess`.

use runtime::native::ClassNatives;
use runtime::{Thread, class_natives, foreign};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/misc/ScopedMemoryAccess", {
    "registerNatives" => |_: &mut Thread| (),
    "closeScope0" => foreign::await_scoped_accesses,
});
