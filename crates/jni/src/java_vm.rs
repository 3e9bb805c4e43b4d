//! The `JavaVM*`, through which C attaches threads and destroys the VM.

use std::sync::OnceLock;

use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use classfile::Name;
use runtime::{JResult, Thread, boot, frames, lifecycle, thread, try_vm};

use crate::function_table::Functions;
use crate::{Reference, functions};

pub const OK: i32 = 0;
pub const ERROR: i32 = -1;
pub const DETACHED: i32 = -2;
pub const BAD_VERSION: i32 = -3;
pub const EXISTS: i32 = -5;
pub const INVALID: i32 = -6;

pub const VERSION_1_1: i32 = 0x1_0001;
const VERSION_24: i32 = 0x18_0000;
const VERSION_28: i32 = 0x1c_0000;
const OLDER_VERSIONS: [i32; 10] =
    [VERSION_1_1, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 0x9_0000, 0xa_0000, 0x13_0000, 0x14_0000, 0x15_0000];

/// These bits of a version say which interface it is of.
const INTERFACE_BITS: i32 = 0x7000_0000;
const TOOL_INTERFACE: i32 = 0x3000_0000;

/// Makes a `jvmtiEnv` of a version, or gives JNI's code for why not.
pub type ToolInterface = fn(i32) -> Result<usize, i32>;

pub fn set_tool_interface(interface: ToolInterface) {
    LIFE.tool_interface.get_or_init(|| interface);
}

pub type JavaVm = &'static Functions<8>;

static VM_FUNCTIONS: Functions<8> =
    functions![3; [DestroyJavaVM, AttachCurrentThread, DetachCurrentThread, GetEnv, AttachCurrentThreadAsDaemon]];
pub static JAVA_VM: JavaVm = &VM_FUNCTIONS;

#[repr(C)]
struct AttachArguments {
    version: i32,
    name: *const c_char,
    group: Reference,
}

/// A process has at most one VM in its life.
struct Life {
    is_created: AtomicBool,
    is_destroyed: AtomicBool,
    tool_interface: OnceLock<ToolInterface>,
}

static LIFE: Life =
    Life { is_created: AtomicBool::new(false), is_destroyed: AtomicBool::new(false), tool_interface: OnceLock::new() };

fn current_env<'s>() -> *mut Thread<'s> {
    thread::current().map_or(std::ptr::null_mut(), std::ptr::NonNull::as_ptr)
}

pub fn is_running() -> bool {
    LIFE.is_created.load(SeqCst) && !LIFE.is_destroyed.load(SeqCst)
}

#[allow(non_snake_case)]
pub(crate) extern "C" fn GetVersion() -> i32 {
    if try_vm().is_some_and(|vm| vm.jdk.version < 28) { VERSION_24 } else { VERSION_28 }
}

pub fn is_supported(version: i32) -> bool {
    OLDER_VERSIONS.contains(&version) || version == VERSION_24 || version == GetVersion()
}

#[allow(non_snake_case)]
pub(crate) extern "C" fn GetJavaVM(_env: usize, vm: &mut *const JavaVm) -> i32 {
    *vm = &JAVA_VM;
    OK
}

/// # Safety
/// The arguments' name must be null or a C string, and their group a live global reference or null.
unsafe fn give_java_thread(t: &mut Thread, arguments: Option<&AttachArguments>, is_daemon: bool) -> JResult<()> {
    let name = arguments.map(|arguments| arguments.name).filter(|name| !name.is_null());
    // SAFETY: the caller vouches for both.
    let (name, group) =
        unsafe { (name.map(|name| CStr::from_ptr(name)), arguments.and_then(|arguments| arguments.group.resolve(t))) };
    let name = name.map(|name| t.new_string_from_name(Name(name.to_bytes()))).transpose()?;
    let group = group.unwrap_or_else(|| lifecycle::main_thread_group(t));
    lifecycle::create_java_thread(t, group, name, is_daemon).map(drop)
}

/// # Safety
/// As for [`give_java_thread`].
unsafe fn attach(env: &mut *mut Thread, arguments: Option<&AttachArguments>, is_daemon: bool) -> i32 {
    if !is_running() {
        return ERROR;
    }
    if thread::current().is_none() {
        let t = thread::attach();
        // SAFETY: the caller vouches for the arguments. A thread that failed to attach has no Java frames.
        unsafe {
            if t.scope(|t| give_java_thread(t, arguments, is_daemon)).is_err() {
                lifecycle::detach(t);
                return ERROR;
            }
        }
        // SAFETY: the thread goes back to C.
        unsafe { t.leave_vm() };
    }
    *env = current_env();
    OK
}

#[allow(non_snake_case)]
unsafe extern "C" fn AttachCurrentThread(
    _vm: usize,
    env: &mut *mut Thread,
    arguments: Option<&AttachArguments>,
) -> i32 {
    // SAFETY: the caller keeps JNI's contract.
    os::abort_on_panic(|| unsafe { attach(env, arguments, false) })
}

#[allow(non_snake_case)]
unsafe extern "C" fn AttachCurrentThreadAsDaemon(
    _vm: usize,
    env: &mut *mut Thread,
    arguments: Option<&AttachArguments>,
) -> i32 {
    // SAFETY: the caller keeps JNI's contract.
    os::abort_on_panic(|| unsafe { attach(env, arguments, true) })
}

/// Runs `last_task` in the VM and detaches the calling thread, unless that has Java frames.
fn detach_after(last_task: fn(&mut Thread)) -> i32 {
    // SAFETY: the current thread is running native code, so no Rust frame is using its `Thread`.
    let Some(t) = (unsafe { current_env().as_mut() }) else { return OK };
    t.enter_vm();
    if frames::java_frames(t).next().is_some() {
        // SAFETY: the thread goes back to C.
        unsafe { t.leave_vm() };
        return ERROR;
    }
    last_task(t);
    // SAFETY: the thread is inside the VM and has no Java frames.
    unsafe { lifecycle::detach(t) };
    OK
}

#[allow(non_snake_case)]
extern "C" fn DetachCurrentThread() -> i32 {
    os::abort_on_panic(|| detach_after(|_| {}))
}

#[allow(non_snake_case)]
extern "C" fn DestroyJavaVM() -> i32 {
    let arguments = AttachArguments { version: VERSION_24, name: c"DestroyJavaVM".as_ptr(), group: Reference::NULL };
    // SAFETY: the name is a C string, and there is no group.
    os::abort_on_panic(|| match unsafe { attach(&mut std::ptr::null_mut(), Some(&arguments), false) } {
        OK => detach_after(|t| {
            boot::shut_down(t);
            LIFE.is_destroyed.store(true, SeqCst);
        }),
        error => error,
    })
}

#[allow(non_snake_case)]
extern "C" fn GetEnv(_vm: usize, env: &mut *mut Thread, version: i32) -> i32 {
    *env = std::ptr::null_mut();
    if let Some(new_environment) = LIFE.tool_interface.get().filter(|_| version & INTERFACE_BITS == TOOL_INTERFACE) {
        return os::abort_on_panic(|| new_environment(version)).map_or_else(
            |error| error,
            |address| {
                *env = address as *mut Thread;
                OK
            },
        );
    }
    if thread::current().is_none() {
        return DETACHED;
    }
    if !is_supported(version) {
        return BAD_VERSION;
    }
    *env = current_env();
    OK
}

/// Returns false if the process has had its VM.
pub fn claim_creation() -> bool {
    !LIFE.is_created.swap(true, SeqCst)
}
