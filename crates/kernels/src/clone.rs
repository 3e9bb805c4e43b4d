//! `Object.clone` for an object of any class.

use layout::ObjectAddress;
use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use layout::hub::flags;
use layout::kernel::KernelHeap;
use layout::{ShapeKind, ThreadWords, array, header};

use crate::Bytes;
use crate::moves::move_elements;

/// Gives null, to leave it to the runtime, if the heap has no room at hand or copying the bytes would not do.
/// Without `INSTANCES` it takes only arrays, because a flat field may need a protocol to be read.
pub extern "C" fn clone<H: KernelHeap, const INSTANCES: bool>(original: Bytes, thread: &ThreadWords) -> usize {
    copy_of::<H>(original, thread, INSTANCES).unwrap_or(0)
}

/// The same for the runtime.
///
/// # Safety
/// An object must be at `original`, and `thread` be the caller's own words.
#[inline]
pub unsafe fn try_clone<H: KernelHeap>(
    _: H,
    thread: &ThreadWords,
    original: ObjectAddress,
    takes_instances: bool,
) -> Option<ObjectAddress> {
    copy_of::<H>(crate::array::Array(original.get() as *mut _, std::marker::PhantomData), thread, takes_instances)
        .and_then(ObjectAddress::new)
}

#[inline(always)]
fn copy_of<H: KernelHeap>(original: Bytes, thread: &ThreadWords, takes_instances: bool) -> Option<usize> {
    let hub = original.hub()?;
    let size = match hub.shape.kind {
        _ if hub.flags & (flags::CLONEABLE | flags::HAS_FINALIZER) != flags::CLONEABLE => return None,
        ShapeKind::Instance if takes_instances => hub.shape.size as usize,
        ShapeKind::PrimitiveArray | ShapeKind::ReferenceArray => {
            array::size_in_bytes(original.length()? as u32, hub.shape.element_shift)
        }
        _ => return None,
    };
    let copy = H::try_allocate(thread, size)?;
    // SAFETY: both objects have `size` bytes, and the copy's belong to this thread alone.
    unsafe {
        let (from, to) = (original.0.cast::<u64>(), copy as *mut u64);
        to.write(hub.initial_header);
        move_elements(from.add(1), to.add(1), (size - header::SIZE as usize) / 8);
    }
    fence(Release);
    Some(copy)
}
