//! The VM's side of `jdk.internal.foreign.abi.NativeEntryPoint`.

use layout::LowId;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, foreign};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/foreign/abi/NativeEntryPoint", {
    "registerNatives" => |_: &mut Thread| (),
    "makeDowncallStub" => make_downcall_stub,
    "freeDowncallStub0" => |t: &mut Thread, id: i64| foreign::free_downcall(t, LowId(id as u32)),
});

#[allow(clippy::too_many_arguments)]
fn make_downcall_stub(
    t: &mut Thread,
    method_type: Handle,
    _abi: Handle,
    arguments: Handle,
    results: Handle,
    _needs_return_buffer: bool,
    captured_state: i32,
    needs_transition: bool,
) -> JResult<i64> {
    foreign::downcall_target(t, method_type, [arguments, results], captured_state != 0, !needs_transition)
        .map(|id| id.0.into())
}
