//! A guard page for a thread that has none, such as the launcher's. C code that overflows its stack must fault, and not
//! write over whatever lies below.

use std::ffi::c_void;
use std::mem::MaybeUninit;

#[derive(Clone, Copy)]
pub(super) struct Guard {
    start: *mut c_void,
    bytes: usize,
}

impl Guard {
    /// Takes the lowest page of the calling thread's stack, if the thread needs a guard.
    pub fn add() -> Option<Self> {
        // SAFETY: `sysconf` has no preconditions.
        let bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let (low, size) = unguarded_stack()?;
        let guard = Self { start: low.map_addr(|address| address.next_multiple_of(bytes)), bytes };
        (size >= 8 * bytes && guard.protect(libc::PROT_NONE)).then_some(guard)
    }

    pub fn remove(self) {
        self.protect(libc::PROT_READ | libc::PROT_WRITE);
    }

    fn protect(self, rights: i32) -> bool {
        // SAFETY: the page is the far end of this thread's stack, which no frame has reached.
        unsafe { libc::mprotect(self.start, self.bytes, rights) == 0 }
    }
}

/// The lowest address and the size.
fn unguarded_stack() -> Option<(*mut c_void, usize)> {
    let mut attributes = MaybeUninit::uninit();
    let (mut low, mut size, mut guard) = (std::ptr::null_mut(), 0, 0);
    // SAFETY: the attributes are used only if they were filled in.
    unsafe {
        if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) != 0 {
            return None;
        }
        libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
        libc::pthread_attr_getguardsize(attributes.as_ptr(), &mut guard);
        libc::pthread_attr_destroy(attributes.as_mut_ptr());
        // The kernel keeps a gap below the stack of a process's first thread.
        (guard == 0 && libc::syscall(libc::SYS_gettid) != i64::from(libc::getpid())).then_some((low, size))
    }
}
