//! The invocation API: creating and destroying the VM, and attaching threads to it.

use std::ffi::{CStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use classfile::Name;
use runtime::native_libraries::library_containing;
use runtime::options::{OptionError, Options, split_variable};
use runtime::{JResult, Thread, boot, native, threads, try_vm};

use super::c_memory::borrowed;
use super::references::Reference;
use super::table::{self, Functions, functions};
use crate::entry::guard;
use crate::jvm::c_support::{PrintHook, set_print_hook};

const OK: i32 = 0;
const ERROR: i32 = -1;
const DETACHED: i32 = -2;
const BAD_VERSION: i32 = -3;
const EXISTS: i32 = -5;
const INVALID: i32 = -6;

const VERSION_1_1: i32 = 0x1_0001;
const VERSION_24: i32 = 0x18_0000;
const VERSION_28: i32 = 0x1c_0000;
const OLDER_VERSIONS: [i32; 10] =
    [VERSION_1_1, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 0x9_0000, 0xa_0000, 0x13_0000, 0x14_0000, 0x15_0000];

type JavaVm = &'static Functions<8>;

static VM_FUNCTIONS: Functions<8> =
    functions![3; [DestroyJavaVM, AttachCurrentThread, DetachCurrentThread, GetEnv, AttachCurrentThreadAsDaemon]];
static JAVA_VM: JavaVm = &VM_FUNCTIONS;

/// A process has at most one VM in its life.
static CREATED: AtomicBool = AtomicBool::new(false);
static DESTROYED: AtomicBool = AtomicBool::new(false);

#[repr(C)]
struct InitArguments {
    version: i32,
    option_count: i32,
    options: *const VmOption,
    ignore_unrecognized: bool,
}

#[repr(C)]
struct VmOption {
    text: *const c_char,
    /// The function of a `vfprintf`, `exit` or `abort` option.
    hook: Hook,
}

#[repr(C)]
union Hook {
    print: Option<PrintHook>,
    exit: Option<extern "C" fn(i32)>,
    abort: Option<extern "C" fn()>,
}

/// The start of the arguments of JNI 1.1, through which the launcher asks for the default stack size.
#[repr(C)]
struct OldInitArguments {
    version: i32,
    properties: usize,
    check_source: i32,
    native_stack_size: i32,
    java_stack_size: i32,
}

#[repr(C)]
struct AttachArguments {
    version: i32,
    name: *const c_char,
    group: Reference,
}

fn current_env() -> *mut Thread {
    threads::current().map_or(std::ptr::null_mut(), std::ptr::NonNull::as_ptr)
}

fn is_running() -> bool {
    CREATED.load(SeqCst) && !DESTROYED.load(SeqCst)
}

#[allow(non_snake_case)]
pub(super) extern "C" fn GetVersion() -> i32 {
    if try_vm().is_some_and(|vm| vm.jdk < 28) { VERSION_24 } else { VERSION_28 }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    OLDER_VERSIONS.contains(&version) || version == VERSION_24 || version == GetVersion()
}

#[allow(non_snake_case)]
pub(super) extern "C" fn GetJavaVM(_env: usize, vm: &mut *const JavaVm) -> i32 {
    *vm = &JAVA_VM;
    OK
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_GetDefaultJavaVMInitArgs(version: *mut i32) -> i32 {
    // SAFETY: both forms of the arguments begin with their version, which tells them apart.
    unsafe {
        if *version != VERSION_1_1 {
            return if JVM_IsSupportedJNIVersion(*version) { OK } else { ERROR };
        }
        let old = version.cast::<OldInitArguments>();
        ((*old).version, (*old).java_stack_size) = (0x1_0002, Options::default().stack_size() as i32);
    }
    ERROR
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(first: Option<&mut *const JavaVm>, capacity: i32, count: Option<&mut i32>) -> i32 {
    count.into_iter().for_each(|count| *count = is_running().into());
    first.into_iter().filter(|_| capacity > 0 && is_running()).for_each(|first| *first = &JAVA_VM);
    OK
}

fn options_in_variable(name: &str) -> Result<Vec<Vec<u8>>, OptionError> {
    let Some(text) = std::env::var_os(name).filter(|text| !text.is_empty()) else { return Ok(Vec::new()) };
    eprintln!("Picked up {name}: {}", text.display());
    split_variable(text.as_bytes()).ok_or_else(|| OptionError::Invalid(format!("Unmatched quote in {name}")))
}

/// # Safety
/// The arguments must hold as many options as they say, each a C string.
unsafe fn read_options(arguments: &InitArguments) -> Result<Options, OptionError> {
    let mut given = Vec::new();
    // SAFETY: the caller vouches for the options, and the name of each tells the type of its hook.
    unsafe {
        for option in borrowed(arguments.options, arguments.option_count) {
            let text = CStr::from_ptr(option.text).to_bytes();
            match text {
                b"vfprintf" => option.hook.print.into_iter().for_each(set_print_hook),
                b"exit" => option.hook.exit.into_iter().for_each(boot::set_exit_hook),
                b"abort" => option.hook.abort.into_iter().for_each(runtime::exec::set_abort_hook),
                _ => given.push(text.to_vec()),
            }
        }
    }
    let mut all = options_in_variable("JAVA_TOOL_OPTIONS")?;
    all.extend(given);
    all.extend(options_in_variable("_JAVA_OPTIONS")?);
    Options::parse(&all, arguments.ignore_unrecognized)
}

/// The JDK whose launcher is running, or else the one in whose `lib/server` this library lies.
/// Symbolic links stay as they are, since they may lead to another VM's JDK.
fn java_home() -> PathBuf {
    // SAFETY: the name is a C string.
    let launcher = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"JLI_Launch".as_ptr()) } as usize;
    let (address, depth) = if launcher != 0 { (launcher, 2) } else { (java_home as *const () as usize, 3) };
    let library = library_containing(address).and_then(|path| std::path::absolute(path).ok()).unwrap_or_default();
    let mut home = PathBuf::new();
    for part in library.components() {
        if part == std::path::Component::ParentDir { _ = home.pop() } else { home.push(part) }
    }
    home.ancestors().nth(depth).map(Into::into).unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(vm: &mut *const JavaVm, env: &mut *mut Thread, arguments: &InitArguments) -> i32 {
    guard(|| {
        if arguments.version == VERSION_1_1 || !JVM_IsSupportedJNIVersion(arguments.version) {
            return BAD_VERSION;
        }
        // SAFETY: the caller keeps JNI's contract.
        let options = match unsafe { read_options(arguments) } {
            Ok(options) => options,
            Err(OptionError::Unworkable(cause)) => boot::exit_during_start(cause),
            Err(OptionError::Unrecognized(message) | OptionError::Invalid(message)) => {
                eprintln!("{message}");
                return INVALID;
            }
        };
        if CREATED.swap(true, SeqCst) {
            return EXISTS;
        }
        options.missing_features().iter().for_each(|line| eprintln!("{line}"));
        threads::set_jni_functions(table::address(options.flags.check_jni));
        native::set_jni_bridge(super::bridge::call_native);
        let t = boot::start(options, &java_home(), crate::jvm::natives());
        crate::management::print_what_options_ask_for();
        if !runtime::vm().options.print_layout.is_empty() {
            boot::exit(runtime::diagram::print_layouts(t));
        }
        t.leave_vm();
        (*vm, *env) = (&JAVA_VM, t);
        OK
    })
}

/// # Safety
/// The arguments' name must be null or a C string, and their group a live global reference or null.
unsafe fn give_java_thread(t: &mut Thread, arguments: Option<&AttachArguments>, is_daemon: bool) -> JResult<()> {
    let name = arguments.map(|arguments| arguments.name).filter(|name| !name.is_null());
    // SAFETY: the caller vouches for both.
    let (name, group) =
        unsafe { (name.map(|name| CStr::from_ptr(name)), arguments.and_then(|arguments| arguments.group.resolve(t))) };
    let name = name.map(|name| t.new_string_from_name(Name(name.to_bytes()))).transpose()?;
    let group = group.unwrap_or_else(|| boot::main_thread_group(t));
    threads::create_java_thread(t, group, name, is_daemon).map(drop)
}

/// # Safety
/// As for [`give_java_thread`].
unsafe fn attach(env: &mut *mut Thread, arguments: Option<&AttachArguments>, is_daemon: bool) -> i32 {
    if !is_running() {
        return ERROR;
    }
    if threads::current().is_none() {
        let t = threads::attach();
        // SAFETY: the caller vouches for the arguments. A thread that failed to attach has no Java frames.
        unsafe {
            if t.scope(|t| give_java_thread(t, arguments, is_daemon)).is_err() {
                threads::detach(t);
                return ERROR;
            }
        }
        t.leave_vm();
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
    guard(|| unsafe { attach(env, arguments, false) })
}

#[allow(non_snake_case)]
unsafe extern "C" fn AttachCurrentThreadAsDaemon(
    _vm: usize,
    env: &mut *mut Thread,
    arguments: Option<&AttachArguments>,
) -> i32 {
    // SAFETY: the caller keeps JNI's contract.
    guard(|| unsafe { attach(env, arguments, true) })
}

/// Runs `last_task` in the VM and detaches the calling thread, unless that has Java frames.
fn detach_after(last_task: fn(&mut Thread)) -> i32 {
    // SAFETY: the current thread is running native code, so no Rust frame is using its `Thread`.
    let Some(t) = (unsafe { current_env().as_mut() }) else { return OK };
    t.enter_vm();
    if runtime::exec::java_frames(t).next().is_some() {
        t.leave_vm();
        return ERROR;
    }
    last_task(t);
    // SAFETY: the thread is inside the VM and has no Java frames.
    unsafe { threads::detach(t) };
    OK
}

#[allow(non_snake_case)]
extern "C" fn DetachCurrentThread() -> i32 {
    guard(|| detach_after(|_| {}))
}

#[allow(non_snake_case)]
extern "C" fn DestroyJavaVM() -> i32 {
    let arguments = AttachArguments { version: VERSION_24, name: c"DestroyJavaVM".as_ptr(), group: Reference::NULL };
    // SAFETY: the name is a C string, and there is no group.
    guard(|| match unsafe { attach(&mut std::ptr::null_mut(), Some(&arguments), false) } {
        OK => detach_after(|t| {
            boot::shut_down(t);
            DESTROYED.store(true, SeqCst);
        }),
        error => error,
    })
}

#[allow(non_snake_case)]
extern "C" fn GetEnv(_vm: usize, env: &mut *mut Thread, version: i32) -> i32 {
    *env = std::ptr::null_mut();
    if threads::current().is_none() {
        return DETACHED;
    }
    if !JVM_IsSupportedJNIVersion(version) {
        return BAD_VERSION;
    }
    *env = current_env();
    OK
}
