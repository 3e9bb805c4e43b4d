//! The usual cases of some hot natives, done with no frame. Each returns zero to leave the work to the native itself.
//!
//! None collects or throws, so an argument's register can stand for a handle's slot.

use layout::hub::flags;
use layout::{Hub, ShapeKind, array, header};

use crate::{Class, Handle, Thread, gc, sync, threads, vm};

/// Added to an `int` result, which may itself be zero.
const DONE: u64 = 1 << 32;

/// The address of the function for a native of the boot loader, if there is one.
pub(super) fn find(class: &[u8], name: &[u8]) -> Option<u64> {
    let function = match (class, name) {
        (b"java/lang/Object", b"clone") => clone as *const (),
        (b"java/lang/Class", b"getSuperclass") => superclass as *const (),
        (b"java/lang/Thread", b"holdsLock") => holds_lock as *const (),
        (b"java/lang/reflect/Array", b"getLength") => length as *const (),
        (b"java/lang/reflect/Array", b"newArray") => new_array as *const (),
        (b"jdk/internal/misc/Unsafe", b"allocateInstance") => allocate_instance as *const (),
        _ => return None,
    };
    Some(function.addr() as u64)
}

#[inline(always)]
fn with(mut address: usize, body: impl FnOnce(Handle) -> Option<u64>) -> u64 {
    // SAFETY: nothing collects while the handle is in use.
    unsafe { Handle::from_slot(&mut address) }.and_then(body).unwrap_or(0)
}

#[inline(always)]
fn thread<'t>() -> Option<&'t Thread> {
    // SAFETY: Java code is running on this thread, so no Rust frame is using its state.
    threads::current().map(|thread| unsafe { thread.as_ref() })
}

#[inline(always)]
fn allocate(hub: &Hub, bytes: usize, length: u32) -> Option<u64> {
    gc::allocate_in_buffer(thread()?, hub, bytes, length).map(|address| address as u64)
}

extern "C" fn clone(original: usize) -> u64 {
    with(original, |original| {
        let hub = original.hub();
        let is_plain = match hub.shape.kind {
            ShapeKind::PrimitiveArray | ShapeKind::ReferenceArray => true,
            // A flat field could tear.
            ShapeKind::Instance => !vm().has_value_classes(),
            _ => false,
        };
        if !is_plain || hub.flags & (flags::CLONEABLE | flags::HAS_FINALIZER) != flags::CLONEABLE {
            return None;
        }
        let (bytes, start) = (original.size(), header::SIZE as usize);
        let copy = allocate(hub, bytes, 0)?;
        let (from, to) = (original.address() + start, copy as usize + start);
        // SAFETY: both objects have this size. An array's length is among the bytes.
        unsafe { kernels::move_aligned(from, to, bytes - start) };
        std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
        Some(copy)
    })
}

extern "C" fn superclass(mirror: usize) -> u64 {
    with(mirror, |mirror| {
        let class = Class::of_mirror(mirror);
        Some(class.superclass.filter(|_| !class.is_interface())?.mirror().address() as u64)
    })
}

extern "C" fn holds_lock(object: usize) -> u64 {
    with(object, |object| Some(DONE | u64::from(sync::holds_lock(thread()?, object))))
}

extern "C" fn length(array: usize) -> u64 {
    with(array, |array| (array.hub().flags & flags::ARRAY != 0).then(|| DONE | u64::from(array.length())))
}

extern "C" fn new_array(element: usize, length: i32) -> u64 {
    with(element, |element| {
        let (hub, length) = (Class::of_mirror(element).known_array_class()?.instance_hub(), length.try_into().ok()?);
        allocate(hub, array::size_in_bytes(length, hub.shape.element_shift), length)
    })
}

extern "C" fn allocate_instance(_unsafe: usize, mirror: usize) -> u64 {
    with(mirror, |mirror| {
        let class = Class::of_mirror(mirror);
        let is_ordinary = class.is_instantiable() && class.hub.shape.kind == ShapeKind::Instance;
        (is_ordinary && class.is_initialized()).then(|| allocate(class.hub, class.hub.shape.size as usize, 0))?
    })
}
