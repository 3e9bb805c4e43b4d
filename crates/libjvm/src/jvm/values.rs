//! `ValueClass`'s special arrays, and what `Unsafe` knows of flat storage.

use std::sync::atomic::Ordering::Release;

use layout::{Flat, FlatKind, Primitive, Storage, header};
use runtime::metadata::OrThrow;
use runtime::native::Natives;
use runtime::values::{ArrayKind, FlatSlot, copy_elements};
use runtime::{Class, Handle, JResult, Thread, reflect, vm};

use crate::entry;

const UNSAFE: &str = "jdk/internal/misc/Unsafe";
const ILLEGAL_ARGUMENT: &str = "java/lang/IllegalArgumentException";
/// The layout kind of storage that holds a reference.
const NOT_FLAT: i32 = 0;

pub fn register(natives: &mut Natives) {
    natives.add(UNSAFE, "arrayLayout0", |_: &mut Thread, _: Handle, array: Handle| Ok(kind_number(array.hub().flat)));
    natives
        .add(UNSAFE, "fieldLayout0", |t: &mut Thread, _: Handle, field: Handle| Ok(kind_number(flat_field(t, field))));
    natives.add(UNSAFE, "isFlatField0", |t: &mut Thread, _: Handle, field: Handle| Ok(flat_field(t, field).is_some()));
    natives.add(UNSAFE, "hasNullMarker0", |t: &mut Thread, _: Handle, field: Handle| {
        Ok(flat_field(t, field).and_then(Flat::marker).is_some())
    });
    natives.add(UNSAFE, "nullMarkerOffset0", null_marker_offset);
    natives.add(UNSAFE, "valueHeaderSize", |_: &mut Thread| Ok(i64::from(header::SIZE)));
    natives.add(UNSAFE, "getFieldMap0", field_map);
    natives.add(UNSAFE, "newSpecialArray", new_special_array);
    natives.add(UNSAFE, "getFlatValue", get_flat_value);
    natives.add(UNSAFE, "putFlatValue", put_flat_value);
    natives.add(UNSAFE, "compareAndSetFlatValueAsBytes", compare_and_set_flat_value);
    natives.add(UNSAFE, "notifyStrictStaticAccess0", notify_strict_static_access);
    natives.add("java/lang/invoke/VarHandles", "checkAtomicFlatArray", check_atomic_flat_array);
}

/// The library's version also refuses values that hold references, which a version word keeps whole here.
fn check_atomic_flat_array(t: &mut Thread, array: Handle) -> JResult<()> {
    match array.hub().flat {
        Some(flat) if !flat.kind.is_atomic() => {
            Err(t.throw(ILLEGAL_ARGUMENT, "Attempt to perform a non-plain access on a non-atomic array"))
        }
        _ => Ok(()),
    }
}

fn kind_number(flat: Option<Flat>) -> i32 {
    flat.map_or(NOT_FLAT, |flat| flat.kind as i32)
}

fn flat_field(t: &Thread, field: Handle) -> Option<Flat> {
    if let Storage::Flat(flat) = reflect::field_of(t, field).slot.storage { Some(flat) } else { None }
}

fn null_marker_offset(t: &mut Thread, _: Handle, field: Handle) -> JResult<i32> {
    match flat_field(t, field).and_then(Flat::marker) {
        Some(marker) => Ok((reflect::field_of(t, field).slot.offset + marker) as i32),
        None => Err(t.throw(ILLEGAL_ARGUMENT, "the field has no null marker")),
    }
}

/// `[n, n pairs of offset and size, offsets of references...]`
fn field_map(t: &mut Thread, _: Handle, class: &'static Class) -> JResult<Handle> {
    if !class.is_concrete_value_class() {
        return Err(t.throw(ILLEGAL_ARGUMENT, format!("{class} is not a concrete value class")));
    }
    let (references, primitives): (Vec<&layout::FieldSlot>, Vec<_>) =
        class.leaves().iter().partition(|leaf| leaf.storage == Storage::Reference);
    let mut map = vec![primitives.len() as u32];
    map.extend(primitives.iter().flat_map(|leaf| [leaf.offset, leaf.storage.size(vm().geometry.references)]));
    map.extend(references.iter().map(|leaf| leaf.offset));
    t.new_primitive_array(Primitive::Int, &map)
}

fn flat_layout(t: &mut Thread, class: &'static Class, kind: i32) -> JResult<Flat> {
    let flat = FlatKind::from_number(kind).and_then(|kind| class.flat(kind));
    flat.ok_or_else(|| t.throw(ILLEGAL_ARGUMENT, format!("{class} has no flat layout of kind {kind}")))
}

fn flat_slot(t: &mut Thread, holder: Handle, offset: i64, kind: i32, class: &'static Class) -> JResult<FlatSlot> {
    let flat = flat_layout(t, class, kind)?;
    let fits = |offset: &usize| {
        offset.is_multiple_of(flat.alignment() as usize) && offset + flat.size() as usize <= holder.size()
    };
    match usize::try_from(offset).ok().filter(fits) {
        Some(offset) => Ok(FlatSlot::new(holder, offset, flat)),
        None => Err(t.throw(ILLEGAL_ARGUMENT, format!("a {} holds no {class} at offset {offset}", holder.class()))),
    }
}

fn get_flat_value(
    t: &mut Thread,
    _: Handle,
    holder: Handle,
    offset: i64,
    kind: i32,
    class: &'static Class,
) -> JResult<Option<Handle>> {
    flat_slot(t, holder, offset, kind, class)?.load(t)
}

fn put_flat_value(
    t: &mut Thread,
    _: Handle,
    holder: Handle,
    offset: i64,
    kind: i32,
    class: &'static Class,
    value: Option<Handle>,
) -> JResult<()> {
    flat_slot(t, holder, offset, kind, class)?.store(t, value)
}

/// The library's version handles at most 8 bytes. Its caller reads the value that was found from `scratch[0]`.
#[allow(clippy::too_many_arguments)]
fn compare_and_set_flat_value(
    t: &mut Thread,
    _: Handle,
    scratch: Handle,
    holder: Handle,
    offset: i64,
    kind: i32,
    class: &'static Class,
    expected: Option<Handle>,
    value: Option<Handle>,
) -> JResult<bool> {
    let (witness, stored) = flat_slot(t, holder, offset, kind, class)?.compare_and_exchange(t, expected, value)?;
    t.store_element(scratch, 0, witness)?;
    Ok(stored)
}

fn notify_strict_static_access(
    t: &mut Thread,
    _: Handle,
    class: &'static Class,
    offset: i64,
    is_write: bool,
) -> JResult<()> {
    let field = class.fields().iter().find(|field| field.is_static() && i64::from(field.slot.offset) == offset);
    field.map_or(Ok(()), |field| field.note_static_access(t, is_write))
}

fn new_special_array(t: &mut Thread, _: Handle, element: &'static Class, length: i32, kind: i32) -> JResult<Handle> {
    let flat = flat_layout(t, element, kind)?;
    new_array(t, element, length, ArrayKind::Flat(flat))
}

fn new_array(t: &mut Thread, element: &'static Class, length: i32, kind: ArrayKind) -> JResult<Handle> {
    let hub = element.array_class(t)?.array_hub(kind).or_throw(t)?;
    t.allocate_array(hub, length)
}

fn new_filled_array(
    t: &mut Thread,
    element: &'static Class,
    length: i32,
    kind: FlatKind,
    value: Handle,
) -> JResult<Handle> {
    let array = new_array(t, element, length, ArrayKind::Guaranteeing(kind))?;
    (0..array.length()).try_for_each(|index| t.store_element(array, index, Some(value)))?;
    std::sync::atomic::fence(Release);
    Ok(array)
}

entry! {
    fn JVM_NewNullRestrictedAtomicArray(t, element: &'static Class, length: i32, value: Handle) -> JResult<Handle> {
        new_filled_array(t, element, length, FlatKind::NullFreeAtomic, value)
    }

    fn JVM_NewNullRestrictedNonAtomicArray(t, element: &'static Class, length: i32, value: Handle) -> JResult<Handle> {
        new_filled_array(t, element, length, FlatKind::NullFreeNonAtomic, value)
    }

    fn JVM_NewNullableAtomicArray(t, element: &'static Class, length: i32) -> JResult<Handle> {
        new_array(t, element, length, ArrayKind::Guaranteeing(FlatKind::NullableAtomic))
    }

    fn JVM_NewReferenceArray(t, element: &'static Class, length: i32) -> JResult<Handle> {
        let class = element.array_class(t)?;
        t.allocate_array(class.hub, length)
    }

    fn JVM_CopyOfSpecialArray(t, original: Handle, from: i32, to: i32) -> JResult<Handle> {
        let available = original.length() as i32 - from;
        if original.is_null_restricted_array() && to - from > available {
            return Err(t.throw(ILLEGAL_ARGUMENT, "Copying of null-free array with uninitialized elements"));
        }
        let copy = t.allocate_array(original.hub(), to - from)?;
        copy_elements(t, (original, from as u32), (copy, 0), available.min(to - from) as u32, true)?;
        Ok(copy)
    }

    fn JVM_IsFlatArray(_, array: Handle) -> JResult<bool> {
        Ok(array.hub().flat.is_some())
    }

    fn JVM_IsNullRestrictedArray(_, array: Handle) -> JResult<bool> {
        Ok(array.is_null_restricted_array())
    }

    fn JVM_IsAtomicArray(_, array: Handle) -> JResult<bool> {
        Ok(array.hub().flat.is_none_or(|flat| flat.kind.is_atomic()))
    }
}
