//! Memory that C lends to the VM, and copies that the VM lends to C.

use runtime::{JResult, Thread};

/// A copy of `items` and a zero after them, which C gives back to [`free`].
pub fn lend<T: Copy + Default>(items: &[T]) -> Option<*mut T> {
    // SAFETY: the new block has room for the items and one more.
    unsafe {
        let copy = std::ptr::NonNull::new(libc::malloc(size_of_val(items) + size_of::<T>()))?.cast::<T>().as_ptr();
        copy.copy_from_nonoverlapping(items.as_ptr(), items.len());
        copy.add(items.len()).write(T::default());
        Some(copy)
    }
}

/// Finishes a function that lends a copy: reports a failed [`lend`], and sets the optional `isCopy` result.
pub fn lent<T>(t: &mut Thread, copy: Option<*mut T>, is_copy: Option<&mut u8>) -> JResult<*mut T> {
    is_copy.into_iter().for_each(|flag| *flag = 1);
    copy.ok_or_else(|| t.throw_out_of_memory("No native memory for a copy of an array or string"))
}

/// # Safety
/// `copy` must come from [`lend`], and is not used afterwards.
pub unsafe fn free<T>(copy: *mut T) {
    // SAFETY: `lend` took it from `malloc`.
    unsafe { libc::free(copy.cast()) }
}

/// # Safety
/// Unless `length` is zero or less, `start` must point to that many items that outlive the slice.
pub unsafe fn borrowed<'a, T>(start: *const T, length: i32) -> &'a [T] {
    // SAFETY: the caller vouches for the memory.
    if length <= 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length as usize) } }
}
