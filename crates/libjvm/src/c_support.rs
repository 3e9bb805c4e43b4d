//! Services for the JDK's C code that involve no Java object: formatting, locks, and shared libraries.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::NonNull;
use std::sync::OnceLock;

use jni::cpu::VaList;
use jni::variadic;
use os::console;
use os::console::Stream;
use os::library::Library;
use parking_lot::ReentrantMutex;
use runtime::vm;

unsafe extern "C" {
    fn vsnprintf(buffer: *mut c_char, size: usize, format: *const c_char, arguments: *mut VaList) -> c_int;
    fn vfprintf(file: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
    static stdout: *mut libc::FILE;
    static stderr: *mut libc::FILE;
}

pub type PrintHook = unsafe extern "C" fn(*mut libc::FILE, *const c_char, *mut VaList) -> c_int;

static PRINT_HOOK: OnceLock<PrintHook> = OnceLock::new();

/// Has an embedding program's `hook` print in place of `vfprintf`, for the VM and for the JDK's C code.
pub fn set_print_hook(hook: PrintHook) {
    type Variadic = unsafe extern "C" fn(*mut libc::FILE, *const c_char, ...) -> c_int;
    PRINT_HOOK.get_or_init(|| hook);
    // SAFETY: that is the function's true type, and the arguments fit the format.
    console::set_printer(|stream, text| unsafe {
        let print = std::mem::transmute::<unsafe extern "C" fn(), Variadic>(jio_fprintf);
        let file = if stream == Stream::Output { stdout } else { stderr };
        print(file, c"%.*s".as_ptr(), text.len() as c_int, text.as_ptr());
    });
}

/// Unlike `vsnprintf`, this gives -1 when the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: isize,
    format: *const c_char,
    list: *mut VaList,
) -> c_int {
    if size <= 0 {
        return -1;
    }
    // SAFETY: the caller keeps `vsnprintf`'s contract.
    let length = unsafe { vsnprintf(buffer, size as usize, format, list) };
    if length as isize >= size { -1 } else { length }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(file: *mut libc::FILE, format: *const c_char, list: *mut VaList) -> c_int {
    // SAFETY: the caller keeps `vfprintf`'s contract.
    unsafe { PRINT_HOOK.get().copied().unwrap_or(vfprintf)(file, format, list) }
}

variadic!(#[unsafe(no_mangle)] jio_snprintf(3) => jio_vsnprintf);
variadic!(#[unsafe(no_mangle)] jio_fprintf(2) => jio_vfprintf);

type RawMonitor = ReentrantMutex<()>;

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMonitor> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Option<Box<RawMonitor>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMonitor) -> c_int {
    std::mem::forget(monitor.lock());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMonitor) {
    // SAFETY: the caller entered the monitor, which forgot its guard.
    unsafe { monitor.force_unlock() }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: Library, name: *const c_char) -> Option<NonNull<c_void>> {
    // SAFETY: the caller passes a C string.
    library.symbol(unsafe { CStr::from_ptr(name) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: Library) {
    // SAFETY: the class library calls this when nothing can use the library any more.
    unsafe { library.close() }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> Option<Library> {
    vm().jdk.library("zip").ok()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}
