//! Calls from Java to C.
//!
//! Each `NativeEntryPoint` gets a hidden static native method whose code is a generated stub. `linkToNative` is then like
//! `linkToStatic`: both compilers call the method cell that its last argument, the entry point, names.
//! The stub is freed when the method's class is unloaded.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Release;

use codegen::abi::foreign::{CELL_OFFSET, Downcall, Parameter};
use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use super::{basic_type, is_float, places, signature, throw_full};
use crate::gc::Root;
use crate::{Handle, JResult, Thread, exec, field_offset, invoke, vm};

/// The roots that keep the classes of entry points, by the address of the method's cell.
static TARGETS: LazyLock<Mutex<HashMap<u32, Root>>> = LazyLock::new(Mutex::default);
/// Those whose entry points are gone, though a thread may still be in the call.
static FREED: Mutex<Vec<(u32, Root)>> = Mutex::new(Vec::new());

/// Where a `NativeEntryPoint` has the `long` that [`downcall_target`] returned.
pub fn downcall_target_offset() -> u32 {
    field_offset!("jdk/internal/foreign/abi/NativeEntryPoint", "downcallStubAddress")
}

/// The address of the cell of a method that makes such a call. A critical one stays inside the VM, so nothing moves.
pub fn downcall_target(
    t: &mut Thread,
    method_type: Handle,
    [arguments, results]: [Handle; 2],
    captures_errno: bool,
    is_critical: bool,
) -> JResult<u32> {
    let (classes, result) = signature(t, method_type);
    let parameters = classes.iter().zip(places(t, arguments)?);
    let downcall = Downcall {
        parameters: parameters.map(|(class, place)| Parameter { is_float: is_float(class), place }).collect(),
        results: places(t, results)?.into_iter().flatten().collect(),
        hooks: match (is_critical, captures_errno) {
            (false, false) => Some(hooks::<true, false>()),
            (false, true) => Some(hooks::<true, true>()),
            (true, true) => Some(hooks::<false, true>()),
            (true, false) => vm().options.restores_float_mode().then(hooks::<false, false>),
        },
    };
    let descriptor = format!("({}){}", classes.into_iter().map(basic_type).collect::<String>(), basic_type(result));
    let method = invoke::hidden_native_method(t, "jdk/internal/foreign/abi/Downcall", &descriptor)?;
    let code = codegen::target::foreign::downcall_stub(exec::cpu_features(), &downcall, method.cell_address());
    let stub = exec::install_stub_in(method.class.arena, "downcall stub", &code).map_err(|full| throw_full(t, full))?;
    method.cell.entry.store(stub, Release);
    TARGETS.lock().insert(method.cell_address(), Root::new(t, Some(method.class.mirror())));
    Ok(method.cell_address())
}

/// Returns false if `cell` is not a result of [`downcall_target`] that is still in use.
pub fn free_downcall(_: &Thread, cell: u32) -> bool {
    TARGETS.lock().remove(&cell).map(|root| FREED.lock().push((cell, root))).is_some()
}

/// Lets the next full collection unload the freed stubs that none of the stopped `threads` is in.
pub(crate) fn release_idle_downcalls(threads: &[&Thread]) {
    let mut freed = FREED.lock();
    if freed.is_empty() {
        return;
    }
    // Other callees have something else in that slot, which at worst keeps a stub for longer.
    let frames = threads.iter().flat_map(|thread| exec::frames(thread));
    let called: HashSet<u32> = frames.map(|frame| frame.read_in_callee(CELL_OFFSET) as u32).collect();
    freed.extract_if(.., |(cell, _)| !called.contains(cell)).for_each(|(_, root)| root.release());
}

fn hooks<const LEAVES_VM: bool, const CAPTURES: bool>() -> [usize; 2] {
    [before::<LEAVES_VM, CAPTURES> as *const () as usize, after::<LEAVES_VM, CAPTURES> as *const () as usize]
}

unsafe extern "C" fn before<const LEAVES_VM: bool, const CAPTURES: bool>(t: &mut Thread, state: *mut i32) {
    t.native.float_mode.before_call();
    if LEAVES_VM {
        t.leave_vm();
    }
    // Since JDK 28 the captured state is an input too.
    if CAPTURES && vm().jdk >= 28 {
        // SAFETY: the library has checked the segment's size, and keeps it alive.
        unsafe { *libc::__errno_location() = state.read_unaligned() };
    }
}

unsafe extern "C" fn after<const LEAVES_VM: bool, const CAPTURES: bool>(t: &mut Thread, state: *mut i32) {
    t.native.float_mode.after_call();
    if CAPTURES {
        // SAFETY: as before the call.
        unsafe { state.write_unaligned(*libc::__errno_location()) };
    }
    if LEAVES_VM {
        t.enter_vm();
    }
}
