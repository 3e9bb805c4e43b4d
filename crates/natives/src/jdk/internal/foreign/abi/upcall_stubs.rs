//! The VM's side of `jdk.internal.foreign.abi.UpcallStubs`.

use runtime::native::ClassNatives;
use runtime::{Thread, class_natives, foreign};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/foreign/abi/UpcallStubs", {
    "registerNatives" => |_: &mut Thread| (),
    "freeUpcallStub0" => |t: &mut Thread, entry: i64| foreign::free_upcall(t, entry as usize),
});
