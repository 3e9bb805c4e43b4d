//! Calls from Java to C.
//!
//! Each shape of call gets a hidden static native method whose code is a generated stub. `linkToNative` is then like
//! `linkToStatic`: both compilers call the method cell that its last argument, a `NativeEntryPoint`, names.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Release;

use codegen::abi::foreign::{Downcall, Parameter};
use hashbrown::HashMap;
use parking_lot::Mutex;

use super::{basic_type, is_float, places, signature, throw_full};
use crate::{Handle, JResult, Thread, exec, field_offset, invoke, vm};

/// The addresses of method cells, by descriptor and shape. Programs use few, so they are kept for good.
static TARGETS: LazyLock<Mutex<HashMap<(String, Downcall), u32>>> = LazyLock::new(Mutex::default);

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
    let key = (descriptor, downcall);
    if let Some(&cell) = TARGETS.lock().get(&key) {
        return Ok(cell);
    }
    let method = invoke::hidden_native_method(t, "jdk/internal/foreign/abi/Downcall", &key.0)?;
    let code = codegen::target::foreign::downcall_stub(exec::cpu_features(), &key.1);
    let stub = exec::install_stub("downcall stub", &code).map_err(|full| throw_full(t, full))?;
    method.cell.entry.store(stub, Release);
    Ok(*TARGETS.lock().entry(key).or_insert(method.cell_address()))
}

fn hooks<const LEAVES_VM: bool, const CAPTURES: bool>() -> [usize; 2] {
    let restores = vm().options.restores_float_mode();
    let after = if restores { after::<LEAVES_VM, CAPTURES, true> } else { after::<LEAVES_VM, CAPTURES, false> };
    [before::<LEAVES_VM, CAPTURES> as *const () as usize, after as usize]
}

unsafe extern "C" fn before<const LEAVES_VM: bool, const CAPTURES: bool>(t: &mut Thread, state: *mut i32) {
    if LEAVES_VM {
        t.leave_vm();
    }
    // Since JDK 28 the captured state is an input too.
    if CAPTURES && vm().jdk >= 28 {
        // SAFETY: the library has checked the segment's size, and keeps it alive.
        unsafe { *libc::__errno_location() = state.read_unaligned() };
    }
}

unsafe extern "C" fn after<const LEAVES_VM: bool, const CAPTURES: bool, const RESTORES: bool>(
    t: &mut Thread,
    state: *mut i32,
) {
    if RESTORES {
        crate::process::float_mode::reset();
    }
    if CAPTURES {
        // SAFETY: as before the call.
        unsafe { state.write_unaligned(*libc::__errno_location()) };
    }
    if LEAVES_VM {
        t.enter_vm();
    }
}
