//! Native threads and their stacks.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

/// The calling thread's stack.
pub struct Stack {
    pub low: usize,
    pub bytes: usize,
    /// Running over its end faults.
    pub is_guarded: bool,
}

impl Stack {
    pub fn current() -> Option<Self> {
        let mut attributes = MaybeUninit::uninit();
        let (mut low, mut bytes, mut guard) = (std::ptr::null_mut(), 0, 0);
        // SAFETY: the attributes are used only if they were filled in.
        unsafe {
            if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
                return None;
            }
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut bytes);
            libc::pthread_attr_getguardsize(attributes.as_ptr(), &mut guard);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        // The kernel keeps a gap below the stack of a process's first thread.
        let is_first_thread = kernel_id() as u32 == std::process::id();
        Some(Self { low: low.expose_provenance(), bytes, is_guarded: guard != 0 || is_first_thread })
    }
}

/// The calling thread's.
pub fn kernel_id() -> i32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::syscall(libc::SYS_gettid) as i32 }
}

/// Whether the thread of this process that has that [`kernel_id`] has a processor, or is waiting for one.
pub fn is_runnable(kernel_id: i32) -> bool {
    let status = std::fs::read(format!("/proc/self/task/{kernel_id}/stat")).unwrap_or_default();
    // The state follows the thread's name, which may hold any byte.
    status.rsplit(|&byte| byte == b')').next().is_some_and(|rest| rest.starts_with(b" R"))
}

/// Sends a signal to the thread of this process that has that [`kernel_id`]. Says whether there is one.
pub fn send_signal(kernel_id: i32, signal: c_int) -> bool {
    // SAFETY: the call has no preconditions.
    unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), kernel_id, signal) == 0 }
}

/// Starts a detached thread that calls `run` with `argument`, or gives the argument back.
pub fn spawn<T: Send + 'static>(stack_bytes: usize, run: fn(T), argument: T) -> Result<(), T> {
    extern "C" fn start<T>(launch: *mut c_void) -> *mut c_void {
        // SAFETY: `spawn` passes this box, and no longer uses it.
        let (run, argument) = *unsafe { Box::from_raw(launch.cast::<(fn(T), T)>()) };
        run(argument);
        std::ptr::null_mut()
    }
    let launch = Box::into_raw(Box::new((run, argument)));
    let (mut attributes, mut id) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: the attributes are initialized before they are used. If no thread starts, the box is still this one's.
    unsafe {
        libc::pthread_attr_init(attributes.as_mut_ptr());
        libc::pthread_attr_setdetachstate(attributes.as_mut_ptr(), libc::PTHREAD_CREATE_DETACHED);
        libc::pthread_attr_setstacksize(attributes.as_mut_ptr(), stack_bytes.next_multiple_of(64 << 10));
        let error = libc::pthread_create(id.as_mut_ptr(), attributes.as_ptr(), start::<T>, launch.cast());
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        if error == 0 { Ok(()) } else { Err(Box::from_raw(launch).1) }
    }
}

/// Names the calling thread for debuggers and `top`.
pub fn set_name(name: &str) {
    let mut buffer = [0u8; 16];
    let name = &name[..name.floor_char_boundary(buffer.len() - 1)];
    buffer[..name.len()].copy_from_slice(name.as_bytes());
    // SAFETY: the buffer ends with a zero.
    unsafe { libc::pthread_setname_np(libc::pthread_self(), buffer.as_ptr().cast()) };
}

/// The size of all loaded libraries' thread-local variables, which glibc takes out of each thread's stack.
pub fn thread_local_bytes() -> usize {
    unsafe extern "C" fn add(library: *mut libc::dl_phdr_info, _: usize, total: *mut c_void) -> c_int {
        // SAFETY: the system describes a loaded library, and `total` is the `usize` below.
        unsafe {
            let headers = std::slice::from_raw_parts((*library).dlpi_phdr, (*library).dlpi_phnum.into());
            let segments = headers.iter().filter(|header| header.p_type == libc::PT_TLS);
            *total.cast::<usize>() += segments.map(|header| (header.p_memsz + header.p_align) as usize).sum::<usize>();
        }
        0
    }
    let mut total = 0usize;
    // SAFETY: `add` takes this pointer as what it is.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut total).cast()) };
    total
}

/// A word for each thread, which starts as zero. Unlike a thread-local variable of a library that was loaded late, a
/// signal handler may read it on any thread.
#[derive(Default)]
pub struct Key(std::sync::OnceLock<Option<libc::pthread_key_t>>);

impl Key {
    pub const fn new() -> Self {
        Self(std::sync::OnceLock::new())
    }

    /// If the process has run out of keys, the word stays zero.
    pub fn set(&self, word: usize) {
        // SAFETY: the first call writes the key, and the second gets one that was made.
        unsafe {
            let mut key = 0;
            let key = self.0.get_or_init(|| (libc::pthread_key_create(&mut key, None) == 0).then_some(key));
            key.inspect(|&key| _ = libc::pthread_setspecific(key, std::ptr::with_exposed_provenance(word)));
        }
    }

    pub fn get(&self) -> usize {
        // SAFETY: the key was made.
        self.0.get().copied().flatten().map_or(0, |key| unsafe { libc::pthread_getspecific(key) }.addr())
    }
}
