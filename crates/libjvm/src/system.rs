//! The exports for time, properties, libraries, signals and exit.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use jni::entry::with_current_thread;
use jni::{Reference, entry, platform_string_array};
use natives::java::lang::system;
use natives::jdk::internal::misc::signal;
use natives::jdk::internal::util::system_props;
use natives::jdk::internal::vm::vm_support;
use os::clock;
use os::library::Library;
use runtime::{Handle, JResult, Thread, exit, vm};

entry! {
    fn JVM_GetTemporaryDirectory(t) -> JResult<Handle<'s>> {
        vm_support::temporary_directory(t)
    }

    fn JVM_InternString(t, string: Handle<'s>) -> JResult<Handle<'s>> {
        Ok(t.intern(string))
    }

    fn JVM_GetProperties(t) -> JResult<Handle<'s>> {
        platform_string_array(t, system_props::system_properties().into_iter().flat_map(|(name, value)| [name, value]))
    }

    fn JVM_GetVmArguments(t) -> JResult<Handle<'s>> {
        platform_string_array(t, &vm().options.arguments)
    }

    fn JVM_InitAgentProperties(t, properties: Handle<'s>) -> JResult<Handle<'s>> {
        let pairs = platform_string_array(t, vm_support::agent_properties().into_iter().flatten())?;
        vm_support::put_all(t, properties, pairs).map(|()| properties)
    }

    fn JVM_IHashCode(t, object: Option<Handle>) -> JResult<i32> {
        Ok(system::identity_hash_code(t, object))
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsForeignLinkerSupported() -> bool {
    true
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    system::current_time_millis()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime() -> i64 {
    clock::monotonic_nanos()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetNanoTimeAdjustment(_env: *mut Thread, _class: Reference, origin_seconds: i64) -> i64 {
    natives::jdk::internal::misc::vm::nanos_since(origin_seconds)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Halt(code: i32) {
    with_current_thread::<()>(|t| exit::halt(t, code))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_BeforeHalt() {}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_LoadLibrary(path: *const c_char, throw_on_failure: bool) -> Option<Library> {
    // SAFETY: the caller passes a C string.
    let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
    let library = Library::open(path.as_ref());
    if let (Err(cause), true) = (&library, throw_on_failure) {
        with_current_thread::<()>(|t| {
            Err(t.throw("java/lang/UnsatisfiedLinkError", format!("{}: {cause}", path.display())))
        });
    }
    library.ok()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsPreviewEnabled() -> bool {
    vm().options.enable_preview
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsFinalizationEnabled() -> bool {
    !vm().options.finalization_disabled
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    vm().options.use_container_support
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const c_char) -> i32 {
    // SAFETY: the caller passes a C string.
    signal::find(unsafe { CStr::from_ptr(name) }.to_bytes()).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: i32, handler: usize) -> usize {
    signal::register(signal, handler).unwrap_or(usize::MAX)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: i32) -> bool {
    signal::raise(signal)
}

/// For a program that keeps its own handlers, with `-XX:+AllowUserSignalHandlers`.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_handle_linux_signal(
    signal: i32,
    info: *mut libc::siginfo_t,
    context: *mut std::ffi::c_void,
    abort_if_unrecognized: i32,
) -> i32 {
    // SAFETY: the caller passes what its handler got.
    unsafe { runtime::faults::handle_fault(signal, info, context, abort_if_unrecognized != 0) }.into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_PrintWarningAtDynamicAgentLoad() -> bool {
    jvmti::warns_of_dynamic_agents()
}
