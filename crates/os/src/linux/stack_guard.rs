//! A guard page for a thread that has none, such as the launcher's. C code that overflows its stack must fault, and not
//! write over whatever lies below.

use std::ffi::c_void;

use super::process::page_size;
use super::thread::Stack;

#[derive(Clone, Copy)]
pub(super) struct Guard {
    start: *mut c_void,
    bytes: usize,
}

impl Guard {
    /// Takes the lowest page of the calling thread's stack, if the thread needs a guard.
    pub fn add() -> Option<Self> {
        let bytes = page_size();
        let Stack { low, bytes: size, .. } = Stack::current().filter(|stack| !stack.is_guarded)?;
        let guard = Self { start: low.next_multiple_of(bytes) as *mut c_void, bytes };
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
