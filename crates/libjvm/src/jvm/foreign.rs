//! The natives behind `java.lang.foreign`.

use runtime::native::Natives;
use runtime::{Handle, JResult, Thread, field_offset, foreign};

const ENTRY_POINT: &str = "jdk/internal/foreign/abi/NativeEntryPoint";
const UPCALL_LINKER: &str = "jdk/internal/foreign/abi/UpcallLinker";
const UPCALL_REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";
const UPCALL_STUBS: &str = "jdk/internal/foreign/abi/UpcallStubs";
const SCOPED_ACCESS: &str = "jdk/internal/misc/ScopedMemoryAccess";

pub fn register(natives: &mut Natives) {
    for class in [ENTRY_POINT, UPCALL_LINKER, UPCALL_STUBS, SCOPED_ACCESS] {
        natives.add(class, "registerNatives", |_: &mut Thread| Ok(()));
    }
    natives.add(ENTRY_POINT, "makeDowncallStub", make_downcall_stub);
    natives
        .add(ENTRY_POINT, "freeDowncallStub0", |t: &mut Thread, cell: i64| Ok(foreign::free_downcall(t, cell as u32)));
    natives.add(UPCALL_LINKER, "makeUpcallStub", make_upcall_stub);
    natives
        .add(UPCALL_STUBS, "freeUpcallStub0", |t: &mut Thread, entry: i64| Ok(foreign::free_upcall(t, entry as usize)));
    natives.add(SCOPED_ACCESS, "closeScope0", |t: &mut Thread| {
        foreign::await_scoped_accesses(t);
        Ok(())
    });
}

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
        .map(i64::from)
}

fn make_upcall_stub(t: &mut Thread, handle: Handle, _abi: Handle, registers: Handle) -> JResult<i64> {
    let storages = [field_offset!(UPCALL_REGISTERS, "argRegs"), field_offset!(UPCALL_REGISTERS, "retRegs")]
        .map(|offset| t.get_ref(registers, offset).expect("an array of storages"));
    foreign::new_upcall(t, handle, storages).map(|entry| entry as i64)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsForeignLinkerSupported() -> bool {
    true
}
