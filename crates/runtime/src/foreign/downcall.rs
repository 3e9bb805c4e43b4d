//! Calls from Java to C.
//!
//! Each `NativeEntryPoint` gets a hidden static native method whose code is a generated stub. `linkToNative` is then
//! like `linkToStatic`: both compilers call the method cell that its last argument, the entry point, names. The stub is
//! freed when the method's class is unloaded.

use std::sync::atomic::Ordering::Release;

use codegen::abi::foreign::{CELL_OFFSET, Downcall, Parameter};
use hashbrown::HashSet;
use layout::LowId;
use model::field_offset;

use crate::foreign::{FOREIGN, Foreign, basic_type, is_float, places, signature, throw_full};
use crate::object::handle::Mirrored;
use crate::thread::Stopped;
use crate::{Handle, JResult, Root, Thread, code, frames, gc, invoke, vm};

/// Where a `NativeEntryPoint` has the `long` that [`downcall_target`] returned.
pub fn downcall_target_offset() -> u32 {
    field_offset!("jdk/internal/foreign/abi/NativeEntryPoint", "downcallStubAddress")
}

/// The id of a method that makes such a call. A critical one stays inside the VM, so nothing moves.
pub fn downcall_target(
    t: &mut Thread,
    method_type: Handle,
    [arguments, results]: [Handle; 2],
    captures_errno: bool,
    is_critical: bool,
) -> JResult<LowId> {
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
        transition: (!is_critical && !captures_errno).then_some(crate::thread::TRANSITION),
    };
    let descriptor = format!("({}){}", classes.into_iter().map(basic_type).collect::<String>(), basic_type(result));
    let method = invoke::hidden_native_method(t, "jdk/internal/foreign/abi/Downcall", &descriptor)?;
    let code = codegen::target::foreign::downcall_stub(vm().cpu, &downcall, method.id().0);
    let stub =
        code::install_stub_in(method.class().arena(), "downcall stub", &code).map_err(|full| throw_full(t, full))?;
    method.cell().entry.store(stub, Release);
    FOREIGN.downcalls.lock().insert(method.id(), Root::new(t, Some(method.class().mirror())));
    Ok(method.id())
}

/// Returns false if `cell` is not a result of [`downcall_target`] that is still in use.
pub fn free_downcall(_: &Thread, cell: LowId) -> bool {
    FOREIGN.downcalls.lock().remove(&cell).map(|root| FOREIGN.freed_downcalls.lock().push((cell, root))).is_some()
}

impl gc::Participant for Foreign {
    /// Lets the next full collection unload the freed stubs that no thread is in.
    fn before_collection(&self, stopped: &Stopped) {
        FOREIGN.upcalls.lock().free_closed_targets(stopped);
        let mut freed = FOREIGN.freed_downcalls.lock();
        if freed.is_empty() {
            return;
        }
        // Other callees have something else in that slot, which at worst keeps a stub for longer.
        let frames = stopped.threads.iter().flat_map(|thread| frames::on_stack(thread));
        let called: HashSet<LowId> = frames.map(|frame| LowId(frame.read_in_callee(CELL_OFFSET) as u32)).collect();
        freed.extract_if(.., |(cell, _)| !called.contains(cell)).for_each(|(_, root)| root.release());
    }
}

fn hooks<const LEAVES_VM: bool, const CAPTURES: bool>() -> [usize; 2] {
    [before::<LEAVES_VM, CAPTURES> as *const () as usize, after::<LEAVES_VM, CAPTURES> as *const () as usize]
}

unsafe extern "C" fn before<const LEAVES_VM: bool, const CAPTURES: bool>(t: &mut Thread, state: *mut i32) {
    t.native.float_mode.before_call();
    if LEAVES_VM {
        // SAFETY: the thread runs C code until `after`.
        unsafe { t.leave_vm() };
    }
    // Since JDK 28 the captured state is an input too.
    if CAPTURES && vm().jdk.version >= 28 {
        // SAFETY: the library has checked the segment's size, and keeps it alive.
        unsafe { *libc::__errno_location() = state.read_unaligned() };
    }
}

unsafe extern "C" fn after<const LEAVES_VM: bool, const CAPTURES: bool>(t: &mut Thread, state: *mut i32) {
    t.native.float_mode.after_call(|| vm().options.restores_float_mode());
    if CAPTURES {
        // SAFETY: as before the call.
        unsafe { state.write_unaligned(*libc::__errno_location()) };
    }
    if LEAVES_VM {
        t.enter_vm();
        t.drop_fence_if_frequent();
    }
}
