//! `JNI_CreateJavaVM`, which wires the VM's parts together, and the other exports of the invocation API.

use std::ffi::{CStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use jni::c_memory::borrowed;
use jni::entry::guard;
use jni::java_vm;
use jni::java_vm::{BAD_VERSION, ERROR, EXISTS, INVALID, JAVA_VM, JavaVm, OK, VERSION_1_1};
use options::{OptionError, Options, split_variable};
use os::library::library_containing;
use runtime::native::Natives;
use runtime::{Thread, boot, exit, thread};

use crate::c_support::{PrintHook, set_print_hook};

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

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_GetDefaultJavaVMInitArgs(version: *mut i32) -> i32 {
    // SAFETY: both forms of the arguments begin with their version, which tells them apart.
    unsafe {
        if *version != VERSION_1_1 {
            return if java_vm::is_supported(*version) { OK } else { ERROR };
        }
        let old = version.cast::<OldInitArguments>();
        ((*old).version, (*old).java_stack_size) = (0x1_0002, Options::default().stack_size() as i32);
    }
    ERROR
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(first: Option<&mut *const JavaVm>, capacity: i32, count: Option<&mut i32>) -> i32 {
    count.into_iter().for_each(|count| *count = java_vm::is_running().into());
    first.into_iter().filter(|_| capacity > 0 && java_vm::is_running()).for_each(|first| *first = &JAVA_VM);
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
                b"exit" => option.hook.exit.into_iter().for_each(exit::set_exit_hook),
                b"abort" => option.hook.abort.into_iter().for_each(exit::set_abort_hook),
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
    let launcher = os::library::global_symbol(c"JLI_Launch");
    let (address, depth) = launcher.map_or((java_home as *const () as usize, 3), |launcher| (launcher, 2));
    let library = library_containing(address).and_then(|path| std::path::absolute(path).ok()).unwrap_or_default();
    let mut home = PathBuf::new();
    for part in library.components() {
        if part == std::path::Component::ParentDir { _ = home.pop() } else { home.push(part) }
    }
    home.ancestors().nth(depth).map(Into::into).unwrap_or_default()
}

fn start<'s>(options: Options) -> Result<&'s mut Thread<'s>, String> {
    options.missing_features().iter().for_each(|line| eprintln!("{line}"));
    thread::set_jni_functions(jni::table_address(options.check_jni));
    boot::create_vm(options, &java_home())?;
    service::start()?;
    jfr::start();
    natives::jdk::internal::misc::signal::install();
    jvmti::load_at_start()?;
    warm::start();
    let classes = natives::ALL.iter().chain(service::NATIVES).chain(jfr::NATIVES).copied().collect();
    let t = boot::start(Natives { classes, jni_bridge: jni::call_native }, jit::tier());
    service::answer_options(t);
    warm::obey_options(t);
    jfr::obey_options(t)?;
    Ok(t)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    java_vm::is_supported(version)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(vm: &mut *const JavaVm, env: &mut *mut Thread, arguments: &InitArguments) -> i32 {
    guard(|| {
        if arguments.version == VERSION_1_1 || !java_vm::is_supported(arguments.version) {
            return BAD_VERSION;
        }
        // SAFETY: the caller keeps JNI's contract.
        let options = unsafe { read_options(arguments) };
        // A second VM will be refused, and must leave the logs of the first alone.
        let with_logs = |options| {
            if java_vm::is_running() { Ok(options) } else { service::configure_logs(&options).map(|()| options) }
        };
        let options = match options.and_then(with_logs) {
            Ok(options) => options,
            Err(OptionError::Unworkable(cause)) => exit::during_start(cause),
            Err(OptionError::Unrecognized(message) | OptionError::Invalid(message)) => {
                eprintln!("{message}");
                return INVALID;
            }
        };
        if !java_vm::claim_creation() {
            return EXISTS;
        }
        let t = start(options).unwrap_or_else(|cause| exit::during_start(&cause));
        // SAFETY: the thread goes back to C.
        unsafe { t.leave_vm() };
        (*vm, *env) = (&JAVA_VM, t);
        OK
    })
}
