//! `Object`, `System`, `Runtime` and their like: copying, time, properties, libraries, exit, and what the VM supports.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use layout::Primitive;
use runtime::native::Natives;
use runtime::native_libraries::Library;
use runtime::{Class, Handle, JResult, Thread, boot, copying, known_class, loaded_class, vm};

use crate::entry;
use crate::entry::with_current_thread;
use crate::jni::references::Reference;

pub fn register(natives: &mut Natives) {
    natives.add("java/lang/Object", "getClass", |_: &mut Thread, object: Handle| Ok(object.class()));
    natives.add("java/lang/Object", "clone", copying::clone);
    natives.add("java/lang/String", "intern", |t: &mut Thread, string: Handle| Ok(t.intern(string)));
    natives.add("java/lang/System", "arraycopy", copying::array_copy);
    natives.add("java/lang/System", "nanoTime", |_: &mut Thread| Ok(JVM_NanoTime()));
    natives.add("java/lang/System", "currentTimeMillis", |_: &mut Thread| Ok(JVM_CurrentTimeMillis()));
    natives.add("java/lang/Float", "floatToRawIntBits", |_: &mut Thread, value: f32| Ok(value.to_bits() as i32));
    natives.add("java/lang/Float", "intBitsToFloat", |_: &mut Thread, bits: i32| Ok(f32::from_bits(bits as u32)));
    natives.add("java/lang/Double", "doubleToRawLongBits", |_: &mut Thread, value: f64| Ok(value.to_bits() as i64));
    natives.add("java/lang/Double", "longBitsToDouble", |_: &mut Thread, bits: i64| Ok(f64::from_bits(bits as u64)));
    natives.add("java/lang/Class", "desiredAssertionStatus0", |_: &mut Thread, class: &'static Class| {
        Ok(wants_assertions(class))
    });
}

/// Decodes bytes from the command line or the environment, as the library decodes file names.
pub fn platform_string(t: &mut Thread, bytes: &[u8]) -> JResult<Option<Handle>> {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.is_ascii()) {
        return t.new_string(text).map(Some);
    }
    type Decode = unsafe extern "C" fn(*mut Thread, *const c_char) -> Reference;
    // SAFETY: that is the function's signature.
    let decode = Library::of_jdk("java").and_then(|java| unsafe { java.function::<Decode>(c"JNU_NewStringPlatform") });
    let decode = decode.map_err(|cause| t.throw("java/lang/InternalError", cause))?;
    let text = CString::new(bytes).unwrap_or_default();
    t.leave_vm();
    // SAFETY: the thread is its own `JNIEnv`, and is in the state in which native code runs.
    let string = unsafe { decode(t, text.as_ptr()) };
    t.enter_vm();
    // SAFETY: the function returns a local reference or null.
    t.check_exception().map(|()| unsafe { string.resolve(t) })
}

pub fn string_array(t: &mut Thread, texts: impl IntoIterator<Item: AsRef<[u8]>>) -> JResult<Handle> {
    let strings = texts.into_iter().map(|text| platform_string(t, text.as_ref())).collect::<JResult<Vec<_>>>()?;
    t.new_object_array(loaded_class!("java/lang/String"), &strings)
}

fn wants_assertions(class: &Class) -> bool {
    vm().options.assertions.enabled(&class.to_string(), class.loader.is_boot())
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis() -> i64 {
    clock_nanos(libc::CLOCK_REALTIME) / 1_000_000
}

#[unsafe(no_mangle)]
pub extern "C" fn JVM_NanoTime() -> i64 {
    clock_nanos(libc::CLOCK_MONOTONIC)
}

pub fn clock_nanos(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only writes `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// The time since `origin`, or -1 if that is more than 2^32 seconds either way.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetNanoTimeAdjustment(_env: usize, _class: usize, origin_seconds: i64) -> i64 {
    let nanos = i128::from(clock_nanos(libc::CLOCK_REALTIME)) - i128::from(origin_seconds) * 1_000_000_000;
    if nanos.abs() < 1_000_000_000 << 32 { nanos as i64 } else { -1 }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_Halt(code: i32) {
    crate::entry::with_current_thread::<()>(|t| boot::halt(t, code))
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

entry! {
    fn JVM_ArrayCopy(t, _class: Reference, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> JResult<()> {
        copying::array_copy(t, source, from, target, to, count)
    }

    fn JVM_InternString(t, string: Handle) -> JResult<Handle> {
        Ok(t.intern(string))
    }

    fn JVM_GetProperties(t) -> JResult<Handle> {
        string_array(t, boot::system_properties().into_iter().flat_map(|(name, value)| [name, value]))
    }

    fn JVM_GetVmArguments(t) -> JResult<Handle> {
        string_array(t, &vm().options.arguments)
    }

    fn JVM_InitAgentProperties(_, properties: Reference) -> JResult<Reference> {
        Ok(properties)
    }

    fn JVM_GetTemporaryDirectory(t) -> JResult<Handle> {
        t.new_string(Some(&*vm().options.alt_temp_dir).filter(|folder| !folder.is_empty()).unwrap_or("/tmp"))
    }

    fn JVM_DesiredAssertionStatus(_, _unused: Reference, class: &'static Class) -> JResult<bool> {
        Ok(wants_assertions(class))
    }

    fn JVM_AssertionStatusDirectives(t, _unused: Reference) -> JResult<Handle> {
        let class = known_class!(t, "java/lang/AssertionStatusDirectives")?;
        let offset = |name| class.field_named(name).expect("a field of the directives").slot.offset;
        let (directives, assertions) = (t.new_instance(class)?, &vm().options.assertions);
        for (list, names_field, flags_field) in
            [(&assertions.classes, "classes", "classEnabled"), (&assertions.packages, "packages", "packageEnabled")]
        {
            let names = string_array(t, list.iter().map(|entry| &entry.0))?;
            let flags: Vec<u8> = list.iter().map(|entry| entry.1.into()).collect();
            let flags = t.new_primitive_array(Primitive::Boolean, &flags)?;
            t.set_ref(directives, offset(names_field), names);
            t.set_ref(directives, offset(flags_field), flags);
        }
        directives.set(offset("deflt"), u8::from(assertions.application));
        Ok(directives)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const c_char) -> i32 {
    // SAFETY: the caller passes a C string.
    boot::signals::find(unsafe { CStr::from_ptr(name) }.to_bytes()).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: i32, handler: usize) -> usize {
    boot::signals::register(signal, handler).unwrap_or(usize::MAX)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: i32) -> bool {
    boot::signals::raise(signal)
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
    unsafe { runtime::exec::handle_fault(signal, info, context, abort_if_unrecognized != 0) }.into()
}
