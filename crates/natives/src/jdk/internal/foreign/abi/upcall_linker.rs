//! The VM's side of `jdk.internal.foreign.abi.UpcallLinker`.

use model::field_offset;
use runtime::native::ClassNatives;
use runtime::{Handle, JResult, Thread, class_natives, foreign};

pub(crate) static NATIVES: ClassNatives = class_natives!("jdk/internal/foreign/abi/UpcallLinker", {
    "registerNatives" => |_: &mut Thread| (),
    "makeUpcallStub" => make_upcall_stub,
});

const UPCALL_REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";

fn make_upcall_stub(t: &mut Thread, handle: Handle, _abi: Handle, registers: Handle) -> JResult<i64> {
    let storages = [field_offset!(UPCALL_REGISTERS, "argRegs"), field_offset!(UPCALL_REGISTERS, "retRegs")]
        .map(|offset| t.get_ref(registers, offset).expect("an array of storages"));
    foreign::new_upcall(t, handle, storages).map(|entry| entry as i64)
}
