//! Memory that agents get from the VM, and give back with `Deallocate`.

use std::ffi::c_char;

use jni::c_memory;

use crate::error::{Error, Result};

/// Null for no bytes.
pub(crate) fn allocate(bytes: usize) -> Result<*mut u8> {
    if bytes == 0 {
        return Ok(std::ptr::null_mut());
    }
    // SAFETY: the call has no preconditions.
    let block = unsafe { libc::malloc(bytes) };
    Error::OutOfMemory.unless(!block.is_null()).map(|()| block.cast())
}

/// # Safety
/// The block must be null or come from this module, and is not used afterwards.
pub(crate) unsafe fn free(block: *mut u8) {
    // SAFETY: the caller's promise.
    unsafe { c_memory::free(block) }
}

pub(crate) fn array<T: Copy>(items: &[T]) -> Result<*mut T> {
    let block = allocate(size_of_val(items))?.cast::<T>();
    if !items.is_empty() {
        // SAFETY: the block has room for them, and `malloc` aligns for any type.
        unsafe { block.copy_from_nonoverlapping(items.as_ptr(), items.len()) };
    }
    Ok(block)
}

pub(crate) fn text(bytes: &[u8]) -> Result<*mut c_char> {
    c_memory::lend(bytes).map(<*mut u8>::cast).ok_or(Error::OutOfMemory)
}
