//! `System.arraycopy` and `Object.clone`.

use layout::array::{BASE_OFFSET, element_offset};
use layout::kernel::MOST_BYTES_AT_ONCE;
use layout::{ShapeKind, header};
use model::Class;

use crate::{Handle, JResult, Ref, Thread, Thrown, gc, values, vm};

/// Copies `count` elements, as if through a temporary array.
pub fn array_copy(t: &mut Thread, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> JResult<()> {
    let (Some(source_element), Some(target_element)) = (source.class().element(), target.class().element()) else {
        return Err(throw_for_types(t, source.class(), target.class()));
    };
    if source_element.storage() != target_element.storage() {
        return Err(throw_for_types(t, source.class(), target.class()));
    }
    if (from | to | count) < 0
        || from as u32 + count as u32 > source.length()
        || to as u32 + count as u32 > target.length()
    {
        return Err(throw_for_range(t, source, from, target, to, count));
    }
    let (from, to, count) = (from as u32, to as u32, count as u32);
    if source_element != target_element && !source_element.is_subtype_of(target_element) {
        return copy_checking_elements(t, source, from, target, to, count);
    }
    if source.is_special_array() || target.is_special_array() {
        return values::copy_elements(t, (source, from), (target, to), count, false, |_, _| Ok(()));
    }
    let shift = target.hub().shape.element_shift;
    let [from, to] = [from, to].map(|index| element_offset(index, shift));
    // SAFETY: both ranges lie inside their arrays, whose elements are stored alike.
    unsafe { move_bytes(t, (source, from), (target, to), (count as usize) << shift) };
    Ok(())
}

/// A safepoint may come between the pieces of a long move.
///
/// # Safety
/// The ranges must lie in objects of one layout, and begin and end at the edges of fields or elements.
#[inline]
unsafe fn move_bytes(t: &mut Thread, (source, from): (Handle, usize), (target, to): (Handle, usize), bytes: usize) {
    let pieces = bytes.div_ceil(MOST_BYTES_AT_ONCE);
    for done in 0..pieces {
        if done > 0 {
            crate::thread::poll(t);
        }
        // The ranges may overlap.
        let offset = MOST_BYTES_AT_ONCE * if to > from { pieces - 1 - done } else { done };
        let (from, to) = (t.raw(source).address().slot(from + offset), t.raw(target).address().slot(to + offset));
        let bytes = MOST_BYTES_AT_ONCE.min(bytes - offset);
        // SAFETY: the caller vouches for the ranges.
        unsafe { kernels::move_aligned(from.get(), to.get(), bytes) };
        if target.hub().shape.kind != ShapeKind::PrimitiveArray {
            gc::dirty_range(to, bytes);
        }
    }
}

/// The arrays are of different classes, so they cannot overlap.
fn copy_checking_elements(
    t: &mut Thread,
    source: Handle,
    from: u32,
    target: Handle,
    to: u32,
    count: u32,
) -> JResult<()> {
    let [source_element, target_element] = [source, target].map(|array| array.class().element().expect("an array"));
    let message = || match target_element.is_subtype_of(source_element) {
        true => format!(
            "arraycopy: element type mismatch: can not cast one of the elements of {source_element}[] \
             to the type of the destination array, {target_element}"
        ),
        false => format!("arraycopy: type mismatch: can not copy {source_element}[] into {target_element}[]"),
    };
    values::copy_elements(t, (source, from), (target, to), count, false, |t, value| {
        if value.is_instance_of(target_element) {
            Ok(())
        } else {
            Err(t.throw("java/lang/ArrayStoreException", message()))
        }
    })
}

/// What messages call an array's elements.
fn element_title(array: &Class) -> String {
    array.element().filter(|element| element.is_primitive()).map_or_else(|| "object array".to_owned(), Class::to_string)
}

#[cold]
fn throw_for_types(t: &mut Thread, source: &Class, target: &Class) -> Thrown {
    let problem = match (source.is_array(), target.is_array()) {
        (false, _) => format!("source type {source} is not an array"),
        (_, false) => format!("destination type {target} is not an array"),
        _ => format!("type mismatch: can not copy {}[] into {}[]", element_title(source), element_title(target)),
    };
    t.throw("java/lang/ArrayStoreException", format!("arraycopy: {problem}"))
}

#[cold]
fn throw_for_range(t: &mut Thread, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> Thrown {
    let outside = |what: &str, index: i64, array: Handle| {
        format!("{what} index {index} out of bounds for {}[{}]", element_title(array.class()), array.length())
    };
    let end = |start: i32| i64::from(start) + i64::from(count);
    let problem = match () {
        _ if from < 0 => outside("source", from.into(), source),
        _ if to < 0 => outside("destination", to.into(), target),
        _ if count < 0 => format!("length {count} is negative"),
        _ if end(from) > source.length().into() => outside("last source", end(from), source),
        _ => outside("last destination", end(to), target),
    };
    t.throw("java/lang/ArrayIndexOutOfBoundsException", format!("arraycopy: {problem}"))
}

pub fn clone<'s>(t: &mut Thread<'s>, original: Handle) -> JResult<Handle<'s>> {
    let (class, kind) = (original.class(), original.hub().shape.kind);
    if original.hub().flags & layout::hub::flags::CLONEABLE == 0 || matches!(kind, ShapeKind::Reference(_)) {
        return Err(t.throw("java/lang/CloneNotSupportedException", class.to_string()));
    }
    if original.is_value() {
        return Ok(t.local(original));
    }
    if original.is_special_array() {
        return values::copy_of(t, original, 0, original.length() as i32);
    }
    let (copy, start) = match class.is_array() {
        true => (t.allocate_array(original.hub(), original.length() as i32)?, BASE_OFFSET as usize),
        false => (t.allocate_instance(class)?, header::SIZE as usize),
    };

    // SAFETY: the objects have one class and one size.
    unsafe { move_bytes(t, (original, start), (copy, start), copy.size() - start) };
    if kind == ShapeKind::Instance && vm().has_value_classes() {
        values::copy_protected_fields(t, original, copy);
    }
    t.register_finalizer(copy)?;
    Ok(copy)
}

/// As [`clone`], if copying the bytes will do and the thread's buffer has room.
#[inline]
pub fn clone_at_hand<'t>(t: &'t Thread, original: Ref) -> Option<Ref<'t>> {
    // SAFETY: the address is current, and the kernel reaches no safepoint.
    unsafe {
        Ref::or_null(kernels::try_clone(
            vm().heap.for_kernels(),
            &t.words,
            original.address(),
            !vm().has_value_classes(),
        ))
    }
}
